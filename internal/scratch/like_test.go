package scratch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// changes are what years of use might do to Quartz's tables.
var changes = map[schema.Dialect]string{
	schema.Postgres: `
		ALTER TABLE QRTZ_JOB_DETAILS ADD "Row id" BIGSERIAL UNIQUE, ALTER DESCRIPTION TYPE TEXT COLLATE "POSIX", ALTER DESCRIPTION SET DEFAULT 'a;b';
		ALTER TABLE QRTZ_TRIGGERS SET (fillfactor = 70), ADD CHECK (PRIORITY >= 0),
			ADD FOREIGN KEY (SCHED_NAME, CALENDAR_NAME) REFERENCES QRTZ_CALENDARS ON DELETE CASCADE;
		CREATE UNIQUE INDEX "odd ON x USING y" ON QRTZ_TRIGGERS ((NEXT_FIRE_TIME::numeric), PRIORITY DESC) INCLUDE (JOB_NAME) WHERE TRIGGER_STATE = 'WAITING';`,
	schema.MySQL: `
		ALTER TABLE QRTZ_JOB_DETAILS ADD ROW_ID BIGINT AUTO_INCREMENT UNIQUE, MODIFY DESCRIPTION VARCHAR(80) COLLATE latin1_bin DEFAULT 'a;b';
		ALTER TABLE QRTZ_TRIGGERS ADD CONSTRAINT named_check CHECK (PRIORITY >= 0),
			ADD CONSTRAINT named_key FOREIGN KEY (SCHED_NAME, CALENDAR_NAME) REFERENCES QRTZ_CALENDARS (SCHED_NAME, CALENDAR_NAME) ON DELETE CASCADE;
		CREATE UNIQUE INDEX odd ON QRTZ_TRIGGERS (JOB_NAME(20), PRIORITY DESC);
		/*!80013 CREATE INDEX computed ON QRTZ_TRIGGERS ((NEXT_FIRE_TIME + 1)) */;`,
	schema.SQLite: `
		ALTER TABLE QRTZ_JOB_DETAILS ADD NOTE TEXT COLLATE NOCASE DEFAULT 'a;b';
		CREATE UNIQUE INDEX "odd (x)" ON 'qrtz_triggers' (NEXT_FIRE_TIME + 1, PRIORITY DESC) WHERE QRTZ_TRIGGERS.TRIGGER_STATE = 'WAITING';`,
}

func (f fixture) addJob(prefix string) {
	f.Helper()
	f.exec("INSERT INTO " + prefix + "JOB_DETAILS (SCHED_NAME, JOB_NAME, JOB_GROUP, JOB_CLASS_NAME, IS_DURABLE, IS_NONCONCURRENT, " +
		"IS_UPDATE_DATA, REQUESTS_RECOVERY) VALUES ('s', 'j', 'g', 'c', '1', '0', '0', '0');" +
		"INSERT INTO " + prefix + "TRIGGERS (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, JOB_NAME, JOB_GROUP, TRIGGER_STATE, TRIGGER_TYPE, START_TIME) " +
		"VALUES ('s', 't', 'g', 'j', 'g', 'WAITING', 'SIMPLE', 1)")
}

func (f fixture) makeUsersTables() {
	f.exec(f.quartzScript())
	f.exec(changes[f.url.Dialect()])
	f.addJob("QRTZ_")
}

func TestLikeCopiesAndLeavesNoTrace(t *testing.T) {
	each(t, func(f fixture) {
		f.makeUsersTables()
		before := f.dump()
		tables := f.create(Like("QRTZ_"))
		f.same("the copies", f.shape(tables.Prefix), f.shape("QRTZ_"))
		f.addJob(tables.Prefix) // It would be a duplicate if rows had been copied.

		indexes, err := tables.DescribeIndexes(f.Context())
		f.must(err)
		odd := map[schema.Dialect]string{
			schema.Postgres: "TRIGGERS (((next_fire_time)::numeric), priority DESC) INCLUDE (job_name) WHERE ((trigger_state)::text = 'WAITING'::text) UNIQUE",
			schema.MySQL:    "TRIGGERS (JOB_NAME(20), PRIORITY DESC) UNIQUE",
			schema.SQLite:   "TRIGGERS (NEXT_FIRE_TIME + 1, PRIORITY DESC) WHERE " + tables.Name(schema.Triggers) + ".TRIGGER_STATE = 'WAITING' UNIQUE",
		}[f.url.Dialect()]
		if len(indexes) <= len(schema.Stock.Indexes()) || !slices.Contains(indexes, odd) {
			f.Errorf("the indexes are\n%s\nwant %s among them", strings.Join(indexes, "\n"), odd)
		}
		f.must(tables.Drop(f.Context()))
		f.same("the dump", f.dump(), before)
	})
}

