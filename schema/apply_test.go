package schema_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestApplyOnlyAdds(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		f.db.SetMaxOpenConns(1)
		if _, err := f.Inspect(t.Context(), f.db); !errors.Is(err, schema.ErrMissingTable) || !strings.Contains(err.Error(), "QRTZ_JOB_DETAILS") {
			t.Fatalf("inspecting an empty database: %v", err)
		}
		f.apply(schema.None.Indexes())
		var foreignKeyIndex []schema.Index
		if f.Dialect == schema.MySQL {
			foreignKeyIndex = append(foreignKeyIndex, index(schema.Triggers, "SCHED_NAME", "JOB_NAME", "JOB_GROUP"))
		}
		f.wantIndexes(foreignKeyIndex)

		f.exec("INSERT INTO QRTZ_LOCKS VALUES ('s', 'lock'), ('s', 'LOCK')")
		f.exec("CREATE INDEX renamed ON QRTZ_FIRED_TRIGGERS (SCHED_NAME, JOB_NAME, JOB_GROUP)")
		f.exec("DROP TABLE QRTZ_CALENDARS")
		f.apply(append(schema.Tuned.Indexes(), schema.Tuned.Indexes()...))
		f.apply(schema.Tuned.Indexes())
		f.apply(nil)
		f.wantIndexes(schema.Tuned.Indexes())
		var rows int
		must(t, f.db.QueryRow("SELECT count(*) FROM QRTZ_LOCKS").Scan(&rows))
		if rows != 2 {
			t.Errorf("%d rows are left of 2", rows)
		}
	})
}

func TestApplyFromManyPoolsAtOnce(t *testing.T) {
	race := func(t *testing.T, url dburl.URL) {
		extra := index(schema.Triggers, "SCHED_NAME", "END_TIME DESC")
		// The first round makes tables, and the second adds to tables that exist.
		for _, indexes := range [][]schema.Index{schema.Tuned.Indexes(), append(schema.Tuned.Indexes(), extra)} {
			var group errgroup.Group
			for range 6 {
				f := open(t, url)
				group.Go(func() error { return f.Apply(t.Context(), f.db, indexes) })
			}
			must(t, group.Wait())
			open(t, url).wantIndexes(indexes)
		}
	}
	testdb.Each(t, race)
	t.Run("pgbouncer", func(t *testing.T) { race(t, testdb.Get(t, testdb.PgBouncer)) })
}

func TestFailedApplyReleasesItsLock(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		clash := []schema.Index{
			{Name: "same", Table: schema.Locks, Columns: []string{"LOCK_NAME"}},
			{Name: "same", Table: schema.Locks, Columns: []string{"SCHED_NAME"}},
		}
		if err := f.Apply(t.Context(), f.db, clash); err == nil || !strings.Contains(err.Error(), "QRTZ_LOCKS") {
			t.Fatalf("two indexes of one name: %v", err)
		}
		open(t, url).apply(schema.Tuned.Indexes())
		f.wantIndexes(schema.Tuned.Indexes())
	})
}

func TestLayoutsShareADatabase(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		namespace := "main"
		if f.Dialect != schema.SQLite {
			namespace = "Other_" + url.Database()
			f.exec("CREATE SCHEMA " + namespace)
		}
		for _, f.Prefix = range []string{strings.Repeat("p", 38), namespace + ".qrtz_", namespace + "."} {
			if _, err := f.Inspect(t.Context(), f.db); !errors.Is(err, schema.ErrMissingTable) {
				t.Fatalf("%s exists before it is applied: %v", f.Prefix, err)
			}
			f.apply(schema.Stock.Indexes())
			f.wantIndexes(schema.Stock.Indexes())
			dropped := f.live().Indexes[0]
			must(t, f.DropIndex(t.Context(), f.db, dropped))
			f.wantIndexes(slices.DeleteFunc(schema.Stock.Indexes(), dropped.SameColumns))
		}
	})
}

func TestScriptCanRunTwice(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		script := f.Script(schema.Tuned.Indexes())
		for statement := range strings.SplitSeq(strings.TrimSuffix(script+script, ";\n"), ";\n") {
			f.exec(statement)
		}
		f.wantIndexes(schema.Tuned.Indexes())

		columns := f.live().Columns[schema.Triggers]
		name, data := schema.Column{Type: "varchar", Width: 200}, schema.Column{Type: "blob"}
		switch f.Dialect {
		case schema.Postgres:
			name.Type, data.Type = "character varying", "bytea"
		case schema.MySQL:
			name.Width, name.Charset, name.Collation, data.Width = 190, "utf8mb4", "utf8mb4_bin", 65535
		}
		if columns["TRIGGER_NAME"] != name || columns["JOB_DATA"] != data || columns["END_TIME"] != (schema.Column{Type: "bigint"}) {
			t.Errorf("columns: %+v", columns)
		}
	})
}

func TestUnusualIndexesDoNotPassForPlainOnes(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		f.apply(nil)
		if f.Dialect == schema.MySQL {
			f.exec("CREATE INDEX shortened ON QRTZ_LOCKS (LOCK_NAME(5))")
		} else {
			f.exec("CREATE INDEX partial ON QRTZ_LOCKS (LOCK_NAME) WHERE SCHED_NAME = 's'")
			f.exec("CREATE INDEX computed ON QRTZ_LOCKS (LOCK_NAME, lower(SCHED_NAME))")
		}
		if found, exists := f.find(index(schema.Locks, "LOCK_NAME")); exists {
			t.Errorf("%s passes for a plain index", found.Name)
		}
	})
}
