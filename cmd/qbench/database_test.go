package main

import (
	"fmt"
	"io/fs"
	"net"
	neturl "net/url"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// database is a user's own, which the sandbox has in QBENCH_DB.
type database struct {
	t   *testing.T
	url dburl.URL
}

func (s *sandbox) useDatabase(kind string) database {
	s.Helper()
	url := testdb.Get(s.T, kind)
	s.env = append(s.env, "QBENCH_DB="+url.Reveal())
	return database{s.T, url}
}

// query runs any statement, and returns the first column of its result.
func (d database) query(statement string) (values []string) {
	d.t.Helper()
	db, err := d.url.Open()
	must(d.t, err)
	defer db.Close()
	rows, err := db.Query(statement)
	must(d.t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		must(d.t, rows.Scan(&value))
		values = append(values, value)
	}
	must(d.t, rows.Err())
	return values
}

func (d database) tables() []string {
	d.t.Helper()
	return d.query(map[schema.Dialect]string{
		schema.Postgres: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
		schema.MySQL:    "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()",
		schema.SQLite:   "SELECT name FROM sqlite_schema WHERE type = 'table'",
	}[d.url.Dialect()] + " ORDER BY 1")
}

func (d database) wantTables(want ...string) {
	d.t.Helper()
	if got := d.tables(); !slices.Equal(got, want) {
		d.t.Errorf("want the tables %q, got %q", want, got)
	}
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func TestUnreachableDatabase(t *testing.T) {
	t.Parallel()
	s, address := newSandbox(t), closedPort(t)
	for _, url := range []string{"postgres://app:hunter2@%s/jobs", "mysql://app:hunter2@%s/jobs", "jdbc:postgresql://%s/jobs?user=app&password=hunter2"} {
		for _, command := range [][]string{{"run", "short.yaml"}, {"clean"}, {"schema", "apply"}} {
			said := s.run(exitBadInput, append(command, "--db", fmt.Sprintf(url, address))...).said()
			s.wantIn(said, address, "connection refused")
			s.wantNoPassword("hunter2", said)
		}
	}
}

func (s *sandbox) wantNoPassword(password string, texts ...string) {
	s.Helper()
	for _, text := range texts {
		if strings.Contains(text, password) {
			s.Errorf("the password shows in %.500s", text)
		}
	}
}

func TestMisplacedURLKeepsItsPassword(t *testing.T) {
	t.Parallel()
	s, address := newSandbox(t), closedPort(t)
	for _, url := range []string{"postgres://app:p@ss/hunter2@" + address + "/jobs", "jdbc:mysql://" + address + "/jobs?password=hunter2"} {
		for _, args := range [][]string{{url}, {"run", url}, {"run", "-db=" + url}, {"clean", url}, {"check", url}, {"schema", "apply", url}} {
			said := s.run(exitBadInput, args...).said()
			s.wantIn(said, address)
			s.wantNoPassword("hunter2", said)
		}
		s.env = []string{"QBENCH_DB=" + url}
		s.wantNoPassword("hunter2", s.run(exitPass, "run", "--help").said())
	}
}

func TestRunOnUsersServerKeepsItsPassword(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{server.Postgres, server.MySQL} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			db := s.useDatabase(kind)
			url, err := neturl.Parse(db.url.Reveal())
			must(t, err)
			password, _ := url.User.Password()

			// The fault fills a node's log with connection errors.
			q := s.start("run", "short.yaml", "--set", "duration=2s", "--set", "faults=[{at: 300ms, fault: reset, node: 1, for: 700ms}]")
			q.awaitLoad("qbench-out/short")
			lines := q.commandLines()
			s.wantIn(strings.Join(lines, "\n"), binary+" node")
			s.wantNoPassword(password, append(lines, q.wantExit(exitPass).said())...)
			s.wantIn(s.read("qbench-out/short/node-1.1.log"), "error=")
			must(t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					s.wantNoPassword(password, path+": "+read(t, path))
				}
				return err
			}))
			db.wantTables()

			url.User = neturl.UserPassword(url.User.Username(), "hunter2")
			s.wantNoPassword("hunter2", s.run(exitBadInput, "run", "short.yaml", "--db", url.String()).said())
		})
	}
}

func TestLiveClusterIsRefused(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	db := s.useDatabase(server.SQLite)
	s.run(exitPass, "schema", "apply")
	now := fmt.Sprint(time.Now().UnixMilli())
	db.query("INSERT INTO QRTZ_SCHEDULER_STATE VALUES ('shop', 'web-1', " + now + ", 120000)")
	tables, version := db.tables(), db.query("PRAGMA schema_version")

	s.wantIn(s.run(exitBadInput, "run", "short.yaml").stderr(), "QRTZ_SCHEDULER_STATE", "--allow-live")
	if after := db.query("PRAGMA schema_version"); !slices.Equal(after, version) {
		t.Errorf("the refused run changed the schema: version %s, then %s", version, after)
	}
	s.run(exitPass, "run", "short.yaml", "--allow-live")
	db.wantTables(tables...)
	if got := db.query("SELECT LAST_CHECKIN_TIME FROM QRTZ_SCHEDULER_STATE"); !slices.Equal(got, []string{now}) {
		t.Errorf("the cluster's check-ins are now %q", got)
	}
}

