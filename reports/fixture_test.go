package reports

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// memorySink keeps files by name.
type memorySink map[string]string

func (m memorySink) WriteFile(name string, data []byte) error {
	m[name] = string(data)
	return nil
}

func render(t testing.TB, runs ...result.Run) memorySink {
	t.Helper()
	files := memorySink{}
	if err := Write(files, result.Summarize(runs)); err != nil {
		t.Fatal(err)
	}
	return files
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.1500s", part, text)
		}
	}
}

// bareRun has figures but no histograms, so it renders at once.
func bareRun(scenario string, verdict result.Verdict, counts result.Counts, reasons ...string) result.Run {
	return result.Run{Scenario: scenario, Engine: "go", Verdict: verdict, Counts: counts, Reasons: reasons}
}

func fault(label string, fromSeconds, toSeconds float64) result.Fault {
	return result.Fault{
		Kind: "latency", Label: label, FromMS: fromSeconds * 1000, ToMS: toSeconds * 1000,
		TookEffect: true, Evidence: "A round trip took 20.4 ms, against 0.2 ms before.",
	}
}

// madeUpRun invents a passing run of 1,000 fires a second, in which each active fault adds 20 ms to a claim.
func madeUpRun(scenario string, length time.Duration, intervals int, faults ...result.Fault) result.Run {
	random := rand.New(rand.NewPCG(1, 2))
	around := func(ms float64) time.Duration { return time.Duration(ms * math.Exp(random.NormFloat64()*0.4) * 1e6) }
	run := bareRun(scenario, result.Pass, result.Counts{})
	run.Folder, run.Seed, run.DurationMS, run.Faults = scenario, 4242, result.Millis(length), faults
	acquire, lateness := result.NewHistogram(), result.NewHistogram()
	step, name := length/time.Duration(intervals), "before"
	for from := time.Duration(0); from < length; from += step {
		var active []string
		for _, f := range faults {
			if at := result.Millis(from); f.FromMS <= at && at < f.ToMS {
				active = append(active, f.Label)
			}
		}
		if len(active) > 0 {
			name = "during " + strings.Join(active, ", ")
		} else {
			name = strings.Replace(name, "during", "after", 1)
		}
		if len(run.Phases) == 0 || run.Phases[len(run.Phases)-1].Name != name {
			run.Phases = append(run.Phases, result.Phase{Name: name, Faulted: len(active) > 0, FromMS: result.Millis(from),
				FiresPerSecond: 1000, Acquire: result.NewHistogram(), Lateness: result.NewHistogram()})
		}
		phase := &run.Phases[len(run.Phases)-1]
		phase.ToMS = result.Millis(from + step)
		interval := result.Interval{From: from, To: from + step, Offered: step.Milliseconds(),
			Acquire: result.NewHistogram(), Lateness: result.NewHistogram()}
		interval.Started = interval.Offered + int64(len(active)+1)*(random.Int64N(9)-4)
		for range interval.Started {
			claim := around(1.2) + time.Duration(len(active))*20*time.Millisecond
			late := claim + around(1+15*float64(len(active)))
			result.Record(interval.Acquire, claim)
			result.Record(phase.Acquire, claim)
			result.Record(acquire, claim)
			result.Record(interval.Lateness, late)
			result.Record(phase.Lateness, late)
			result.Record(lateness, late)
		}
		phase.AcquireMS, phase.LatenessMS = result.PercentilesOf(phase.Acquire), result.PercentilesOf(phase.Lateness)
		run.Timeline = append(run.Timeline, interval)
	}
	run.AcquireMS, run.LatenessMS = result.PercentilesOf(acquire), result.PercentilesOf(lateness)
	run.Counts.Expected, run.Counts.Fired = length.Milliseconds(), length.Milliseconds()
	run.FiresPerSecond, run.OfferedPerSecond, run.CheckinGapMS, run.ClockUncertaintyMS = 1000, 1000, 1210, 0.12
	run.Nodes = []result.NodeShare{{Node: 1, Starts: 4100, Share: 0.205}, {Node: 2, Starts: 15900, Share: 0.795}}
	run.Thresholds = []result.Threshold{{Name: "lateness_p99", Unit: "ms", Limit: 15000, Measured: run.LatenessMS.P99, Met: true}}
	run.Environment = result.Environment{
		Version: "1.2.3", Started: "2030-01-02T03:04:05Z", Machine: "linux/amd64, 2 cores",
		Database: result.Database{Kind: "postgres", Version: "15.18", Origin: "throwaway", Durable: true, RoundTripMS: 0.08,
			Durability: []result.Setting{{Name: "fsync", Value: "on"}, {Name: "synchronous_commit", Value: "on"}}},
		Indexes:  []string{"triggers (sched_name, trigger_state, next_fire_time)", "fired_triggers (sched_name, instance_name)"},
		Settings: []result.Setting{{Name: "nodes", Value: "2"}, {Name: "locking", Value: "skip-locked"}},
	}
	return run
}

// brokenRun has something in every part of a report.
func brokenRun() result.Run {
	run := madeUpRun("node-kill", 20*time.Second, 40, fault("kill node 1", 4, 9))
	run.Verdict, run.Description = result.Violated, "A node dies with jobs in flight."
	run.Reasons, run.Notes = []string{"3 occurrences fired twice."}, []string{"synchronous_commit is off."}
	run.Counts.Fired, run.Counts.Recovered, run.Counts.Doubled = 19985, 12, 3
	run.Tolerated.RerunAfterEnd, run.CheckinFailures, run.FailoverMS = 7, 31, 5400
	run.Thresholds = append(run.Thresholds, result.Threshold{Name: "rate", Unit: "fires/s", Limit: 2000, Measured: 1000, AtLeast: true})
	run.Failovers = []result.Failover{{Fault: "kill node 1", Node: 1, Recovered: 12, DetectionMS: 5100, TakeoverMS: 40, CatchUpMS: 260}}
	run.Violations = []result.Violation{{
		Class: result.Doubled, Trigger: "load.simple-17", ScheduledMS: 1893553449000, AtMS: 4210, Nodes: []int{1, 2},
		Message: "It had two ordinary starts.", Faults: []string{"kill node 1"},
		Timeline: []result.Moment{
			{AtMS: 3950, What: "came due"}, {AtMS: 3952, Node: 1, What: "started it"},
			{AtMS: 4000, What: "kill node 1 began"}, {AtMS: 4210, Node: 2, What: "started it again"},
		},
	}}
	return run
}

func soakRun(faults int) result.Run {
	var drawn []result.Fault
	for i := range faults {
		from := 1 + 27*float64(i)/float64(faults)
		drawn = append(drawn, fault(fmt.Sprintf("partition node %d", i%3+1), from, from+float64(1+i%3)*0.9))
	}
	return madeUpRun("soak", 30*time.Second, 120, drawn...)
}
