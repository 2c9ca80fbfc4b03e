package server_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/result"
)

var serverKinds = []string{server.Postgres, server.MySQL, server.MariaDB}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withoutDocker names an engine that does not exist, so that a test uses installed programs or nothing.
func withoutDocker(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent"))
}

func start(t *testing.T, o server.Options) *server.Server {
	t.Helper()
	s, err := server.Start(t.Context(), o)
	if errors.Is(err, server.ErrUnavailable) && o.Image == "" {
		testdb.Need(t, o.DB, err)
	}
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func open(t *testing.T, url dburl.URL) *sql.DB {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func checkDurableAndPrivate(t *testing.T, s *server.Server, kind string) {
	t.Helper()
	description, err := s.Describe(t.Context())
	must(t, err)
	if description.Kind != kind || !description.Durable || description.Version == "" || description.RoundTripMS <= 0 || !s.Throwaway() {
		t.Errorf("described as %+v", description)
	}
	if _, address := s.URL().Address(); !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("the address is %s", address)
	}
	for _, password := range []string{":wrong", ""} {
		guess, err := dburl.Parse(strings.Replace(s.URL().Reveal(), ":"+passwordOf(t, s.URL()), password, 1))
		must(t, err)
		if open(t, guess).Ping() == nil {
			t.Errorf("the password %q was accepted", password)
		}
	}

	attached := start(t, server.Options{DB: s.URL().Reveal()})
	if attached.Kind() != kind || attached.Throwaway() || attached.Crash(t.Context()) == nil || attached.StepClock(time.Minute) == nil {
		t.Errorf("by URL it is a %s that can be tampered with", attached.Kind())
	}
	if description, err := attached.Describe(t.Context()); err != nil || strings.Contains(description.Origin, passwordOf(t, s.URL())) {
		t.Errorf("by URL it is described as %+v, %v", description, err)
	}
	must(t, attached.Close())
}

func TestNewPostgresHasWALFilesReady(t *testing.T) {
	withoutDocker(t)
	for _, settings := range []map[string]string{nil, {"wal_level": "minimal", "max_wal_senders": "0", "default_transaction_read_only": "on"}} {
		s := start(t, server.Options{DB: server.Postgres, Settings: settings})
		var spare int
		must(t, open(t, s.URL()).QueryRowContext(t.Context(),
			"SELECT count(*) FROM pg_ls_waldir() WHERE name > pg_walfile_name(pg_current_wal_insert_lsn())").Scan(&spare))
		if spare < 8 {
			t.Errorf("with settings %v there are %d spare WAL files", settings, spare)
		}
	}
}

func TestFailureIsAnEndThatNobodyAskedFor(t *testing.T) {
	withoutDocker(t)
	s := start(t, server.Options{DB: server.Postgres})
	must(t, errors.Join(s.Failure(t.Context()), s.Crash(t.Context()), s.Failure(t.Context()), s.Restart(t.Context()), s.Failure(t.Context())))

	lock, err := os.ReadFile(filepath.Join(s.Folder(), "data", "postmaster.pid"))
	must(t, err)
	pid, err := strconv.Atoi(strings.Fields(string(lock))[0])
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGQUIT))
	testdb.Eventually(t, func() error {
		if s.Failure(t.Context()) == nil {
			return errors.New("the end of the server went unnoticed")
		}
		return nil
	})
}

func checkCommitsSurviveCrashes(t *testing.T, s *server.Server) {
	t.Helper()
	_, err := open(t, s.URL()).Exec("CREATE TABLE kept (n INTEGER)")
	must(t, err)
	for round := 1; round <= 2; round++ {
		db := open(t, s.URL())
		_, err := db.Exec("INSERT INTO kept VALUES (1)")
		must(t, err)
		unfinished, err := db.Begin()
		must(t, err)
		_, err = unfinished.Exec("INSERT INTO kept VALUES (100)")
		must(t, err)

		must(t, s.Crash(t.Context()))
		if unfinished.Commit() == nil || db.Ping() == nil {
			t.Fatal("the server answers after a crash")
		}
		must(t, s.Restart(t.Context()))
		var sum int
		must(t, db.QueryRow("SELECT sum(n) FROM kept").Scan(&sum))
		if sum != round {
			t.Fatalf("the sum is %d after %d crashes", sum, round)
		}
	}
}

