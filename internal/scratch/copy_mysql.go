package scratch

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"

	"github.com/qbench/qbench/schema"
)

// mysqlName is a name as SHOW CREATE TABLE prints it under any sql_mode.
const mysqlName = "(?:`(?:[^`]|``)*`" + `|"(?:[^"]|"")*"|[\w$]+)`

var (
	mysqlIndexLine      = regexp.MustCompile(`(?m)^  (?:(UNIQUE) |FULLTEXT |SPATIAL )?KEY ` + mysqlName + ` (.*?),?$`)
	mysqlForeignKeyLine = regexp.MustCompile(`(?m)^  CONSTRAINT ` + mysqlName + ` (FOREIGN KEY \(.*?\) REFERENCES )(?:(` + mysqlName + `)\.)?(` + mysqlName + `)( .*?),?$`)
	// mysqlSharing finds what would lead a copy's writes to the user's own data.
	mysqlSharing = regexp.MustCompile(`(?i)\) ENGINE=(?:FEDERATED|MRG_MyISAM|SPIDER|CONNECT)\b|DEFAULT \(?nextval\(`)
)

func showCreateTable(ctx context.Context, db *sql.DB, table string) (text string, err error) {
	err = db.QueryRowContext(ctx, "SHOW CREATE TABLE "+table).Scan(new(string), &text)
	return text, err
}

// mysqlTable takes only a shared metadata lock on the original, as a SELECT does.
func (c copying) mysqlTable(ctx context.Context, table schema.Table) (plan tableCopy, err error) {
	original, name := c.from[table], c.to.Name(table)
	text, err := showCreateTable(ctx, c.db, original.quoted(schema.MySQL))
	if err != nil {
		return plan, err
	}
	if sharing := mysqlSharing.FindString(text); sharing != "" {
		return plan, fmt.Errorf("it has %q, so a copy would write to what the original uses", strings.Trim(sharing, "() "))
	}
	plan.create = []string{"CREATE TABLE " + name + " LIKE " + original.quoted(schema.MySQL)}
	for _, key := range mysqlForeignKeyLine.FindAllStringSubmatch(text, -1) {
		if parent := c.copyOf(cmp.Or(unquote(key[2]), original.owner), unquote(key[3])); parent != "" {
			plan.foreignKeys = append(plan.foreignKeys, "ALTER TABLE "+name+" ADD "+key[1]+parent+key[4])
		}
	}
	return plan, nil
}

func mysqlIndexes(ctx context.Context, db *sql.DB, table string) (indexes []index, err error) {
	text, err := showCreateTable(ctx, db, table)
	plain := strings.NewReplacer(",`", ", ", "`", "")
	for _, line := range mysqlIndexLine.FindAllStringSubmatch(text, -1) {
		indexes = append(indexes, index{unique: line[1] != "", definition: plain.Replace(line[2])})
	}
	return indexes, err
}
