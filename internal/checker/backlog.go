package checker

import (
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/loadgen"
)

// A backlog counts the occurrences that triggers still owe after their last event. Triggers on the same
// timetable are walked together, so that the work does not grow with what an overloaded cluster left.
type backlog map[timetable]*arrears

// A timetable identifies triggers with the same fire times.
type timetable struct {
	group             string
	start, first, end int64
}

type arrears struct {
	trigger loadgen.Trigger
	// earliest is the position of the trigger that is furthest behind.
	earliest schedule.Cursor
	// joining counts the triggers that owe everything from a scheduled time on.
	joining map[int64]int64
}

// keepsTimetable reports whether a trigger's fire times are fixed, and may be those of others.
func keepsTimetable(t loadgen.Trigger) bool { return !t.Live && !mayMisfire(t.Cursor) }

func (b backlog) add(t loadgen.Trigger, position schedule.Cursor) {
	key := timetable{t.Group, t.Cursor.Start.UnixMilli(), t.Cursor.Next.UnixMilli(), t.Cursor.End.UnixMilli()}
	a := b[key]
	if a == nil {
		a = &arrears{trigger: t, earliest: position, joining: map[int64]int64{}}
		b[key] = a
	}
	if position.Next.Before(a.earliest.Next) {
		a.earliest = position
	}
	a.joining[position.Next.UnixMilli()]++
}

func (c *checker) countBacklog() {
	for _, a := range c.backlog {
		var owing int64
		for cursor := a.earliest; a.trigger.Due(cursor.Next); cursor.Advance(nil) {
			scheduled := cursor.Next.UnixMilli()
			owing += a.joining[scheduled]
			c.counts.Pending += owing
			c.expect(scheduled, owing)
		}
	}
}
