// Package testdb gives tests fresh databases on real servers.
package testdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/schema"
)

// PgBouncer is the kind for PostgreSQL behind a transaction pooler that has no support for prepared statements.
const PgBouncer = "pgbouncer"

var (
	postgres = shared(throwaway(server.Postgres))
	servers  = map[string]func() (*server.Server, error){
		server.Postgres: postgres,
		server.MySQL:    shared(throwaway(server.MySQL)),
		server.MariaDB:  shared(throwaway(server.MariaDB)),
		PgBouncer: shared(func() (*server.Server, error) {
			upstream, err := postgres()
			if err != nil {
				return nil, err
			}
			return server.StartPgBouncer(context.Background(), upstream)
		}),
	}

	startedMu sync.Mutex
	started   []*server.Server
	databases atomic.Int64
)

func throwaway(kind string) func() (*server.Server, error) {
	return func() (*server.Server, error) { return server.Start(context.Background(), server.Options{DB: kind}) }
}

// shared starts a server on first use, and leaves it for Main to stop.
func shared(start func() (*server.Server, error)) func() (*server.Server, error) {
	return sync.OnceValues(func() (*server.Server, error) {
		s, err := start()
		if err == nil {
			startedMu.Lock()
			defer startedMu.Unlock()
			started = append(started, s)
		}
		return s, err
	})
}

// Main runs the tests, then stops the servers that they used. Call it from TestMain, and let that return:
// the testing package then exits with the tests' result.
func Main(m *testing.M) {
	m.Run()
	startedMu.Lock()
	var err error
	for _, s := range slices.Backward(started) {
		err = errors.Join(err, s.Close())
	}
	startedMu.Unlock()
	if err != nil {
		fmt.Fprintln(os.Stderr, "stop the test servers:", err)
		os.Exit(1)
	}
}

// Each runs a subtest with a fresh database of each kind: postgres, mysql, mariadb and sqlite.
func Each(t *testing.T, run func(t *testing.T, url dburl.URL)) {
	t.Helper()
	for _, kind := range server.Kinds() {
		t.Run(kind, func(t *testing.T) { run(t, Get(t, kind)) })
	}
}

// Get returns an empty database that lasts as long as the test. The kind is postgres, mysql, mariadb, sqlite
// or pgbouncer. The package's tests share the server, so a test must not change the server as a whole.
func Get(t testing.TB, kind string) dburl.URL {
	t.Helper()
	if kind == server.SQLite {
		// Starting also switches the file to WAL, which connections that open it at once would fight over.
		s, err := server.Start(t.Context(), server.Options{DB: "sqlite:" + filepath.Join(t.TempDir(), "test.db")})
		if err != nil {
			t.Fatal(err)
		}
		return s.URL()
	}
	start, known := servers[kind]
	if !known {
		t.Fatalf("unknown kind of test database %q", kind)
	}
	s, err := start()
	checkStart(t, kind, err)
	name := fmt.Sprint("test_", databases.Add(1))
	execute(t, s.URL(), "CREATE DATABASE "+name)
	if s.URL().Dialect() == schema.Postgres {
		// Each takes megabytes, and a pooler would keep its connections open.
		t.Cleanup(func() { execute(t, s.URL(), "DROP DATABASE "+name+" WITH (FORCE)") })
	}
	return s.URL().WithDatabase(name)
}

// Start returns a server that is the test's own.
func Start(t testing.TB, options server.Options) *server.Server {
	t.Helper()
	s, err := server.Start(t.Context(), options)
	checkStart(t, options.DB, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func checkStart(t testing.TB, kind string, err error) {
	t.Helper()
	if errors.Is(err, server.ErrUnavailable) {
		Need(t, kind, err)
	}
	must(t, err)
}

func execute(t testing.TB, url dburl.URL, statements ...string) {
	t.Helper()
	db, err := url.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}
