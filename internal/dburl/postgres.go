package dburl

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

var (
	// pgjdbcNames maps the Java driver's options to pgx's.
	pgjdbcNames = map[string]string{
		"currentSchema":   "search_path",
		"ApplicationName": "application_name",
		"connectTimeout":  "connect_timeout",
		"sslNegotiation":  "sslnegotiation",
	}
	// pgjdbcShared lists the options that both drivers have.
	pgjdbcShared = []string{"options", "sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword"}
)

// postgresOptions translates JDBC options. It drops the rest of a JDBC URL's, which tune the Java driver
// and which the server would refuse.
func postgresOptions(given map[string]string, jdbc bool) map[string]string {
	options := map[string]string{}
	if strings.EqualFold(take(given, "ssl"), "true") {
		options["sslmode"] = "verify-full"
		if strings.HasSuffix(take(given, "sslfactory"), "NonValidatingFactory") {
			options["sslmode"] = "require"
		}
	}
	if target := take(given, "targetServerType"); target == "primary" || target == "master" {
		options["target_session_attrs"] = "read-write"
	}
	for theirs, ours := range pgjdbcNames {
		if value := take(given, theirs); value != "" {
			options[ours] = value
		}
	}
	maps.DeleteFunc(given, func(key, _ string) bool {
		return key == "stringtype" || jdbc && !slices.Contains(pgjdbcShared, key)
	})
	maps.Copy(options, given)
	return options
}

// PostgresConfig returns pgx's settings for a PostgreSQL URL, password included.
func (u URL) PostgresConfig() (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(u.DSN())
	if err != nil {
		// The driver quotes the URL between backticks before the cause, and masks it only as best it can.
		_, cause, _ := strings.Cut(err.Error(), "`: ")
		return nil, errors.New(cmp.Or(cause, "the PostgreSQL driver cannot read it"))
	}
	if name := u.options()[tlsHost]; name != "" {
		for _, attempt := range attempts(config.ConnConfig) {
			if attempt.TLSConfig != nil {
				attempt.TLSConfig.ServerName = name
			}
		}
	}
	return config, nil
}

// attempts lists each host and TLS setting that the driver tries, in order.
func attempts(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	return append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)
}

func (u URL) openPostgres() (*sql.DB, error) {
	pool, err := u.PostgresConfig()
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", u, err)
	}
	config := pool.ConnConfig
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// Named statements do not survive a transaction pooler.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return stdlib.OpenDB(*config), nil
}