func TestInstalledServers(t *testing.T) {
	withoutDocker(t)
	for _, kind := range serverKinds {
		t.Run(kind, func(t *testing.T) {
			s := start(t, server.Options{DB: kind})
			first := footprintOf(t, s.URL())
			checkDurableAndPrivate(t, s, kind)
			checkCommitsSurviveCrashes(t, s)
			if s.CanStepClock() == nil {
				t.Error("the clock is steppable unasked")
			}
			last := footprintOf(t, s.URL())
			must(t, s.Close())
			must(t, errors.Join(first.remains(), last.remains()))
			if s.Restart(t.Context()) == nil {
				t.Error("a closed server restarted")
			}
		})
	}
}

func TestCrashKillsABusyBackend(t *testing.T) {
	withoutDocker(t)
	s := start(t, server.Options{DB: server.Postgres})
	db := open(t, s.URL())
	// Such a backend would not notice for a minute that the postmaster had gone.
	const spin = "DO $$ BEGIN WHILE clock_timestamp() < now() + interval '1 minute' LOOP END LOOP; END $$"
	go func() { _, _ = db.Exec(spin) }()
	testdb.Eventually(t, func() error {
		return db.QueryRow("SELECT pid FROM pg_stat_activity WHERE query = $1", spin).Scan(new(int))
	})
	before := footprintOf(t, s.URL())
	must(t, s.Crash(t.Context()))
	before.folder = ""
	must(t, before.remains())
}

