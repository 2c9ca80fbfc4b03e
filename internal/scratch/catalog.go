package scratch

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	"github.com/qbench/qbench/schema"
)

// table is a table found in the database's catalog.
type table struct {
	name string
	// quoted is its name in SQL, and local says whether its bare name finds it.
	quoted string
	local  bool
}

// Each query lists the name, schema and visibility of the tables that have a given column, and hides none for lack of a privilege where the server allows.
var tablesWithColumn = map[schema.Dialect]string{
	schema.Postgres: `SELECT c.relname, n.nspname, pg_table_is_visible(c.oid) FROM pg_class c
		JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relkind IN ('r', 'p') AND upper(a.attname) = $1`,
	schema.MySQL: `SELECT TABLE_NAME, TABLE_SCHEMA, TRUE FROM information_schema.COLUMNS
		WHERE TABLE_SCHEMA = DATABASE() AND UPPER(COLUMN_NAME) = ?`,
	schema.SQLite: `SELECT m.name, 'main', TRUE FROM sqlite_schema m, pragma_table_info(m.name) c
		WHERE m.type = 'table' AND upper(c.name) = ?`,
}

func findTables(ctx context.Context, db *sql.DB, dialect schema.Dialect, column string) ([]table, error) {
	if dialect == schema.MySQL {
		var database sql.NullString
		if err := db.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&database); err != nil || !database.Valid {
			return nil, cmp.Or(err, errors.New("the URL names no database: add /NAME after the host"))
		}
	}
	return collect(ctx, db, func(rows *sql.Rows) (t table, err error) {
		var owner string
		err = rows.Scan(&t.name, &owner, &t.local)
		t.quoted = quote(dialect, owner) + "." + quote(dialect, t.name)
		return t, err
	}, tablesWithColumn[dialect], column)
}

func collect[T any](ctx context.Context, db *sql.DB, scan func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func quote(dialect schema.Dialect, name string) string {
	mark := `"`
	if dialect == schema.MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

var ownName = regexp.MustCompile(`^(qbench_[a-z2-7]{8}_)(.+)$`)

// prefixOf returns the prefix of a table that is named as qbench would name the given one.
func (t table) prefixOf(own schema.Table) (string, bool) {
	parts := ownName.FindStringSubmatch(t.name)
	if parts == nil || !strings.EqualFold(parts[2], string(own)) {
		return "", false
	}
	return parts[1], true
}
