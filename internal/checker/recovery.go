package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// anyInstance is the failed instance of a recovery that does not say which one it stands in for.
const anyInstance instanceID = -1

// explainRecoveries puts each recovery down to an earlier attempt that a fault hit.
// It says which one it could not explain, or returns "".
func (c *checker) explainRecoveries(o *occurrence) (unexplained string) {
	if o.recoveryStarts+o.recoveriesOwed == 0 {
		return ""
	}
	if !c.evidence.claims {
		c.implyClaims(o)
	}
	for i := range o.attempts {
		r := &o.attempts[i]
		if r.failed == 0 || r.started == never {
			continue
		}
		if a, d := c.predecessor(o, r, r.started); a != nil {
			c.failovers.recovered(d.Fault, a.process, r.started)
		} else if unexplained == "" {
			unexplained = fmt.Sprintf("Node %d ran it as a recovery of the instance %q, which no fault explains.",
				r.process.Node, c.instances.name(r.failed))
		}
	}
	// A recovery that is still owed would be a second run only if there has been a first.
	for range o.recoveriesOwed {
		owed := attempt{failed: anyInstance, claimed: never, started: never}
		if a, _ := c.predecessor(o, &owed, never); a == nil && o.starts() > 0 && unexplained == "" {
			unexplained = "It started, and a recovery trigger that no fault explains will run it again."
		}
	}
	return unexplained
}

// implyClaims allows for an engine that writes no claim entries: an instance that a recovery names
// may have fired the occurrence and died before it could write a start.
func (c *checker) implyClaims(o *occurrence) {
	earliest := c.clock.due(o.scheduled) - c.record.EarlyAllowance
	for _, r := range o.attempts {
		if r.failed == 0 {
			continue
		}
		for i := range c.processes {
			p := &c.processes[i]
			if p.instance == r.failed && p.Exited >= earliest && !slices.ContainsFunc(o.attempts, func(a attempt) bool { return a.process == p }) {
				o.add(p, anyInstance).claimed = min(earliest, r.started)
			}
		}
	}
}

// predecessor finds and spends the attempt that a recovery stands in for, with the fault that ended it.
// That fault must have begun before the given moment.
func (c *checker) predecessor(o *occurrence, r *attempt, before time.Duration) (*attempt, *disturbance) {
	for i := range o.attempts {
		a := &o.attempts[i]
		named := r.failed == anyInstance || r.failed == a.process.instance
		// An implied claim has no known time, and a frozen node may start after its own recovery.
		earlier := r.failed == anyInstance || a.claimed == never || a.claimed <= r.began()
		if a == r || a.spent || !named || !earlier {
			continue
		}
		if d := c.endedBy(a, before); d != nil {
			if a.spent = true; a.started != never || c.mayHaveCommitted(o, a, before) {
				return a, d
			}
		}
	}
	return nil, nil
}

// mayHaveCommitted reports whether a claim that led to no start can have taken effect.
// Only one ordinary claim ever does, and a recovery's claim needs an explanation of its own.
func (c *checker) mayHaveCommitted(o *occurrence, a *attempt, before time.Duration) bool {
	if (a.failed == 0 || a.failed == anyInstance) && o.ordinaryStarts == 0 && !o.ordinarySpent && !o.superseded(a) {
		o.ordinarySpent = true
		return true
	}
	if a.failed == 0 {
		return false
	}
	if a.failed != anyInstance {
		before = a.claimed
	}
	earlier, _ := c.predecessor(o, a, before)
	return earlier != nil
}

// endedBy returns the fault, begun before a moment, that can have cost the attempt its fire; or nil.
// Of several, it blames the latest, preferring those that had acted for long enough to end a lease.
func (c *checker) endedBy(a *attempt, before time.Duration) (blamed *disturbance) {
	told := func(d *disturbance) bool {
		return d.tells <= before && (d.Impact == journal.Kills || d.tells <= d.over)
	}
	for i := range a.process.disturbances {
		d := &a.process.disturbances[i]
		if d.From < before && c.exposedTo(a, d) && a.lostLeaseTo(d, before) && (blamed == nil || told(d) || !told(blamed)) {
			blamed = d
		}
	}
	return blamed
}

// exposedTo reports whether the attempt's fired row can still have been there to lose when a fault acted.
// The trouble must have begun before a healthy node would have started it, or completed it, or by the time that it was cancelled.
func (c *checker) exposedTo(a *attempt, d *disturbance) bool {
	by := a.ended
	switch {
	case a.started == never && c.evidence.claims:
		by = a.claimed + c.record.Lease
	case a.finished() && c.record.WritesCompletions:
		if a.ended < d.completed {
			return false
		}
		by += 2 * c.record.Lease // Long enough to wait out a dead peer's locks.
	case a.finished():
		by += completionGrace
	}
	return a.began() <= d.lingers+c.record.Habits.RetryPause && d.since <= by
}

// faultDropped reports whether a fault explains an unfinished occurrence whose job opted out of recovery.
func (c *checker) faultDropped(o *occurrence) bool {
	for i := range o.attempts {
		a := &o.attempts[i]
		mayHaveHeld := a.started != never || o.starts() == 0 && !o.superseded(a)
		if mayHaveHeld && c.endedBy(a, a.ended) != nil {
			return true
		}
	}
	if c.evidence.claims || len(o.attempts) > 0 {
		return false
	}
	// With no claim entries, all that shows of a node that fired it and died is the timing.
	due := c.clock.due(o.scheduled)
	return slices.ContainsFunc(c.processes, func(p process) bool {
		return slices.ContainsFunc(p.disturbances, func(d disturbance) bool {
			return d.endsLease() && d.From-completionGrace <= due && due <= d.From+c.record.EarlyAllowance
		})
	})
}

// countTolerated counts what a recovered occurrence shows that a reader should know of.
func (c *checker) countTolerated(o *occurrence) {
	var rerun bool
	for _, a := range o.attempts {
		if !a.spent || a.started == never {
			continue
		}
		var overtaken bool
		for _, r := range o.attempts {
			if r.failed != a.process.instance || r.started == never || a.claimed != never && r.began() <= a.claimed {
				continue
			}
			overtaken = overtaken || r.started < a.started
			rerun = rerun || a.finished() && a.ended <= r.started
		}
		if overtaken {
			c.tolerated.StartAfterRecovery++
		}
	}
	if rerun {
		c.tolerated.RerunAfterEnd++
	}
}
