package checker

import (
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
)

// callLog counts the API calls, and holds the few that act on groups.
type callLog struct {
	made, succeeded int64
	groups          map[string][]groupCall
}

type groupCall struct {
	op   loadgen.Op
	node int
	// returned is never if the outcome is unknown: such a call may take effect at any later moment.
	invoked, returned time.Duration
	outcome           journal.Outcome
}

func mayHaveWorked(outcome journal.Outcome) bool {
	return outcome == journal.OK || outcome == journal.Unknown
}

func (p *journalPass) addCall(call journal.Entry, returned time.Duration, outcome journal.Outcome) error {
	p.calls.made++
	if outcome == journal.OK || outcome == journal.Absent {
		p.calls.succeeded++
	}
	op, kind := loadgen.Op(call.Op), scheduleCall
	switch op {
	case loadgen.Pause, loadgen.Resume:
		if outcome == journal.Unknown {
			returned = never
		}
		if p.calls.groups == nil {
			p.calls.groups = map[string][]groupCall{}
		}
		p.calls.groups[call.Subject] = append(p.calls.groups[call.Subject], groupCall{op, p.process.Node, call.At, returned, outcome})
	case loadgen.Unschedule:
		kind = unscheduleCall
		fallthrough
	case loadgen.Schedule:
		if id, planned := p.find(call.Subject); planned {
			return p.events.add(event{
				kind: kind, trigger: id, scheduled: wholeTrigger, at: call.At, process: p.index,
				detail: int64(returned), status: uint8(outcome),
			})
		}
	}
	return nil
}

// pausedUntil returns the moment until which a group stayed certainly paused after a pause call returned.
// It is no later than that return if a resume call may have undone the pause at once.
func pausedUntil(pause groupCall, calls []groupCall) time.Duration {
	until := never
	for _, call := range calls {
		if call.op == loadgen.Resume && mayHaveWorked(call.outcome) && call.returned >= pause.invoked {
			until = min(until, call.invoked)
		}
	}
	return until
}

// mayStayPaused reports whether a group can have been paused at the audit.
func mayStayPaused(calls []groupCall) bool {
	return slices.ContainsFunc(calls, func(pause groupCall) bool {
		undone := slices.ContainsFunc(calls, func(resume groupCall) bool {
			return resume.op == loadgen.Resume && resume.outcome == journal.OK && resume.invoked >= pause.returned
		})
		return pause.op == loadgen.Pause && mayHaveWorked(pause.outcome) && !undone
	})
}

// unscheduled reports whether an unschedule call explains an unfinished occurrence. It does if it kept the
// occurrence from being claimed, or took its job away from a run that a fault then cost its fire.
func (c *checker) unscheduled(o *occurrence) bool {
	h := o.history
	if !h.mayBeRemoved {
		return false
	}
	// A claim after a call's return shows that the call, whatever it answered, had left the trigger there.
	tooEarly := func(a attempt) bool { return a.failed == 0 && a.claimedAfter(h.removableUntil) }
	if o.starts() == 0 {
		return !slices.ContainsFunc(o.attempts, tooEarly)
	}
	return slices.ContainsFunc(o.attempts, func(a attempt) bool {
		claimed := a.claimed
		if claimed == never {
			claimed = min(a.started, c.clock.due(o.scheduled)-c.record.EarlyAllowance)
		}
		return a.started != never && !a.spent && claimed <= h.removableUntil && c.endedBy(&a, a.ended) != nil
	})
}

// forbidden says why an ordinary start should not have been claimed, or returns "".
func (c *checker) forbidden(o *occurrence, a *attempt) string {
	// With no claim entry, the claim lies between the time that it came due and its start.
	claimedAfter := func(moment time.Duration) bool {
		if a.claimed != never {
			return a.claimed > moment
		}
		return a.started > moment && c.clock.shortOf(o.scheduled, moment) > c.record.EarlyAllowance
	}
	h := o.history
	if h.removed != never && claimedAfter(h.removed) {
		return "It was claimed after a call had unscheduled it."
	}
	if !c.evidence.journalsWhole {
		return ""
	}
	if h.Live && a.started < h.requested {
		return "It started before the call that scheduled it."
	}
	for _, call := range h.groupCalls {
		if call.op == loadgen.Pause && call.outcome == journal.OK &&
			claimedAfter(call.returned) && a.began() < pausedUntil(call, h.groupCalls) {
			return "It was claimed while its group was paused."
		}
	}
	return ""
}
