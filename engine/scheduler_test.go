package engine_test

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/sqlite"
)

// Package store's tests run schedulers on every database, and through failures.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *store.Store {
	s, err := sqlite.InMemory(t.Context(), store.Options{})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

type ending struct {
	*engine.Fire
	engine.Result
}

// node is a running scheduler with one job type, "work".
type node struct {
	*engine.Scheduler
	t     *testing.T
	ended chan ending
	stop  func() error
}

func start(t *testing.T, s *store.Store, config engine.Config, work engine.JobFunc) *node {
	n := &node{t: t, ended: make(chan ending, 1000)}
	config.Jobs, config.Logger = map[string]engine.JobFunc{"work": work}, slog.New(slog.DiscardHandler)
	config.Listeners = append(config.Listeners, engine.Listener{Ended: func(f *engine.Fire, r engine.Result) { n.ended <- ending{f, r} }})
	var err error
	n.Scheduler, err = engine.New(s, config)
	must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- n.Run(ctx) }()
	n.stop = sync.OnceValue(func() error { cancel(); return <-result })
	t.Cleanup(func() { _ = n.stop() })
	return n
}

func work(name string) engine.Job { return engine.Job{Key: engine.Key{Name: name}, Type: "work"} }

func (n *node) once(name string) { must(n.t, n.Schedule(n.t.Context(), work(name), engine.Trigger{})) }

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("gave up waiting")
	}
	return value
}

func TestFailingJobsAndListenersHarmNothingElse(t *testing.T) {
	failure := errors.New("no luck")
	config := engine.Config{Workers: 1, Listeners: []engine.Listener{{Started: func(*engine.Fire, time.Duration) { panic("listener") }}}}
	n := start(t, newStore(t), config, func(_ context.Context, fire *engine.Fire) error {
		switch fire.Job.Key.Name {
		case "panic":
			panic("boom")
		case "exit":
			runtime.Goexit()
		case "error":
			*fire = engine.Fire{}
			return failure
		}
		return nil
	})
	for _, name := range []string{"panic", "exit", "error", "fine"} {
		n.once(name)
		end := receive(t, n.ended)
		panicked, _ := errors.AsType[*engine.PanicError](end.Err)
		if (end.Outcome == engine.Succeeded) != (name == "fine") || errors.Is(end.Err, failure) != (name == "error") ||
			(panicked != nil && panicked.Message == "boom" && len(panicked.Stack) > 0) != (name == "panic") {
			t.Errorf("%s ended as %+v", name, end.Result)
		}
	}
	must(t, n.stop())
	if left, err := n.Jobs(t.Context(), "", engine.Page{}); err != nil || len(left) > 0 {
		t.Errorf("jobs left: %v, error %v", left, err)
	}
}

func TestWorkersBoundTheRunsAndTheClaims(t *testing.T) {
	started, finish := make(chan bool, 20), make(chan bool)
	n := start(t, newStore(t), engine.Config{Workers: 3}, func(context.Context, *engine.Fire) error {
		started <- true
		<-finish
		return nil
	})
	for i := range 10 {
		n.once(strconv.Itoa(i))
	}
	for range 3 {
		receive(t, started)
	}
	if running, err := n.Running(t.Context()); err != nil || len(running) != 3 || len(started) > 0 {
		t.Errorf("%d claimed and %d more started, error %v", len(running), len(started), err)
	}
	close(finish)
	for range 10 {
		receive(t, n.ended)
	}
}

func TestPersistedDataPassesFromRunToRunAcrossNodes(t *testing.T) {
	s := newStore(t)
	var inside atomic.Int64
	counts := make(chan int, 100)
	count := func(_ context.Context, fire *engine.Fire) error {
		defer inside.Add(-1)
		if inside.Add(1) > 1 {
			t.Error("runs overlap")
		}
		runs, _ := strconv.Atoi(fire.Value("runs"))
		fire.Job.Data["runs"] = strconv.Itoa(runs + 1)
		counts <- runs
		return nil
	}
	n := start(t, s, engine.Config{}, count)
	start(t, s, engine.Config{PollInterval: time.Millisecond}, count)
	job := work("counter")
	job.Nonconcurrent, job.PersistData = true, true
	siblings := make([]engine.Trigger, 20)
	for i := range siblings {
		siblings[i].Key.Name = strconv.Itoa(i)
	}
	must(t, n.Schedule(t.Context(), job, siblings...))
	for want := range len(siblings) {
		if got := receive(t, counts); got != want {
			t.Fatalf("run %d saw %d", want, got)
		}
	}
}

func TestDataThatCannotBeStoredFailsOnlyItsRun(t *testing.T) {
	n := start(t, newStore(t), engine.Config{}, func(_ context.Context, fire *engine.Fire) error {
		fire.Job.Data["big"] = strings.Repeat("x", 5<<20)
		return nil
	})
	job := work("j")
	job.PersistData = true
	must(t, n.Schedule(t.Context(), job, engine.Trigger{}))
	if end := receive(t, n.ended); end.Outcome != engine.Failed || !strings.Contains(end.Err.Error(), "not saved") {
		t.Errorf("ended as %+v", end.Result)
	}
	must(t, n.stop())
}

