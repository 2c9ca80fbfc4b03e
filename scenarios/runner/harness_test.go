package runner_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

const plain = "plain"

// TestMain makes the test binary a node when it is run as "node STORE".
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "node" {
		if err := node.Serve(os.Stdin, os.Stdout, os.Stderr, stores[os.Args[2]]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	// A race then ends the node, and so fails its run. By default the detector also delays each exit.
	os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	testdb.Main(m)
	if defaultServer != nil {
		defaultServer.Close()
	}
}

var (
	defaultServer      *server.Server
	startDefaultServer = sync.OnceValue(func() (err error) {
		defaultServer, err = server.Start(context.Background(), server.Options{})
		return err
	})
)

// anyDatabase returns PostgreSQL, or without it SQLite.
func anyDatabase(t *testing.T) string {
	t.Helper()
	if err := startDefaultServer(); err != nil {
		t.Fatal(err)
	}
	if defaultServer.Kind() == server.SQLite {
		return server.SQLite // Runs that shared a file would wait for each other.
	}
	return defaultServer.URL().Reveal()
}

// throwaway returns the kind, for a run that starts a server of its own, or skips the test.
func throwaway(t *testing.T, kind string) string {
	t.Helper()
	testdb.Get(t, kind)
	return kind
}

func nodeWith(t *testing.T, store string) []string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return []string{self, "node", store}
}

func scenario(t *testing.T, text string, overrides ...string) *scenarios.Scenario {
	t.Helper()
	file := filepath.Join(t.TempDir(), "story.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := scenarios.Load(file, overrides, 0)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

// turns keeps the runs from starving each other's check-ins, however many cores there are.
var turns = make(chan struct{}, 2)

// runSuite returns the output folder too. If the test fails, it logs the progress and the nodes' logs.
func runSuite(t *testing.T, db string, command []string, suite ...*scenarios.Scenario) (result.Summary, string, error) {
	t.Helper()
	turns <- struct{}{}
	defer func() { <-turns }()
	var said bytes.Buffer
	out := t.TempDir()
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		t.Log(said.String())
		logs, _ := filepath.Glob(filepath.Join(out, "*", "*.log"))
		for _, name := range logs {
			t.Logf("%s:\n%.3000s", filepath.Base(name), read(t, name))
		}
	})
	summary, err := runner.Run(t.Context(), suite, runner.Options{
		DB: db, Out: out, Progress: progress.New(&said),
		Engines: []runner.Engine{runner.Program{Name: runner.GoEngine, Command: command}},
	})
	return summary, out, err
}

func runOne(t *testing.T, db, store string, s *scenarios.Scenario) (result.Run, string) {
	t.Helper()
	summary, out, err := runSuite(t, db, nodeWith(t, store), s)
	if err != nil {
		t.Fatal(err)
	}
	if summary.Verdict != summary.Runs[0].Verdict {
		t.Fatalf("the suite is %s, but its only run is %s", summary.Verdict, describe(summary.Runs[0]))
	}
	return summary.Runs[0], out
}

func read(t *testing.T, name ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(name...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func describe(run result.Run) string {
	lines := []string{fmt.Sprintf("%s: %+v", run.Verdict, run.Counts), strings.Join(run.Reasons, " ")}
	for _, fault := range run.Faults {
		lines = append(lines, fmt.Sprintf("%+v", fault))
	}
	for _, violation := range run.Violations[:min(len(run.Violations), 3)] {
		lines = append(lines, fmt.Sprintf("%+v", violation))
	}
	return strings.Join(lines, "\n")
}

// wantPass demands that each of the expected occurrences ran or was cancelled.
func wantPass(t *testing.T, run result.Run, expected int64) {
	t.Helper()
	c := run.Counts
	want := result.Counts{Expected: expected, Fired: expected - c.Recovered - c.Cancelled, Recovered: c.Recovered, Cancelled: c.Cancelled}
	if run.Verdict != result.Pass || c != want {
		t.Fatalf("want a pass with %d occurrences, got %s", expected, describe(run))
	}
}
