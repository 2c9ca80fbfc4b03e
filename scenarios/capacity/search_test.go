package capacity

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/internal/ramp"
	"github.com/qbench/qbench/scenarios/result"
)

// simulated holds up to its capacity. A probe takes the share of the budget that it does on Quartz.
type simulated struct {
	capacity float64
	// shortBias scales the capacity that short probes see, and overloadBias what an overloaded one achieves.
	shortBias, overloadBias float64
	// noise is how far each probe's capacity strays, and stalls the chance of a miss at any rate.
	noise, stalls float64
	random        *rand.Rand

	used      float64
	confirmed []float64
}

func (s *simulated) spent() float64 { return s.used }

func (s *simulated) try(_ context.Context, stage result.Stage, load float64) (o ramp.Outcome, err error) {
	capacity, seconds := s.capacity*(1+s.noise*(2*s.random.Float64()-1)), 17.0
	if stage == result.Searching {
		capacity, seconds = capacity*s.shortBias, 9
	}
	s.used += seconds / budgetFor(defaultProbe).Seconds()
	if o.Holds = load <= capacity && s.random.Float64() >= s.stalls; load > capacity {
		o.Suggests = min(capacity*s.overloadBias, load)
	}
	if o.Holds && stage == result.Confirming {
		s.confirmed = append(s.confirmed, load)
	}
	return o, nil
}

func newSimulated(capacity float64, seed uint64) *simulated {
	return &simulated{capacity: capacity, shortBias: 1, overloadBias: 1, random: rand.New(rand.NewPCG(seed, 0))}
}

var open = ramp.Bounds{Floor: 3, Ceiling: math.Inf(1)}

func TestSearchEndsJustBelowTheCapacity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newSimulated(rapid.Float64Range(20, 1e5).Draw(t, "capacity"), 1)
		s.overloadBias = rapid.SampledFrom([]float64{0, 0.5, 0.9, 1, 1.3}).Draw(t, "overload")
		s.shortBias = rapid.Float64Range(0.8, 1.3).Draw(t, "short")
		start := s.capacity * math.Pow(10, rapid.Float64Range(-1.5, 1).Draw(t, "start"))
		rate, err := findRate(context.Background(), s, start, open)
		if err != nil || rate > s.capacity || 1.5*rate <= s.capacity || s.used > 1 {
			t.Fatalf("found %v of %v in %.2f of the budget (%v)", rate, s.capacity, s.used, err)
		}
	})
}

func TestSearchOfANoisySystem(t *testing.T) {
	const searches = 1000
	good := 0
	for seed := range uint64(searches) {
		s := newSimulated(5000, seed)
		s.noise, s.stalls = 0.1, 0.05
		rate, _ := findRate(t.Context(), s, 1120, open)
		if len(s.confirmed) == 0 || rate != s.confirmed[len(s.confirmed)-1] {
			t.Fatalf("seed %d: answered %v, having confirmed %v", seed, rate, s.confirmed)
		}
		if 0.8*rate > s.capacity*(1-s.noise) {
			t.Fatalf("seed %d: 80%% of %v may not hold", seed, rate)
		}
		if 1.5*rate > s.capacity*(1+s.noise) {
			good++
		}
	}
	if good < searches*95/100 {
		t.Errorf("150%% of the answer is sure to miss in only %d of %d searches", good, searches)
	}
}

func TestSearchStaysWithinItsBounds(t *testing.T) {
	for name, c := range map[string]struct{ capacity, ceiling, least, most float64 }{
		"workers are the limit": {196, 200, 180, 196},
		"nothing holds":         {1, math.Inf(1), 0, 0},
		"only the floor holds":  {3, math.Inf(1), 3, 3},
		"nothing misses":        {math.Inf(1), math.Inf(1), 1e5, 1e9},
	} {
		s := newSimulated(c.capacity, 1)
		if rate, _ := findRate(t.Context(), s, 1120, ramp.Bounds{Floor: open.Floor, Ceiling: c.ceiling}); rate < c.least || rate > c.most || s.used > 1 {
			t.Errorf("%s: found %v in %.2f of the budget, want %v to %v", name, rate, s.used, c.least, c.most)
		}
	}
}

func TestAShortProbeAloneIsNoAnswer(t *testing.T) {
	s := newSimulated(1, 1)
	s.shortBias = 1000
	if rate, _ := findRate(t.Context(), s, 100, open); rate != 0 {
		t.Errorf("found %v", rate)
	}
}

type failing struct{ *simulated }

var errGone = errors.New("gone")

func (f failing) try(ctx context.Context, stage result.Stage, load float64) (ramp.Outcome, error) {
	if stage == result.Confirming {
		return ramp.Outcome{Holds: true}, errGone
	}
	return f.simulated.try(ctx, stage, load)
}

func TestAFailureEndsTheSearch(t *testing.T) {
	if rate, err := findRate(t.Context(), failing{newSimulated(500, 1)}, 100, open); rate != 0 || !errors.Is(err, errGone) {
		t.Errorf("found %v, with %v", rate, err)
	}
}
