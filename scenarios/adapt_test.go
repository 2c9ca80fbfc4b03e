package scenarios

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

var (
	fast = Engine{Name: "fast", Cluster: DefaultCluster()}
	slow = Engine{
		Name: "slow", Slowness: 20, NoTransactions: true, Refuses: map[chaos.Kind]string{"lost-commit": "is refused"},
		Cluster: Cluster{Nodes: 3, Workers: 10, Batch: 1, Locking: SkipLocked, Lease: 20 * time.Second, MisfireThreshold: time.Minute},
	}
)

func loadFor(t *testing.T, name string, overrides ...string) (onFast, onSlow *Scenario) {
	t.Helper()
	loaded, err := LoadFor([]Engine{fast, slow}, name, overrides, 0)
	if err != nil {
		t.Fatal(err)
	}
	return loaded[0], loaded[1]
}

func TestAdaptedBuiltinsKeepTheirMeaning(t *testing.T) {
	for _, name := range BuiltinNames() {
		written := mustLoad(t, name)
		onFast, onSlow := loadFor(t, name)
		if onSlow.Cluster.Workers != 10 && !written.Saturate || onFast.Cluster != written.Cluster || onSlow.Adaptation == "" || onSlow.Drain < 3*slow.Cluster.Lease {
			t.Errorf("%s: got %+v and %+v", name, onFast, onSlow)
		}
		if err := slow.Unsupported(onSlow); (err != nil) != (name == "exactly-once" || name == "lost-commit") {
			t.Errorf("%s: unsupported: %v", name, err)
		}
		for i, w := range onSlow.Load {
			same := onFast.Load[i]
			if w.Triggers != same.Triggers || w.Rate != same.Rate || w.Triggers%cmp.Or(w.Siblings, 1) != 0 || same.Transactional != written.Load[i].Transactional {
				t.Errorf("%s: the engines get %+v and %+v", name, same, w)
			}
		}
		strict := func(l result.Limit) bool { return l.Name != "fires_per_second" && !slices.Contains(onFast.Limits, l) }
		if slices.ContainsFunc(written.Limits, strict) {
			t.Errorf("%s: the fast engine's limits %v became %v", name, written.Limits, onFast.Limits)
		}
		if name != "soak" {
			checkFaultsStretched(t, written, onFast, onSlow)
		}
	}
}

func checkFaultsStretched(t *testing.T, written, onFast, onSlow *Scenario) {
	t.Helper()
	if !reflect.DeepEqual(onFast.Faults, onSlow.Faults) {
		t.Errorf("%s: the engines get different faults", written.Name)
	}
	for i, was := range written.Faults {
		now := onSlow.Faults[i]
		if was.For > written.Cluster.Lease && now.For != 4*was.For || now.For < was.For || (now.For == 0) != (was.For == 0) {
			t.Errorf("%s: %+v became %+v", written.Name, was, now)
		}
		for j, other := range written.Faults {
			if cmp.Compare(was.At+was.For, other.At) != cmp.Compare(now.At+now.For, onSlow.Faults[j].At) {
				t.Errorf("%s: faults %d and %d changed their order", written.Name, i, j)
			}
		}
	}
}

func TestOverridesFollowTheAdaptation(t *testing.T) {
	_, s := loadFor(t, "node-kill", "cluster.lease=10s", "load.0.triggers=800", "thresholds.lateness_p99=1s")
	want := Limits{{Name: "failover", Value: 14_000}, {Name: "recovered", Value: 1}, {Name: "lateness_p99", Value: 1000}}
	if s.Load[0].Triggers != 800 || s.Load[1].Triggers != 2 || s.Faults[0].For != 14*time.Second || s.Duration != 20*time.Second || !slices.Equal(s.Limits, want) {
		t.Errorf("got %+v", s)
	}
	if _, s := loadFor(t, "missing-index"); s.Load[1].Type != loadgen.Idle || s.Load[1].Triggers != 100_000 {
		t.Errorf("the idle triggers became %+v", s.Load[1])
	}
}

func TestASaturatingLoadIsNotDivided(t *testing.T) {
	onFast, onSlow := loadFor(t, "saturation")
	if want := mustLoad(t, "saturation").Load; !onSlow.Saturate || !reflect.DeepEqual(onSlow.Load, want) || !reflect.DeepEqual(onFast.Load, want) {
		t.Errorf("got %+v and %+v", onFast, onSlow)
	}
	if _, err := Load("saturation", []string{"load.0.misfire=smart"}, 0); err == nil || !strings.Contains(err.Error(), "sheds the backlog") {
		t.Errorf("a misfire rule got %v", err)
	}
}

func TestFilesRunAsWritten(t *testing.T) {
	text, _ := Show("starved-pool")
	file := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	want := mustLoad(t, "starved-pool")
	want.Engine, want.Cluster = slow.Name, slow.Cluster
	_, got := loadFor(t, file)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if err := slow.Unsupported(got); err == nil || !strings.Contains(err.Error(), "transactional") {
		t.Errorf("transactional jobs got %v", err)
	}
}
