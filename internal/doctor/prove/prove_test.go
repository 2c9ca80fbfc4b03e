package prove

import (
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

func TestIndexesAreOfOneSetOfTables(t *testing.T) {
	adds := func(prefix string, numeric ...string) doctor.Finding {
		return doctor.Finding{Index: &doctor.IndexFix{Prefix: prefix, Table: schema.Triggers, Columns: []string{"SCHED_NAME", "NEXT_FIRE_TIME"}, Numeric: numeric}}
	}
	var got []string
	for _, ix := range Indexes([]doctor.Finding{{}, adds("a_"), adds("b_", "SCHED_NAME"), adds("a_"), adds("a_", "NEXT_FIRE_TIME")}) {
		got = append(got, definition(ix))
	}
	if want := "(SCHED_NAME, NEXT_FIRE_TIME) (SCHED_NAME, (NEXT_FIRE_TIME::numeric))"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestOnlyAClearGainIsClaimed(t *testing.T) {
	run := func(verdict result.Verdict, p50, p95 float64) result.Run {
		return result.Run{Verdict: verdict, AcquireMS: result.Percentiles{P50: p50, P95: p95, Count: 100}}
	}
	for want, runs := range map[string][2]result.Run{
		"10.0 times as fast":    {run(result.Pass, 30, 40), run(result.Pass, 3, 5)},
		"100.0 times as fast":   {run(result.ThresholdMissed, 300, 400), run(result.Pass, 3, 5)},
		"No clear gain":         {run(result.Pass, 4, 6), run(result.Pass, 3, 5)},
		"pass and inconclusive": {run(result.Pass, 30, 40), run(result.Inconclusive, 3, 5)},
		"Nothing is proved":     {run(result.Pass, 30, 40), {Verdict: result.Pass}},
	} {
		if proof := conclude(runs[0], runs[1]); !strings.Contains(proof.String(), want) || proof.Gain != strings.HasSuffix(want, "fast") {
			t.Errorf("want %q, got gain %t and %s", want, proof.Gain, proof)
		}
	}
}