func TestCleanDropsOnlyWhatAKilledRunLeft(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	db := s.useDatabase(server.SQLite)
	s.run(exitPass, "schema", "apply", "--prefix", "qbench_abcdefgh_")
	s.wantIn(s.run(exitPass, "clean").stdout(), "nothing to clean")
	users := db.tables()
	other := newSandbox(t) // Its temporary files are not the killed run's.
	other.env = s.env
	live := other.start("run", "endless.yaml", "--out", "live")
	live.awaitLoad("live/endless")
	kept := db.tables()
	killed := s.start("run", "endless.yaml", "--out", "killed")
	killed.awaitLoad("killed/endless")
	killed.signal(syscall.SIGKILL)
	killed.wantExit(bySignal).wantNothingLeft()
	if len(db.tables()) <= len(kept) {
		t.Fatal("the killed run left no tables")
	}

	s.wantIn(s.run(exitPass, "clean").stdout(), "dropped qbench_", "kept qbench_")
	db.wantTables(kept...)
	live.signal(syscall.SIGTERM)
	live.wantExit(exitInconclusive)
	db.wantTables(users...)
}

// The cases overlap, since each takes as long as qbench waits for a database to come back.
func TestVanishedDatabaseEndsTheSuite(t *testing.T) {
	t.Parallel()
	begin := func(s *sandbox) *qbench {
		q := s.start("run", "endless.yaml", "short.yaml", "--json")
		q.awaitLoad("qbench-out/endless")
		return q
	}
	wantEnded := func(q *qbench, cause string) {
		q.wantIn(q.wantExit(exitInconclusive).stderr(), "the database stopped answering", cause)
		runs := q.summary(q.stdout()).Runs
		q.wantIn(strings.Join(runs[0].Reasons, " "), "The database stopped answering")
		if runs[0].Verdict != result.Inconclusive || runs[1].Verdict != result.Inconclusive {
			q.Errorf("want both runs inconclusive:\n%s", q.stdout())
		}
		q.wantNothingLeft()
	}
	s := newSandbox(t)
	db := s.useDatabase(server.SQLite)
	withoutTables := begin(s)
	db.query("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE; DROP TABLE " + strings.Join(db.tables(), "; DROP TABLE ") + "; COMMIT")

	t.Run("server", func(t *testing.T) {
		s := newSandbox(t)
		testdb.Get(t, server.Postgres)
		own, err := server.Start(t.Context(), server.Options{DB: server.Postgres})
		must(t, err)
		defer own.Close()
		s.env = []string{"QBENCH_DB=" + own.URL().Reveal()}
		q := begin(s)
		must(t, own.Close())
		wantEnded(q, "connection refused")
		s.wantIn(q.stderr(), "qbench clean")
	})
	wantEnded(withoutTables, "no such table")
}

func TestWithoutPostgresFallsBackToSQLite(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.env = []string{"QBENCH_POSTGRES_BIN=" + s.dir}
	q := s.run(exitPass, "run", "short.yaml", "freeze", "--json")
	s.wantIn(q.stderr(), "Database: sqlite", "PostgreSQL was not found", "skipped: the freeze fault")
	if runs := s.summary(q.stdout()).Runs; runs[0].Environment.Database.Kind != server.SQLite || runs[1].Verdict != result.Skipped {
		t.Errorf("want a run on SQLite and a skipped one:\n%s", q.stdout())
	}
	q.wantNothingLeft()

	s.run(exitInconclusive, "run", "freeze")
	s.wantIn(s.run(exitBadInput, "run", "short.yaml", "--db", "postgres").stderr(), "PostgreSQL is not installed")
}

func TestSchemaPrintAndApply(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{server.Postgres, server.MySQL, server.SQLite} {
		t.Run(kind, func(t *testing.T) {
			s := newSandbox(t)
			db := s.useDatabase(kind)
			script := s.run(exitPass, "schema", "print", "--dialect", kind, "--prefix", "app_").stdout()
			if strings.Contains(strings.ToUpper(script), "DROP ") || script != s.run(exitPass, "schema", "print", "--db", db.url.Reveal(), "--prefix", "app_").stdout() {
				t.Errorf("want the same script by --db, and no DROP in:\n%s", script)
			}
			for statement := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(script), ";"), ";\n") {
				db.query(statement)
			}
			s.run(exitPass, "schema", "apply", "--indexes", "none")
			for _, prefix := range []string{"app_", "QRTZ_"} {
				db.query("INSERT INTO " + prefix + "LOCKS VALUES ('shop', 'mine')")
				s.run(exitPass, "schema", "apply", "--prefix", prefix)
				if got := db.query("SELECT LOCK_NAME FROM " + prefix + "LOCKS"); !slices.Equal(got, []string{"mine"}) {
					t.Errorf("applying %s again left the rows %q", prefix, got)
				}
			}
			if tables := db.tables(); len(tables) != 22 {
				t.Errorf("want eleven tables under each prefix, got %q", tables)
			}
		})
	}
}
