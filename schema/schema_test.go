package schema_test

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// fixture is a layout in a fresh database.
type fixture struct {
	schema.Layout
	t  *testing.T
	db *sql.DB
}

func open(t *testing.T, url dburl.URL) fixture {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return fixture{schema.Layout{Dialect: url.Dialect(), Prefix: schema.DefaultPrefix}, t, db}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) apply(indexes []schema.Index) {
	f.t.Helper()
	must(f.t, f.Apply(f.t.Context(), f.db, indexes))
}

func (f fixture) exec(statement string) {
	f.t.Helper()
	if _, err := f.db.ExecContext(f.t.Context(), statement); err != nil {
		f.t.Fatalf("%s: %v", statement, err)
	}
}

func (f fixture) live() *schema.Live {
	f.t.Helper()
	live, err := f.Inspect(f.t.Context(), f.db)
	must(f.t, err)
	return live
}

func (f fixture) find(want schema.Index) (schema.Index, bool) {
	f.t.Helper()
	for _, have := range f.live().Indexes {
		if have.SameColumns(want) {
			return have, true
		}
	}
	return schema.Index{}, false
}

func (f fixture) wantIndexes(want []schema.Index) {
	f.t.Helper()
	if got, want := describe(f.live().Indexes), describe(want); !slices.Equal(got, want) {
		f.t.Errorf("indexes:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func describe(indexes []schema.Index) []string {
	var lines []string
	for _, ix := range indexes {
		lines = append(lines, ix.String())
	}
	slices.Sort(lines)
	return lines
}

func index(table schema.Table, columns ...string) schema.Index {
	return schema.Index{Table: table, Columns: columns}
}

func TestPrefixes(t *testing.T) {
	for prefix, valid := range map[string]bool{
		"QRTZ_": true, "app_QRTZ_": true, "quartz.qrtz_": true, "quartz.": true, "": true, strings.Repeat("p", 38): true,
		"1_": false, ".": false, ".a": false, "a.b.c": false, "a b": false, "a;--": false, "é": false, "a\n": false, "a.1": false,
		strings.Repeat("p", 39): false, strings.Repeat("s", 64) + ".": false,
	} {
		if err := (schema.Layout{Dialect: schema.Postgres, Prefix: prefix}).Validate(); (err == nil) != valid {
			t.Errorf("prefix %q: %v", prefix, err)
		}
	}
	if (schema.Layout{Dialect: "oracle"}).Validate() == nil {
		t.Error("an unknown dialect passed")
	}
}

func TestParseNames(t *testing.T) {
	if d, err := schema.ParseDialect("MariaDB"); d != schema.MySQL || err != nil {
		t.Errorf("MariaDB: %q, %v", d, err)
	}
	if p, err := schema.ParseProfile("Tuned"); p != schema.Tuned || err != nil {
		t.Errorf("Tuned: %q, %v", p, err)
	}
	if _, err := schema.ParseProfile("fast"); err == nil {
		t.Error("an unknown profile passed")
	}
}

func TestBadIndexesAreNamed(t *testing.T) {
	for cause, ix := range map[string]schema.Index{
		`unknown table "USERS"`:     index("USERS", "SCHED_NAME"),
		"at least one column":       index(schema.Triggers),
		`column "STATE"`:            index(schema.Triggers, "STATE"),
		`column "JOB_DATA"`:         index(schema.Triggers, "JOB_DATA"),
		`column "PRIORITY); SELECT`: index(schema.Triggers, "PRIORITY); SELECT (1"),
		"PRIORITY twice":            index(schema.Triggers, "PRIORITY", "PRIORITY DESC"),
		"longer than":               {Name: strings.Repeat("n", 64), Table: schema.Locks, Columns: []string{"LOCK_NAME"}},
	} {
		if err := ix.Validate(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %s", ix, err, cause)
		}
	}
}

func TestNoValidPrefixMakesANameTooLong(t *testing.T) {
	indexes := slices.Concat(schema.Stock.Indexes(), schema.Tuned.Indexes(), []schema.Index{index(schema.Locks, "LOCK_NAME")})
	rapid.Check(t, func(t *rapid.T) {
		layout := schema.Layout{Dialect: schema.Postgres, Prefix: strings.Repeat("p", rapid.IntRange(30, 45).Draw(t, "length"))}
		longest := 0
		for word := range strings.FieldsSeq(layout.Script(indexes)) {
			longest = max(longest, len(word))
		}
		if err := layout.Validate(); (err == nil) != (longest <= 63) {
			t.Fatalf("the longest name has %d characters, and Validate says %v", longest, err)
		}
	})
}
