package scratch

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// sqliteTable rewrites the statement that made the original, which SQLite keeps.
func (c copying) sqliteTable(ctx context.Context, table schema.Table) (plan tableCopy, err error) {
	original, name := c.from[table], c.to.Name(table)
	var text string
	if err := c.db.QueryRowContext(ctx, "SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?", original.name).Scan(&text); err != nil {
		return plan, err
	}
	if text, err = c.renameTables(text); err != nil {
		return plan, err
	}
	plan.create = []string{text}
	indexes, err := sqliteIndexes(ctx, c.db, original.name)
	if err != nil {
		return plan, err
	}
	for i, ix := range indexes {
		if ix.definition, err = c.renameTables(ix.definition); err != nil {
			return plan, err
		}
		plan.create = append(plan.create, ix.create(fmt.Sprint(name, "_idx", i), name))
	}
	return plan, nil
}

func (c copying) renameTables(text string) (string, error) {
	tokens, previous := tokenPatterns[schema.SQLite].FindAllString(text, -1), ""
	for i, token := range tokens {
		if isBlank(token) {
			continue
		}
		if name := c.copyOf("main", unquote(token)); name != "" {
			tokens[i] = name
		} else if strings.EqualFold(previous, "REFERENCES") {
			return "", fmt.Errorf("it has a foreign key to %q, which is not one of Quartz's tables", unquote(token))
		}
		previous = token
	}
	return strings.Join(tokens, ""), nil
}

// sqliteIndexes leaves out those that are part of the table's own statement.
func sqliteIndexes(ctx context.Context, db *sql.DB, table string) ([]index, error) {
	return collect(ctx, db, func(rows *sql.Rows) (index, error) {
		var text string
		if err := rows.Scan(&text); err != nil {
			return index{}, err
		}
		tokens := tokenPatterns[schema.SQLite].FindAllString(text, -1)
		return index{strings.HasPrefix(text, "CREATE UNIQUE"), strings.Join(tokens[slices.Index(tokens, "("):], "")}, nil
	}, "SELECT sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY rowid", table)
}
