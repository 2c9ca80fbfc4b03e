package loadgen

import (
	"math"
	"time"
)

// Distribution is the shape of a workload's job durations. Each has the workload's work as its mean.
type Distribution string

// The distributions.
const (
	Fixed       Distribution = "fixed"
	Uniform     Distribution = "uniform" // from nothing to twice the mean
	Exponential Distribution = "exponential"
	Lognormal   Distribution = "lognormal" // with a sigma of 1
)

// Distributions lists the distributions.
func Distributions() []Distribution { return []Distribution{Fixed, Uniform, Exponential, Lognormal} }

// longestWork cuts off the tails, in multiples of the mean, so that a run can drain.
const longestWork = 10

// quantile returns the duration that a fraction p of jobs stay under.
func (d Distribution) quantile(mean time.Duration, p float64) time.Duration {
	var multiple float64
	switch d {
	case Uniform:
		multiple = 2 * p
	case Exponential:
		multiple = -math.Log1p(-p)
	case Lognormal:
		multiple = math.Exp(math.Sqrt2*math.Erfinv(2*p-1) - 0.5)
	default:
		return mean
	}
	return time.Duration(min(multiple, longestWork) * float64(mean)).Round(time.Microsecond)
}

// question keeps the draws for one job or trigger independent of each other.
type question uint64

const (
	howLong question = iota + 1
	whetherFails
	whetherCancelled
	whenCancelled
)

// draw returns a number in [0, 1) that depends only on its arguments. Saved runs rely on it never changing.
func draw(seed uint64, q question, id int) float64 {
	return float64(mix(mix(mix(seed)+uint64(q))+uint64(id))>>11) / (1 << 53)
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// LongestWork returns the longest time that one of its jobs can take.
func (w Workload) LongestWork() time.Duration { return w.WorkDistribution.quantile(w.Work, 1) }
