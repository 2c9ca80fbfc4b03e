package dburl

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

// javaOnly lists options that people copy from a JDBC URL into a mysql:// one.
var javaOnly = []string{
	"serverTimezone", "connectionTimeZone", "autoReconnect", "useUnicode", "characterEncoding",
	"allowPublicKeyRetrieval", "rewriteBatchedStatements", "zeroDateTimeBehavior",
}

// mysqlOptions translates JDBC options. It drops the rest of a JDBC URL's, which the Go driver would send
// to the server as variables.
func mysqlOptions(given map[string]string, jdbc, mariadb bool) (map[string]string, error) {
	options, err := takeTLS(given, mariadb)
	if err != nil {
		return nil, err
	}
	if milliseconds := take(given, "connectTimeout"); milliseconds != "" {
		options["timeout"] = milliseconds + "ms"
	}
	if socket := take(given, "localSocket"); socket != "" {
		options["socket"] = socket
	}
	for _, key := range javaOnly {
		delete(given, key)
	}
	if !jdbc {
		maps.Copy(options, given)
	}
	return options, nil
}

func (u URL) mysqlConfig() (*mysql.Config, error) {
	if strings.Contains(u.user, ":") || u.user == "" && u.password() != "" {
		return nil, errors.New("MySQL needs a user name, with no colon in it")
	}
	options := u.options()
	if err := u.registerTLS(options); err != nil {
		return nil, err
	}
	// The driver panics on strict, a retired option. The others are ours.
	for _, key := range []string{"strict", "socket", caFile, tlsHost} {
		delete(options, key)
	}
	config, err := mysql.ParseDSN("/" + query(options))
	if err != nil {
		return nil, fmt.Errorf("an option is wrong: %w", err)
	}
	config.User, config.Passwd, config.DBName = u.user, u.password(), u.database
	config.Net, config.Addr = u.Address()
	// ParseDSN made TLS settings for its default address. The driver makes them again for the real one.
	config.TLS = nil
	return config, nil
}

func (u URL) openMySQL() (*sql.DB, error) {
	config, err := u.mysqlConfig()
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", u, err)
	}
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", u, err)
	}
	return sql.OpenDB(boundedConnector{connector, cmp.Or(config.Timeout, connectTimeout)}), nil
}

// boundedConnector limits the handshake as well. The driver's own timeout covers only the dial.
type boundedConnector struct {
	driver.Connector
	limit time.Duration
}

func (c boundedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.limit)
	defer cancel()
	return c.Connector.Connect(ctx)
}
