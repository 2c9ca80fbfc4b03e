package checker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

type triggerState uint8

const (
	unknownState triggerState = iota
	waitingState
	pausedState
	completeState
	acquiredState
)

var stateNames = []string{
	unknownState: "an unknown state", waitingState: "WAITING", pausedState: "PAUSED", completeState: "COMPLETE",
	acquiredState: "ACQUIRED", "BLOCKED", "PAUSED_BLOCKED", "ERROR",
}

func (s triggerState) String() string { return stateNames[s] }

func (c *checker) readTables(ctx context.Context, in io.Reader) error {
	reader, err := journal.NewTablesReader(in)
	if err != nil {
		return damage{err}
	}
	for n := 1; n%cancelCheckEvery != 0 || ctx.Err() == nil; n++ {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damage{err}
		}
		if err := c.addRow(row); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (c *checker) addRow(row journal.Row) error {
	id, planned := c.find(row.Trigger)
	e := event{
		trigger: id, scheduled: clampMillis(row.Scheduled), at: never,
		status: uint8(max(slices.Index(stateNames, row.State), int(unknownState))),
	}
	switch {
	case row.Table == journal.LedgerRow:
		e.kind = ledgerRow
	case row.Table == journal.FiredRow:
		e.kind, e.detail = firedRow, int64(c.instances.id(row.Instance))
	case row.Recovery:
		e.kind = recoveryRow
	default:
		e.kind, e.scheduled, e.detail = triggerRow, wholeTrigger, e.scheduled
	}
	switch {
	case planned:
		return c.events.add(e)
	case e.kind == ledgerRow:
		c.report(result.Phantom, c.meter.ended, "The ledger has a row for it, but the workload has no such trigger.", about(row.Trigger, e))
	default:
		c.report(result.Stuck, c.meter.ended, "The tables hold a row for it, but the workload has no such trigger.", about(row.Trigger, e))
	}
	return nil
}

// reportStuck reports a row that nothing will ever move on. Every node had exited by the audit, so
// no row had a live owner; but only complete evidence shows that the nodes had their chance to clear it.
func (c *checker) reportStuck(message string, s subject) {
	if c.evidence.complete() {
		c.report(result.Stuck, c.meter.ended, message, s)
	}
}

// stuckState says why a trigger row in this state will never fire, or returns "".
func stuckState(state triggerState, groupCalls []groupCall) string {
	switch {
	case state == waitingState, state == pausedState && mayStayPaused(groupCalls):
		return ""
	case state == pausedState:
		return "Its row was left in PAUSED, and no pause call explains that."
	}
	return fmt.Sprintf("Its row was left in %s, with no node to move it on.", state)
}

// judgeTriggerRow judges a trigger's final row, given whether the replay came to its next fire time.
func (c *checker) judgeTriggerRow(h *history, reached bool) {
	if h.row == nil {
		return
	}
	message := stuckState(c.stateOnceFreed(*h.row, h.events), h.groupCalls)
	switch {
	case message != "":
	case h.removed != never:
		message = "Its row is still there, though a call unscheduled it."
	case !h.exists():
		message = "Its row is there, though no call scheduled it."
	case !reached:
		message = "Its row waits for a time that is not in its schedule."
	default:
		return
	}
	c.reportStuck(message, h.about(h.row.detail, nil))
}

// judgeOccurrenceRows judges the fired rows and recovery triggers that an occurrence left.
func (c *checker) judgeOccurrenceRows(o *occurrence, expected bool) {
	for _, e := range o.events {
		message := ""
		switch {
		case e.kind == firedRow && !c.leftForPeers(e):
			message = "Its fired row was left by an owner that is gone."
		case e.kind == recoveryRow && !expected:
			message = "A recovery trigger waits for an occurrence that no schedule asked for."
		case e.kind == recoveryRow:
			message = stuckState(c.stateOnceFreed(e, o.events), o.history.groupCalls)
		}
		if message != "" {
			c.reportStuck(message, o.about())
		}
	}
}
