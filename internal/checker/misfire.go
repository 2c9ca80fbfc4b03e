package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

func mayMisfire(cursor schedule.Cursor) bool { return cursor.Misfire != schedule.Ignore }

// afterMisfire returns the cursor as the committed misfire at its position left it, if there is one and it is justified.
// It is given the events at that position and the later ones.
func (c *checker) afterMisfire(h *history, cursor schedule.Cursor, own, later []event) (moved schedule.Cursor, ok bool) {
	var entries []event
	for _, e := range own {
		if e.kind == misfireEntry {
			entries = append(entries, e)
		}
	}
	// An entry is written before COMMIT, and the one with the greatest reading is the one that committed,
	// unless the clock was stepped back between them. That shows in where the trigger went next.
	slices.SortFunc(entries, func(a, b event) int { return cmp.Compare(a.detail, b.detail) })
	for i, e := range entries {
		moved = cursor
		moved.Misfired(time.UnixMilli(e.detail), nil)
		if i == len(entries)-1 || !moved.Next.IsZero() && cameTo(h, later, moved.Next.UnixMilli()) {
			return moved, c.unjustified(cursor, e) == ""
		}
	}
	return moved, false
}

// unjustified says why a misfire entry cannot excuse anything, or returns "".
func (c *checker) unjustified(cursor schedule.Cursor, misfire event) string {
	switch {
	case !mayMisfire(cursor):
		return "its misfire rule is to skip nothing"
	case readingOf(misfire.detail)-readingOf(misfire.scheduled) <= max(c.record.MisfireThreshold, 0):
		return "it was not overdue by more than the misfire threshold"
	case c.clock.shortOf(misfire.detail, misfire.at) > 0:
		return c.clockName() + " had not reached the time that the node went by"
	}
	return ""
}

// cameTo reports whether a scheduled time was ever the trigger's committed next fire time.
func cameTo(h *history, events []event, scheduled int64) bool {
	first, _ := slices.BinarySearchFunc(events, scheduled, func(e event, scheduled int64) int { return cmp.Compare(e.scheduled, scheduled) })
	own, _ := cutWhile(events[first:], func(e event) bool { return e.scheduled == scheduled })
	return h.waitsFor(scheduled) || slices.ContainsFunc(own, func(e event) bool { return provesFire(e) || e.kind == misfireEntry })
}
