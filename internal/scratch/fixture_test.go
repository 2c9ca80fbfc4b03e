package scratch

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// fixture is a database, and a Server.
type fixture struct {
	*testing.T
	url       dburl.URL
	db        *sql.DB
	throwaway bool
}

func (f fixture) URL() dburl.URL  { return f.url }
func (f fixture) Throwaway() bool { return f.throwaway }

func open(t *testing.T, url dburl.URL) fixture {
	db, err := url.Open()
	f := fixture{T: t, url: url, db: db}
	f.must(err)
	t.Cleanup(func() { db.Close() })
	return f
}

func each(t *testing.T, test func(fixture)) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) { test(open(t, url)) })
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) exec(script string) {
	f.Helper()
	for _, s := range splitScript(f.url.Dialect(), script) {
		_, err := f.db.Exec(s.text)
		f.must(err)
	}
}

func (f fixture) create(source Source) *Tables {
	f.Helper()
	tables, err := Create(f.Context(), f.db, f, source)
	f.must(err)
	f.Cleanup(tables.stopBeating)
	return tables
}

func (f fixture) refuses(source Source, words string) {
	f.Helper()
	if _, err := Create(f.Context(), f.db, f, source); err == nil || !strings.Contains(err.Error(), words) {
		f.Errorf("got error %v, want %q", err, words)
	}
}

// quartzScript is Quartz's own script. It has none for SQLite.
func (f fixture) quartzScript() string {
	name, exists := map[schema.Dialect]string{schema.Postgres: "tables_postgres.sql", schema.MySQL: "tables_mysql_innodb.sql"}[f.url.Dialect()]
	if !exists {
		return schema.Layout{Dialect: schema.SQLite, Prefix: schema.DefaultPrefix}.Script(schema.Stock.Indexes())
	}
	return testdb.QuartzScript(f, name)
}

// lines returns the rows of a query, sorted.
func (f fixture) lines(query string) []string {
	f.Helper()
	lines, err := collect(f.Context(), f.db, func(rows *sql.Rows) (string, error) {
		columns, _ := rows.Columns()
		values, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		err := rows.Scan(into...)
		line := ""
		for _, value := range values {
			line += value.String + "|"
		}
		return line, err
	}, query)
	f.must(err)
	slices.Sort(lines)
	return lines
}

// catalogQueries list all that a dump would hold, apart from rows.
var catalogQueries = map[schema.Dialect][]string{
	schema.Postgres: {
		`SELECT oid, relname, relkind, reloptions::text, relacl::text, relfilenode FROM pg_class WHERE relnamespace = 'public'::regnamespace`,
		`SELECT * FROM information_schema.columns WHERE table_schema = 'public'`,
		`SELECT conname, conrelid::regclass, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace`,
		`SELECT * FROM pg_indexes WHERE schemaname = 'public'`, `SELECT * FROM pg_sequences`, `SELECT tgname, tgrelid FROM pg_trigger`,
	},
	schema.MySQL: {
		`SELECT TABLE_NAME, ENGINE, TABLE_COLLATION, CREATE_OPTIONS FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()`,
		`SELECT * FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE()`,
		`SELECT * FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = DATABASE()`,
		`SELECT TABLE_NAME, INDEX_NAME, SEQ_IN_INDEX, COLUMN_NAME FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE()`,
	},
	schema.SQLite: {`SELECT * FROM sqlite_schema`},
}

// dump holds the whole database's definition, and the rows of the QRTZ_ tables.
func (f fixture) dump() (lines []string) {
	for _, query := range catalogQueries[f.url.Dialect()] {
		lines = append(lines, f.lines(query)...)
	}
	for _, table := range schema.Tables() {
		lines = append(lines, f.lines("SELECT * FROM QRTZ_"+string(table))...)
	}
	return lines
}

// shapeQueries describe the table %[1]s, without the names of its indexes and constraints.
var shapeQueries = map[schema.Dialect][]string{
	schema.Postgres: {
		`SELECT reloptions::text FROM pg_class WHERE oid = '%[1]s'::regclass`,
		`SELECT column_name, ordinal_position, udt_name, character_maximum_length, numeric_scale, collation_name, is_nullable,
			split_part(column_default, '(', 1) FROM information_schema.columns WHERE table_name = lower('%[1]s')`,
		`SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '%[1]s'::regclass`,
		`SELECT indexdef LIKE 'CREATE UNIQUE%%', substring(indexdef FROM 'USING [bh].*') FROM pg_indexes WHERE tablename = lower('%[1]s')`,
	},
	schema.MySQL: {
		`SELECT ENGINE, TABLE_COLLATION FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '%[1]s'`,
		`SELECT COLUMN_NAME, ORDINAL_POSITION, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE, COLUMN_DEFAULT, EXTRA
			FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '%[1]s'`,
		`SELECT COLUMN_NAME, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE
			WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '%[1]s'`,
		`SELECT DELETE_RULE FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = DATABASE() AND TABLE_NAME = '%[1]s'`,
		`SELECT NON_UNIQUE, GROUP_CONCAT(CONCAT_WS(' ', COLUMN_NAME, SUB_PART, COLLATION) ORDER BY SEQ_IN_INDEX)
			FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '%[1]s' GROUP BY INDEX_NAME, NON_UNIQUE`,
	},
	schema.SQLite: {
		`SELECT * FROM pragma_table_xinfo('%[1]s')`, `SELECT * FROM pragma_foreign_key_list('%[1]s')`,
		`SELECT i.seq, i."unique", i.partial, k.* FROM pragma_index_list('%[1]s') i, pragma_index_xinfo(i.name) k`,
	},
}

// shape describes a set of tables. Their own prefix, and no other, is left out.
func (f fixture) shape(prefix string) (lines []string) {
	for _, table := range schema.Tables() {
		for _, query := range shapeQueries[f.url.Dialect()] {
			for _, line := range f.lines(fmt.Sprintf(query, prefix+string(table))) {
				lines = append(lines, string(table)+" "+strings.ReplaceAll(strings.ToLower(line), strings.ToLower(prefix), ""))
			}
		}
	}
	return lines
}

func (f fixture) same(what string, got, want []string) {
	f.Helper()
	if len(want) == 0 || !slices.Equal(got, want) {
		only := func(a, b []string) string {
			return strings.Join(slices.DeleteFunc(slices.Clone(a), func(line string) bool { return slices.Contains(b, line) }), "\n")
		}
		f.Errorf("%s: %d lines, want %d; added:\n%s\nmissing:\n%s", what, len(got), len(want), only(got, want), only(want, got))
	}
}
