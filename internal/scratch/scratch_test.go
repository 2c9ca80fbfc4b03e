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
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

type database struct {
	fixture
	dialect schema.Dialect
}

func openDatabase(t *testing.T, url dburl.URL) database { return database{open(t, url), url.Dialect()} }

func (d database) exec(format string, args ...any) {
	d.Helper()
	if _, err := d.db.Exec(fmt.Sprintf(format, args...)); err != nil {
		d.Fatal(err)
	}
}

func (d database) create() *Tables {
	d.Helper()
	tables, err := Create(d.Context(), d.db, d, Indexes(nil))
	if err != nil {
		d.Fatal(err)
	}
	d.Cleanup(tables.stopBeating)
	return tables
}

// names lists the tables of Quartz, ledgers and marks.
func (d database) names() (names []string) {
	d.Helper()
	for _, column := range []string{"SCHED_NAME", "SCHED_TIME", markColumn} {
		tables, err := findTables(d.Context(), d.db, d.dialect, column)
		if err != nil {
			d.Fatal(err)
		}
		for _, t := range tables {
			names = append(names, t.name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestCleanDropsOnlyMarkedTablesOfEndedRuns(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		t.Parallel()
		d := openDatabase(t, url)
		d.exec("CREATE TABLE qbench_aaaaaaaa_RUN (SCHED_NAME INT)")
		d.exec("CREATE TABLE qbench_aaaaaaaa_LOCKS (SCHED_NAME INT)")
		d.exec("CREATE TABLE app_RUN (%s INT)", markColumn)
		live, ended := d.create(), d.create()
		ended.stopBeating()
		d.exec("UPDATE %s SET PID = %d", ended.Name(mark), math.MaxInt32)
		if d.dialect == schema.SQLite {
			live.stopBeating() // As when its nodes never leave it the write lock.
		}
		d.exec("CREATE TABLE %snotes (SCHED_NAME INT)", ended.Prefix)
		before := d.names()
		want := slices.DeleteFunc(slices.Clone(before), func(name string) bool {
			return strings.HasPrefix(name, ended.Prefix) && !strings.HasSuffix(name, "notes")
		})

		dropped, alive, err := Clean(t.Context(), d.db, d.dialect)
		if err != nil || !slices.Equal(dropped, []string{ended.Prefix}) || !slices.Equal(alive, []string{live.Prefix}) {
			t.Errorf("dropped %q and kept %q: %v", dropped, alive, err)
		}
		if got := d.names(); !slices.Equal(got, want) || len(before)-len(got) != 13 {
			t.Errorf("want %q, got %q", want, got)
		}
		if liveErr, endedErr := live.Ping(t.Context()), ended.Ping(t.Context()); liveErr != nil || endedErr == nil {
			t.Errorf("the live run's ping gives %v, and the dropped one's %v", liveErr, endedErr)
		}
	})
}

func TestInterruptedCreateLeavesNothing(t *testing.T) {
	d := openDatabase(t, testdb.Get(t, server.SQLite))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Create(ctx, d.db, d, Indexes(nil)); !errors.Is(err, context.Canceled) || len(d.names()) > 0 {
		t.Errorf("got %v and the tables %q", err, d.names())
	}
}

func TestRefuseLive(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		t.Parallel()
		d := openDatabase(t, url)
		want := func(what string, refused bool, whileWatching func()) {
			t.Helper()
			err := RefuseLive(t.Context(), d.db, d.dialect, func(time.Duration) { whileWatching() })
			if (err != nil) != refused || refused && !strings.Contains(err.Error(), "is checking in") {
				t.Errorf("%s: want refused to be %v, got %v", what, refused, err)
			}
		}
		atOnce := func() { t.Error("there is nothing to watch") }
		now := time.Now().UnixMilli()
		state := quote(d.dialect, "odd \"` STATE")
		d.exec("CREATE TABLE %s (LAST_CHECKIN_TIME BIGINT, CHECKIN_INTERVAL BIGINT)", state)
		d.exec("CREATE TABLE guests (LAST_CHECKIN_TIME BIGINT)")
		d.exec("INSERT INTO guests VALUES (%d)", now)
		d.exec("INSERT INTO %s VALUES ('qbench', 'node', %d, 60000)", d.create().Name(schema.SchedulerState), now)
		want("an empty cluster, a table that is not Quartz's, and another run", false, atOnce)

		d.exec("INSERT INTO %s VALUES (1000, 1), (2000, 1)", state)
		want("a stopped cluster", false, func() {})
		want("a node whose clock is behind", true, func() { d.exec("UPDATE %s SET LAST_CHECKIN_TIME = 1001 WHERE LAST_CHECKIN_TIME = 1000", state) })
		d.exec("INSERT INTO %s VALUES (%d, 60000)", state, now)
		want("a fresh check-in", true, atOnce)
	})
}

func TestRefuseLiveLooksInEverySchema(t *testing.T) {
	d := openDatabase(t, testdb.Get(t, server.Postgres))
	d.exec("CREATE SCHEMA quartz")
	d.exec("CREATE TABLE quartz.state AS SELECT %d AS last_checkin_time, 60000 AS checkin_interval", time.Now().UnixMilli())
	if err := RefuseLive(t.Context(), d.db, d.dialect, nil); err == nil {
		t.Error("a cluster outside the search path went unseen")
	}
}

func TestMySQLURLWithoutADatabaseIsNotFoundClean(t *testing.T) {
	d := openDatabase(t, testdb.Get(t, server.MariaDB).WithDatabase(""))
	if _, _, err := Clean(t.Context(), d.db, d.dialect); err == nil || !strings.Contains(err.Error(), "names no database") {
		t.Errorf("got %v", err)
	}
}
