package snapshot

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// keep makes a set of tables if it must, and stores an hourly trigger in it.
func keep(t *testing.T, url dburl.URL, prefix, scheduler string) {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	must(t, schema.Layout{Dialect: url.Dialect(), Prefix: prefix}.Apply(t.Context(), db, schema.Tuned.Indexes()))
	driver, err := node.NewDriver(url)
	must(t, err)
	tables, err := store.Open(t.Context(), driver, store.Options{Cluster: scheduler, Prefix: prefix})
	must(t, err)
	defer tables.Close()
	must(t, engine.NewClient(tables).Schedule(t.Context(),
		engine.Job{Key: engine.Key{Name: "j"}, Type: "t", Nonconcurrent: true, Data: engine.Data{"k": strings.Repeat("v", 97)}},
		engine.Trigger{Schedule: schedule.Every(time.Hour), Start: time.Now().Add(time.Hour).Truncate(time.Second), Priority: 7, Misfire: schedule.Skip}))
}

// readerOf returns the database as an account sees it that has only SELECT.
func readerOf(t *testing.T, url dburl.URL) dburl.URL {
	t.Helper()
	if url.Dialect() == schema.SQLite {
		return url
	}
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	name := "reader_" + url.Database()
	for _, statement := range map[schema.Dialect][]string{
		schema.Postgres: {"CREATE ROLE " + name + " LOGIN PASSWORD 'p'", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + name},
		schema.MySQL:    {"CREATE USER " + name + " IDENTIFIED BY 'p'", "GRANT SELECT ON " + url.Database() + ".* TO " + name},
	}[url.Dialect()] {
		_, err := db.ExecContext(t.Context(), statement)
		must(t, err)
	}
	_, place, _ := strings.Cut(url.Reveal(), "@")
	reader, err := dburl.Parse(fmt.Sprintf("%s://%s:p@%s", url.Dialect(), name, place))
	must(t, err)
	return reader
}

func TestTake(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		t.Parallel()
		refuses := func(prefix, scheduler, want string) {
			t.Helper()
			o := usual
			o.Prefix, o.Scheduler = prefix, scheduler
			if _, err := Take(t.Context(), url, o); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
		refuses("", "", "no Quartz tables")

		keep(t, url, "app_", "one")
		s, err := Take(t.Context(), readerOf(t, url), usual)
		must(t, err)
		want := []loadgen.Workload{{
			Type: loadgen.Simple, Triggers: 1, Every: time.Hour, Replay: &loadgen.Replay{At: longestLead}, Work: usual.Work,
			Data: 100, Priority: new(7), Nonconcurrent: true, Misfire: "skip", Recovery: new(true),
		}}
		if tables := s.Scenario.Tables; !reflect.DeepEqual(s.Scenario.Load, want) || s.Forecast.Fires != 24 || s.Scheduler != "one" ||
			len(tables.Indexes()) < len(schema.Tuned.Indexes()) || len(tables.Tables[1].ForeignKeys) != 1 || len(s.LeftOut) > 0 {
			t.Errorf("got %+v with %+v", s, s.Scenario)
		}
		if text := s.Text(usual); !strings.Contains(text, "No node is checking in") || !strings.Contains(text, "1 in all, a mean of 0.02 a second") {
			t.Errorf("the cluster's size or the window's rate goes unsaid in:\n%s", text)
		}

		keep(t, url, "app_", "two")
		refuses("", "", `--scheduler one of ["one" "two"]`)
		refuses("", "three", `no scheduler "three"`)
		keep(t, url, "old_", "one")
		refuses("", "", `--prefix one of ["app_" "old_"]`)
		refuses("new_", "", `no tables have the prefix "new_"`)
		o := usual
		o.Prefix, o.Scheduler = "app_", "two"
		if s, err := Take(t.Context(), url, o); err != nil || s.Triggers["SIMPLE"] != 1 {
			t.Errorf("got %+v, %v", s, err)
		}
	})
}

func TestOnlyLiveNodesOfDotNetCount(t *testing.T) {
	url := testdb.Get(t, "sqlite")
	keep(t, url, "app_", "one")
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), fmt.Sprintf("ALTER TABLE app_SIMPROP_TRIGGERS ADD TIME_ZONE_ID TEXT; "+
		"INSERT INTO app_SCHEDULER_STATE VALUES ('one', 'live', %s, 7500), ('one', 'gone', %s, 7500)", survey.Ticks(url.Dialect().Now()), survey.Ticks("1")))
	must(t, err)
	s, err := Take(t.Context(), url, usual)
	must(t, err)
	if nodes := s.Scenario.Cluster.Nodes; nodes != 1 {
		t.Errorf("counted %d nodes", nodes)
	}
}
