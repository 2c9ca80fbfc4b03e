package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

// With a clock known less well than this, a fire could be early by a margin that matters and go unseen.
const worstClockUncertainty = 50 * time.Millisecond

// conclude fills in the counts, the violations and the verdict. The measurements must be in the run already.
func (c *checker) conclude(run *result.Run) {
	run.Counts, run.Tolerated = c.counts, c.tolerated
	run.ClockUncertaintyMS = result.Millis(c.clock.uncertainty())
	broken := c.brokenPromises(run)
	doubts := slices.Concat(c.doubts(), c.judgeLoad(run))
	missed := c.missedLimits(run)
	run.Reasons = slices.Concat(broken, doubts, missed)
	switch {
	case len(broken) > 0:
		run.Verdict = result.Violated
	case len(doubts) > 0:
		run.Verdict = result.Inconclusive
	case len(missed) > 0:
		run.Verdict = result.ThresholdMissed
	default:
		run.Verdict = result.Pass
	}
	c.reportSaturation(run)
	if note := c.durabilityNote(); note != "" {
		run.Notes = append(run.Notes, note)
	}
	run.Notes = append(run.Notes, c.engineNotes()...)
}

func (c *checker) brokenPromises(run *result.Run) (reasons []string) {
	for _, class := range result.Classes() {
		count := *c.counts.Of(class)
		if count == 0 {
			continue
		}
		run.Violations = append(run.Violations, c.violations[class]...)
		noun := "fire"
		if class == result.Stuck {
			noun = "row"
		}
		found := fmt.Sprintf("The run has %s", english.Count(count, string(class)+" "+noun))
		if slices.Contains(c.record.Accept, class) {
			run.Notes = append(run.Notes, found+", which the scenario accepts.")
		} else {
			reasons = append(reasons, found+".")
		}
	}
	return reasons
}

// doubts lists the flaws in the evidence that keep the run from showing that the promises held.
func (c *checker) doubts() []string {
	doubts := slices.Concat(c.record.Problems, c.evidence.gaps, c.queueDoubts())
	add := func(applies bool, format string, args ...any) {
		if applies {
			doubts = append(doubts, fmt.Sprintf(format, args...))
		}
	}
	add(c.undecided > 0, "The evidence does not show what became of %s, which the counts leave out.", english.Count(c.undecided, "occurrence"))
	add(c.evidence.strayEnds > 0, "The journals have %s with no start.", english.Count(c.evidence.strayEnds, "end"))
	for _, f := range c.record.Faults {
		add(!f.TookEffect, "The fault %q did not take effect%s.", f.Label, strings.TrimRight(": "+f.Evidence, ":. "))
	}
	add(!c.clock.measured, "The database's clock was never measured, so an early fire would go unseen.")
	uncertainty := c.clock.uncertainty()
	add(uncertainty > worstClockUncertainty, "The database's clock is known only to within %v, so an early fire could go unseen.", uncertainty.Round(time.Millisecond))
	return doubts
}

func (c *checker) missedLimits(run *result.Run) (reasons []string) {
	pendingLimited := false
	for _, limit := range c.record.Limits {
		threshold := limit.Check(run)
		run.Thresholds = append(run.Thresholds, threshold)
		if !threshold.Met {
			reasons = append(reasons, threshold.Reason())
		}
		pendingLimited = pendingLimited || limit.Name == "pending"
	}
	if c.counts.Pending > 0 && !pendingLimited && !c.record.Saturate {
		reasons = append(reasons, fmt.Sprintf("The tables still owed %s when the drain ended.", english.Count(c.counts.Pending, "fire")))
	}
	return reasons
}

// durabilityNote names the settings that let a crash undo commits, if that can be why fires were lost or doubled.
func (c *checker) durabilityNote() string {
	database := c.record.Environment.Database
	crashed := slices.ContainsFunc(c.record.Faults, func(f journal.Fault) bool { return f.Kind == "db-crash" })
	if database.Durable || !crashed || c.counts.Lost+c.counts.Doubled == 0 {
		return ""
	}
	settings := make([]string, len(database.Durability))
	for i, s := range database.Durability {
		settings[i] = s.Name + "=" + s.Value
	}
	return fmt.Sprintf("The database crashed, and its commits are not durable (%s). A crash then undoes the latest commits, which can lose or repeat fires.",
		strings.Join(settings, ", "))
}
