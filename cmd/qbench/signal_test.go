package main

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/result"
)

// wantInterrupted returns the first run of the partial report.
func (q *qbench) wantInterrupted() result.Run {
	q.Helper()
	q.wantExit(exitInconclusive).wantNothingLeft()
	summary := q.summary(q.read("qbench-out/summary.json"))
	if summary.Verdict != result.Inconclusive || slices.ContainsFunc(summary.Runs, func(r result.Run) bool { return r.Verdict != result.Inconclusive }) {
		q.Errorf("want every run inconclusive:\n%s", q.said())
	}
	q.wantIn(q.read("qbench-out/report.html"), "Inconclusive")
	return summary.Runs[0]
}

func (q *qbench) awaitFrozenNode() {
	q.Helper()
	q.await("a frozen node", func() bool {
		return slices.ContainsFunc(q.descendants(), func(p *ps.Process) bool { return hasStatus(p, ps.Stop) })
	})
}

func TestInterruptWhileServerStarts(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			testdb.Get(t, server.Postgres)
			s := newSandbox(t)
			q := s.start("run", "endless.yaml", "--db", server.Postgres)
			q.await("initdb", func() bool { return strings.Contains(strings.Join(q.commandLines(), " "), s.tmp+"/qbench-postgres-") })
			q.signal(signal)
			q.wantInterrupted()
		})
	}
}

func TestInterruptOnUsersDatabase(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind   string
		signal syscall.Signal
		setUp  bool
	}{
		{server.SQLite, syscall.SIGINT, true}, {server.Postgres, syscall.SIGTERM, true}, {server.MySQL, syscall.SIGINT, true},
		{server.SQLite, syscall.SIGINT, false}, {server.Postgres, syscall.SIGHUP, false}, {server.MySQL, syscall.SIGTERM, false},
	} {
		t.Run(c.kind+"/"+c.signal.String()+map[bool]string{true: "/set-up", false: "/load"}[c.setUp], func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			db := s.useDatabase(c.kind)
			db.query("CREATE TABLE orders (id INT)")
			var q *qbench
			if c.setUp {
				q = s.start("run", "endless.yaml", "--set", "load.1={type: idle, triggers: 500000}")
				q.awaitSaying("loading 500000 idle triggers")
			} else {
				q = s.start("run", "endless.yaml", "short.yaml")
				q.awaitLoad("qbench-out/endless")
			}
			if len(db.tables()) < 2 {
				t.Fatal("the run has no tables")
			}
			q.signal(c.signal)
			run := q.wantInterrupted()
			s.wantIn(strings.Join(run.Reasons, " "), "The run was interrupted.")
			if measured := run.LatenessMS.Count > 0; measured == c.setUp {
				t.Errorf("want figures if and only if the load had begun, got %+v", run.LatenessMS)
			}
			db.wantTables("orders")
		})
	}
}

func TestInterruptThatAlsoEndsTheReaderOfItsOutput(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	db := s.useDatabase(server.SQLite)
	s.command = []string{"/bin/sh", "-c", `"$0" "$@" 2>&1 | cat`, binary}
	q := s.start("run", "endless.yaml", "--set", "faults=[{at: 0s, fault: skew, by: 1m}]")
	q.awaitLoad("qbench-out/endless")
	q.signal(syscall.SIGINT)
	q.wantNothingLeft()
	s.wantIn(s.read("qbench-out/summary.json"), "The run was interrupted.")
	db.wantTables()
}

func TestSignalsEndFrozenNodeAndThrowawayServer(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			testdb.Get(t, server.Postgres)
			s := newSandbox(t)
			q := s.start("run", "endless.yaml", "--db", server.Postgres, "--set", "faults=[{at: 200ms, fault: freeze, node: 1}]")
			q.awaitFrozenNode()
			s.wantIn(strings.Join(q.commandLines(), " "), binary+" node", "postgres -D "+s.tmp)
			q.signal(signal)
			if signal == syscall.SIGINT {
				q.wantInterrupted()
				return
			}
			q.wantExit(bySignal).wantNothingLeft()
		})
	}
}

func TestKilledRunIsInconclusiveAndCanBeReplaced(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	q := s.start("run", "endless.yaml", "--db", server.SQLite)
	q.awaitLoad("qbench-out/endless")
	s.wantIn(s.run(exitBadInput, "run", "short.yaml", "--db", server.SQLite).stderr(), "another qbench")
	q.signal(syscall.SIGKILL)
	q.wantExit(bySignal).wantNothingLeft()
	s.run(exitInconclusive, "check", "qbench-out")
	s.run(exitPass, "run", "short.yaml", "--db", server.SQLite)
	s.run(exitPass, "check", "qbench-out")
}

func TestSecondSignal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	db := s.useDatabase(server.SQLite)
	q := s.start("run", "endless.yaml")
	q.awaitLoad("qbench-out/endless")
	// While this transaction is open, qbench cannot finish dropping its tables.
	pool, err := db.url.Open()
	must(t, err)
	defer pool.Close()
	_, err = pool.BeginTx(t.Context(), nil)
	must(t, err)

	began := time.Now()
	q.await("a second signal to end it", func() bool { return q.cmd.Process.Signal(syscall.SIGTERM) != nil })
	if took := time.Since(began); took < echoTime {
		t.Errorf("signals within %v count as one, but these ended qbench after %v", echoTime, took)
	}
	q.wantExit(bySignal).wantNothingLeft()
}

func TestNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.command = []string{"nohup", binary}
	q := s.start("run", "short.yaml", "--db", server.SQLite)
	q.awaitSaying("[1/1]")
	q.signal(syscall.SIGHUP)
	q.wantExit(exitPass)
}
