package main

import (
	"fmt"
	"math"
)

const (
	firstStep = 1.3
	// resolution is how far above the result a rate was seen to fail.
	resolution = 1.15
	lowestRate = 20
)

// search returns the highest whole rate that it saw hold. It moves from the guess by a growing step until
// one rate has held and one has failed, and then halves the gap.
func search(guess, step float64, holds func(rate float64) (bool, error)) (float64, error) {
	held, failed := 0.0, math.Inf(1)
	for next := guess; failed > math.Ceil(held*resolution)+1; {
		if next = math.Round(next); next < lowestRate {
			return 0, fmt.Errorf("no rate held, down to %.0f a second", failed)
		}
		ok, err := holds(next)
		if err != nil {
			return 0, err
		}
		if ok {
			held = next
		} else {
			failed = next
		}
		switch {
		case held == 0:
			next = failed / step
		case math.IsInf(failed, 1):
			next = held * step
		default:
			next = math.Sqrt(held * failed)
		}
		step = min(step*resolution, 2)
	}
	return held, nil
}