func untilCancelled(started chan<- bool) engine.JobFunc {
	return func(ctx context.Context, _ *engine.Fire) error {
		started <- true
		<-ctx.Done()
		return context.Cause(ctx)
	}
}

func TestInterruptedRunIsNotRepeated(t *testing.T) {
	started := make(chan bool, 10)
	n := start(t, newStore(t), engine.Config{}, untilCancelled(started))
	n.once("j")
	receive(t, started)
	if other, own := n.Interrupt(engine.Key{Name: "other"}), n.Interrupt(engine.Key{Name: "j"}); other != 0 || own != 1 {
		t.Errorf("interrupted %d and %d runs", other, own)
	}
	if end := receive(t, n.ended); end.Outcome != engine.Failed || !errors.Is(end.Err, engine.ErrInterrupted) {
		t.Errorf("ended as %+v", end.Result)
	}
	must(t, n.stop())
	if _, err := n.Job(t.Context(), engine.Key{Name: "j"}); !errors.Is(err, engine.ErrNotFound) {
		t.Errorf("the job is still there: %v", err)
	}
}

func TestStopRequeuesWhatOutlastsIt(t *testing.T) {
	s, started := newStore(t), make(chan bool, 10)
	first := start(t, s, engine.Config{StopTimeout: time.Millisecond}, untilCancelled(started))
	first.once("j")
	receive(t, started)
	must(t, first.stop())
	if end := receive(t, first.ended); end.Outcome != engine.Cancelled || !errors.Is(end.Err, engine.ErrStopped) {
		t.Errorf("ended as %+v", end.Result)
	}
	// The lease is too long to wait out, so the first node must have handed the run over itself.
	second := start(t, s, engine.Config{Lease: time.Hour}, func(context.Context, *engine.Fire) error { return nil })
	if end := receive(t, second.ended); end.RecoveredFrom != first.Instance() {
		t.Errorf("ran as a recovery of %q", end.RecoveredFrom)
	}
	if first.Run(t.Context()) == nil {
		t.Error("a scheduler ran twice")
	}
}

func TestStopGivesUpOnAJobThatIgnoresItsContext(t *testing.T) {
	started, finish := make(chan bool), make(chan bool)
	n := start(t, newStore(t), engine.Config{StopTimeout: time.Millisecond, Lease: time.Second}, func(context.Context, *engine.Fire) error {
		started <- true
		<-finish
		return nil
	})
	n.once("j")
	receive(t, started)
	if err := n.stop(); err == nil || !strings.Contains(err.Error(), "1 jobs ignored") {
		t.Errorf("stop returned %v", err)
	}
	close(finish)
}

func TestStandbyNodeStaysAMemberAndClaimsNothing(t *testing.T) {
	checkIns := make(chan error, 1000)
	n := start(t, newStore(t), engine.Config{Standby: true, Lease: time.Second, Listeners: []engine.Listener{{CheckedIn: func(err error) { checkIns <- err }}}},
		func(context.Context, *engine.Fire) error { return nil })
	n.once("j")
	for range 3 {
		must(t, receive(t, checkIns))
	}
	if len(n.ended) > 0 {
		t.Fatal("it fired in standby")
	}
	n.Standby(false)
	receive(t, n.ended)
}

type skewedClock struct {
	origin time.Time
	by     time.Duration
}

func (c skewedClock) Wall() time.Time          { return time.Now().Add(c.by) }
func (c skewedClock) Monotonic() time.Duration { return time.Since(c.origin) }

func TestTheNodesOwnClockDecidesNothing(t *testing.T) {
	for _, by := range []time.Duration{time.Hour, -time.Hour} {
		starts := make(chan time.Duration, 10)
		n := start(t, newStore(t), engine.Config{Clock: skewedClock{time.Now(), by}}, func(_ context.Context, fire *engine.Fire) error {
			starts <- time.Since(fire.Scheduled)
			return nil
		})
		must(t, n.Schedule(t.Context(), work("j"), engine.Trigger{Schedule: schedule.Simple{Interval: 30 * time.Millisecond, Repeat: 4}}))
		for range 5 {
			// SQLite's clock is rounded to the millisecond.
			if late := receive(t, starts); late < -time.Millisecond || late > time.Minute {
				t.Errorf("with a clock %v off, a job started %v late", by, late)
			}
		}
	}
}

func TestBadConfigurationNamesTheField(t *testing.T) {
	jobs := map[string]engine.JobFunc{"work": func(context.Context, *engine.Fire) error { return nil }}
	for field, config := range map[string]engine.Config{
		"Jobs": {}, `"nil"`: {Jobs: map[string]engine.JobFunc{"nil": nil}},
		"Workers": {Jobs: jobs, Workers: -1}, "Lease": {Jobs: jobs, Lease: 5},
	} {
		if _, err := engine.New(newStore(t), config); !errors.Is(err, engine.ErrInvalid) || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want an error about %s", err, field)
		}
	}
}

// TestMain finds the goroutines of connection pools that were left open.
func TestRunRefusesABadTaskAndLeavesNothingOpen(t *testing.T) {
	task := engine.Task{Name: "often", Schedule: schedule.Every(0), Do: func(context.Context, *engine.Fire) error { return nil }}
	if err := engine.Run(t.Context(), newStore(t), engine.Config{}, task); !errors.Is(err, engine.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
