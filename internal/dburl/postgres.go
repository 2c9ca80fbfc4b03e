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

func (u URL) postgresConfig() (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(u.DSN())
	if err != nil {
		// The driver quotes the URL between backticks before the cause, and masks it only as best it can.
		_, cause, _ := strings.Cut(err.Error(), "`: ")
		return nil, errors.New(cmp.Or(cause, "the PostgreSQL driver cannot read it"))
	}
	return config, nil
}

func (u URL) openPostgres() (*sql.DB, error) {
	config, err := u.postgresConfig()
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", u, err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	if config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		// Named statements do not survive a transaction pooler.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return stdlib.OpenDB(*config), nil
}
