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
		if a, d := o.predecessor(r, r.started); a != nil {
			c.failovers.recovered(d.Fault, a.process, r.started)
		} else if unexplained == "" {
			unexplained = fmt.Sprintf("Node %d ran it as a recovery of the instance %q, which no fault explains.",
				r.process.Node, c.instances.name(r.failed))
		}
	}
	// A recovery that is still owed would be a second run only if there has been a first.
	for range o.recoveriesOwed {
		owed := attempt{failed: anyInstance, claimed: never, started: never}
		if a, _ := o.predecessor(&owed, never); a == nil && o.starts() > 0 && unexplained == "" {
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
func (o *occurrence) predecessor(r *attempt, before time.Duration) (*attempt, *disturbance) {
	for i := range o.attempts {
		a := &o.attempts[i]
		named := r.failed == anyInstance || r.failed == a.process.instance
		// An implied claim has no known time, and a frozen node may start after its own recovery.
		earlier := r.failed == anyInstance || a.claimed == never || a.claimed <= r.began()
		if a == r || a.spent || !named || !earlier {
			continue
		}
		if d := a.endedBy(before); d != nil {
			if a.spent = true; a.started != never || o.mayHaveCommitted(a, before) {
				return a, d
			}
		}
	}
	return nil, nil
}

// mayHaveCommitted reports whether a claim that led to no start can have taken effect.
// Only one ordinary claim ever does, and a recovery's claim needs an explanation of its own.
func (o *occurrence) mayHaveCommitted(a *attempt, before time.Duration) bool {
	if (a.failed == 0 || a.failed == anyInstance) && o.ordinaryStarts == 0 && !o.ordinarySpent {
		o.ordinarySpent = true
		return true
	}
	if a.failed == 0 {
		return false
	}
	if a.failed != anyInstance {
		before = a.claimed
	}
	earlier, _ := o.predecessor(a, before)
	return earlier != nil
}

// endedBy returns the fault, begun before a moment, that can have cost the attempt its fire; or nil.
// Of several, it blames the latest, preferring those that had acted for long enough to end a lease.
func (a *attempt) endedBy(before time.Duration) (blamed *disturbance) {
	told := func(d *disturbance) bool {
		return d.tells <= before && (d.Impact == journal.Kills || d.tells <= d.over)
	}
	for i := range a.process.disturbances {
		d := &a.process.disturbances[i]
		if d.From < before && a.exposedTo(d) && (blamed == nil || told(d) || !told(blamed)) {
			blamed = d
		}
	}
	return blamed
}

// exposedTo reports whether the attempt's fired row can still have been there to lose when a fault acted.
func (a *attempt) exposedTo(d *disturbance) bool {
	return d.endsLease() && a.began() <= d.lingers && (!a.finished() || a.ended+completionGrace >= d.since)
}

// faultDropped reports whether a fault explains an unfinished occurrence whose job opted out of recovery.
func (c *checker) faultDropped(o *occurrence) bool {
	for i := range o.attempts {
		a := &o.attempts[i]
		// The trouble must have begun by the time that the job was cancelled, or should long since have started.
		by := a.ended
		if a.started == never {
			if o.starts() > 0 {
				continue
			}
			by = a.claimed + c.record.Lease
		}
		if slices.ContainsFunc(a.process.disturbances, func(d disturbance) bool { return d.since <= by && a.exposedTo(&d) }) {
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
