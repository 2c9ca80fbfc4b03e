package result_test

import (
	"strings"
	"testing"

	"github.com/qbench/qbench/scenarios/result"
)

func TestLimitOnPhases(t *testing.T) {
	phase := func(name string, rate, p99 float64) result.Phase {
		return result.Phase{Name: name, FiresPerSecond: rate, LatenessMS: result.Percentiles{P99: p99, Count: int64(rate)}}
	}
	run := &result.Run{LatenessMS: result.Percentiles{P99: 1, Count: 1}, Phases: []result.Phase{
		phase("before", 100, 5), phase("during kill node 1", 60, 900), phase("after kill node 1", 140, 40),
		phase("during latency 20ms, kill node 12", 80, 2000), phase("after kill node 12", 100, 6), phase("during db-crash", 0, 0),
	}}
	for _, c := range []struct{ name, text, reason string }{
		{"before.lateness_p99", "5ms", ""},
		{"before.lateness_p99", "4ms", `lateness_p99 in the phase "before" was 5 ms, above`},
		{"after.lateness_p99", "40ms", ""},
		{"after.lateness_p99", "6ms", `"after kill node 1" was 40 ms`},
		{"after.fires_per_second", "101", `"after kill node 12" was 100 /s, below`},
		{"during kill node 1.lateness_p99", "1s", ""},
		{"during kill.lateness_p99", "1s", `"during latency 20ms, kill node 12" was 2000 ms`},
		{"during latency.fires_per_second", "80", ""},
		{"during.fires_per_second", "1", `"during db-crash" was 0 /s`},
		{"during.lateness_p99", "1h", `no measurement of lateness_p99 in the phase "during db-crash"`},
		{"during kil.lateness_p99", "1h", `no phase "during kil"`},
		{"steady.fires_per_second", "0", `no phase "steady"`},
	} {
		limit, err := result.ParseLimit(c.name, c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got := limit.Check(run); got.Met != (c.reason == "") || !strings.Contains(got.Reason(), c.reason) {
			t.Errorf("%s: %s gave %+v, %q", c.name, c.text, got, got.Reason())
		}
	}
}
