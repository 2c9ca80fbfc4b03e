package snapshot

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/loadgen"
)

// window is the part of the schedule that a scenario replays. Both bounds are whole seconds.
type window struct {
	from   time.Time
	length time.Duration
}

// A shape is all that a scenario keeps of a trigger. Triggers of the same shape make one workload.
type shape struct {
	detail     detail
	kind       loadgen.Type
	cron, zone string
	every      time.Duration
	// first is the first fire within the window, and fires their number. A cron trigger has them all in pattern.
	first   time.Duration
	fires   int
	pattern string
	// ends is set if the last of those fires is not followed by the next that every or cron gives.
	ends bool

	nonconcurrent, recovers bool
	priority                int
	misfire                 schedule.Misfire
	// dataBits is the magnitude of the size of its data.
	dataBits int
}

// detail says how much a shape has given up so that more triggers share it. None changes the fires of any second.
type detail int

const (
	exact detail = iota
	// toTheSecond has lost the milliseconds of the first fire.
	toTheSecond
	// byFires has lost the expression, and a period that does not show within the window.
	byFires
	// byFlags has lost the priority, the misfire rule and the size of the data.
	byFlags
	// singleFire stands for one fire, whatever its trigger.
	singleFire
)

// coarser returns the shape at the next level of detail, up to byFlags.
func (s shape) coarser() shape {
	switch s.detail++; s.detail {
	case toTheSecond:
		if s.fires == 1 || s.every%time.Second == 0 {
			s.first = s.first.Truncate(time.Second)
		}
	case byFires:
		if s.cron, s.zone = "", ""; s.fires <= 1 {
			s.every = 0
		}
	default:
		s.priority, s.misfire, s.dataBits = defaultPriority, schedule.Smart, 0
	}
	return s
}

const defaultPriority = 5

// observe returns a trigger's shape and a group of it alone. If no workload can have its fires, it is not regular.
func (w window) observe(t *survey.Trigger) (s shape, g group, regular bool) {
	c, data := t.Cursor, t.DataSize+t.Job.DataSize
	s = shape{
		nonconcurrent: t.Job.Nonconcurrent, recovers: t.Job.Recovers, priority: t.Priority, misfire: c.Misfire, dataBits: bits.Len(uint(data)),
	}
	g = group{triggers: 1, originals: 1, data: data}
	if w.seek(&c); !t.Active() || c.Next.IsZero() {
		s.kind, s.misfire = loadgen.Idle, schedule.Smart
		return s, g, true
	}
	s.describe(c.Schedule)
	first := c.Next
	g.cron, g.zone, g.every = s.cron, s.zone, s.every
	g.earliest = min(first.Sub(w.from), loadgen.Distant)
	g.latest, regular = g.earliest, true
	for ; !c.Next.IsZero() && c.Next.Sub(w.from) < w.length; c.Advance(nil) {
		regular = regular && c.Next.Sub(first) == time.Duration(len(g.offsets))*s.every
		g.offsets = append(g.offsets, c.Next.Sub(w.from))
	}
	if s.fires = len(g.offsets); s.fires == 0 {
		return s, g, true
	}
	s.first, s.ends = g.earliest, c.Next.IsZero()
	if cron, isCron := c.Schedule.(schedule.Cron); isCron {
		s.pattern = fmt.Sprint(g.offsets)
		// A misfire rule can put a fire between two of the expression's.
		return s, g, cron.After(first.Add(-time.Millisecond)).Equal(first)
	}
	s.ends = s.ends || g.offsets[s.fires-1]+s.every < w.length
	return s, g, regular
}

// seek moves a cursor to its first fire from the start of the window on.
func (w window) seek(c *schedule.Cursor) {
	if !c.Prev.Before(w.from) {
		c.Prev = time.Time{} // It has fired since the forecast was made.
	} else if !c.Next.Before(w.from) {
		return
	}
	// Only fires that are made count towards this limit.
	if daily, ok := c.Schedule.(schedule.DailyTimeInterval); ok && daily.MaxFires > 0 {
		for !c.Next.IsZero() && c.Next.Before(w.from) {
			c.Advance(nil)
		}
	}
	c.SkipTo(w.from, nil)
}

// unitLengths are rough from a day up. No such period shows within a window.
var unitLengths = map[schedule.Unit]time.Duration{
	schedule.Millisecond: time.Millisecond, schedule.Second: time.Second, schedule.Minute: time.Minute, schedule.Hour: time.Hour,
	schedule.Day: day, schedule.Week: 7 * day, schedule.Month: 30 * day, schedule.Year: 365 * day,
}

func period(interval int, unit schedule.Unit) time.Duration {
	length := max(unitLengths[unit], time.Millisecond)
	return time.Duration(min(int64(interval), int64(loadgen.Distant/length))) * length
}

// describe takes a schedule that cannot be read for a single fire.
func (s *shape) describe(of schedule.Schedule) {
	s.kind = loadgen.Simple
	switch of := of.(type) {
	case schedule.Cron:
		s.kind, s.cron, s.zone = loadgen.Cron, of.Expression(), of.Zone()
	case schedule.CalendarInterval:
		if s.every = period(of.Interval, of.Unit); of.Unit != schedule.Millisecond {
			s.kind = loadgen.CalendarInterval
		}
	case schedule.DailyTimeInterval:
		s.kind, s.every = loadgen.DailyInterval, period(of.Interval, of.Unit)
	case schedule.Simple:
		if of.Repeat != 0 {
			s.every = min(of.Interval, loadgen.Distant)
		}
		if of.Repeat > 0 && s.misfire == schedule.Smart {
			s.misfire = schedule.NowWithExistingCount // Its replay may have no count, and smart would then skip.
		}
	}
}
