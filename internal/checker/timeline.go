package checker

import (
	"slices"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

const (
	shortestInterval = 250 * time.Millisecond
	mostIntervals    = 240
)

// A timeline is a row of equal intervals. It doubles their length whenever the run outgrows it.
type timeline struct {
	intervals []result.Interval
	doublings int
}

func (t *timeline) step() time.Duration { return shortestInterval << t.doublings }

func (t *timeline) at(since time.Duration) *result.Interval {
	for since/t.step() >= mostIntervals {
		t.double()
	}
	i := int(since / t.step())
	for len(t.intervals) <= i {
		t.intervals = append(t.intervals, result.Interval{Acquire: result.NewCoarseHistogram(), Lateness: result.NewCoarseHistogram()})
	}
	return &t.intervals[i]
}

func (t *timeline) double() {
	var merged []result.Interval
	for pair := range slices.Chunk(t.intervals, 2) {
		sum := pair[0]
		for _, second := range pair[1:] {
			sum.Add(second)
		}
		merged = append(merged, sum)
	}
	t.intervals = merged
	t.doublings++
}

func (t *timeline) report(span time.Duration) []result.Interval {
	if span > 0 {
		t.at(span - 1)
	}
	var from time.Duration
	for i := range t.intervals {
		t.intervals[i].From, t.intervals[i].To = from, from+t.step()
		from += t.step()
	}
	return t.intervals
}
