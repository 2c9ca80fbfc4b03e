package capacity

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

func studiesOf(t *testing.T, text string, sweeps ...string) (_ []*study, err error) {
	t.Helper()
	q := Question{Scenario: filepath.Join(t.TempDir(), "mix.yaml"), Goal: Goal{{Name: "lateness_p99", Value: 500}}}
	if err := os.WriteFile(q.Scenario, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if q.Sweeps, err = ParseSweeps(sweeps); err != nil {
		return nil, err
	}
	return q.studies(runner.Options{Engines: []runner.Engine{runner.Program{Name: "go"}}})
}

func mustStudy(t *testing.T, text string, sweeps ...string) []*study {
	t.Helper()
	studies, err := studiesOf(t, text, sweeps...)
	if err != nil {
		t.Fatal(err)
	}
	return studies
}

const plainLoad = "duration: 10s\nload: [{type: simple, triggers: 100, every: 1s, work: 100ms}]\n"

func TestScalingKeepsTheMix(t *testing.T) {
	m := mustStudy(t, `duration: 1m
load:
  - {type: simple, triggers: 120, every: 2s, work: 10ms, siblings: 3}
  - {type: cron, triggers: 20, cron: "* * * * * ?", work: 60ms, misfire: skip}
  - {type: once, rate: 40, delay: 3s, cancel: 0.5, work: 10ms}
  - {type: idle, triggers: 5000}
  - {type: cron, triggers: 7, cron: "0 0 3 * * ?"}`)[0].mix
	if m.rate != 100 || m.work != 20*time.Millisecond || m.timed || len(m.notes) != 1 {
		t.Fatalf("rate %v, work %v, timed %v, notes %q", m.rate, m.work, m.timed, m.notes)
	}
	s, rate := m.at(250, 4*time.Second, nil)
	got := []float64{rate, float64(s.Load[0].Triggers), float64(s.Load[1].Triggers), s.Load[2].Rate, float64(s.Load[3].Triggers), s.Duration.Seconds()}
	if want := []float64{250, 300, 50, 100, 5000, 7}; !slices.Equal(got, want) || s.Validate() != nil || m.Load[0].Triggers != 120 {
		t.Errorf("got %v, want %v (%v)", got, want, s.Validate())
	}
	s, size := m.burst(1000, time.Second, nil)
	if err := s.Validate(); err != nil || size != 1000 || s.Load[1].Triggers != 200 || s.Load[1].Work != 60*time.Millisecond || s.Load[3].Type != loadgen.Idle {
		t.Errorf("a burst of %v: %+v (%v)", size, s.Load, err)
	}
}

func TestManySmallWorkloadsScaleDown(t *testing.T) {
	m := mustStudy(t, "duration: 5s\nload:\n"+strings.Repeat("  - {type: simple, triggers: 1, every: 1s}\n", 100))[0].mix
	if s, rate := m.at(30, time.Second, nil); rate != 30 || len(s.Load) != 30 {
		t.Errorf("%d workloads at %v", len(s.Load), rate)
	}
}

func TestProbesAreLongEnough(t *testing.T) {
	for text, want := range map[string]time.Duration{
		plainLoad: 4 * time.Second,
		plainLoad + "faults: [{at: 0s, fault: latency, delay: 1ms}]":                                         4 * time.Second,
		plainLoad + "faults: [{at: 6s, fault: kill, node: 1}]":                                               10 * time.Second,
		"duration: 9s\nload: [{type: simple, triggers: 9, every: 1s, work: 3s}]":                             15 * time.Second,
		"duration: 9s\ncluster: {nodes: 1, workers: 1}\nload: [{type: once, rate: 1, work: 1s}]":             36 * time.Second,
		"duration: 20s\nload: [{type: burst, triggers: 90, at: 15s}]":                                        20 * time.Second,
		"duration: 30s\nload: [{type: cron, triggers: 90, cron: '0/10 * * * * ?'}]":                          30 * time.Second,
		"duration: 40s\nload: [{type: simple, triggers: 90, every: 1h, replay: {at: 30s, spread: 100ms}}]\n": 40 * time.Second,
	} {
		if got := mustStudy(t, text)[0].length; got != want {
			t.Errorf("%s\nhas probes of %v, want %v", text, got, want)
		}
	}
}

func TestEveryBuiltinScales(t *testing.T) {
	for _, builtin := range scenarios.Builtins() {
		s, err := scenarios.Load(builtin.Name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		m, err := newMix(s)
		if err != nil {
			t.Fatalf("%s: %v", s.Name, err)
		}
		scaled, rate := m.at(3*m.rate, m.probeLength(0), nil)
		burst, _ := m.burst(500, time.Second, nil)
		if err := errors.Join(scaled.Validate(), burst.Validate()); err != nil || math.Abs(rate/m.rate-3) > 0.05 {
			t.Errorf("%s: three times %v is %v (%v)", s.Name, m.rate, rate, err)
		}
	}
}

func TestSweeps(t *testing.T) {
	studies := mustStudy(t, plainLoad, "Cluster={nodes: 1, workers: 5},{nodes: 2}", "latency=0, 2ms")
	var names []string
	for _, s := range studies {
		names = append(names, s.Name)
	}
	if len(names) != 4 || names[1] != "go cluster={nodes: 1, workers: 5} latency=2ms" || studies[1].Workers != 5 ||
		len(studies[2].mix.Faults) != 0 || studies[3].mix.Faults[0].Delay != 2*time.Millisecond {
		t.Errorf("got %q", names)
	}
}

func TestBadInput(t *testing.T) {
	sweep := func(texts ...string) error { _, err := studiesOf(t, plainLoad, texts...); return err }
	goal := func(texts ...string) error { _, err := ParseGoal(texts); return err }
	need := func(rate, headroom string) error { _, err := ParseNeed(rate, headroom); return err }
	_, idle := studiesOf(t, "duration: 5s\nload: [{type: idle, triggers: 5}]")
	for want, err := range map[string]error{
		"write KEY=VALUE,VALUE":        sweep("cluster.nodes=1,,2"),
		"gives a value twice":          sweep("cluster.nodes=1,1"),
		"gives indexes twice":          sweep("indexes=stock", "indexes=none"),
		"with --sweep cluster.nodes=0": sweep("cluster.nodes=1,0"),
		"latency needs a duration":     sweep("latency=5"),
		"cannot be swept":              sweep("thresholds.lateness_p99=1s,2s"),
		"write NAME=LIMIT":             goal("lateness_p99"),
		"needs a duration":             goal("lateness_p99=500"),
		"only upper limits":            goal("fires_per_second=5"),
		"no skipped fire":              goal("skipped=5"),
		"lateness_max twice":           goal("lateness_max=1s", "lateness_max=2s"),
		"--need NaN":                   need("NaN", "25%"),
		"--need 5/week":                need("5/week", "25%"),
		"--headroom 0.25":              need("5", "0.25"),
		"no load to scale":             idle,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// onPaper makes a study's probes hold up to 100 a second for each node, and start as many of a burst in each second.
func onPaper(s *study) {
	s.probe = func(_ context.Context, scenario *scenarios.Scenario, t trial) (result.Probe, result.Run, error) {
		pace := 100 * float64(scenario.Cluster.Nodes)
		run := result.Run{DurationMS: result.Millis(scenario.Duration), FiresPerSecond: min(pace, t.offered)}
		p := result.Probe{Stage: t.stage, Offered: t.offered, Verdict: result.Pass}
		holds := t.offered <= pace
		if t.stage == result.Bursting {
			run.LatenessMS = result.Percentiles{P99: 1000 * t.offered / pace, Max: 1000 * t.offered / pace, Count: 1}
			holds = len(scenario.Limits) == 0 || scenario.Limits[0].Check(&run).Met
		}
		if !holds {
			p.Verdict = result.ThresholdMissed
		}
		return p, run, nil
	}
}

func TestBurstsAndNeeds(t *testing.T) {
	studies := mustStudy(t, plainLoad, "cluster.nodes=4,1,3,2")
	for _, s := range studies {
		onPaper(s)
		if err := s.measure(t.Context(), 40); err != nil {
			t.Fatal(err)
		}
		pace, goal, misfire := int64(100*s.Nodes), s.BurstWithinGoal, s.BurstWithinMisfireThreshold
		if goal.Estimated || goal.Triggers > pace/2 || goal.Triggers < pace*3/8 || !misfire.Estimated || math.Abs(float64(misfire.Triggers-60*pace)) > 1 {
			t.Errorf("%s: bursts of %+v and %+v", s.Name, goal, misfire)
		}
	}
	for rate, want := range map[string][2]string{
		"60/s": {"1", "2"}, "90": {"2", "3"}, "15600/m": {"4", ""}, "330/s": {"", ""},
	} {
		need, err := ParseNeed(rate, "25%")
		if err == nil {
			need, err = meet(t.Context(), *need, studies)
		}
		if err != nil {
			t.Fatal(err)
		}
		nodes := func(name string) string { return strings.TrimPrefix(name, "go cluster.nodes=") }
		if got := [2]string{nodes(need.Smallest), nodes(need.SmallestWithNodeLost)}; got != want {
			t.Errorf("%s needs %q nodes, want %q", rate, got, want)
		}
	}
}

func TestABurstIsNotEstimatedFromItsFastBeginning(t *testing.T) {
	for name, c := range map[string]struct {
		rate float64
		// free is how many of a burst start at once. The others start at 10 a second.
		free, most float64
	}{
		"a burst that missed the goal": {rate: 50, free: 100, most: 149},
		"a burst that was too small":   {rate: 10, free: 30, most: 70},
	} {
		s := mustStudy(t, plainLoad)[0]
		s.goal, s.MaxFiresPerSecond, s.began = Goal{{Name: "lateness_max", Value: 4500}}, c.rate, time.Now()
		s.probe = func(_ context.Context, scenario *scenarios.Scenario, t trial) (result.Probe, result.Run, error) {
			startedBy := func(at time.Duration) float64 { return min(t.offered, c.free+10*at.Seconds()) }
			started := startedBy(scenario.Duration + scenario.Drain)
			return result.Probe{Verdict: result.Pass}, result.Run{
				DurationMS: result.Millis(scenario.Duration), FiresPerSecond: startedBy(scenario.Duration) / scenario.Duration.Seconds(),
				LatenessMS: result.Percentiles{Max: 100 * (started - c.free)}, Counts: result.Counts{Pending: int64(t.offered - started)},
			}, nil
		}
		if err := s.measureBursts(t.Context()); err != nil || float64(s.BurstWithinGoal.Triggers) > c.most {
			t.Errorf("%s: %+v, of which at most %v start in time (%v)", name, s.BurstWithinGoal, c.most, err)
		}
	}
}

func TestANeedIsTriedInFull(t *testing.T) {
	s := mustStudy(t, plainLoad)[0]
	s.probe = func(_ context.Context, _ *scenarios.Scenario, t trial) (result.Probe, result.Run, error) {
		p := result.Probe{Offered: 0.92 * t.offered, Verdict: result.Pass}
		if p.Offered > 95 {
			p.Verdict = result.ThresholdMissed
		}
		return p, result.Run{}, nil
	}
	for rate, want := range map[float64]bool{90: true, 100: false} {
		if got, err := s.survives(t.Context(), rate); got != want || err != nil {
			t.Errorf("a cluster that carries 95 a second carries %v: %v, %v", rate, got, err)
		}
	}
}

func TestASavedScenarioLeavesTheConfigurationInCharge(t *testing.T) {
	s := mustStudy(t, plainLoad, "cluster.batch=7")[0]
	s.confirmed = 100
	if got := s.saved(80).Cluster; got != (scenarios.Cluster{Nodes: 3, Batch: 7}) {
		t.Errorf("it sets %+v", got)
	}
}

func TestANeedIsNotRoundedDown(t *testing.T) {
	// Each trigger makes 100 fires a second, which is all that one node carries.
	s := mustStudy(t, "duration: 5s\ncluster: {nodes: 2}\nload: [{type: simple, triggers: 1, every: 10ms}]")[0]
	onPaper(s)
	for rate, want := range map[float64]bool{100: true, 140: false} {
		if got, err := s.survives(t.Context(), rate); got != want || err != nil {
			t.Errorf("one node carries %v a second: %v, %v", rate, got, err)
		}
	}
}

func TestABacklogFailsASavedScenario(t *testing.T) {
	if s, _ := mustStudy(t, plainLoad+"saturate: true")[0].mix.at(150, time.Second, nil); s.Saturate {
		t.Error("it is still meant to saturate, so its backlog would pass")
	}
}

func TestVerdict(t *testing.T) {
	found := func(rate float64, verdicts ...result.Verdict) (c result.Configuration) {
		for _, verdict := range verdicts {
			c.Probes = append(c.Probes, result.Probe{Verdict: verdict, Reasons: []string{"Why."}})
		}
		c.MaxFiresPerSecond = rate
		return c
	}
	good := found(50, result.Inconclusive, result.ThresholdMissed, result.Pass)
	unproven := found(40, result.Pass, result.Inconclusive)
	unproven.Probes[1].Stage = result.NodeLost
	for name, c := range map[string]struct {
		other   result.Configuration
		need    *result.Need
		failure error
		want    result.Verdict
	}{
		"misses above the answer":  {other: good, want: result.Pass},
		"a violation in any probe": {other: found(9, result.Violated, result.Pass), failure: errGone, want: result.Violated},
		"nothing holds":            {other: found(0, result.ThresholdMissed), want: result.ThresholdMissed},
		"nothing is shown":         {other: found(0, result.Inconclusive), want: result.Inconclusive},
		"cut short":                {other: good, failure: errGone, want: result.Inconclusive},
		"only with every node":     {other: good, need: &result.Need{Smallest: "go"}, want: result.ThresholdMissed},
		"untried with a node lost": {other: unproven, need: &result.Need{Smallest: "go"}, want: result.Inconclusive},
		"shown on another":         {other: unproven, need: &result.Need{Smallest: "go", SmallestWithNodeLost: "go"}, want: result.Pass},
	} {
		answer := result.Capacity{Configurations: []result.Configuration{c.other, good}, Need: c.need}
		if conclude(&answer, c.failure); answer.Verdict != c.want || answer.MaxFiresPerSecond != 50 || (len(answer.Reasons) == 0) != (c.want == result.Pass) {
			t.Errorf("%s: %s at %v, %q; want %s", name, answer.Verdict, answer.MaxFiresPerSecond, answer.Reasons, c.want)
		}
	}
}
