package schedule

import "encoding/binary"

// instants is a set of instants: a schedule's fires, or what a calendar includes.
type instants interface {
	// from returns t if t is a member, and otherwise a later instant before
	// which there is none. For a schedule that instant is a member, or never.
	from(t int64) int64
	// describe adds to p whatever decides the members within a UTC day. Two
	// days with one pattern have their members at the same times of day.
	describe(p *pattern, day int64)
}

type pattern []byte

func (p *pattern) add(n int64) { *p = binary.AppendVarint(*p, n) }

// firstIncluded returns the first of fires from t to last that cal includes, or
// never. It is generic so that the usual case does not allocate.
func firstIncluded[S instants](fires S, cal Calendar, t, last int64) int64 {
	if t > last {
		return never
	}
	if t = fires.from(t); t > last {
		return never
	}
	if includes(cal, t) {
		return t
	}
	included := &intersection{a: fires, b: chain(cal)}
	// Each round ends the search or leaves a day behind.
	for range cycleDays {
		next := included.from(t)
		if next > last {
			break
		}
		if next == t {
			return t
		}
		t = next
	}
	return never
}

// chain returns the instants that a calendar and all its bases include.
func chain(cal Calendar) instants {
	if cal.base() == nil {
		return cal.own()
	}
	return &intersection{a: cal.own(), b: chain(cal.base())}
}

// intersection finds the instants that two sets share, by letting each jump
// over what it lacks. Sets that interleave, such as odd and even seconds, make
// those jumps tiny, so it remembers the patterns of days that had nothing.
type intersection struct {
	a, b      instants
	emptyFrom map[string]int64 // pattern to the time of day from which such a day is empty
}

// quickJumps is how many jumps cost about as much as describing a day.
const quickJumps = 4

// from looks no further than the end of t's UTC day.
func (x *intersection) from(t int64) int64 {
	day, clock := dayOf(t), sinceMidnight(t)
	end := (day + 1) * dayMs
	t, settled := x.jump(t, end, quickJumps)
	if settled {
		return t
	}
	var p pattern
	x.describe(&p, day)
	if empty, ok := x.emptyFrom[string(p)]; ok && empty <= sinceMidnight(t) {
		return end
	}
	if t, _ = x.jump(t, end, dayMs); t >= end {
		if x.emptyFrom == nil {
			x.emptyFrom = map[string]int64{}
		}
		x.emptyFrom[string(p)] = clock
	}
	return t
}

// jump moves t on, and reports whether it came to a shared instant or to end.
func (x *intersection) jump(t, end int64, jumps int) (int64, bool) {
	for range jumps {
		if t = x.a.from(t); t >= end {
			return t, true
		}
		next := x.b.from(t)
		if next == t || next >= end {
			return next, true
		}
		t = next
	}
	return t, false
}

func (x *intersection) describe(p *pattern, day int64) {
	x.a.describe(p, day)
	x.b.describe(p, day)
}
