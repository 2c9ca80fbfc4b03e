package checker

import (
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
)

// A history is all that is known of one trigger.
type history struct {
	loadgen.Trigger
	id int32
	// general holds its calls and its row; events, the rest, by scheduled time.
	general, events []event
	groupCalls      []groupCall
	row             *event

	// requested is when the first schedule call that may have worked was made.
	requested time.Duration
	// stored is set if a call shows that it was stored.
	stored bool
	// removed is when an unschedule call first returned ok.
	removed time.Duration
	// mayBeRemoved is set if an unschedule call may have worked.
	mayBeRemoved bool
	// removableUntil is when the last such call returned, or never.
	removableUntil time.Duration
}

func newHistory(id int, trigger loadgen.Trigger, events []event, groupCalls []groupCall) history {
	h := history{Trigger: trigger, id: int32(id), groupCalls: groupCalls, requested: never, removed: never}
	h.general, h.events = cutWhile(events, func(e event) bool { return e.scheduled == wholeTrigger })
	for i, e := range h.general {
		switch {
		case e.kind == triggerRow:
			h.row = &h.general[i]
		case !trigger.Live || !mayHaveWorked(e.outcome()):
		case e.kind == scheduleCall:
			h.requested = min(h.requested, e.at)
			h.stored = h.stored || e.outcome() == journal.OK
		case e.kind == unscheduleCall:
			h.mayBeRemoved, h.removableUntil = true, max(h.removableUntil, e.returned())
			if e.outcome() == journal.OK {
				h.removed = min(h.removed, e.returned())
			}
		}
	}
	return h
}

// exists reports whether the trigger was ever in the tables. After a schedule call of unknown
// outcome, any trace of it says that it was.
func (h *history) exists() bool {
	traced := h.row != nil || len(h.events) > 0 || h.removed != never
	return !h.Live || h.stored || h.requested != never && traced
}

// owes reports whether the trigger's final row has yet to fire a scheduled time.
func (h *history) owes(scheduled int64) bool {
	return h.row != nil && h.row.detail > 0 && h.row.detail <= scheduled
}

// waitsFor reports whether a scheduled time is the next that the trigger's final row will fire.
func (h *history) waitsFor(scheduled int64) bool { return h.row != nil && h.row.detail == scheduled }

func (h *history) about(scheduled int64, events []event) subject {
	return subject{trigger: h.Name, scheduled: scheduled, general: h.general, events: events, groupCalls: h.groupCalls}
}
