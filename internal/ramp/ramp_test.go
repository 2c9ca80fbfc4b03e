package ramp

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestSearchEndsWithinItsToleranceOfTheLimit(t *testing.T) {
	plan, bounds := Plan{Step: 1.3, Growth: 1.5, Tolerance: 1.15}, Bounds{Floor: 20, Ceiling: math.Inf(1)}
	rapid.Check(t, func(t *rapid.T) {
		limit, guess := rapid.Float64Range(1, 1e6).Draw(t, "limit"), rapid.Float64Range(1, 1e6).Draw(t, "guess")
		found, err := plan.Search(guess, bounds, func(load float64) (Outcome, error) { return Outcome{Holds: load <= limit}, nil })
		if err != nil || found > limit || limit >= bounds.Floor && found*plan.Tolerance < limit {
			t.Fatalf("found %v (%v)", found, err)
		}
	})
}
