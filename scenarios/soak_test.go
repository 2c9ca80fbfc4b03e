package scenarios

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/schema"
)

func soak(t *testing.T, seed uint64, overrides ...string) *Scenario {
	t.Helper()
	s, err := Load("soak", overrides, seed)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSoakDependsOnlyOnItsSeed(t *testing.T) {
	if !reflect.DeepEqual(soak(t, 5), soak(t, 0, "seed=5")) || reflect.DeepEqual(soak(t, 5).Faults, soak(t, 6).Faults) {
		t.Error("the faults do not follow the seed")
	}
	for _, fault := range soak(t, 1, "random_faults.kinds=[freeze]").Faults {
		if fault.Fault != "freeze" {
			t.Errorf("drew %+v", fault)
		}
	}
}

func TestSoakOverlapsFaultsThatCanProveThemselves(t *testing.T) {
	silencing := []chaos.Kind{"kill", "stop", "freeze", "partition", "reset"}
	seen := map[string]bool{}
	for seed := range uint64(100) {
		s := soak(t, seed+1)
		checkReplays(t, s)
		overlaps := 0
		for i, fault := range s.Faults {
			seen[string(fault.Fault)] = true
			for _, dialect := range []schema.Dialect{schema.Postgres, schema.MySQL} {
				if err := chaos.Unsupported(fault, chaos.Capabilities{Dialect: dialect, MariaDB: true, Throwaway: true, CanCrash: true, TCP: true}); err != nil {
					t.Fatal(err)
				}
			}
			silent := map[chaos.Node]bool{}
			for j, other := range s.Faults {
				if j < i && other.At+other.For > fault.At {
					overlaps++
				}
				// Only what is active during the fault's first second matters to its proof.
				if j == i || other.At > fault.At+time.Second || other.At+other.For < fault.At {
					continue
				}
				if slices.Contains(silencing, other.Fault) {
					silent[other.Node] = true
				}
				if other.Fault == "db-crash" || silent[fault.Node] || len(silent) == s.Cluster.Nodes {
					t.Fatalf("seed %d: %+v keeps %+v from showing its effect", s.Seed, other, fault)
				}
			}
		}
		if overlaps == 0 {
			t.Errorf("seed %d: nothing overlaps in %+v", s.Seed, s.Faults)
		}
	}
	checkSeen(t, seen, drawableKinds())
}
