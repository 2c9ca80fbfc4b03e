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
	if growth := backlogGrowth(run, t.lead); growth > 0 {
		p.Overloaded = true
		fail(result.ThresholdMissed, "The backlog grew by %.0f fires a second.", math.Ceil(growth))
	} else if t.offered > t.ceiling {
		p.Overloaded = true
		fail(result.ThresholdMissed, "The workers can do at most %.5g of these jobs a second, so the backlog must grow.", t.ceiling)
	}
	// Cancellations are drawn at random, and the ends of a load are ragged.
	planned := t.offered * (run.DurationMS/1000 - t.lead.Seconds())
	if due := float64(run.Counts.Expected - run.Counts.Cancelled); due < 0.9*planned-chance(run.Counts.Cancelled)-1 {
		fail(result.Inconclusive, "Only %.0f of %.0f planned fires came due.", due, planned)
	}
	return p
}

// chance is how far a count of random events strays.
func chance(events int64) float64 { return 3 * math.Sqrt(float64(events)) }

// backlogGrowth returns the fires a second by which the backlog grew during the load, or zero. It compares the backlog's
// lowest points in the second and the last quarter, which a spike that is worked off does not move.
func backlogGrowth(run result.Run, lead time.Duration) float64 {
	// Growth within these is noise: a share of what came due meanwhile, a moment's worth of the load, and a few fires.
	const share, moment, few = 0.01, 50 * time.Millisecond, 3

	end := time.Duration(run.DurationMS * float64(time.Millisecond))
	quarter := (end - lead) / 4
	// The timeline counts these as due, though they never start.
	unowed := run.Counts.Cancelled + run.Counts.Dropped + run.Counts.Skipped
	owed := 1 - float64(unowed)/float64(max(run.Counts.Expected, 1))
	var backlog float64
	early, late := math.Inf(1), math.Inf(1)
	for _, interval := range run.Timeline {
		backlog += owed*float64(interval.Offered) - float64(interval.Started)
		switch at := interval.To - lead; {
		case at > quarter && at <= 2*quarter:
			early = min(early, backlog)
		case at > 3*quarter && interval.To <= end:
			late = min(late, backlog)
		}
	}
	apart := 2 * quarter
	noise := max(run.OfferedPerSecond*max(share*apart.Seconds(), moment.Seconds()), few) + chance(unowed)
	if growth := late - early; growth > noise && !math.IsInf(growth, 0) {
		return growth / apart.Seconds()
	}
	return 0
}
