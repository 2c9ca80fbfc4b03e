package capacity

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// trial is what a probe was meant to be.
type trial struct {
	stage   result.Stage
	offered float64
	// ceiling is the most that the workers can do, and lead the time until the whole load is due.
	ceiling float64
	lead    time.Duration
	// timed is set if the load has a shape in time, and slowed if latency is added for as long as it lasts.
	timed, slowed bool
}

// judge adds to a run's verdict what else a rate must keep.
func (t trial) judge(run result.Run, usage result.Usage) result.Probe {
	p := result.Probe{
		Stage: t.stage, Offered: t.offered, DurationMS: run.DurationMS, Verdict: run.Verdict, Reasons: slices.Clone(run.Reasons),
		FiresPerSecond: run.FiresPerSecond, LatenessMS: run.LatenessMS, AcquireMS: run.AcquireMS, Counts: run.Counts, Usage: usage,
	}
	if run.Verdict == result.Violated {
		p.Notes = run.Notes
	}
	fail := func(verdict result.Verdict, format string, args ...any) {
		p.Reasons = append(p.Reasons, fmt.Sprintf(format, args...))
		if p.Verdict == result.Pass {
			p.Verdict = verdict
		}
	}
	if run.Counts.Skipped > 0 {
		fail(result.ThresholdMissed, "Misfire rules skipped %d of its fires.", run.Counts.Skipped)
	}
	if t.stage == result.Bursting || len(run.Timeline) == 0 {
		return p
	}
	b := backlogOf(run)
	overloaded := func(format string, args ...any) {
		p.Overloaded = true
		fail(result.ThresholdMissed, format, args...)
	}
	switch growth := b.growth(t.lead); {
	case growth > 0:
		overloaded("The backlog grew by %.0f fires a second.", math.Ceil(growth))
	case t.offered > t.ceiling:
		overloaded("The workers can do at most %.5g of these jobs a second, so the backlog must grow.", t.ceiling)
	// The backlog of an early peak only shrinks, however far its mean rate is beyond the cluster's.
	case t.timed && b.longest() > b.end:
		overloaded("A backlog took %v to work off, which is longer than the load lasts.", b.longest())
	case t.timed && t.slowed && p.Verdict == result.Pass && b.atEnd() > 0:
		fail(result.Inconclusive, "The added latency ended with the load, when %.0f fires had yet to start.", b.atEnd())
	}
	// Cancellations are drawn at random, and the ends of a load are ragged.
	seconds := run.DurationMS/1000 - t.lead.Seconds()
	due := float64(run.Counts.Expected - run.Counts.Cancelled)
	switch planned, credited := t.offered*seconds, due+chance(run.Counts.Cancelled)+1; {
	case credited < 0.9*planned:
		fail(result.Inconclusive, "Only %.0f of %.0f planned fires came due.", due, planned)
	case credited < planned:
		p.Offered = roundRate(due / seconds)
	}
	return p
}

func roundRate(rate float64) float64 { return math.Round(rate*1000) / 1000 }

// chance is how far a count of random events strays.
func chance(events int64) float64 { return 3 * math.Sqrt(float64(events)) }
