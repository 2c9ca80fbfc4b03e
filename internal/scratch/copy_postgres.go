package scratch

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"

	"github.com/qbench/qbench/schema"
)

const postgresName = `(?:"(?:[^"]|"")*"|[^\s"(])+`

var (
	postgresIndexHead = regexp.MustCompile(`^CREATE (?:UNIQUE )?INDEX ` + postgresName + ` ON ` + postgresName + ` `)
	postgresReference = regexp.MustCompile(`\) REFERENCES ` + postgresName)
	postgresNextValue = regexp.MustCompile(`nextval\('(?:[^']|'')*'::regclass\)`)
)

// postgresPart is something that CREATE TABLE LIKE leaves out or gets wrong.
type postgresPart struct {
	kind, definition string
	// owner and name are the table that a foreign key refers to. For a default, name is the column.
	owner, name string
}

const postgresParts = `
	SELECT 'options', string_agg(format('%I = %L', option_name, option_value), ', '), '', '', 0::oid
		FROM pg_class, pg_options_to_table(reloptions) WHERE oid = $1::text::regclass HAVING count(*) > 0
	UNION ALL SELECT 'unlogged', '', '', '', 0 FROM pg_class WHERE oid = $1::text::regclass AND relpersistence = 'u'
	UNION ALL SELECT 'default', pg_get_expr(adbin, adrelid), '', attname::text, d.oid
		FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = $1::text::regclass
	UNION ALL SELECT CASE contype WHEN 'f' THEN 'foreign key' ELSE 'key' END, pg_get_constraintdef(k.oid),
			COALESCE(nspname::text, ''), COALESCE(relname::text, ''), k.oid
		FROM pg_constraint k LEFT JOIN pg_class c ON c.oid = confrelid LEFT JOIN pg_namespace n ON n.oid = relnamespace
		WHERE conrelid = $1::text::regclass AND contype IN ('p', 'u', 'x', 'f')
	ORDER BY 5`

// postgresTable takes only ACCESS SHARE on the original, as a SELECT does, and for one statement at a time.
func (c copying) postgresTable(ctx context.Context, table schema.Table) (plan tableCopy, err error) {
	original, name := c.from[table].quoted(schema.Postgres), c.to.Name(table)
	parts, err := collect(ctx, c.db, func(rows *sql.Rows) (p postgresPart, err error) {
		err = rows.Scan(&p.kind, &p.definition, &p.owner, &p.name, new(int64))
		return p, err
	}, postgresParts, original)
	if err != nil {
		return plan, err
	}
	// LIKE would also build the indexes that are invalid, and so of no use, on the original.
	plan.create = []string{"CREATE TABLE " + name + " (LIKE " + original + " INCLUDING ALL EXCLUDING INDEXES)"}
	alter := "ALTER TABLE " + name + " "
	for i, p := range parts {
		switch parent := c.copyOf(p.owner, p.name); {
		case p.kind == "options":
			plan.create = append(plan.create, alter+"SET ("+p.definition+")")
		case p.kind == "unlogged":
			plan.create = append(plan.create, alter+"SET UNLOGGED")
		case p.kind == "key":
			plan.create = append(plan.create, alter+"ADD "+p.definition)
		case p.kind == "foreign key" && parent != "":
			plan.foreignKeys = append(plan.foreignKeys, alter+"ADD "+postgresReference.ReplaceAllLiteralString(p.definition, ") REFERENCES "+parent))
		case p.kind == "default" && postgresNextValue.MatchString(p.definition):
			// The copy would draw from the user's sequence. Its own goes when it does.
			sequence, column := fmt.Sprint(name, "_seq", i), quote(schema.Postgres, p.name)
			plan.create = append(plan.create, "CREATE SEQUENCE "+sequence+" OWNED BY "+name+"."+column,
				alter+"ALTER "+column+" SET DEFAULT "+postgresNextValue.ReplaceAllLiteralString(p.definition, "nextval('"+sequence+"')"))
		}
	}
	indexes, err := readPostgresIndexes(ctx, c.db, original,
		"NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))")
	for i, ix := range indexes {
		plan.create = append(plan.create, ix.create(fmt.Sprint(name, "_idx", i), name))
	}
	return plan, err
}

func postgresIndexes(ctx context.Context, db *sql.DB, table string) ([]index, error) {
	return readPostgresIndexes(ctx, db, table, "NOT indisprimary")
}

// readPostgresIndexes keeps the order of creation, by which the planner breaks ties.
func readPostgresIndexes(ctx context.Context, db *sql.DB, table, condition string) ([]index, error) {
	return collect(ctx, db, func(rows *sql.Rows) (ix index, err error) {
		err = rows.Scan(&ix.unique, &ix.definition)
		ix.definition = postgresIndexHead.ReplaceAllString(ix.definition, "")
		return ix, err
	}, "SELECT indisunique, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = $1::text::regclass AND indisvalid AND "+
		condition+" ORDER BY indexrelid", table)
}
