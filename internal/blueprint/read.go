package blueprint

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// catalog holds the queries about one table. %[1]s is its schema and %[2]s its name, as strings.
type catalog struct {
	// columns yields name, type, collation, whether it refuses NULL, and whether the server can fill it in.
	columns string
	// options yields names and values, and keys the definition of each key and index.
	options, keys string
}

const (
	postgresTable = `format('%%I.%%I', %[1]s::text, %[2]s::text)::regclass`
	mysqlTable    = ` WHERE TABLE_SCHEMA = %[1]s AND TABLE_NAME = %[2]s`
	sqliteTable   = `(%[2]s, %[1]s)`
)

var catalogs = map[schema.Dialect]catalog{
	schema.Postgres: {
		columns: `SELECT attname, format_type(atttypid, atttypmod), NULLIF(collname, 'default'), attnotnull, atthasdef OR attidentity <> ''
			FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
			WHERE attrelid = ` + postgresTable + ` AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
		options: `SELECT option_name, option_value FROM pg_class, pg_options_to_table(reloptions) WHERE oid = ` + postgresTable + `
			UNION ALL SELECT 'unlogged', 'true' FROM pg_class WHERE relpersistence = 'u' AND oid = ` + postgresTable,
		// In the order of creation, by which the planner breaks ties.
		keys: `SELECT pg_get_constraintdef(oid), oid FROM pg_constraint WHERE contype IN ('p', 'f') AND conrelid = ` + postgresTable + `
			UNION ALL SELECT pg_get_indexdef(indexrelid), indexrelid FROM pg_index
			WHERE indisvalid AND NOT indisprimary AND indrelid = ` + postgresTable + ` ORDER BY 2`,
	},
	schema.MySQL: {
		columns: `SELECT COLUMN_NAME, COLUMN_TYPE, COLLATION_NAME, IS_NULLABLE = 'NO', COALESCE(COLUMN_DEFAULT, 'NULL') <> 'NULL' OR EXTRA <> ''
			FROM information_schema.COLUMNS` + mysqlTable + ` ORDER BY ORDINAL_POSITION`,
		options: `SELECT 'engine', ENGINE FROM information_schema.TABLES` + mysqlTable,
	},
	schema.SQLite: {
		columns: `SELECT name, type, '', "notnull", dflt_value IS NOT NULL FROM pragma_table_info` + sqliteTable,
		keys: `SELECT 'primary key (' || group_concat(name ORDER BY pk) || ')' FROM pragma_table_info` + sqliteTable + ` WHERE pk > 0 HAVING count(*) > 0
			UNION ALL SELECT 'foreign key (' || group_concat("from" ORDER BY seq) || ') references ' || "table" ||
				' (' || group_concat(coalesce("to", "from") ORDER BY seq) || ')' || iif(on_delete = 'CASCADE', ' on delete cascade', '')
				FROM pragma_foreign_key_list` + sqliteTable + ` GROUP BY id
			UNION ALL SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = %[2]s COLLATE NOCASE AND sql IS NOT NULL`,
	},
}

var mysqlKeyLine = regexp.MustCompile(`(?m)^  ((?:[A-Z]+ )?KEY .*?|CONSTRAINT .* FOREIGN KEY .*?),?$`)

type reader struct {
	session *survey.Session
	from    survey.Tables
	*Blueprint
	leftOut []string
}

// Read records the tables that exist, and describes each part of them that a blueprint cannot hold.
// Those descriptions are in the server's words, which may hold any text of the user's.
func Read(ctx context.Context, session *survey.Session, from survey.Tables) (_ *Blueprint, leftOut []string, err error) {
	r := &reader{session: session, from: from, Blueprint: &Blueprint{Server: string(session.Dialect)}}
	if session.MariaDB {
		r.Server = "mariadb"
	}
	for _, table := range schema.Tables() {
		if from.Names[table] != "" {
			r.Tables = append(r.Tables, Table{Name: strings.ToLower(string(table))})
		}
	}
	// A foreign key can be checked only once all columns are known.
	for _, read := range []func(context.Context, *Table) error{r.readColumns, r.readKeys} {
		for i := range r.Tables {
			if err := read(ctx, &r.Tables[i]); err != nil {
				return nil, nil, fmt.Errorf("read the definition of %q: %w", from.Names[tableNamed(r.Tables[i].Name)], err)
			}
		}
	}
	return r.Blueprint, r.leftOut, r.Validate()
}

func (r *reader) query(ctx context.Context, t *Table, query string, each func(*survey.Row)) error {
	if query == "" {
		return nil
	}
	dialect := r.from.Dialect
	return r.session.Query(ctx, fmt.Sprintf(query, survey.Literal(dialect, r.from.Schema), survey.Literal(dialect, r.from.Names[tableNamed(t.Name)])), each)
}

func (r *reader) leaveOut(t *Table, part string) { r.leftOut = append(r.leftOut, t.Name+": "+part) }

func (r *reader) readColumns(ctx context.Context, t *Table) error {
	queries := catalogs[r.from.Dialect]
	return errors.Join(
		r.query(ctx, t, queries.columns, func(row *survey.Row) {
			c := Column{Name: strings.ToLower(row.Text()), Type: strings.ToLower(row.Text()), Collation: row.Text(), Required: row.Bool()}
			// Defaults are not recorded, so a column that only the server fills would stay empty.
			if row.Bool() && !tableNamed(t.Name).Has(strings.ToUpper(c.Name)) || c.validate() != nil {
				r.leaveOut(t, "column "+c.Name+" "+c.Type)
			} else {
				t.Columns = append(t.Columns, c)
			}
		}),
		r.query(ctx, t, queries.options, func(row *survey.Row) {
			name, value := row.Text(), row.Text()
			if validateOption(r.from.Dialect, name, value) != nil {
				r.leaveOut(t, "option "+name+"="+value)
				return
			}
			if t.Options == nil {
				t.Options = map[string]string{}
			}
			t.Options[name] = value
		}),
	)
}

func (r *reader) readKeys(ctx context.Context, t *Table) error {
	add := func(definition string) {
		if !r.addKey(t, definition, r.tableOf) {
			r.leaveOut(t, definition)
		}
	}
	if r.from.Dialect != schema.MySQL {
		return r.query(ctx, t, catalogs[r.from.Dialect].keys, func(row *survey.Row) { add(row.Text()) })
	}
	// The catalog's views hide foreign keys from an account that may only read.
	return r.session.Query(ctx, "SHOW CREATE TABLE "+r.from.SQL(tableNamed(t.Name)), func(row *survey.Row) {
		row.Text()
		for _, line := range mysqlKeyLine.FindAllStringSubmatch(row.Text(), -1) {
			add(line[1])
		}
	})
}

func (r *reader) tableOf(name string) schema.Table {
	for table, own := range r.from.Names {
		if strings.EqualFold(name, own) || strings.EqualFold(name, r.from.Schema+"."+own) {
			return table
		}
	}
	return ""
}
