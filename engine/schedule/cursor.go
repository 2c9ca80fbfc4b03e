package schedule

import (
	"fmt"
	"math"
	"time"
)

// Cursor is a trigger's schedule and its position in it: what a Quartz trigger
// row and its subtype row hold. Times count in whole milliseconds, and those
// that the methods set are in UTC.
//
// Every method accepts a nil Calendar. None panics or hangs on a cursor that
// [Cursor.Validate] refuses, but its fires then mean nothing.
type Cursor struct {
	// Schedule may be replaced by a misfire rule, which changes Simple.Repeat.
	Schedule Schedule
	// Start and End bound the fires. A zero Start is the Unix epoch, and a zero
	// End is none. A misfire rule may move the Start of a Simple schedule.
	Start, End time.Time
	Misfire    Misfire
	// Next and Prev are the scheduled times of the coming fire and the latest, or zero.
	Next, Prev time.Time
	// Fired is Quartz's TIMES_TRIGGERED. Misfire rules adjust it.
	Fired int
}

// Validate reports what, if anything, keeps the cursor from being used.
func (c *Cursor) Validate() error {
	if err := validateSchedule(c.Schedule); err != nil {
		return err
	}
	switch start := c.start(); {
	case start < 0 || start > lastInstant:
		return fmt.Errorf("start time %s is not in the years 1970 to %d", c.Start.Format(time.RFC3339Nano), lastYear)
	case !c.End.IsZero() && instantOf(c.End) < start:
		return fmt.Errorf("end time %s is before start time %s", c.End.Format(time.RFC3339Nano), c.Start.Format(time.RFC3339Nano))
	case c.Fired < 0:
		return fmt.Errorf("fire count %d is negative", c.Fired)
	}
	return c.Misfire.validate(c.Schedule)
}

// Begin sets Next to the first fire, or to zero if there is none.
func (c *Cursor) Begin(cal Calendar) { c.Next = timeOf(c.fireFrom(c.start(), cal)) }

// Advance records the fire at Next and moves on to the following one. It does
// nothing if Next is zero.
func (c *Cursor) Advance(cal Calendar) {
	if c.Next.IsZero() {
		return
	}
	c.Prev = c.Next
	c.count(1)
	c.Next = timeOf(c.fireFrom(instantOf(c.Prev)+1, cal))
}

// SkipTo sets Next to the first fire at or after t that cal includes, without
// visiting the fires before it. It never goes back to Prev or earlier, and
// leaves Prev and Fired alone. A Next that is already there stays, also if a
// misfire rule put it between two regular fires.
func (c *Cursor) SkipTo(t time.Time, cal Calendar) {
	from := instantOf(t)
	if !c.Prev.IsZero() {
		from = max(from, instantOf(c.Prev)+1)
	}
	fire := c.fireFrom(from, cal)
	if next := instantOf(c.Next); c.Next.IsZero() || next < from || next > fire || !includes(cal, next) {
		c.Next = timeOf(fire)
	}
}

// count adds to Fired without overflowing.
func (c *Cursor) count(fires int64) {
	c.Fired += int(min(fires, int64(math.MaxInt-max(c.Fired, 0))))
}

func (c *Cursor) start() int64 {
	if c.Start.IsZero() {
		return 0
	}
	return instantOf(c.Start)
}

// fireFrom returns the first fire at or after t that cal includes, or never.
func (c *Cursor) fireFrom(t int64, cal Calendar) int64 {
	start, throughEnd, beforeEnd := c.start(), int64(lastInstant), int64(lastInstant)
	if !c.End.IsZero() {
		end := instantOf(c.End)
		// As in Quartz, an exclusive end does not cancel the fire at the start time.
		throughEnd, beforeEnd = min(end, lastInstant), min(max(end-1, start), end, lastInstant)
	}
	t = max(t, start)
	switch s := c.Schedule.(type) {
	case Simple:
		if s.Repeat == Forever || c.Fired <= s.Repeat {
			return firstIncluded(s.fires(start), cal, t, beforeEnd)
		}
	case Cron:
		if s.spec != nil {
			return firstIncluded(s.spec, cal, t, throughEnd)
		}
	case CalendarInterval:
		if s.validate() == nil {
			return firstIncluded(s.fires(start), cal, t, beforeEnd)
		}
	case DailyTimeInterval:
		if s.validate() == nil && (s.MaxFires == 0 || c.Fired < s.MaxFires) {
			return firstIncluded(s.fires(), cal, t, throughEnd)
		}
	}
	return never
}
