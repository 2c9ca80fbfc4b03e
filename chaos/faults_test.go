package chaos

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
)

const (
	ms    = time.Millisecond
	short = 800 * ms
)

// examples has a fault of each kind but join, with the impact that it must record.
var examples = []struct {
	Spec
	impact journal.Impact
}{
	{Spec{Fault: "kill", Node: 1, For: 200 * ms}, journal.Kills},
	{Spec{Fault: "kill", For: 200 * ms}, journal.Kills},
	{Spec{Fault: "freeze", Node: 2, For: short}, journal.Freezes},
	{Spec{Fault: "stop", Node: 1, For: 200 * ms}, journal.Harmless},
	{Spec{Fault: "rolling-restart", For: short}, journal.Harmless},
	{Spec{Fault: "kill-recoverer", Node: 2}, journal.Kills},
	{Spec{Fault: "skew", Node: 1, By: -8 * time.Minute, For: short}, journal.Harmless},
	{Spec{Fault: "skew", Drift: 0.5, For: 3 * short}, journal.Harmless},
	{Spec{Fault: "starve-pool", For: 2 * short}, journal.Slows},
	{Spec{Fault: "latency", Delay: 30 * ms, Jitter: 10 * ms, For: short}, journal.Slows},
	{Spec{Fault: "latency", Node: 1, Delay: 2 * testLease, For: 2 * short}, journal.CutsOff},
	{Spec{Fault: "bandwidth", Node: 1, Rate: 5000, For: short}, journal.CutsOff},
	{Spec{Fault: "reset", Node: 2, For: 200 * ms}, journal.CutsOff},
	{Spec{Fault: "partition", Node: 1, For: short}, journal.CutsOff},
	{Spec{Fault: "lost-commit", For: short}, journal.CutsOff},
	{Spec{Fault: "lost-commit", Of: "completion", For: short}, journal.CutsOff},
	{Spec{Fault: "terminate"}, journal.CutsOff},
	{Spec{Fault: "read-only", For: short}, journal.CutsOff},
	{Spec{Fault: "drop-index", For: 9 * time.Second}, journal.Slows}, // Eight drops must fit, and a busy MySQL takes up to a second for each.
	{Spec{Fault: "hold-lock", For: short}, journal.Slows},
	{Spec{Fault: "hold-triggers", Count: 10, For: 3 * short}, journal.Slows},
	{Spec{Fault: "old-snapshot", For: short}, journal.Slows},
	{Spec{Fault: "bloat-fired", Count: 1500, For: 6 * time.Second}, journal.Slows}, // It drops six first.
	{Spec{Fault: "plant", For: short}, journal.Harmless},
	{Spec{Fault: "db-clock", By: -8 * time.Minute, For: 200 * ms}, journal.Harmless},
	{Spec{Fault: "db-crash", For: 200 * ms}, journal.CutsOff},
}

func runAll(ctx context.Context, target Target, specs ...Spec) ([]journal.Fault, error) {
	return Run(ctx, target, specs, journal.Now(), time.Minute)
}

// mustTakeEffect runs faults, and waits for the cluster to get over them.
func mustTakeEffect(t *testing.T, target Target, specs ...Spec) []journal.Fault {
	t.Helper()
	records, err := runAll(t.Context(), target, specs...)
	// One record follows each spec, and a second one kill-recoverer.
	if i := slices.IndexFunc(specs, func(s Spec) bool { return s.Fault == killRecoverer.kind }); i >= 0 {
		specs = slices.Insert(slices.Clone(specs), i, specs[i])
	}
	if err != nil || len(records) != len(specs) {
		t.Fatalf("got %+v, %v", records, err)
	}
	for i, record := range records {
		t.Log(record.Label+":", record.Evidence)
		if !record.TookEffect || record.Evidence == "" || record.To-record.From < specs[i].For/2 {
			t.Errorf("got %+v", record)
		}
	}
	awaitHealthy(t, target)
	return records
}

