package schema_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// The queries read the catalog directly, so that a fault in Inspect cannot hide a difference.
var shapeQueries = map[schema.Dialect][]string{
	schema.Postgres: {
		`SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, character_maximum_length,
			numeric_precision, numeric_scale, is_nullable) FROM information_schema.columns WHERE table_schema = 'public'`,
		`SELECT concat_ws(' ', conrelid::regclass, pg_get_constraintdef(oid)) FROM pg_constraint WHERE connamespace = 'public'::regnamespace`,
		`SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'`,
	},
	schema.MySQL: {
		`SELECT CONCAT_WS(' ', TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, DATA_TYPE, CHARACTER_MAXIMUM_LENGTH,
			NUMERIC_PRECISION, NUMERIC_SCALE, IS_NULLABLE) FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE()`,
		`SELECT CONCAT_WS(' ', TABLE_NAME, ORDINAL_POSITION, COLUMN_NAME, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME)
			FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = DATABASE()`,
		// Quartz's InnoDB script also repeats the primary key of BLOB_TRIGGERS as an index, which serves nothing.
		`SELECT CONCAT_WS(' ', TABLE_NAME, INDEX_NAME, SEQ_IN_INDEX, COLUMN_NAME) FROM information_schema.STATISTICS
			WHERE TABLE_SCHEMA = DATABASE() AND (TABLE_NAME <> 'QRTZ_BLOB_TRIGGERS' OR INDEX_NAME = 'PRIMARY')`,
	},
}

func (f fixture) lines(query string) []string {
	f.t.Helper()
	rows, err := f.db.Query(query)
	must(f.t, err)
	defer rows.Close()
	var lines []string
	for rows.Next() {
		var line string
		must(f.t, rows.Scan(&line))
		lines = append(lines, line)
	}
	must(f.t, rows.Err())
	slices.Sort(lines)
	return lines
}

func TestStockMatchesQuartzScripts(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			theirURL := testdb.Get(t, kind)
			testdb.ApplyQuartzScript(t, theirURL)
			theirs, ours := open(t, theirURL), open(t, testdb.Get(t, kind))
			ours.apply(schema.Stock.Indexes())
			for _, query := range shapeQueries[ours.Dialect] {
				got, want := ours.lines(query), theirs.lines(query)
				if len(want) < len(schema.Tables()) || !slices.Equal(got, want) {
					t.Errorf("ours:\n%s\nQuartz's:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			}
			before := theirs.live().Indexes
			theirs.apply(schema.Stock.Indexes())
			theirs.wantIndexes(before)
		})
	}
}
