// Package ramp searches for the highest load that holds, in few trials, since each is a whole run.
package ramp

import "math"

// Outcome is what a trial showed.
type Outcome struct {
	Holds bool
	// Suggests is the load that the measurements point to, or zero.
	Suggests float64
}

// Bounds are the lowest load worth trying, and a load that is known not to hold, which may be infinite.
type Bounds struct{ Floor, Ceiling float64 }

// Plan says how a search moves.
type Plan struct {
	// Step is the first factor between two loads. Each next one is the last to the power of Growth, up to 3.
	Step, Growth float64
	// Leap is the greatest factor by which it follows a suggestion.
	Leap float64
	// Tolerance is the ratio of a miss to a hold at which it ends.
	Tolerance float64
	// Doubts makes it repeat its first miss unless that fell clearly short, as one stall would set the ramp far back.
	Doubts bool
	// Enough may end it before a trial, given the highest load that has held. It may be nil.
	Enough func(held float64) bool
}

// Search ramps up or down from load until it has a hold and a miss, and bisects between them.
// It returns the highest load that held, or zero.
func (p Plan) Search(load float64, b Bounds, try func(load float64) (Outcome, error)) (held float64, err error) {
	// A suggestion is approached from just below, and then left in small steps.
	const below, smallStep, widestStep = 0.95, 1.1, 3
	missed, step, growth := b.Ceiling, p.Step, p.Growth
	load = max(min(load, b.Ceiling), b.Floor)
	for p.Enough == nil || !p.Enough(held) {
		o, err := try(load)
		if err != nil {
			return held, err
		}
		if !o.Holds && p.Doubts {
			if p.Doubts = false; o.Suggests == 0 || o.Suggests > load*below {
				continue
			}
		}
		if o.Holds {
			held = load
		} else {
			missed = load
		}
		if held == 0 && load <= b.Floor || missed <= held*p.Tolerance {
			break
		}
		guess := max(min(o.Suggests*below, load*p.Leap), load/p.Leap, b.Floor)
		switch middle := math.Sqrt(held * missed); {
		case o.Suggests > 0 && guess > held*p.Tolerance && guess < missed/p.Tolerance:
			load, step, growth = guess, max(smallStep, p.Tolerance), 2
			continue
		case held == 0:
			load = max(missed/max(step, math.Sqrt(p.Step)), b.Floor)
		case missed == b.Ceiling:
			load = min(held*step, max(middle, missed/p.Tolerance))
		default:
			load = min(held*step, middle)
		}
		step = min(math.Pow(step, growth), widestStep)
	}
	return held, nil
}