// ownServer starts a server that the test may disturb as a whole.
func ownServer(t *testing.T, kind string) (*server.Server, Capabilities) {
	t.Helper()
	s, err := server.Start(t.Context(), server.Options{DB: kind, SteppableClock: true})
	if errors.Is(err, server.ErrUnavailable) {
		testdb.Need(t, kind, err)
	}
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s, Capabilities{
		Dialect: s.URL().Dialect(), MariaDB: kind == server.MariaDB, Throwaway: true, TCP: kind != server.SQLite,
		CanCrash: s.CanCrash() == nil, CanStepClock: true,
	}
}

func TestEachFaultTakesEffectAndIsUndone(t *testing.T) {
	for _, kind := range []string{server.Postgres, server.MySQL, server.MariaDB, server.SQLite} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s, env := ownServer(t, kind)
			target := newCluster(t, s.URL(), 2)
			target.Server = s
			tables, err := target.Layout.Inspect(t.Context(), target.DB)
			must(t, err)
			awaitHealthy(t, target)
			for _, example := range examples {
				if Unsupported(example.Spec, env) != nil {
					continue
				}
				t.Run(example.label(), func(t *testing.T) {
					if NeedsSteppableClock([]Spec{example.Spec}) {
						testdb.Need(t, "a steppable clock", s.CanStepClock())
					}
					if got := mustTakeEffect(t, target, example.Spec)[0]; got.Impact != example.impact {
						t.Errorf("the impact is %s, want %s", got.Impact, example.impact)
					}
				})
			}
			if after, err := target.Layout.Inspect(t.Context(), target.DB); err != nil || !reflect.DeepEqual(after, tables) {
				t.Errorf("the tables changed from %v to %v (%v)", tables.Indexes, after, err)
			}
			r := &run{Target: target}
			for _, rows := range []string{"{JOB_DETAILS} WHERE JOB_GROUP", "{FIRED_TRIGGERS} WHERE TRIGGER_GROUP"} {
				if n, err := single[int64](t.Context(), r.DB, r.sql("SELECT COUNT(*) FROM "+rows+" LIKE 'planted%'")); err != nil || n > 0 {
					t.Errorf("%d planted rows are left in %s (%v)", n, rows, err)
				}
			}
		})
	}
}

// deaf is nodes and a server that accept every order, and obey none.
type deaf struct{ Nodes }

func (deaf) Kill(int) error                                              { return nil }
func (deaf) Stop(context.Context, int) error                             { return nil }
func (deaf) Freeze(int) error                                            { return nil }
func (deaf) SetClock(context.Context, int, time.Duration, float64) error { return nil }
func (deaf) HoldConnections(int, bool) error                             { return nil }
func (deaf) Crash(context.Context) error                                 { return nil }
func (deaf) Restart(context.Context) error                               { return nil }
func (deaf) StepClock(time.Duration) error                               { return nil }

func mustNotTakeEffect(t *testing.T, target Target, specs ...Spec) {
	t.Helper()
	records, _ := runAll(t.Context(), target, specs...)
	for _, record := range records {
		t.Log(record.Label+":", record.Evidence)
		if record.TookEffect || record.Evidence == "" {
			t.Errorf("got %+v", record)
		}
	}
	if len(records) < len(specs) {
		t.Errorf("got %d records of %d faults", len(records), len(specs))
	}
}

func examplesOf(kinds ...Kind) []Spec {
	var specs []Spec
	for _, example := range examples {
		if slices.Contains(kinds, example.Fault) {
			specs = append(specs, example.Spec)
		}
	}
	return specs
}

