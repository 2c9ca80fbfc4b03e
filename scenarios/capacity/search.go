package capacity

import (
	"context"
	"math"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// system is what a search tries loads on. A load is a rate, or the size of a burst.
type system interface {
	try(ctx context.Context, stage result.Stage, load float64) (outcome, error)
	// spent is the share of the time budget that is gone.
	spent() float64
}

type outcome struct {
	holds bool
	// suggests is the load that the measurements point to, or zero.
	suggests float64
}

// pass is one approach to the highest load that holds.
type pass struct {
	stage result.Stage
	// step is the first factor between two loads. Each next one is the last to the power of growth.
	step, growth float64
	// leap is the greatest factor by which it follows a suggestion.
	leap float64
	// tolerance is the ratio of a miss to a hold at which the pass ends.
	tolerance float64
	// until is the share of the budget after which it begins no probe.
	until float64
	// insists makes it go on past until while nothing has held.
	insists bool
	// doubts makes it repeat its first miss unless that fell clearly short, as one stall would set the ramp far back.
	doubts bool
}

var (
	searching = pass{stage: result.Searching, step: 3, growth: 1, leap: 10, tolerance: 1.07, until: 0.42, insists: true, doubts: true}
	// confirming also climbs, since one unlucky probe, or a cold start, can leave the short ones too low.
	confirming = pass{stage: result.Confirming, step: 1.18, growth: 1.5, leap: 1.35, tolerance: 1.25, until: 0.7, insists: true}
	bursting   = pass{stage: result.Bursting, step: 1.3, growth: 1.5, leap: 10, tolerance: 1.35, until: 0.97}
)

// bounds are the lowest load worth trying, and a load that is known not to hold, which may be infinite.
type bounds struct{ floor, ceiling float64 }

// findRate returns the highest rate that held in a confirming run, or zero.
func findRate(ctx context.Context, s system, start float64, b bounds) (float64, error) {
	// The short probes may cross the ceiling, so that a measurement shows what ran out there.
	const beyond = 1.2
	rate, err := searching.run(ctx, s, start, bounds{b.floor, b.ceiling * beyond})
	if rate == 0 || err != nil {
		return 0, err
	}
	return confirming.run(ctx, s, rate, b)
}

// run ramps up or down until it has a hold and a miss, and bisects between them. It returns the highest load that held.
func (p pass) run(ctx context.Context, s system, load float64, b bounds) (held float64, err error) {
	// A suggestion is approached from just below, and then left in small steps.
	const below, smallStep = 0.95, 1.1
	missed, step, growth := b.ceiling, p.step, p.growth
	load = max(min(load, b.ceiling), b.floor)
	for {
		if s.spent() >= p.until && (held > 0 || !p.insists) {
			return held, nil
		}
		o, err := s.try(ctx, p.stage, load)
		if err != nil {
			return held, err
		}
		if !o.holds && p.doubts {
			if p.doubts = false; o.suggests == 0 || o.suggests > load*below {
				continue
			}
		}
		if o.holds {
			held = load
		} else {
			missed = load
		}
		if held == 0 && load <= b.floor || missed <= held*p.tolerance {
			return held, nil
		}
		guess := max(min(o.suggests*below, load*p.leap), load/p.leap, b.floor)
		switch middle := math.Sqrt(held * missed); {
		case o.suggests > 0 && guess > held*p.tolerance && guess < missed/p.tolerance:
			load, step, growth = guess, max(smallStep, p.tolerance), 2
			continue
		case held == 0:
			load = max(missed/max(step, math.Sqrt(p.step)), b.floor)
		case missed == b.ceiling:
			load = min(held*step, max(middle, missed/p.tolerance))
		default:
			load = min(held*step, middle)
		}
		step = min(math.Pow(step, growth), searching.step)
	}
}

// budgetFor returns the default time for one configuration.
func budgetFor(probe time.Duration) time.Duration { return max(160*time.Second, 20*probe) }
