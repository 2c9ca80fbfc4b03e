package capacity

import (
	"math"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// backlog is the fires that were due and had not started, over the time of a run.
type backlog struct {
	intervals []result.Interval
	// sizes has that at the end of each interval.
	sizes []float64
	// end is that of the load, and rate its fires a second.
	end  time.Duration
	rate float64
	// unowed are the fires that the timeline counts as due, though they never start.
	unowed int64
}

func backlogOf(run result.Run) backlog {
	b := backlog{
		intervals: run.Timeline, end: time.Duration(run.DurationMS * float64(time.Millisecond)), rate: run.OfferedPerSecond,
		unowed: run.Counts.Cancelled + run.Counts.Dropped + run.Counts.Skipped,
	}
	owed := 1 - float64(b.unowed)/float64(max(run.Counts.Expected, 1))
	var size float64
	for _, interval := range run.Timeline {
		size += owed*float64(interval.Offered) - float64(interval.Started)
		b.sizes = append(b.sizes, size)
	}
	return b
}

// noise is how far the backlog strays over a time: a share of what came due meanwhile, a moment's worth of the load, or a few fires.
func (b backlog) noise(over time.Duration) float64 {
	const share, moment, few = 0.01, 50 * time.Millisecond, 3
	return max(b.rate*max(share*over.Seconds(), moment.Seconds()), few) + chance(b.unowed)
}

// growth returns the fires a second by which it grew during the load after lead, or zero. It compares the lowest
// points in the second and the last quarter, which a spike that is worked off does not move.
func (b backlog) growth(lead time.Duration) float64 {
	quarter := (b.end - lead) / 4
	early, late := math.Inf(1), math.Inf(1)
	for i, interval := range b.intervals {
		switch at := interval.To - lead; {
		case at > quarter && at <= 2*quarter:
			early = min(early, b.sizes[i])
		case at > 3*quarter && interval.To <= b.end:
			late = min(late, b.sizes[i])
		}
	}
	apart := 2 * quarter
	if growth := late - early; growth > b.noise(apart) && !math.IsInf(growth, 0) {
		return growth / apart.Seconds()
	}
	return 0
}

// longest returns the longest time for which there was one without a break.
func (b backlog) longest() (longest time.Duration) {
	var since time.Duration
	for i, interval := range b.intervals {
		if b.sizes[i] <= b.noise(0) {
			since = interval.To
		}
		longest = max(longest, interval.To-since)
	}
	return longest
}

// atEnd returns its size when the load ended, or zero if that was no more than the last interval started.
// So much is on its way at any time when claims are slow.
func (b backlog) atEnd() (size float64) {
	for i, interval := range b.intervals {
		if interval.To > b.end {
			break
		}
		if size = b.sizes[i]; size <= max(float64(interval.Started), b.noise(0)) {
			size = 0
		}
	}
	return size
}
