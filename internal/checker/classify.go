package checker

import (
	"slices"

	"github.com/qbench/qbench/scenarios/result"
)

// A class is where an expected occurrence ends up.
type class uint8

const (
	undecided class = iota
	fired
	recovered
	dropped
	cancelled
	pending
	lost
	doubled
)

// A ruling is an occurrence's class, with the reason if that is a violation.
type ruling struct {
	class   class
	message string
}

func (c *checker) classify(o *occurrence) ruling {
	if message := c.whyDoubled(o); message != "" {
		return ruling{doubled, message}
	}
	h := o.history
	// A transactional run can commit, and be killed before it writes its end.
	committed := h.Transactional && o.ledgerRows == 1 && o.starts() > 0
	switch {
	case h.owes(o.scheduled), o.recoveriesOwed > 0:
		return ruling{class: pending}
	case !o.finished && !committed:
		return c.classifyUnfinished(o)
	case h.Transactional && !committed && c.evidence.tablesWhole:
		return c.lostIfProven("It ran to its end, but the ledger has no row for it.")
	case o.recoveryStarts > 0:
		return ruling{class: recovered}
	default:
		return ruling{class: fired}
	}
}

// whyDoubled says why an occurrence has run, or will run, once too often; or returns "".
func (c *checker) whyDoubled(o *occurrence) string {
	unexplained := c.explainRecoveries(o)
	switch {
	case o.ordinaryStarts > 1:
		c.startedTwice++
		return "It had more than one ordinary start."
	case o.history.Transactional && o.ledgerRows > 1:
		return "The ledger has more than one row for it."
	case o.history.Transactional && o.ledgerRows > 0 && o.recoveriesOwed > 0:
		return "The ledger has its row, and a recovery trigger will write another."
	case o.starts() > 0 && o.history.owes(o.scheduled):
		return "It started, but its trigger has not moved past it and will fire it again."
	case !o.history.Recover && o.recoveryStarts+o.recoveriesOwed > 0:
		return "It was recovered, though its job opted out of recovery."
	case c.evidence.complete() && unexplained != "":
		c.takenForDead++
		return unexplained
	}
	return ""
}

func (c *checker) classifyUnfinished(o *occurrence) ruling {
	switch {
	case o.leftFiredRow:
		return c.lostIfProven("It never ran to its end, and nobody recovered it from its dead owner.")
	case c.unscheduled(o):
		return ruling{class: cancelled}
	case !o.history.Recover && c.faultDropped(o):
		return ruling{class: dropped}
	case o.starts() > 0:
		return c.lostIfProven("It started but never ran to its end, and the tables have moved past it.")
	}
	if i := slices.IndexFunc(o.events, func(e event) bool { return e.kind == misfireEntry }); i >= 0 {
		if why := c.unjustified(o.history.Cursor, o.events[i]); why != "" {
			return c.lostIfProven("It was skipped as a misfire, but " + why + ".")
		}
	}
	return c.lostIfProven("It never started, and the tables have moved past it.")
}

func (c *checker) lostIfProven(message string) ruling {
	if !c.evidence.complete() {
		return ruling{class: undecided}
	}
	return ruling{lost, message}
}

func (c *checker) tally(o *occurrence, r ruling) {
	switch r.class {
	case undecided:
		if c.meter.offered(c.clock.due(o.scheduled), 1) {
			c.undecided++
		}
	case fired:
		c.count(&c.counts.Fired, o.scheduled)
	case recovered:
		c.count(&c.counts.Recovered, o.scheduled)
		c.countTolerated(o)
	case dropped:
		c.count(&c.counts.Dropped, o.scheduled)
	case pending:
		c.count(&c.counts.Pending, o.scheduled)
	case cancelled: // It was withdrawn, so it is no part of the offered load.
		c.counts.Cancelled++
		c.counts.Expected++
	case lost:
		c.countViolation(result.Lost, o, r.message)
	case doubled:
		c.countViolation(result.Doubled, o, r.message)
	}
}

// count puts an occurrence in the class whose counter is given.
func (c *checker) count(class *int64, scheduled int64) {
	*class++
	c.expect(scheduled, 1)
}

func (c *checker) expect(scheduled, occurrences int64) {
	c.counts.Expected += occurrences
	c.meter.offered(c.clock.due(scheduled), occurrences)
}

func (c *checker) countViolation(class result.Class, o *occurrence, message string) {
	at, found := o.lastActivity()
	if !found {
		at = c.clock.due(o.scheduled)
	}
	c.expect(o.scheduled, 1)
	c.report(class, at, message, o.about())
}
