package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/scenarios/result"
)

var acquireMetric = metrics[0]

func labels(c chart) []string {
	var names []string
	for _, l := range c.lines {
		names = append(names, l.label)
	}
	return names
}

func TestALatencyFaultIsPlainToSee(t *testing.T) {
	run := madeUpRun("db-latency", 9*time.Second, 9, fault("latency 20ms", 3, 6))
	rise := func(c chart, from, to float64) float64 { return math.Log(to/from) / math.Log(c.y.max/c.y.min) }

	timeline := timelineChart(run, acquireMetric)
	p50 := timeline.lines[2].pieces[0]
	if p50[4].X != 4.5 || rise(timeline, p50[1].Y, p50[4].Y) < 0.5 {
		t.Errorf("p50 over time is %v on an axis from %v to %v", p50, timeline.y.min, timeline.y.max)
	}

	spectrum := spectrumChart(run, acquireMetric)
	if got := labels(spectrum); !slices.Equal(got, []string{"before", "during latency 20ms", "after latency 20ms"}) {
		t.Fatalf("lines are %q", got)
	}
	const at99 = 40
	before, during := spectrum.lines[0].pieces[0], spectrum.lines[1].pieces[0]
	want := run.Phases[1].AcquireMS
	if during[at99].X != 100 || during[at99].Y != want.P99 || during[len(during)-1].Y != want.Max ||
		rise(spectrum, before[at99].Y, during[at99].Y) < 0.25 {
		t.Errorf("spectrum is %v, for %+v", during, want)
	}

	wantAll(t, render(t, run)["db-latency/acquire-spectrum.svg"], ">0%<", ">90%<", ">99.9%<", ">10 ms<", ">during latency 20ms<")
}

func TestThroughputIsPerSecond(t *testing.T) {
	c := throughputChart(result.Run{Timeline: []result.Interval{{To: 250 * time.Millisecond, Offered: 100, Started: 30}}})
	if !slices.Equal(labels(c), []string{"achieved", "offered"}) || c.lines[0].pieces[0][0].Y != 120 || c.lines[1].pieces[0][0].Y != 400 {
		t.Fatalf("lines are %+v", c.lines)
	}
}

func TestAnEmptyIntervalLeavesAGap(t *testing.T) {
	run := madeUpRun("steady", time.Second, 5)
	run.Timeline[1].Acquire, run.Timeline[2].Acquire = nil, result.NewHistogram()
	for _, l := range timelineChart(run, acquireMetric).lines {
		if len(l.pieces) != 2 || len(l.pieces[0]) != 1 || len(l.pieces[1]) != 2 {
			t.Errorf("%s is %v", l.label, l.pieces)
		}
	}
}

func TestManyPhasesAreMerged(t *testing.T) {
	want := []string{"healthy (8 phases)", "faulted (16 phases)", "worst p99: during partition node 3, partition node 1"}
	if got := labels(spectrumChart(soakRun(14), acquireMetric)); !slices.Equal(got, want) {
		t.Fatalf("lines are %q, want %q", got, want)
	}
}

func TestEachPhaseHasItsOwnDashes(t *testing.T) {
	run := madeUpRun("three", 7*time.Second, 7, fault("a", 1, 2), fault("b", 3, 4), fault("c", 5, 6))
	seen := map[string]bool{}
	for _, l := range spectrumChart(run, acquireMetric).lines {
		seen[fmt.Sprint(l.style.Dashes)] = true
	}
	if len(seen) != 7 {
		t.Fatalf("7 phases have the dashes %v", seen)
	}
}

func TestFaultLabelsNeverTouch(t *testing.T) {
	const width = 380
	rapid.Check(t, func(t *rapid.T) {
		x := timeAxis(0, 30)
		var faults []result.Fault
		for range rapid.IntRange(1, 40).Draw(t, "faults") {
			from := rapid.Float64Range(0, 30).Draw(t, "from")
			faults = append(faults, fault(strings.Repeat("kill ", rapid.IntRange(1, 8).Draw(t, "words")), from, from+rapid.Float64Range(0, 9).Draw(t, "for")))
		}
		laid := layOutFaults(faultSpans(faults, x), x, width)
		if len(laid.bands) != len(faults) || laid.lanes > mostLanes {
			t.Fatalf("%d faults gave %d bands in %d lanes", len(faults), len(laid.bands), laid.lanes)
		}
		for i, a := range laid.bands {
			end := a.labelLeft + textStyle(faultTextSize).Width(a.label)
			touches := func(b faultBand) bool { return b.lane == a.lane && b.labelLeft < max(end, a.right) }
			if a.label != "" && (a.labelLeft < 0 || end > width+0.01 || slices.ContainsFunc(laid.bands[i+1:], touches)) {
				t.Fatalf("no room for %+v among %+v", a, laid.bands)
			}
		}
	})
}

func TestADurationAxisHoldsItsData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var l line
		for _, micros := range rapid.SliceOfN(rapid.Int64Range(0, 1e12), 1, 3).Draw(t, "micros") {
			l.add(0, microsToMS(micros))
		}
		least, greatest := yRange([]line{l})
		a := durationAxis("", []line{l})
		if a.min <= 0 || a.min > max(least, shortestMS) || a.max < greatest || len(a.ticks) < 3 || len(a.ticks) > 14 {
			t.Fatalf("%v to %v gave %+v", least, greatest, a)
		}
	})
}

func TestScantDataRenders(t *testing.T) {
	for about, c := range map[string]struct {
		samples []time.Duration
		plots   int
	}{
		"empty":    {nil, 1},
		"zero":     {[]time.Duration{0, 0}, 5},
		"single":   {[]time.Duration{time.Millisecond}, 5},
		"extremes": {[]time.Duration{0, 1000 * time.Hour}, 5},
	} {
		h := result.NewHistogram()
		for _, sample := range c.samples {
			result.Record(h, sample)
		}
		run := bareRun("scant", result.Inconclusive, result.Counts{})
		run.Phases = []result.Phase{{Name: "steady", Acquire: h, Lateness: h}, {Name: "never reached"}}
		run.Timeline = []result.Interval{{To: time.Second, Acquire: h, Lateness: h}}
		run.Faults = []result.Fault{{Label: "instant"}, fault("beyond the end", 5, 6)}
		run.Failovers = []result.Failover{{}}
		page := render(t, run)[HTMLFile]
		if got := strings.Count(page, "<svg"); got != c.plots || strings.Contains(page, "NaN") || strings.Contains(page, "Inf") {
			t.Errorf("%s: %d plots, want %d with finite coordinates", about, got, c.plots)
		}
		wantAll(t, page, ">instant (no effect)<")
	}
}
