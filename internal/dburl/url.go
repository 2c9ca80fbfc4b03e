// Package dburl reads the database addresses that users write, and keeps their passwords out of sight.
package dburl

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qbench/qbench/schema"
)

// URL locates one database. It is immutable, and prints without its password. Only what it makes for
// a driver or another process shows that.
type URL struct {
	dialect schema.Dialect
	user    string
	// hosts holds each host as written, with or without a port.
	hosts []string
	// database is a file's absolute path for SQLite.
	database string
	// secrets is a function because fmt prints a URL in an unexported field without calling its methods.
	// The options are in the driver's own terms, and some of them are passwords too.
	secrets func() (password string, options map[string]string)
}

func (u URL) withSecrets(password string, options map[string]string) URL {
	u.secrets = func() (string, map[string]string) { return password, options }
	return u
}

func (u URL) password() (password string) {
	if u.secrets != nil {
		password, _ = u.secrets()
	}
	return password
}

// options returns a copy that the caller may change.
func (u URL) options() map[string]string {
	options := map[string]string{}
	if u.secrets != nil {
		_, own := u.secrets()
		maps.Copy(options, own)
	}
	return options
}

// Dialect returns the family of the server. MariaDB is schema.MySQL.
func (u URL) Dialect() schema.Dialect { return u.dialect }

// Database returns the database's name, or for SQLite the file's path.
func (u URL) Database() string { return u.database }

// String returns the URL with its password masked and without its options.
func (u URL) String() string {
	masked := ""
	if u.password() != "" {
		masked = "xxxxx"
	}
	return u.format(masked, nil)
}

// Format prints String under every verb, %#v included.
func (u URL) Format(f fmt.State, verb rune) {
	if verb != 'q' {
		verb = 's'
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), u.String())
}

// LogValue gives slog the masked form.
func (u URL) LogValue() slog.Value { return slog.StringValue(u.String()) }

// Reveal returns the whole URL, password included, in a form that Parse reads back.
// It is for handing to another process through a pipe.
func (u URL) Reveal() string { return u.format(u.password(), u.options()) }

// DSN returns what the driver takes, password included: a pgx URL, a go-sql-driver DSN or a SQLite file's path.
// A MySQL DSN may name TLS settings that only this process knows. A pgx URL has no place for the name that Via
// keeps, so verify-full refuses the proxy: use PostgresConfig there.
func (u URL) DSN() string {
	switch u.dialect {
	case schema.MySQL:
		config, _ := u.mysqlConfig() // Parse has checked the options.
		return config.FormatDSN()
	case schema.SQLite:
		return u.database
	default:
		options := u.options()
		delete(options, tlsHost)
		return u.format(u.password(), options)
	}
}

// Address returns where the server listens, as arguments for net.Dial. Of several hosts it gives the first.
// Both results are empty for SQLite.
func (u URL) Address() (network, address string) {
	switch u.dialect {
	case schema.Postgres:
		// The driver also consults PGHOST, PGPORT and service files.
		if config, err := pgconn.ParseConfig(u.DSN()); err == nil {
			return pgconn.NetworkAddress(config.Host, config.Port)
		}
	case schema.MySQL:
		if socket := u.options()["socket"]; socket != "" {
			return "unix", socket
		}
		first := url.URL{}
		if len(u.hosts) > 0 {
			first.Host = u.hosts[0]
		}
		return "tcp", net.JoinHostPort(cmp.Or(first.Hostname(), "localhost"), cmp.Or(first.Port(), "3306"))
	case schema.SQLite:
	}
	return "", ""
}

// tlsHost is the option in which a URL from Via remembers the server's own name.
const tlsHost = "tls-host"

// Via returns the same database reached through a TCP proxy. TLS still checks the server's own name.
// A SQLite URL is returned unchanged.
func (u URL) Via(hostPort string) URL {
	if u.dialect == schema.SQLite {
		return u
	}
	password, options := u.password(), u.options()
	if u.dialect == schema.Postgres {
		// A password file is searched by host and port, and does not list the proxy.
		if config, err := u.PostgresConfig(); err == nil {
			password = config.ConnConfig.Password
		}
	}
	if network, address := u.Address(); network == "tcp" && options[tlsHost] == "" {
		options[tlsHost], _, _ = net.SplitHostPort(address)
	}
	for _, key := range []string{"host", "port", "socket"} {
		delete(options, key)
	}
	u.hosts = []string{hostPort}
	return u.withSecrets(password, options)
}

// WithDatabase returns another database on the same server.
func (u URL) WithDatabase(name string) URL {
	u.database = name
	return u
}

func (u URL) format(password string, options map[string]string) string {
	switch u.dialect {
	case "":
		return ""
	case schema.SQLite:
		return "sqlite:" + u.database
	case schema.Postgres, schema.MySQL:
	}
	text := string(u.dialect) + "://" + escape(u.user)
	if password != "" {
		text += ":" + escape(password)
	}
	if u.user != "" || password != "" {
		text += "@"
	}
	return text + strings.Join(u.hosts, ",") + "/" + escape(u.database) + query(options)
}

func query(options map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		pairs = append(pairs, key+"="+escape(options[key]))
	}
	if len(pairs) == 0 {
		return ""
	}
	return "?" + strings.Join(pairs, "&")
}

// escape avoids + for a space, which libpq's syntax does not have.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
