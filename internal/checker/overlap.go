package checker

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

// takeoverGrace is how long a node that lost its lease has to notice, and cancel its job.
const takeoverGrace = time.Second

// A run is one execution of a non-concurrent job.
type run struct {
	attempt
	history   *history
	scheduled int64
	events    []event
	// until is the moment up to which it counts as running.
	until time.Duration
	// takenOver is set unless the evidence shows that the run kept its fired row.
	takenOver bool
	// graceEnds is zero until a first overlap is excused.
	graceEnds time.Duration
	tolerated bool
}

func (c *checker) newRun(o *occurrence, a *attempt) run {
	h := o.history
	r := run{attempt: *a, history: h, scheduled: o.scheduled, events: o.events, until: min(a.ended, a.process.Exited)}
	// These takeovers leave no recovery behind to show them.
	r.takenOver = a.spent || !h.Recover || h.mayBeRemoved || !c.evidence.complete()
	switch {
	case a.ended == never && !a.process.whole:
		r.until = a.started
	case h.Transactional && !a.spent:
		// Its completion commits before its end is written, and from then on the next run may start.
		r.until = min(r.until, max(a.started+h.Work, a.inBody))
	}
	return r
}

// judgeOverlaps reports each run that started while another was running, unless a takeover excuses it.
func (c *checker) judgeOverlaps(runs []run) {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.started, b.started) })
	var running []*run
	for i := range runs {
		next := &runs[i]
		running = slices.DeleteFunc(running, func(r *run) bool { return r.until <= next.started })
		for _, earlier := range running {
			until := min(earlier.until, next.until)
			if !c.excuseOverlap(earlier, next.started, until) && !c.excuseOverlap(next, next.started, until) {
				c.reportOverlap(earlier, next)
				break
			}
		}
		running = append(running, next)
	}
}

// excuseOverlap reports whether an overlap falls within the grace of a run that was taken over.
func (c *checker) excuseOverlap(stale *run, from, until time.Duration) bool {
	if !stale.takenOver || c.endedBy(&stale.attempt, from) == nil {
		return false
	}
	// The grace counts from the first successor, or a string of short ones would renew it without end.
	if stale.graceEnds <= from {
		stale.graceEnds = stale.grace(from)
	}
	if until > stale.graceEnds {
		return false
	}
	if !stale.tolerated {
		stale.tolerated = true
		c.tolerated.OverlapInGrace++
	}
	return true
}

// grace returns the moment until which the run may overlap others, given the start of an overlap.
func (r *run) grace(overlapFrom time.Duration) time.Duration {
	ends := r.graceEnds
	for _, d := range r.process.disturbances {
		switch {
		case d.From > max(overlapFrom, ends) || r.began() > d.lingers:
		case d.Impact == journal.Freezes && d.over+takeoverGrace >= overlapFrom:
			ends = max(ends, d.over+takeoverGrace)
		case d.Impact == journal.CutsOff && d.From <= overlapFrom && r.graceEnds == 0:
			ends = max(ends, overlapFrom+takeoverGrace)
		}
	}
	return ends
}

func (c *checker) reportOverlap(earlier, next *run) {
	message := fmt.Sprintf("Node %d started it while node %d was still running the same non-concurrent job for %s, scheduled at %s.",
		next.process.Node, earlier.process.Node, earlier.history.Name, timestamp(earlier.scheduled))
	s := next.history.about(next.scheduled, next.events)
	if earlier.history != next.history || earlier.scheduled != next.scheduled {
		s.other = earlier.events
	}
	c.report(result.Overlapped, next.started, message, s)
}
