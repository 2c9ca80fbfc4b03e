package checker

import (
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/result"
)

const fewestStarts = 10

// judgeLoad returns the doubts that the cluster bore the load of its scenario. A lesser shortfall gets a note.
func (c *checker) judgeLoad(run *result.Run) (doubts []string) {
	if starts := c.meter.starts(); starts < fewestStarts {
		doubts = append(doubts, fmt.Sprintf("There was next to no load: %s, where a verdict needs %d.", english.Count(starts, "start"), fewestStarts))
	}
	if !c.record.Audited() || !c.evidence.journalsWhole {
		return doubts // The run is inconclusive already, and what it lacks may only be missing from the evidence.
	}
	return slices.Concat(doubts, c.judgeCalls(run), c.judgeIdleNodes(run))
}

func (c *checker) judgeCalls(run *result.Run) (doubts []string) {
	var planned int64
	for range c.plan.Calls() {
		planned++
	}
	// One call in so many must succeed. Only a fault or an intended overload is a reason for most to fail.
	oneIn := int64(2)
	if len(c.record.Faults) > 0 || c.record.Saturate {
		oneIn = 10
	}
	shortfall := english.Sprintf("of %s, %d were made and %d succeeded.", english.Count(planned, "planned API call"), c.calls.made, c.calls.succeeded)
	switch {
	case c.calls.made*2 < planned || c.calls.succeeded*oneIn < planned:
		return []string{"There was too little load: " + shortfall}
	case c.calls.succeeded < planned && len(c.record.Faults) == 0:
		run.Notes = append(run.Notes, "The load was less than planned: "+shortfall)
	}
	return nil
}

// judgeIdleNodes looks for nodes that ran undisturbed and started nothing. One that lost every race has still
// been tested. One that never entered a race has not, and its peers had nobody to double a fire with.
func (c *checker) judgeIdleNodes(run *result.Run) (doubts []string) {
	writesAcquires := slices.ContainsFunc(c.processes, func(p process) bool { return p.claimed })
	idle := 0
	for _, p := range c.processes {
		throughout := p.Started <= c.record.Began && p.Exited >= c.record.Ended
		cutOff := slices.ContainsFunc(p.disturbances, func(d disturbance) bool { return d.endsLease() })
		switch {
		case !throughout || cutOff || c.meter.startsByNode[p.Node-1] > 0:
		case writesAcquires && !p.claimed:
			doubts = append(doubts, fmt.Sprintf("Node %d took no part: it started no job, and no claim of its went through.", p.Node))
		default:
			idle++
		}
	}
	if idle > 0 {
		run.Notes = append(run.Notes, english.Count(idle, "node")+" started no job.")
	}
	return doubts
}