func TestFaultThatMissesSaysSo(t *testing.T) {
	t.Parallel()
	url := testdb.Get(t, server.Postgres)
	cluster := newCluster(t, url, 2)
	awaitHealthy(t, cluster)

	target := cluster
	target.Nodes, target.Server = deaf{cluster.Nodes}, deaf{}
	_, address := url.Address()
	unused, err := NewNetwork(address, 2)
	must(t, err)
	defer unused.Close()
	target.Network = unused
	mustNotTakeEffect(t, target, append(examplesOf("kill", "freeze", "stop", "rolling-restart", "kill-recoverer", "skew", "starve-pool",
		"latency", "bandwidth", "reset", "partition", "lost-commit", "db-clock", "db-crash"),
		Spec{Fault: "join", Node: 1},
		Spec{Fault: "drop-index", For: short, Indexes: []Index{{Columns: []string{"priority"}}}})...)

	t.Log("with no scheduler running")
	must(t, eachOf([]int{1, 2}, cluster.Nodes.Kill))
	mustNotTakeEffect(t, cluster, examplesOf("freeze", "old-snapshot", "plant")...)
	t.Log("with no rows to hold")
	cluster.Scheduler = "another"
	mustNotTakeEffect(t, cluster, examplesOf("hold-lock", "hold-triggers")...)
}

func TestOverlapsAndInterruption(t *testing.T) {
	t.Parallel()
	target := newCluster(t, testdb.Get(t, server.Postgres), 3)
	nodes := target.Nodes
	awaitHealthy(t, target)

	t.Run("the last freeze thaws, and skews add up", func(t *testing.T) {
		var frozenLate bool
		var widest time.Duration
		target := target
		target.Announce = func(text string) {
			if text == "skew +1m node 2 is over" {
				frozenLate, widest = nodes.Status(1).Frozen, nodes.Status(2).ClockOffset
			}
		}
		mustTakeEffect(t, target,
			Spec{Fault: "freeze", Node: 1, For: short}, Spec{At: 200 * ms, Fault: "freeze", Node: 1, For: 3 * short},
			Spec{Fault: "skew", Node: 2, By: time.Hour, For: 3 * short}, Spec{At: short, Fault: "skew", Node: 2, By: time.Minute, For: short})
		if !frozenLate || widest < time.Hour {
			t.Errorf("frozen %t, offset %v", frozenLate, widest)
		}
	})
	t.Run("a frozen node is killed, and restarts once its partition heals", func(t *testing.T) {
		records := mustTakeEffect(t, target, Spec{Fault: "partition", Node: 1, For: 3 * short},
			Spec{At: short, Fault: "freeze", Node: 1, For: 2 * short}, Spec{At: 2 * short, Fault: "kill", Node: 1, For: 100 * ms})
		if records[2].To < records[0].To {
			t.Errorf("got %+v", records)
		}
	})
	t.Run("a node joins", func(t *testing.T) {
		must(t, nodes.Stop(t.Context(), 3))
		mustTakeEffect(t, target, Spec{Fault: "join", Node: 3})
	})
	t.Run("a third node sits out a kill during recovery", func(t *testing.T) {
		got := mustTakeEffect(t, target, Spec{Fault: "kill-recoverer", Node: 3})
		if !slices.Equal(got[0].Nodes, []int{3}) || !slices.Equal(got[1].Nodes, []int{1}) || got[1].From < got[0].From+target.Lease*3/4 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("the end of the load undoes a fault", func(t *testing.T) {
		began := journal.Now()
		records, err := Run(t.Context(), target, []Spec{{Fault: "freeze", Node: 1, For: time.Hour}}, began, time.Second)
		if err != nil || records[0].To < began+time.Second || nodes.Status(1).Frozen {
			t.Errorf("got %+v, %v", records, err)
		}
	})
	t.Run("an interruption undoes all", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		target := target
		target.Announce = func(text string) {
			if strings.HasPrefix(text, "reset") {
				interrupt()
			}
		}
		records, err := runAll(ctx, target, Spec{Fault: "freeze", Node: 1}, Spec{Fault: "kill", Node: 2}, Spec{Fault: "partition", Node: 3},
			Spec{Fault: "hold-triggers"}, Spec{Fault: "plant"}, Spec{At: short, Fault: "reset"}, Spec{At: 50 * time.Second, Fault: "kill"})
		if !errors.Is(err, context.Canceled) || len(records) != 6 {
			t.Errorf("got %+v, %v", records, err)
		}
		awaitHealthy(t, target)
	})
}
