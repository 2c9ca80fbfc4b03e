package capacity

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// queue returns a passing run in which a cluster starts at most so many fires in each quarter of a second.
func queue(seconds int, offered, served func(step int) int64) result.Run {
	const step = 250 * time.Millisecond
	run := result.Run{Verdict: result.Pass, DurationMS: float64(1000 * seconds)}
	var backlog int64
	for i := 0; i < 4*seconds || backlog > 0; i++ {
		interval := result.Interval{From: time.Duration(i) * step, To: time.Duration(i+1) * step}
		if i < 4*seconds {
			interval.Offered = offered(i)
		}
		interval.Started = min(backlog+interval.Offered, served(i))
		backlog += interval.Offered - interval.Started
		run.Timeline, run.Counts.Expected = append(run.Timeline, interval), run.Counts.Expected+interval.Offered
	}
	run.OfferedPerSecond = float64(run.Counts.Expected) / float64(seconds)
	return run
}

func always(n int64) func(int) int64 { return func(int) int64 { return n } }

func except(n int64, when func(step int) bool, then int64) func(int) int64 {
	return func(step int) int64 {
		if when(step) {
			return then
		}
		return n
	}
}

func TestJudge(t *testing.T) {
	changed := func(change func(*result.Run)) result.Run {
		run := queue(4, always(250), always(300))
		change(&run)
		return run
	}
	cancelling := changed(func(r *result.Run) {
		for i := range r.Timeline {
			r.Timeline[i].Offered *= 2
		}
		r.Counts.Cancelled, r.Counts.Expected = 4000, 8000
	})
	const miss = result.ThresholdMissed
	for name, c := range map[string]struct {
		run     result.Run
		ceiling float64
		want    result.Verdict
		reason  string
	}{
		"keeps up":                    {queue(4, always(250), always(250)), 2000, result.Pass, ""},
		"4% short in a short probe":   {queue(4, always(250), always(240)), 2000, miss, "grew by 40 fires"},
		"2% short in a longer one":    {queue(12, always(250), always(245)), 2000, miss, "grew by 20 fires"},
		"slows down halfway":          {queue(12, always(250), except(400, func(i int) bool { return i > 24 }, 200)), 2000, miss, "grew"},
		"a spike each second":         {queue(4, except(0, func(i int) bool { return i%4 == 3 }, 1000), always(300)), 2000, result.Pass, ""},
		"a cold start":                {queue(4, always(250), except(280, func(i int) bool { return i == 0 }, 0)), 2000, result.Pass, ""},
		"a pause at the very end":     {queue(4, always(250), except(300, func(i int) bool { return i == 15 }, 0)), 2000, result.Pass, ""},
		"half is cancelled":           {cancelling, 2000, result.Pass, ""},
		"more than the workers carry": {queue(4, always(250), always(250)), 999, miss, "at most 999"},
		"a skipped fire":              {changed(func(r *result.Run) { r.Counts.Skipped = 1 }), 2000, miss, "skipped 1"},
		"the load fell short":         {queue(4, always(200), always(300)), 2000, result.Inconclusive, "3200 of 4000"},
		"inconclusive":                {changed(func(r *result.Run) { r.Verdict = result.Inconclusive }), 2000, result.Inconclusive, ""},
		"a violation outranks a miss": {changed(func(r *result.Run) { r.Verdict = result.Violated }), 999, result.Violated, ""},
	} {
		p := trial{stage: result.Searching, offered: 1000, ceiling: c.ceiling}.judge(c.run, result.Usage{})
		if p.Verdict != c.want || !strings.Contains(strings.Join(p.Reasons, " "), c.reason) {
			t.Errorf("%s: %s %q, want %s with %q", name, p.Verdict, p.Reasons, c.want, c.reason)
		}
	}
}

