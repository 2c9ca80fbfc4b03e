package chaos

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/schema"
)

func TestEveryKindHasAnExample(t *testing.T) {
	for _, kind := range Kinds() {
		if len(examplesOf(kind)) == 0 && kind != "join" {
			t.Errorf("no test applies %s", kind)
		}
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for want, specs := range map[string][]Spec{
		`faults.0.fault: unknown value "kil"; did you mean "kill"`: {{Fault: "kil"}},
		"faults.0.at: 1m0s is not before the end":                  {{Fault: "kill", At: time.Minute}},
		"faults.0.node: there is no node 3":                        {{Fault: "kill", Node: 3}},
		"faults.0.node: join needs the number of one node":         {{Fault: "join"}},
		"faults.1.node: node 1 joins twice":                        {{Fault: "join", Node: 1}, {Fault: "join", Node: 1}},
		"faults.1.node: every node joins late":                     {{Fault: "join", Node: 1}, {Fault: "join", Node: 2}},
		"faults.0.for: must not be negative":                       {{Fault: "kill", For: -1}},
		"faults.0.by: needs a step":                                {{Fault: "skew"}},
		"faults.0.drift: must be from":                             {{Fault: "skew", Drift: 2}},
		"faults.0.jitter: must be from 0s to 1ms":                  {{Fault: "latency", Delay: ms, Jitter: 2 * ms}},
		"faults.0.rate: must be from":                              {{Fault: "bandwidth"}},
		"faults.0.of: unknown value":                               {{Fault: "lost-commit", Of: "all"}},
		"faults.0.rows.0: unknown value":                           {{Fault: "plant", Rows: []Planting{"weeds"}}},
		"faults.0.indexes.0: TRIGGERS has no indexable column":     {{Fault: "drop-index", Indexes: []Index{{Columns: []string{"x; drop"}}}}},
	} {
		if err := Validate(specs, 2, time.Minute); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhereFaultsApply(t *testing.T) {
	anywhere := []Kind{"kill", "stop", "rolling-restart", "join", "skew", "starve-pool", "drop-index", "plant"}
	onServers := slices.Concat(anywhere, []Kind{"freeze", "hold-lock", "hold-triggers"})
	proxied := slices.Concat(onServers, []Kind{"latency", "bandwidth", "reset", "partition"})
	for _, c := range []struct {
		env  Capabilities
		want []Kind
	}{
		{Capabilities{Dialect: schema.SQLite, Throwaway: true}, anywhere},
		{Capabilities{Dialect: schema.Postgres}, onServers},
		{Capabilities{Dialect: schema.Postgres, TCP: true, Encrypted: true, CanCrash: true, CanStepClock: true}, proxied},
		{
			Capabilities{Dialect: schema.MySQL, MariaDB: true, TCP: true, Throwaway: true},
			slices.Concat(proxied, []Kind{"lost-commit", "kill-recoverer", "terminate", "old-snapshot", "bloat-fired"}),
		},
		{Capabilities{Dialect: schema.MySQL, TCP: true, Throwaway: true, CanCrash: true, CanStepClock: true}, Kinds()},
	} {
		for _, kind := range Kinds() {
			if err := Unsupported(Spec{Fault: kind}, c.env); (err == nil) != slices.Contains(c.want, kind) {
				t.Errorf("%s on %+v: %v", kind, c.env, err)
			}
		}
	}
}
