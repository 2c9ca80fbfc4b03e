package compare

import (
	"math"
	"slices"
	"sort"

	"golang.org/x/perf/benchmath"
)

const (
	// Confidence is that of every interval, so each end holds 19 times in 20.
	Confidence = 0.9
	// falseAlarms bounds the chance that any gating figure of an unchanged build differs significantly.
	falseAlarms = 0.05
	// fewestRepeats is the least for which a median has an interval.
	fewestRepeats = 5
)

func sampleOf(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func estimate(values []float64) Estimate {
	if len(values) == 0 {
		return Estimate{Values: []float64{}}
	}
	sample := sampleOf(values)
	summary := benchmath.AssumeNothing.Summary(sample, Confidence)
	e := Estimate{Median: summary.Center, Values: sample.Values}
	if !math.IsInf(summary.Lo, 0) && !math.IsInf(summary.Hi, 0) {
		e.Interval = &Interval{summary.Lo, summary.Hi}
	}
	return e
}

// pValue is that of the two-sided Mann-Whitney test. With ties and unequal sizes the library's
// depends on the order of the samples, and one order can be far too small.
func pValue(a, b []float64) float64 {
	first, second := sampleOf(a), sampleOf(b)
	return min(max(benchmath.AssumeNothing.Compare(first, second).P, benchmath.AssumeNothing.Compare(second, first).P), 1)
}

// pAtOverlap is the p-value of samples of sizes m and n, with no ties, in which so many of the m×n pairs are out of order.
func pAtOverlap(m, n, pairs int) float64 {
	upper, lower := make([]float64, m), make([]float64, n)
	for i := range upper {
		upper[i] = float64(i + 1)
	}
	for j := range lower {
		passed := min(max(pairs-j*m, 0), m)
		lower[j] = float64(passed) + float64(j+1)/float64(n+1)
	}
	return benchmath.AssumeNothing.Compare(sampleOf(upper), sampleOf(lower)).P
}

// enoughRepeats reports whether samples of these sizes can be significant at all.
func enoughRepeats(m, n int, level float64) bool {
	return min(m, n) >= fewestRepeats && pAtOverlap(m, n, 0) <= level
}

func repeatsNeeded(level float64) int {
	n := fewestRepeats
	for !enoughRepeats(n, n, level) {
		n++
	}
	return n
}

// shiftInterval is Hodges and Lehmann's: the shifts from before to after that the test does not reject.
func shiftInterval(before, after []float64) *Interval {
	m, n := len(before), len(after)
	rejected := sort.Search(m*n/2, func(pairs int) bool { return pAtOverlap(m, n, pairs) > 1-Confidence })
	if rejected == 0 {
		return nil
	}
	shifts := make([]float64, 0, m*n)
	for _, a := range after {
		for _, b := range before {
			shifts = append(shifts, a-b)
		}
	}
	slices.Sort(shifts)
	return &Interval{shifts[rejected-1], shifts[len(shifts)-rejected]}
}
