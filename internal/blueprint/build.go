package blueprint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// Statements returns the SQL that builds the tables under a prefix.
func (b *Blueprint) Statements(to schema.Layout) ([]string, error) {
	if err := b.Validate(); err != nil {
		return nil, err
	}
	if to.Dialect != b.Dialect() {
		return nil, fmt.Errorf("the scenario's tables are from %s, and this server is %s: give --db %[1]s, or use qbench's own with "+
			"--set tables=null --set indexes=stock", b.Server, to.Dialect)
	}
	var statements, foreignKeys []string
	for _, t := range b.Tables {
		w := writer{to, to.Name(tableNamed(t.Name))}
		statements = append(statements, w.table(t))
		for i, ix := range t.Indexes {
			statements = append(statements, w.index(i, ix))
		}
		if to.Dialect != schema.SQLite {
			// They wait until every table and index exists.
			foreignKeys = append(foreignKeys, convert(t.ForeignKeys, func(key ForeignKey) string {
				return "ALTER TABLE " + w.name + " ADD " + w.foreignKey(key)
			})...)
		}
	}
	return append(statements, foreignKeys...), nil
}

// writer writes the SQL for one valid table.
type writer struct {
	schema.Layout
	name string
}

func convert[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

func list(items []string) string { return "(" + strings.Join(items, ", ") + ")" }

// column is quoted, so that no name is taken for a keyword, and in the case that an unquoted name would have.
func (w writer) column(name string) string {
	if w.Dialect == schema.Postgres {
		return w.Quote(strings.ToLower(name))
	}
	return w.Quote(strings.ToUpper(name))
}

func (w writer) parts(parts []string) string {
	return list(convert(parts, func(part string) string {
		found := keyPart.FindStringSubmatch(part)
		if found[3] != "" {
			return "(" + w.column(found[1]) + found[3] + ")" + found[4]
		}
		return w.column(found[1]) + found[2] + found[4]
	}))
}

func (w writer) table(t Table) string {
	lines := convert(t.Columns, func(c Column) string {
		line := w.column(c.Name) + " " + c.Type
		if c.Collation != "" {
			line += " COLLATE " + w.Quote(c.Collation)
		}
		if c.Required {
			line += " NOT NULL"
		}
		return line
	})
	if len(t.PrimaryKey) > 0 {
		lines = append(lines, "PRIMARY KEY "+w.parts(t.PrimaryKey))
	}
	if w.Dialect == schema.SQLite {
		lines = append(lines, convert(t.ForeignKeys, w.foreignKey)...)
	}
	verb := "CREATE TABLE "
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		if strings.EqualFold(name, "unlogged") {
			verb = "CREATE UNLOGGED TABLE "
		} else {
			settings = append(settings, name+"="+t.Options[name])
		}
	}
	if w.Dialect == schema.Postgres && len(settings) > 0 {
		settings = []string{"WITH", list(settings)}
	}
	return verb + w.name + " " + list(lines) + " " + strings.Join(settings, " ")
}

func (w writer) foreignKey(key ForeignKey) string {
	text := "FOREIGN KEY " + w.parts(key.Columns) + " REFERENCES " + w.Name(tableNamed(key.Table)) + " " + w.parts(key.References)
	if key.Cascade {
		text += " ON DELETE CASCADE"
	}
	return text
}

func (w writer) index(number int, ix Index) string {
	text := "CREATE INDEX "
	if ix.Unique {
		text = "CREATE UNIQUE INDEX "
	}
	text += fmt.Sprintf("%s_idx%d ON %[1]s ", w.name, number)
	if ix.Using != "" {
		text += "USING " + ix.Using + " "
	}
	if text += w.parts(ix.Columns); len(ix.Include) > 0 {
		text += " INCLUDE " + w.parts(ix.Include)
	}
	if len(ix.Where) > 0 {
		text += " WHERE " + strings.Join(convert(ix.Where, w.condition), " AND ")
	}
	return text
}

func (w writer) condition(c Condition) string {
	if len(c.Values) == 0 {
		return w.column(c.Column) + " IS " + c.Is
	}
	return w.column(c.Column) + " " + c.Is + " " + list(convert(c.Values, func(value string) string {
		if value[0] > '9' {
			return "'" + value + "'"
		}
		return value
	}))
}
