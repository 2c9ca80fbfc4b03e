package checker

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// driftDivisor allows the database's clock to gain or lose 200 parts in a million.
const driftDivisor = 5000

// A reading is a time on the database's clock, counted from the epoch.
type reading = time.Duration

// clampMillis bounds epoch milliseconds to the years 1970 to 2109, so that no sum of readings overflows.
func clampMillis(ms int64) int64 { return min(max(ms, 0), 1<<42) }

func readingOf(ms int64) reading { return reading(clampMillis(ms)) * time.Millisecond }

// A fix bounds the offset of the database's clock from the monotonic one, at some moment from before to after.
type fix struct {
	before, after time.Duration
	low, high     time.Duration
	// ceiling is the most that the clock can have shown under this fix or an earlier one.
	ceiling reading
	// peak is the most that it is estimated to have shown up to this fix.
	peak reading
}

func (f *fix) offset() time.Duration { return f.low + (f.high-f.low)/2 }

// narrow tightens the bounds by a neighbour's, unless they disagree, which means that the clock was stepped.
func (f *fix) narrow(by *fix) {
	drift := (max(f.after, by.after) - min(f.before, by.before)) / driftDivisor
	if low, high := max(f.low, by.low-drift), min(f.high, by.high+drift); low <= high {
		f.low, f.high = low, high
	}
}

// databaseClock relates the database's clock, which may be stepped, to the monotonic one.
type databaseClock struct {
	fixes []fix
	// measured is false if there was no usable sample. The one fix then only assumes that the load began on time.
	measured bool
}

func newDatabaseClock(record *journal.Record) *databaseClock {
	fixes := usableFixes(record.Clock)
	measured := len(fixes) > 0
	if !measured {
		offset := readingOf(record.Start.UnixMilli()) - record.Began
		fixes = []fix{{before: record.Began, after: record.Began, low: offset, high: offset}}
	}
	for i := 1; i < len(fixes); i++ {
		fixes[i].narrow(&fixes[i-1])
	}
	for i := len(fixes) - 2; i >= 0; i-- {
		fixes[i].narrow(&fixes[i+1])
	}
	var ceiling, peak reading
	for i := range fixes {
		f := &fixes[i]
		// A step may have come at any moment until the next sample ended.
		ceiling = max(ceiling, fixes[min(i+1, len(fixes)-1)].after+f.high)
		peak = max(peak, f.after+f.offset())
		f.ceiling, f.peak = ceiling, peak
	}
	return &databaseClock{fixes: fixes, measured: measured}
}

func usableFixes(samples []journal.ClockSample) []fix {
	// A clock that shows only whole milliseconds, as SQLite's does, is up to one ahead of what it shows.
	resolution := time.Millisecond
	if slices.ContainsFunc(samples, func(s journal.ClockSample) bool { return s.Database%1000 != 0 }) {
		resolution = time.Microsecond
	}
	fixes := make([]fix, 0, len(samples))
	for _, s := range samples {
		if ms := s.Database / 1000; s.After >= s.Before && ms > 0 && ms == clampMillis(ms) {
			shown := reading(s.Database) * time.Microsecond
			fixes = append(fixes, fix{before: s.Before, after: s.After, low: shown - s.After, high: shown + resolution - s.Before})
		}
	}
	slices.SortFunc(fixes, func(a, b fix) int { return cmp.Compare(a.before, b.before) })
	return fixes
}

// around returns the indexes of the fixes on either side of a moment. They are equal at the ends.
func (c *databaseClock) around(at time.Duration) (last, next int) {
	n := sort.Search(len(c.fixes), func(i int) bool { return c.fixes[i].before > at })
	return max(n-1, 0), min(n, len(c.fixes)-1)
}

// read estimates what the clock showed at a moment.
func (c *databaseClock) read(at time.Duration) reading {
	nearest, next := c.around(at)
	if c.fixes[next].before-at < at-c.fixes[nearest].after {
		nearest = next
	}
	return at + c.fixes[nearest].offset()
}

// shortOf returns how far, at least, the clock had always been from showing a time, up to a moment.
// It is positive only if the clock had certainly never shown that time.
func (c *databaseClock) shortOf(ms int64, at time.Duration) time.Duration {
	if !c.measured {
		return 0
	}
	last, next := c.around(at)
	highest := at + max(c.fixes[last].high, c.fixes[next].high)
	if last >= 1 {
		highest = max(highest, min(at, c.fixes[last].after)+c.fixes[last-1].high)
	}
	if last >= 2 {
		highest = max(highest, c.fixes[last-2].ceiling)
	}
	return readingOf(ms) - highest
}

// due estimates the moment when the clock first showed a time.
func (c *databaseClock) due(ms int64) time.Duration {
	shown := readingOf(ms)
	i := sort.Search(len(c.fixes), func(i int) bool { return c.fixes[i].peak >= shown })
	at := shown - c.fixes[min(i, len(c.fixes)-1)].offset()
	if i > 0 {
		at = max(at, c.fixes[i-1].after) // A step forward passes many times at once.
	}
	return at
}

// uncertainty is the median of how far the estimated offset may be from the true one.
func (c *databaseClock) uncertainty() time.Duration {
	errors := make([]time.Duration, len(c.fixes))
	for i, f := range c.fixes {
		errors[i] = (f.high - f.low) / 2
	}
	slices.Sort(errors)
	return errors[len(errors)/2]
}
