package checker

import (
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// noteEnd notes the end of a fire whose completion locks more than its own fired row.
// It keeps one such moment in each completionGrace, which stands for the others.
func (p *journalPass) noteEnd(trigger int32, end *journal.Entry) {
	noted := p.process.lockingEnds
	if len(p.record.Faults) == 0 || len(noted) > 0 && end.At <= noted[len(noted)-1]+completionGrace {
		return
	}
	planned := p.plan.Trigger(int(trigger))
	cursor := planned.Cursor
	cursor.Next = time.UnixMilli(clampMillis(end.Scheduled))
	cursor.Start = cursor.Next // A misfire rule may have moved the series.
	cursor.Advance(nil)
	if planned.Nonconcurrent || cursor.Next.IsZero() || end.Instance != "" || end.Outcome == journal.Cancelled {
		p.process.lockingEnds = append(noted, end.At)
	}
}

// addStalls gives each process, as faults that slow it, the times when it may have waited for a troubled peer's locks.
func (c *checker) addStalls() {
	for i := range c.processes {
		p := &c.processes[i]
		var faults []*journal.Fault
		for _, d := range p.disturbances {
			faults = append(faults, d.Fault)
		}
		for _, fault := range c.record.Faults {
			if stall, stalls := c.stallOf(p, fault); stalls {
				faults = append(faults, &stall)
			}
		}
		p.disturbances = disturbancesOf(p.Process, faults, c.record.Lease)
	}
}

func (c *checker) stallOf(p *process, fault journal.Fault) (stall journal.Fault, stalls bool) {
	if len(fault.Nodes) == 0 || slices.Contains(fault.Nodes, p.Node) {
		return stall, false
	}
	stall = journal.Fault{Impact: journal.Slows, From: fault.From, To: fault.To}
	switch fault.Impact {
	case journal.Freezes, journal.CutsOff:
		if !c.record.Habits.NoEviction {
			stall.To = min(stall.To, c.evictedBy(p, &fault))
		}
	case journal.Slows: // A slow peer lets go of each lock, so only one that every transaction takes matters.
		return stall, c.record.GlobalLock
	default:
		return stall, false
	}
	if !c.record.GlobalLock {
		stall.From = max(stall.From, p.needsLocksFrom(fault.From-c.record.Lease-completionGrace))
	}
	return stall, stall.From <= stall.To
}

// needsLocksFrom returns the first moment, from a given one on, at which the process may need a row that a peer can hold; or never.
// Completions queue behind each other, so one that waits delays them all. And after a cut, a claim in doubt waits for its trigger.
func (p *process) needsLocksFrom(from time.Duration) time.Duration {
	first := never
	if i, _ := slices.BinarySearch(p.lockingEnds, from); i < len(p.lockingEnds) {
		first = p.lockingEnds[i]
	}
	for _, d := range p.disturbances {
		if d.Impact == journal.CutsOff && d.over >= from {
			return min(first, d.From)
		}
	}
	return first
}

// evictedBy returns the moment by which a process will have ended the transactions of the peers that a fault hit.
func (c *checker) evictedBy(p *process, fault *journal.Fault) time.Duration {
	// It sees a peer's last check-in up to a fifth of a lease late, and then watches it for a whole one.
	watch := c.record.Lease * 6 / 5
	by := max(fault.From, p.Started) + watch
	for previous := time.Duration(0); by != previous && by < fault.To; {
		previous = by
		// The watch begins again after the process's own trouble, and whenever the peer checks in.
		for _, d := range p.disturbances {
			if d.endsLease() && d.From <= by {
				by = max(by, d.over+watch)
			}
		}
		for i := range c.processes {
			peer := &c.processes[i]
			if heard, _ := slices.BinarySearch(peer.checkins, by); heard > 0 && hits(fault, peer.Process) {
				by = max(by, peer.checkins[heard-1]+watch)
			}
		}
	}
	return by
}
