// Package schema creates and reads the eleven tables of a Quartz JDBC job store.
//
// It works through database/sql and imports no driver. The tables that it makes on PostgreSQL and MySQL
// also serve Java Quartz.
package schema

import (
	"fmt"
	"regexp"
	"strings"
)

// Dialect is a family of database servers that share their SQL.
type Dialect string

// The supported dialects. MySQL also covers MariaDB.
const (
	Postgres Dialect = "postgres"
	MySQL    Dialect = "mysql"
	SQLite   Dialect = "sqlite"
)

// Now is the SQL for the database's clock in epoch milliseconds. It is the same for all rows, so it can bound
// an index scan. On PostgreSQL, each place where it stands in a statement is a reading of its own.
func (d Dialect) Now() string {
	switch d {
	case Postgres: // now() would be the start of the transaction.
		return "(SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint)"
	case MySQL: // UNIX_TIMESTAMP is ambiguous in the session zone's repeated hour.
		return "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000)"
	case SQLite:
		return "(SELECT CAST(round(unixepoch('subsec') * 1000) AS INTEGER))"
	}
	return ""
}

// ParseDialect reads a dialect's name in any case. It also accepts "postgresql" and "mariadb".
func ParseDialect(text string) (Dialect, error) {
	switch strings.ToLower(text) {
	case "postgres", "postgresql":
		return Postgres, nil
	case "mysql", "mariadb":
		return MySQL, nil
	case "sqlite":
		return SQLite, nil
	}
	return "", unknownDialect(text)
}

func unknownDialect(text string) error {
	return fmt.Errorf("unknown dialect %q: use postgres, mysql or sqlite", text)
}

// DefaultPrefix is Quartz's default table prefix.
const DefaultPrefix = "QRTZ_"

const (
	// maxIdentifier is PostgreSQL's limit, the lowest of the dialects. It cuts longer names silently.
	maxIdentifier = 63
	// maxPrefix leaves room for the longest name that is formed from a prefix.
	maxPrefix = maxIdentifier - len("IDX_FT_INST_JOB_REQ_RCVRY")
)

var prefixPattern = regexp.MustCompile(`^([A-Za-z_]\w*\.)?([A-Za-z_]\w*)?$`)

// Layout says where one set of tables is.
type Layout struct {
	Dialect Dialect
	// Prefix is Quartz's tablePrefix: "QRTZ_", "quartz.qrtz_" or only "quartz.". An empty prefix means
	// none, not DefaultPrefix. A schema named here must exist already.
	Prefix string
}

// Validate reports an unknown dialect, or a prefix that is not safe to put into SQL unquoted.
func (l Layout) Validate() error {
	if l.Dialect != Postgres && l.Dialect != MySQL && l.Dialect != SQLite {
		return unknownDialect(string(l.Dialect))
	}
	if !prefixPattern.MatchString(l.Prefix) {
		return fmt.Errorf(`table prefix %q: use letters, digits and _, with no digit first, optionally after "schema."`, l.Prefix)
	}
	namespace, prefix := l.split()
	if len(namespace) > maxIdentifier {
		return fmt.Errorf("table prefix %q: the schema name is longer than %d characters", l.Prefix, maxIdentifier)
	}
	if len(prefix) > maxPrefix {
		return fmt.Errorf("table prefix %q is longer than %d characters, so index names would be cut", l.Prefix, maxPrefix)
	}
	return nil
}

// Name returns a table's unquoted SQL name, formed as Quartz forms it.
func (l Layout) Name(t Table) string { return l.Prefix + string(t) }

// split separates "quartz.qrtz_" into "quartz" and "qrtz_".
func (l Layout) split() (namespace, prefix string) {
	if namespace, prefix, found := strings.Cut(l.Prefix, "."); found {
		return namespace, prefix
	}
	return "", l.Prefix
}

// bareName returns a table's name without its schema.
func (l Layout) bareName(t Table) string {
	_, prefix := l.split()
	return prefix + string(t)
}

// qualify puts the prefix's schema, if it has one, before a name.
func (l Layout) qualify(name string) string {
	if namespace, _ := l.split(); namespace != "" {
		return namespace + "." + name
	}
	return name
}

// Quote returns a name as an SQL identifier.
func (l Layout) Quote(identifier string) string {
	mark := `"`
	if l.Dialect == MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(identifier, mark, mark+mark) + mark
}