func TestDocker(t *testing.T) {
	image := os.Getenv("QBENCH_TEST_IMAGE")
	if image == "" {
		testdb.Skip(t, "docker", "QBENCH_TEST_IMAGE names no image")
	}
	s := start(t, server.Options{Image: image, SteppableClock: true})
	checkDurableAndPrivate(t, s, s.Kind())
	checkCommitsSurviveCrashes(t, s)
	if s.CanStepClock() == nil {
		t.Error("a container's clock is steppable")
	}
	_, address := s.URL().Address()
	if listed := containers(t); !strings.Contains(listed, address+"->") || strings.Contains(listed, "0.0.0.0") {
		t.Errorf("the port is not on loopback only: %s", listed)
	}
	must(t, s.Close())

	_, err := server.Start(t.Context(), server.Options{Image: image, Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("an unknown setting: %v", err)
	}
	if listed := containers(t); listed != "" {
		t.Errorf("containers are left: %s", listed)
	}

	_, kill := startOwner(t, "", image)
	kill()
	testdb.Eventually(t, func() error {
		if listed := containers(t); listed != "" {
			return fmt.Errorf("a killed owner left %s", listed)
		}
		return nil
	})
}

func TestSettingsDecideDurability(t *testing.T) {
	withoutDocker(t)
	for kind, setting := range map[string]result.Setting{
		server.Postgres: {Name: "synchronous_commit", Value: "off"},
		server.MariaDB:  {Name: "innodb_flush_log_at_trx_commit", Value: "0"},
	} {
		t.Run(kind, func(t *testing.T) {
			s := start(t, server.Options{DB: kind, Settings: map[string]string{setting.Name: setting.Value}})
			description, err := s.Describe(t.Context())
			if err != nil || description.Durable || !slices.Contains(description.Durability, setting) {
				t.Errorf("described as %+v, %v", description, err)
			}
		})
	}
}

func TestSettingWinsOverADefaultOfAnotherName(t *testing.T) {
	withoutDocker(t)
	s := start(t, server.Options{DB: server.MySQL, Settings: map[string]string{"log_bin": "binlog", "innodb_redo_log_capacity": "16M"}})
	var logs bool
	var capacity int
	must(t, open(t, s.URL()).QueryRow("SELECT @@log_bin, @@innodb_redo_log_capacity").Scan(&logs, &capacity))
	if !logs || capacity != 16<<20 {
		t.Errorf("log_bin is %v, and the redo log has %d bytes", logs, capacity)
	}
}

func TestFailedStartLeavesNothing(t *testing.T) {
	withoutDocker(t)
	must(t, start(t, server.Options{DB: server.Postgres}).Close())
	parent, err := os.MkdirTemp("/tmp", "qbench test ")
	must(t, err)
	defer os.RemoveAll(parent)
	must(t, os.Chmod(parent, 0o755))
	t.Setenv("TMPDIR", parent)

	_, err = server.Start(t.Context(), server.Options{DB: server.Postgres, Settings: map[string]string{"no_such_setting": "1"}})
	if err == nil || !strings.Contains(err.Error(), `"no_such_setting"`) {
		t.Errorf("an unknown setting: %v", err)
	}
	hurried, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err = server.Start(hurried, server.Options{DB: server.Postgres}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an interrupted start: %v", err)
	}
	if left, err := os.ReadDir(parent); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}

func TestWithoutServersThereIsSQLite(t *testing.T) {
	withoutDocker(t)
	for _, kind := range serverKinds {
		t.Setenv("QBENCH_"+strings.ToUpper(kind)+"_BIN", t.TempDir())
		if _, err := server.Start(t.Context(), server.Options{DB: kind}); !errors.Is(err, server.ErrUnavailable) || !strings.Contains(err.Error(), "brew install") {
			t.Errorf("%s: %v", kind, err)
		}
	}
	s := start(t, server.Options{})
	description, err := s.Describe(t.Context())
	if err != nil || description.Kind != server.SQLite || !description.Durable || !s.Throwaway() || s.CanCrash() == nil || s.CanStepClock() == nil {
		t.Errorf("described as %+v, %v", description, err)
	}
	must(t, s.Close())
	must(t, footprint{folder: filepath.Dir(s.URL().DSN())}.remains())
}

func TestBadOptions(t *testing.T) {
	withoutDocker(t)
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	closed.Close()
	notes := filepath.Join(t.TempDir(), "notes.txt")
	must(t, os.WriteFile(notes, []byte(strings.Repeat("not a database\n", 100)), 0o600))

	for cause, o := range map[string]server.Options{
		`unknown database "oracle"`: {DB: "oracle"},
		"must start with":           {DB: "host=h password=SECRET"},
		"connection refused":        {DB: fmt.Sprintf("postgres://u:SECRET@%s/db", closed.Addr())},
		"cannot connect to mysql":   {DB: fmt.Sprintf("mysql://u:SECRET@%s/db", closed.Addr())},
		"not a database":            {DB: "sqlite:" + notes},
		"image applies only":        {DB: "sqlite", Image: "postgres"},
		"Docker is not available":   {Image: "postgres"},
		"settings apply only":       {DB: "sqlite", Settings: map[string]string{"fsync": "off"}},
		"bind_address cannot be":    {DB: "mysql", Settings: map[string]string{"bind-address": "127.0.0.1"}},
		"datadir cannot be":         {DB: "mysql", Settings: map[string]string{"loose_datadir": "x"}},
		"bind_addr cannot be":       {DB: "mariadb", Settings: map[string]string{"bind_addr": "127.0.0.1"}},
		"can run a program":         {DB: "postgres", Settings: map[string]string{"archive_command": "true"}},
		"holds a path":              {DB: "mysql", Settings: map[string]string{"log_error": notes}},
		"not the name of":           {DB: "postgres", Settings: map[string]string{"a=b": "c"}},
	} {
		if _, err := server.Start(t.Context(), o); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
