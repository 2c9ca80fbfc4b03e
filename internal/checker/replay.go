package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// A jobReplay walks the schedules of one job's triggers.
type jobReplay struct {
	*checker
	// runs are collected only for a non-concurrent job.
	runs []run
	// owed are collected only in a saturating run.
	owed []waiter
}

// replayJob judges the job whose first trigger is given, and returns how many triggers it has.
func (c *checker) replayJob(first int, events []event) (triggers int) {
	job := jobReplay{checker: c}
	triggers = 1
	for id := first; id < first+triggers; id++ {
		trigger := c.plan.Trigger(id)
		triggers = trigger.Siblings
		var own []event
		own, events = cutWhile(events, func(e event) bool { return int(e.trigger) == id })
		h := newHistory(id, trigger, own, c.calls.groups[trigger.Group])
		switch {
		case !h.exists():
			job.judgeUnexpected(&h, h.events)
			c.judgeTriggerRow(&h, false)
		case h.Idle:
			job.judgeIdle(&h)
		default:
			job.replay(&h)
		}
	}
	c.judgeOverlaps(job.runs)
	job.enqueueOwed()
	return triggers
}

func (j *jobReplay) judgeIdle(h *history) {
	j.judgeUnexpected(h, h.events)
	j.judgeTriggerRow(h, true)
	if due := h.Cursor.Next.UnixMilli(); !h.waitsFor(due) {
		j.reportMislaid(h, due)
	}
}

func (j *jobReplay) reportMislaid(h *history, due int64) {
	if j.evidence.complete() {
		j.counts.Expected++
		j.report(result.Lost, j.meter.ended, "It is not due until long after the run, but its row is gone or has moved.", h.about(due, nil))
	}
}

// replay moves a copy of the trigger's cursor as the engine should have, and judges each position.
func (j *jobReplay) replay(h *history) {
	cursor, rest, rowReached, endedByMisfire := h.Cursor, h.events, false, false
	for h.Due(cursor.Next) {
		scheduled := cursor.Next.UnixMilli()
		if len(rest) == 0 && !j.evidence.tablesWhole && j.clock.due(scheduled) > j.meter.ended {
			break // The run was cut short, and nothing is known of what follows.
		}
		var passed, own []event
		passed, rest = cutWhile(rest, func(e event) bool { return e.scheduled < scheduled })
		own, rest = cutWhile(rest, func(e event) bool { return e.scheduled == scheduled })
		j.judgeUnexpected(h, passed)
		rowReached = rowReached || h.waitsFor(scheduled)
		if h.waitsFor(scheduled) {
			j.noteOwed(h, scheduled)
		}
		if h.owes(scheduled) && len(own)+len(rest) == 0 && j.evidence.tablesWhole && keepsTimetable(h.Trigger) {
			j.backlog.add(h.Trigger, cursor)
			break
		}

		if !h.owes(scheduled) && !slices.ContainsFunc(own, provesFire) {
			if moved, ok := j.afterMisfire(h, cursor, own, rest); ok {
				for ; !cursor.Next.IsZero() && (moved.Next.IsZero() || cursor.Next.Before(moved.Next)); cursor.Advance(nil) {
					j.count(&j.counts.Skipped, cursor.Next.UnixMilli())
				}
				cursor, endedByMisfire = moved, moved.Next.IsZero()
				continue
			}
		}
		o := j.newOccurrence(h, scheduled, own)
		j.judgeExpected(&o)
		cursor.Advance(nil)
	}
	j.judgeUnexpected(h, rest)
	if !cursor.Next.IsZero() && !h.Due(cursor.Next) {
		rowReached = rowReached || h.waitsFor(cursor.Next.UnixMilli())
		if h.row == nil {
			j.reportMislaid(h, cursor.Next.UnixMilli())
		}
	}
	if !endedByMisfire || !j.restsCompleted(h) {
		j.judgeTriggerRow(h, rowReached)
	}
}

func (j *jobReplay) judgeExpected(o *occurrence) {
	j.tally(o, j.classify(o))
	if o.recoveriesOwed > 0 {
		j.noteOwed(o.history, o.scheduled)
	}
	for i := range o.attempts {
		if a := &o.attempts[i]; a.started != never && a.failed == 0 {
			if message := j.forbidden(o, a); message != "" {
				j.report(result.Phantom, a.started, message, o.about())
			}
		}
	}
	if o.ledgerRows > 0 && !o.history.Transactional {
		j.report(result.Phantom, j.meter.ended, "The ledger has a row for it, but its job is not transactional.", o.about())
	}
	j.judgeStarts(o)
	j.judgeOccurrenceRows(o, true)
}

// judgeUnexpected judges events at scheduled times that the replay does not come to.
func (j *jobReplay) judgeUnexpected(h *history, events []event) {
	// A lost journal may have held the call or the misfire that asked for them.
	provable := j.evidence.journalsWhole || !h.Live && (h.Idle || !mayMisfire(h.Cursor))
	for len(events) > 0 {
		scheduled := events[0].scheduled
		var own []event
		own, events = cutWhile(events, func(e event) bool { return e.scheduled == scheduled })
		o := j.newOccurrence(h, scheduled, own)
		for _, e := range own {
			switch {
			case !provable:
			case e.kind == startEntry:
				j.report(result.Phantom, e.at, "It started, but no schedule asked for it.", o.about())
			case e.kind == ledgerRow && o.starts() == 0:
				j.report(result.Phantom, j.meter.ended, "The ledger has a row for it, but no schedule asked for it.", o.about())
			}
		}
		j.judgeStarts(&o)
		j.judgeOccurrenceRows(&o, false)
	}
}

// judgeStarts applies the rules that hold for every start, expected or not.
func (j *jobReplay) judgeStarts(o *occurrence) {
	for i := range o.attempts {
		a := &o.attempts[i]
		if a.started == never {
			continue
		}
		j.queue.started(o, a.started)
		if short := j.clock.shortOf(o.scheduled, a.started); short > j.record.EarlyAllowance {
			message := fmt.Sprintf("Node %d started it at least %v before its time on %s.", a.process.Node, short.Round(time.Microsecond), j.clockName())
			j.report(result.Early, a.started, message, o.about())
		}
		if o.history.Nonconcurrent {
			j.runs = append(j.runs, j.newRun(o, a))
		}
	}
}
