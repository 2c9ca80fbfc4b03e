package schema

import (
	"fmt"
	"strings"
)

// Script returns SQL that creates the tables and indexes. It drops nothing and can be run again.
// The layout and the indexes must have passed Validate.
//
// MySQL has no conditional CREATE INDEX, so there the script adds no index to a table that exists; Apply does.
func (l Layout) Script(indexes []Index) string {
	blocks := make([]string, len(definitions))
	for i, d := range definitions {
		blocks[i] = strings.Join(l.createTable(d, indexes, "IF NOT EXISTS "), ";\n") + ";\n"
	}
	return strings.Join(blocks, "\n")
}

// createTable returns the statements that make one table with its share of the indexes.
func (l Layout) createTable(d tableDefinition, indexes []Index, modifier string) []string {
	var lines []string
	for _, c := range d.columns {
		line := c.name + " " + c.sqlType[l.Dialect]
		if !c.nullable {
			line += " NOT NULL"
		}
		lines = append(lines, line)
	}
	lines = append(lines, "PRIMARY KEY "+columnList(d.primaryKey))

	var separate []string
	for _, ix := range l.lacking(d.table, indexes, nil) {
		if l.Dialect == MySQL {
			// Declared here, an index also serves the foreign key, which would otherwise add its own.
			lines = append(lines, l.indexClause(ix))
		} else {
			separate = append(separate, l.createIndex(ix, modifier))
		}
	}
	if parent, err := d.parent.definition(); err == nil {
		name := l.Name(d.parent)
		if l.Dialect == SQLite {
			name = l.bareName(d.parent)
		}
		key := columnList(parent.primaryKey)
		lines = append(lines, fmt.Sprintf("FOREIGN KEY %s REFERENCES %s %s", key, name, key))
	}

	table := fmt.Sprintf("CREATE TABLE %s%s (\n  %s\n)", modifier, l.Name(d.table), strings.Join(lines, ",\n  "))
	if l.Dialect == MySQL {
		// A binary collation keeps keys that differ in case or accents apart, as they are in Java and Go.
		table += " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin"
	}
	return append([]string{table}, separate...)
}

func (l Layout) createIndex(ix Index, modifier string) string {
	name, table := l.indexIdentifier(ix), l.Name(ix.Table)
	if l.Dialect == SQLite {
		name, table = l.qualify(name), l.bareName(ix.Table)
	}
	return fmt.Sprintf("CREATE INDEX %s%s ON %s %s", modifier, name, table, columnList(ix.Columns))
}

// indexClause declares an index within MySQL's CREATE TABLE or ALTER TABLE.
func (l Layout) indexClause(ix Index) string {
	return "INDEX " + l.indexIdentifier(ix) + " " + columnList(ix.Columns)
}

// indexIdentifier quotes a name that the caller chose. One formed from a valid prefix needs no quotes.
func (l Layout) indexIdentifier(ix Index) string {
	if ix.Name != "" {
		return l.Quote(ix.Name)
	}
	return l.indexName(ix)
}
