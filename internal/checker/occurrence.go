package checker

import (
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// An attempt is one process's try at an occurrence: a claim, a start and an end, of which any may be missing.
type attempt struct {
	process *process
	// failed is the instance that a recovery names, and zero for an ordinary attempt.
	failed                  instanceID
	claimed, started, ended time.Duration
	outcome                 journal.Outcome
	// inBody is the last moment at which a transactional run was seen inside its transaction, or zero.
	inBody time.Duration
	// spent is set once it has been used to explain a recovery, or shown unable to.
	spent bool
}

func (a *attempt) began() time.Duration { return min(a.claimed, a.started) }

// finished reports whether the job ran to its end. A failed job did, and a cancelled one did not.
func (a *attempt) finished() bool { return a.outcome == journal.OK || a.outcome == journal.Failed }

// An occurrence is all that is known of one trigger at one scheduled time.
type occurrence struct {
	history   *history
	scheduled int64
	events    []event
	// attempts are in the order in which they began.
	attempts []attempt

	ordinaryStarts, recoveryStarts int
	finished                       bool
	ledgerRows                     int
	leftFiredRow                   bool
	// recoveriesOwed counts the recovery triggers that have yet to fire.
	recoveriesOwed int
	// ordinarySpent is set once an ordinary claim with no start is taken as the one that committed.
	ordinarySpent bool
}

// newOccurrence pairs up an occurrence's events. The result is valid until the next call.
func (c *checker) newOccurrence(h *history, scheduled int64, events []event) occurrence {
	o := occurrence{history: h, scheduled: scheduled, events: events, attempts: c.attempts[:0]}
	for _, e := range events {
		switch e.kind {
		case claimEntry:
			o.add(&c.processes[e.process], e.instance()).claimed = e.at
		case startEntry:
			o.start(&c.processes[e.process], e)
		case bodyEntry:
			if a := o.openRun(&c.processes[e.process], e); a != nil {
				a.inBody = e.at
			}
		case endEntry:
			if !o.end(&c.processes[e.process], e) {
				c.evidence.strayEnds++
			}
		case ledgerRow:
			o.ledgerRows++
		case firedRow:
			o.leftFiredRow = true
		case recoveryRow:
			if e.state() != completeState {
				o.recoveriesOwed++
			}
		}
	}
	c.attempts = o.attempts
	return o
}

func (o *occurrence) add(p *process, failed instanceID) *attempt {
	o.attempts = append(o.attempts, attempt{process: p, failed: failed, claimed: never, started: never, ended: never})
	return &o.attempts[len(o.attempts)-1]
}

// start gives a start to the process's latest claim: the earlier ones did not commit.
func (o *occurrence) start(p *process, e event) {
	if e.instance() == 0 {
		o.ordinaryStarts++
	} else {
		o.recoveryStarts++
	}
	for i, a := range slices.Backward(o.attempts) {
		if a.process == p && a.failed == e.instance() && a.started == never {
			o.attempts[i].started = e.at
			return
		}
	}
	o.add(p, e.instance()).started = e.at
}

// openRun returns the process's oldest open run that an event can belong to, or nil.
func (o *occurrence) openRun(p *process, e event) *attempt {
	for i := range o.attempts {
		if a := &o.attempts[i]; a.process == p && a.failed == e.instance() && a.started != never && a.ended == never {
			return a
		}
	}
	return nil
}

// end ends an open run, and reports whether there was one.
func (o *occurrence) end(p *process, e event) bool {
	a := o.openRun(p, e)
	if a != nil {
		a.ended, a.outcome = e.at, e.outcome()
		o.finished = o.finished || a.finished()
	}
	return a != nil
}

// superseded reports whether an ordinary claim cannot have committed, because a later one found the occurrence unfired.
func (o *occurrence) superseded(a *attempt) bool {
	return a.failed == 0 && slices.ContainsFunc(o.attempts, func(later attempt) bool {
		return later.failed == 0 && later.claimed != never && later.claimed > a.claimed &&
			(later.process == a.process || later.claimedAfter(a.claimed))
	})
}

// claimedAfter reports whether the attempt's claim is sure to have held its trigger's row after a moment.
// A node that was frozen or cut off by then may have lost its transaction first, and written its entry later.
func (a *attempt) claimedAfter(moment time.Duration) bool {
	return a.claimed != never && a.claimed > moment && !slices.ContainsFunc(a.process.disturbances, func(d disturbance) bool {
		return (d.Impact == journal.Freezes || d.Impact == journal.CutsOff) && d.From <= moment && a.claimed <= a.process.noticedBy(d.over)
	})
}

func (o *occurrence) starts() int { return o.ordinaryStarts + o.recoveryStarts }

// lastActivity is the moment when the occurrence's last attempt began or started, if it has one.
func (o *occurrence) lastActivity() (at time.Duration, found bool) {
	for _, a := range o.attempts {
		if a.started != never {
			at = max(at, a.started)
		} else if o.starts() == 0 {
			at = max(at, a.claimed)
		}
	}
	return at, len(o.attempts) > 0
}

func (o *occurrence) about() subject { return o.history.about(o.scheduled, o.events) }

// provesFire reports whether an event shows that a transaction which fired its occurrence committed.
// An ordinary claim does not, since it is written before COMMIT.
func provesFire(e event) bool {
	return e.kind != misfireEntry && e.kind != bodyEntry && e.kind != endEntry && (e.kind != claimEntry || e.instance() != 0)
}
