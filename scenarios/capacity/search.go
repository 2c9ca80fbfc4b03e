package capacity

import (
	"context"
	"time"

	"github.com/qbench/qbench/internal/ramp"
	"github.com/qbench/qbench/scenarios/result"
)

// system is what a search tries loads on. A load is a rate, or the size of a burst.
type system interface {
	try(ctx context.Context, stage result.Stage, load float64) (ramp.Outcome, error)
	// spent is the share of the time budget that is gone.
	spent() float64
}

// pass is one approach to the highest load that holds.
type pass struct {
	stage result.Stage
	ramp.Plan
	// until is the share of the budget after which it begins no probe.
	until float64
	// insists makes it go on past until while nothing has held.
	insists bool
}

var (
	searching = pass{stage: result.Searching, Step: 3, Growth: 1, Leap: 10, Tolerance: 1.07, Doubts: true, until: 0.42, insists: true}
	// confirming also climbs, since one unlucky probe, or a cold start, can leave the short ones too low.
	confirming = pass{stage: result.Confirming, Step: 1.18, Growth: 1.5, Leap: 1.35, Tolerance: 1.25, until: 0.7, insists: true}
	bursting   = pass{stage: result.Bursting, Step: 1.3, Growth: 1.5, Leap: 10, Tolerance: 1.35, until: 0.97}
)

// findRate returns the highest rate that held in a confirming run, or zero.
func findRate(ctx context.Context, s system, start float64, b ramp.Bounds) (float64, error) {
	// The short probes may cross the ceiling, so that a measurement shows what ran out there.
	const beyond = 1.2
	rate, err := searching.run(ctx, s, start, ramp.Bounds{Floor: b.Floor, Ceiling: b.Ceiling * beyond})
	if rate == 0 || err != nil {
		return 0, err
	}
	return confirming.run(ctx, s, rate, b)
}

// run returns the highest load that held.
func (p pass) run(ctx context.Context, s system, start float64, b ramp.Bounds) (float64, error) {
	p.Enough = func(held float64) bool { return s.spent() >= p.until && (held > 0 || !p.insists) }
	return p.Search(start, b, func(load float64) (ramp.Outcome, error) { return s.try(ctx, p.stage, load) })
}

// budgetFor returns the default time for one configuration.
func budgetFor(probe time.Duration) time.Duration { return max(160*time.Second, 20*probe) }