func TestJudgeOfAPeak(t *testing.T) {
	// Each has 4,000 fires in one step of a load of 4 s.
	peak := func(at int, served int64) result.Run {
		return queue(4, except(0, func(i int) bool { return i == at }, 4000), always(served))
	}
	for name, c := range map[string]struct {
		run    result.Run
		slowed bool
		want   result.Verdict
	}{
		"worked off within the load":       {peak(1, 300), true, result.Pass},
		"worked off at half its mean rate": {peak(1, 125), false, result.ThresholdMissed},
		"late, and worked off soon after":  {peak(14, 500), false, result.Pass},
		"a moment's work left at the end":  {peak(13, 1200), true, result.Pass},
		"worked off without the latency":   {peak(14, 500), true, result.Inconclusive},
	} {
		p := trial{stage: result.Confirming, offered: 1000, ceiling: 2000, timed: true, slowed: c.slowed}.judge(c.run, result.Usage{})
		if p.Verdict != c.want {
			t.Errorf("%s: %s %q, want %s", name, p.Verdict, p.Reasons, c.want)
		}
	}
}

func TestAProbeShowsOnlyTheRateThatCameDue(t *testing.T) {
	p := trial{stage: result.Confirming, offered: 1000, ceiling: 2000}.judge(queue(4, always(230), always(300)), result.Usage{})
	if p.Verdict != result.Pass || p.Offered != 920 {
		t.Errorf("%s at %v a second", p.Verdict, p.Offered)
	}
}

func TestWhatRanOut(t *testing.T) {
	locked := &result.Locks{Share: 0.9, Waiting: 2}
	for _, c := range []struct {
		want                 result.Resource
		usage                result.Usage
		ceiling, roundTripMS float64
	}{
		{result.Workers, result.Usage{Workers: 0.95, CPU: 1}, 200, 0.1},
		{result.Workers, result.Usage{Workers: 0.95}, math.Inf(1), 0.1},
		{result.CPU, result.Usage{Workers: 0.95, CPU: 0.97, Locks: locked}, 1000, 0.1},
		{result.CPUQuota, result.Usage{CPU: 0.1, Throttled: 0.8, Claiming: 1}, 1000, 0.1},
		{result.Network, result.Usage{Claiming: 1}, 1000, 5},
		{result.Network, result.Usage{Claiming: 1, Locks: locked}, 1000, 1},
		{result.LockWaits, result.Usage{Claiming: 1, Locks: locked}, 1000, 0.1},
		{result.ClaimPath, result.Usage{Claiming: 1}, 1000, 1},
		{result.Unknown, result.Usage{Workers: 0.2, CPU: 0.3, Claiming: 0.1}, 1000, 0.1},
	} {
		p := &result.Probe{Offered: 250, FiresPerSecond: 190, AcquireMS: result.Percentiles{P50: 20, Count: 9}, Usage: c.usage}
		if got, evidence := whatRanOut(p, c.ceiling, c.roundTripMS); got != c.want {
			t.Errorf("%s, want %s: %s", got, c.want, evidence)
		}
	}
}

func TestOnlyAMissAboveTheAnswerBoundsIt(t *testing.T) {
	probes := []result.Probe{
		{Stage: result.Searching, Offered: 50, Verdict: result.ThresholdMissed, Overloaded: true},
		{Stage: result.Searching, Offered: 120, Verdict: result.Inconclusive},
		{Stage: result.Bursting, Offered: 130, Verdict: result.ThresholdMissed},
	}
	if limit, _ := whatRanOut(witness(missesAbove(probes, 100)), 1000, 0); !isHarness(limit) {
		t.Errorf("the limit is %s, though nothing above the answer missed", limit)
	}
	probes = append(probes,
		result.Probe{Stage: result.Searching, Offered: 300, Verdict: result.ThresholdMissed, Overloaded: true},
		result.Probe{Stage: result.Confirming, Offered: 110, Verdict: result.ThresholdMissed},
		result.Probe{Stage: result.Searching, Offered: 150, Verdict: result.ThresholdMissed, Overloaded: true})
	if got := witness(missesAbove(probes, 100)); got.Offered != 150 {
		t.Errorf("the witness is at %v, not at the lowest overload", got.Offered)
	}
}
