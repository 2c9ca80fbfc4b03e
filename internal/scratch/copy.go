package scratch

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// copying plans empty copies of the user's tables. It only reads.
type copying struct {
	db   *sql.DB
	from originals
	to   schema.Layout
}

// tableCopy is the statements for one table. Foreign keys wait until every table exists.
type tableCopy struct{ create, foreignKeys []string }

// index is a secondary index as the server prints it.
type index struct {
	unique bool
	// definition is what follows the names of the index and its table.
	definition string
}

var dialects = map[schema.Dialect]struct {
	copyTable func(copying, context.Context, schema.Table) (tableCopy, error)
	// indexes takes the name of one of the run's own tables.
	indexes func(ctx context.Context, db *sql.DB, table string) ([]index, error)
}{
	schema.Postgres: {copying.postgresTable, postgresIndexes},
	schema.MySQL:    {copying.mysqlTable, mysqlIndexes},
	schema.SQLite:   {copying.sqliteTable, sqliteIndexes},
}

func (c copying) plan(ctx context.Context) ([]string, error) {
	var all tableCopy
	for _, table := range schema.Tables() {
		one, err := dialects[c.to.Dialect].copyTable(c, ctx, table)
		if err != nil {
			return nil, fmt.Errorf("copy %q: %w", c.from[table], err)
		}
		all.create, all.foreignKeys = append(all.create, one.create...), append(all.foreignKeys, one.foreignKeys...)
	}
	return append(all.create, all.foreignKeys...), nil
}

// copyOf returns the name of an original's copy. It is empty for any other table.
func (c copying) copyOf(owner, name string) string {
	for table, r := range c.from {
		if r.owner == owner && (r.name == name || c.to.Dialect != schema.Postgres && r.anyCase && strings.EqualFold(r.name, name)) {
			return c.to.Name(table)
		}
	}
	return ""
}

func (ix index) create(name, table string) string {
	verb := "CREATE INDEX "
	if ix.unique {
		verb = "CREATE UNIQUE INDEX "
	}
	return verb + name + " ON " + table + " " + ix.definition
}

// DescribeIndexes returns a line for each secondary index that the tables have now, in the server's own words and
// without its name, as in "TRIGGERS (sched_name, next_fire_time) WHERE (priority > 5)". The text may be the user's.
func (t *Tables) DescribeIndexes(ctx context.Context) ([]string, error) {
	var lines []string
	for _, table := range schema.Tables() {
		indexes, err := dialects[t.Dialect].indexes(ctx, t.db, t.Name(table))
		if err != nil {
			return nil, fmt.Errorf("read the indexes of %s: %w", t.Name(table), err)
		}
		for _, ix := range indexes {
			line := string(table) + " " + strings.Join(strings.Fields(strings.TrimPrefix(ix.definition, "USING btree")), " ")
			if ix.unique {
				line += " UNIQUE"
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return lines, nil
}
