package scenarios

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/loadgen"
)

func mustLoad(t *testing.T, name string) *Scenario {
	t.Helper()
	s, err := Load(name, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func parseText(text string, overrides ...string) (*Scenario, error) {
	return parse(source{file: "f.yaml", name: "f", overrides: overrides}, []byte(text), DefaultCluster(), 0)
}

// checkReplays holds a scenario against what its own YAML loads as.
func checkReplays(t *testing.T, s *Scenario) {
	t.Helper()
	text, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	if again, err := parseText(string(text)); err != nil || !reflect.DeepEqual(again, s) {
		t.Fatalf("%s\nloads as %+v (%v)\nnot as %+v", text, again, err, s)
	}
}

func TestBuiltinsLoadAndReplay(t *testing.T) {
	for _, builtin := range Builtins() {
		s := mustLoad(t, strings.ToUpper(builtin.Name))
		if s.Name != builtin.Name || s.Description == "" || s.Description != builtin.Description {
			t.Errorf("%+v loads as %q: %q", builtin, s.Name, s.Description)
		}
		checkReplays(t, s)
	}
}

func TestDefaultsAreShort(t *testing.T) {
	var total time.Duration
	for _, name := range Defaults() {
		total += mustLoad(t, name).Duration
	}
	if total > 75*time.Second {
		t.Errorf("the default scenarios have %v of load", total)
	}
}

func TestBuiltinsShowEveryKind(t *testing.T) {
	seen := map[string]bool{}
	for _, builtin := range Builtins() {
		s := mustLoad(t, builtin.Name)
		for _, w := range s.Load {
			seen[string(w.Type)], seen[string(w.WorkDistribution)] = true, true
		}
		for _, fault := range s.Faults {
			seen[string(fault.Fault)] = seen[string(fault.Fault)] || builtin.Name != "soak"
		}
	}
	checkSeen(t, seen, chaos.Kinds())
	checkSeen(t, seen, loadgen.Types())
	checkSeen(t, seen, loadgen.Distributions()[1:])
}

func checkSeen[T ~string](t *testing.T, seen map[string]bool, kinds []T) {
	t.Helper()
	for _, kind := range kinds {
		if !seen[string(kind)] {
			t.Errorf("no built-in has %s", kind)
		}
	}
}