func TestInterruptedLikeLeavesNothing(t *testing.T) {
	each(t, func(f fixture) {
		f.makeUsersTables()
		before := f.dump()
		ctx, interrupt := context.WithCancel(f.Context())
		go func() {
			defer interrupt()
			for ctx.Err() == nil {
				if marks, _ := findTables(ctx, f.db, f.url.Dialect(), markColumn); len(marks) > 0 {
					return
				}
			}
		}()
		tables, err := Create(ctx, f.db, f, Like("QRTZ_"))
		if err == nil {
			err = tables.Drop(ctx) // The interruption came just after the last statement.
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			f.Fatal(err)
		}
		f.same("the dump", f.dump(), before)
	})
}

// A process that is killed leaves its mark, and however many statements it had run.
func TestCleanAfterAKilledLike(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		t.Parallel()
		f := open(t, url)
		f.makeUsersTables()
		before := f.dump()
		for i, prefix := range []string{"qbench_aaaaaaaa_", "qbench_bbbbbbbb_", "qbench_cccccccc_"} {
			killed := &Tables{Dialect: url.Dialect(), Prefix: prefix, db: f.db}
			copies, err := Like("QRTZ_").plan(f.Context(), f.db, f, killed.Layout)
			f.must(err)
			if killed.create(f.Context(), append(copies[:len(copies)*i/2], "KILLED HERE"), nil) == nil {
				f.Fatal("the set-up ran to its end")
			}
			killed.stopBeating()
			_, err = f.db.ExecContext(f.Context(), fmt.Sprintf("UPDATE %s SET PID = %d", killed.Name(mark), math.MaxInt32))
			f.must(err)
		}
		dropped, _, err := Clean(f.Context(), f.db, url.Dialect())
		if err != nil || len(dropped) != 3 {
			f.Fatal(dropped, err)
		}
		f.same("the dump", f.dump(), before)
	})
}

// Locks conflict both ways, so a copy that does not wait for a writer cannot make one wait.
func TestLikeDoesNotWaitForWriters(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			f := open(t, testdb.Get(t, kind))
			f.makeUsersTables()
			writer, err := f.db.Begin()
			f.must(err)
			for _, table := range schema.Tables() {
				_, err := writer.Exec("UPDATE QRTZ_" + string(table) + " SET SCHED_NAME = SCHED_NAME")
				f.must(err)
			}
			giveUp := time.AfterFunc(30*time.Second, func() { _ = writer.Rollback() })
			defer giveUp.Stop()
			f.must(f.create(Like("QRTZ_")).Drop(f.Context()))
			f.must(writer.Commit())
		})
	}
}

func TestLikeLeavesOtherTablesAlone(t *testing.T) {
	each(t, func(f fixture) {
		f.exec(f.quartzScript() + "CREATE TABLE tenants (id INTEGER PRIMARY KEY); ALTER TABLE QRTZ_LOCKS ADD tenant INTEGER REFERENCES tenants (id);")
		if f.url.Dialect() == schema.SQLite {
			f.refuses(Like("QRTZ_"), `foreign key to "tenants"`)
			return
		}
		f.exec("ALTER TABLE QRTZ_LOCKS ADD FOREIGN KEY (tenant) REFERENCES tenants (id)")
		f.exec("INSERT INTO " + f.create(Like("QRTZ_")).Name(schema.Locks) + " VALUES ('s', 'l', 404)")
	})
}

func TestLikePrefixes(t *testing.T) {
	each(t, func(f fixture) {
		f.refuses(Like("QRTZ_"), "missing table QRTZ_JOB_DETAILS")
		other := "main"
		if f.url.Dialect() != schema.SQLite {
			other = f.url.Database() + "_quartz"
			f.exec("CREATE SCHEMA " + other)
		}
		for i, prefix := range []string{"app_QRTZ_", other + ".qrtz_", other + "."} {
			f.must(schema.Layout{Dialect: f.url.Dialect(), Prefix: prefix}.Apply(f.Context(), f.db, schema.Stock.Indexes()[:i]))
			live, err := f.create(Like(prefix)).Inspect(f.Context(), f.db)
			f.must(err)
			if own := slices.DeleteFunc(live.Indexes, func(ix schema.Index) bool { return ix.Table != schema.JobDetails }); len(own) != i {
				f.Errorf("the copy of %s has the indexes %v, want %d", prefix, own, i)
			}
		}
		f.refuses(Like("QUARTZ_"), `missing table QUARTZ_JOB_DETAILS: the prefixes in use are [`)
		f.refuses(Like("a b"), "use letters")
		switch f.url.Dialect() {
		case schema.Postgres:
			f.create(Like("APP_qrtz_"))
			f.exec(`ALTER TABLE app_qrtz_locks RENAME TO "APP_QRTZ_LOCKS"`)
			f.refuses(Like("APP_QRTZ_"), `there is "APP_QRTZ_LOCKS", but Quartz does not quote`)
		case schema.MySQL:
			if f.lines("SELECT @@lower_case_table_names")[0] == "0|" {
				f.refuses(Like("app_qrtz_"), `there is "app_QRTZ_JOB_DETAILS", but case matters`)
			}
		case schema.SQLite:
			f.create(Like("APP_qrtz_"))
		}
		f.exec("DROP TABLE app_QRTZ_CRON_TRIGGERS")
		f.refuses(Like("app_QRTZ_"), "missing table app_QRTZ_CRON_TRIGGERS")
	})
}
