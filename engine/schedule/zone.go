package schedule

import (
	"slices"
	"time"
)

// zone is a time zone as a table of offset changes. time.Location cannot serve
// directly: for recent years it parses a rule on each lookup, and its bounds
// include new years at which nothing changes.
type zone struct {
	location *time.Location
	changes  []int64 // instants at which the offset changes
	offsets  []int64 // offsets[i] holds until changes[i]
}

// The table runs a little past tableEnd. Its last 400 years serve for all later ones.
var (
	tableStart = dayNumber(1800, time.January, 1) * dayMs
	tableEnd   = dayNumber(2500, time.January, 1) * dayMs
)

func newZone(location *time.Location) *zone {
	z := &zone{location: location}
	for t := tableStart; t < tableEnd+2*366*dayMs; {
		local := utc(t).In(location)
		_, seconds := local.Zone()
		switch offset := int64(seconds) * secondMs; {
		case len(z.offsets) == 0:
			z.offsets = append(z.offsets, offset)
		case offset != z.offsets[len(z.offsets)-1]:
			z.changes, z.offsets = append(z.changes, t), append(z.offsets, offset)
		}
		_, end := local.ZoneBounds()
		if end.IsZero() {
			break
		}
		// On the last day of a leap year ZoneBounds can name an end that has passed.
		if end.After(local) {
			t = end.UnixMilli()
		} else {
			t += dayMs
		}
	}
	return z
}

// period is a stretch of time with one offset.
type period struct {
	start, end int64 // end is exclusive
	offset     int64
	gap        int64 // wall time skipped at start
	overlap    int64 // wall time before end that the next period repeats
}

func (z *zone) periodAt(t int64) period {
	var shift int64
	if n := len(z.changes); t >= tableEnd && n > 0 && z.changes[n-1] >= tableEnd {
		const cycle = cycleDays * dayMs
		shift = ((t-tableEnd)/cycle + 1) * cycle
	}
	i, _ := slices.BinarySearch(z.changes, t-shift+1)
	p := period{start: -never, end: never, offset: z.offsets[i]}
	if i > 0 {
		p.start, p.gap = z.changes[i-1]+shift, max(p.offset-z.offsets[i-1], 0)
	}
	if i < len(z.changes) {
		p.end, p.overlap = z.changes[i]+shift, max(p.offset-z.offsets[i+1], 0)
	}
	return p
}

func (z *zone) wall(t int64) int64 { return t + z.periodAt(t).offset }

// resolve turns a wall time into an instant as Java does: a skipped time moves
// forward by the gap's length, and a repeated one is the second pass.
func (z *zone) resolve(wall int64) int64 {
	p := z.periodAt(wall + dayMs)
	for wall-p.offset < p.start {
		p = z.periodAt(p.start - 1)
	}
	return wall - p.offset
}

// reach returns when, after t, the clocks show wall or are changed, whichever comes first.
func (z *zone) reach(t, wall int64) int64 {
	p := z.periodAt(t)
	return min(wall-p.offset, p.end)
}

// The local dates that can bear on a UTC day lie in this range around it: one
// day either way for the offset, and one more for times moved out of a gap.
const (
	daysBefore = 2
	daysAfter  = 1
)

// describe adds the offsets around a UTC day to its pattern.
func (z *zone) describe(p *pattern, day int64) {
	end := (day + daysAfter + 2) * dayMs
	for t := (day - daysBefore - 1) * dayMs; t < end; {
		current := z.periodAt(t)
		t = min(current.end, end)
		p.add(current.offset)
		p.add(end - t)
	}
}

// describeDates also adds which of the local dates around the day are chosen.
func (z *zone) describeDates(p *pattern, day int64, chosen func(day int64) bool) {
	z.describe(p, day)
	var set bitSet
	for i := range daysBefore + 1 + daysAfter {
		if chosen(day - daysBefore + int64(i)) {
			set.add(i)
		}
	}
	p.add(int64(set))
}
