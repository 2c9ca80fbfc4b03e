package checker

import (
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/journal"
)

// leftForPeers reports whether a fired row only reserves its trigger, for a node that the end of the run stopped.
// An engine that leaves such rows frees them when a node next runs.
func (c *checker) leftForPeers(e event) bool {
	return c.record.Habits.LeavesAcquired && e.kind == firedRow && e.state() == acquiredState &&
		slices.ContainsFunc(c.processes, func(p process) bool {
			return p.instance == e.instance() && p.Exit == journal.Graceful && p.Exited >= c.record.Ended
		})
}

// stateOnceFreed returns the state that a trigger's row will have once a node has freed what was left for peers.
func (c *checker) stateOnceFreed(row event, events []event) triggerState {
	if row.state() == acquiredState && slices.ContainsFunc(events, c.leftForPeers) {
		return waitingState
	}
	return row.state()
}

// restsCompleted reports whether the row of a trigger whose schedule a misfire ended may stay as it is.
func (c *checker) restsCompleted(h *history) bool {
	return c.record.Habits.KeepsCompleted && h.row != nil && h.row.state() == completeState && h.row.detail <= 0
}

// clockName says which clock the nodes are held to.
func (c *checker) clockName() string {
	if c.record.Habits.OwnClock {
		return "the machine's clock"
	}
	return "the database's clock"
}

// engineNotes returns the advice that the findings call for, and what the run assumed.
func (c *checker) engineNotes() (notes []string) {
	add := func(count int64, sentence string) {
		if count > 0 && sentence != "" {
			notes = append(notes, sentence)
		}
	}
	advice := c.record.Advice
	add(c.startedTwice, advice.StartedTwice)
	add(c.takenForDead, advice.TakenForDead)
	add(c.counts.Early, advice.Early)
	add(c.counts.Overlapped, advice.Overlapped)
	if c.record.Habits.RecoveryIsOptIn {
		notes = append(notes, fmt.Sprintf("%s Dropped for want of recovery: %d. Skipped by a misfire rule: %d.",
			c.recoveryAssumed(), c.counts.Dropped, c.counts.Skipped))
	}
	return append(notes, c.record.Notes...)
}

func (c *checker) recoveryAssumed() string {
	const unlike = " to ask for recovery, which a real job has only if it asks (recovery: false in a workload turns it off)."
	asking := 0
	for _, w := range c.record.Load {
		if w.Recovers() {
			asking++
		}
		if w.Replay != nil {
			return "Each job asks for recovery if its original does."
		}
	}
	switch asking {
	case 0:
		return "No job asks for recovery, so a node's failure drops what it was running."
	case len(c.record.Load):
		return "Every job is assumed" + unlike
	}
	return fmt.Sprintf("The jobs of %d of the %d workloads are assumed%s", asking, len(c.record.Load), unlike)
}
