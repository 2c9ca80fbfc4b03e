package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

// failoverLog gathers the recoveries that each fault caused on each node.
type failoverLog struct {
	requeues  map[instanceID][]time.Duration
	failovers []failover
}

type failover struct {
	fault *journal.Fault
	// victim is the process that the first recovery stood in for.
	victim      *process
	recovered   int64
	first, last time.Duration
}

func (l *failoverLog) requeued(instance instanceID, at time.Duration) {
	if l.requeues == nil {
		l.requeues = map[instanceID][]time.Duration{}
	}
	l.requeues[instance] = append(l.requeues[instance], at)
}

func (l *failoverLog) recovered(fault *journal.Fault, victim *process, started time.Duration) {
	i := slices.IndexFunc(l.failovers, func(f failover) bool { return f.fault == fault && f.victim.Node == victim.Node })
	if i < 0 {
		i, l.failovers = len(l.failovers), append(l.failovers, failover{fault: fault, first: never})
	}
	f := &l.failovers[i]
	if started < f.first {
		f.first, f.victim = started, victim
	}
	f.last = max(f.last, started)
	f.recovered++
}

func (l *failoverLog) report(run *result.Run) {
	slices.SortFunc(l.failovers, func(a, b failover) int {
		return cmp.Or(cmp.Compare(a.fault.From, b.fault.From), cmp.Compare(a.victim.Node, b.victim.Node))
	})
	for _, f := range l.failovers {
		// A requeue entry follows its COMMIT, so a quick peer may start first; and an engine need not write one.
		detected := f.first
		for _, at := range l.requeues[f.victim.instance] {
			if at >= f.fault.From {
				detected = min(detected, at)
			}
		}
		run.Failovers = append(run.Failovers, result.Failover{
			Fault: f.fault.Label, Node: f.victim.Node, Recovered: f.recovered,
			DetectionMS: result.Millis(detected - f.fault.From),
			TakeoverMS:  result.Millis(f.first - detected),
			CatchUpMS:   result.Millis(f.last - f.first),
		})
		run.FailoverMS = max(run.FailoverMS, result.Millis(f.first-f.fault.From))
	}
}
