package capacity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/ramp"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	// burstLength is how long the pace of a burst is measured. No probe waits for a longer one.
	burstLength = 3 * time.Second
	// widestGap is the ratio of the lowest miss to the answer beyond which that is only a lower bound.
	widestGap = 1.4
)

// prober runs a probe and judges it.
type prober func(ctx context.Context, s *scenarios.Scenario, t trial) (result.Probe, result.Run, error)

// study is the search of one configuration.
type study struct {
	result.Configuration
	mix  *mix
	goal Goal
	// defaults are the engine's, with its configuration files.
	defaults scenarios.Cluster
	// length is that of a short probe.
	length, budget time.Duration
	probe          prober
	began          time.Time
	// confirmed is the load that was asked for in the best confirming run.
	confirmed float64
}

func (s *study) spent() float64 { return float64(time.Since(s.began)) / float64(s.budget) }

// measure keeps what it has found so far if it fails.
func (s *study) measure(ctx context.Context, start float64) (err error) {
	s.began = time.Now()
	s.confirmed, err = findRate(ctx, s, start, ramp.Bounds{Floor: fewestFires / s.length.Seconds(), Ceiling: s.mix.ceiling()})
	for _, f := range s.mix.Faults {
		if isConstantLatency(f) && f.Node == chaos.AllNodes {
			s.RoundTripMS += result.Millis(f.Delay)
		}
	}
	misses := missesAbove(s.Probes, s.MaxFiresPerSecond)
	s.Limit, s.Evidence = whatRanOut(witness(misses), s.mix.ceiling(), s.RoundTripMS)
	s.LowerBound = s.confirmed > 0 && isHarness(s.Limit)
	if s.confirmed > 0 && len(misses) > 0 && min(misses[0].Offered, s.mix.ceiling()) > widestGap*s.MaxFiresPerSecond {
		s.LowerBound = true
		s.Notes = append(s.Notes, "The search ended before a rate close above the answer had missed; --budget allows it more time.")
	}
	if err != nil || s.confirmed == 0 {
		return err
	}
	return s.measureBursts(ctx)
}

func (s *study) try(ctx context.Context, stage result.Stage, load float64) (ramp.Outcome, error) {
	if stage == result.Bursting {
		return s.tryBurst(ctx, load)
	}
	length := s.length
	if stage == result.Confirming {
		length *= confirmFactor
	}
	p, run, err := s.tryRate(ctx, s.mix, stage, load, length)
	o := ramp.Outcome{Holds: p.Verdict == result.Pass && err == nil}
	if p.Overloaded && run.OfferedPerSecond > 0 {
		o.Suggests = min(load*run.FiresPerSecond/run.OfferedPerSecond, s.mix.ceiling())
	}
	if o.Holds && stage == result.Confirming && p.Offered > s.MaxFiresPerSecond {
		s.MaxFiresPerSecond, s.Environment, s.Notes = p.Offered, run.Environment, slices.Concat(s.mix.notes, run.Notes)
	}
	return o, err
}

func (s *study) tryRate(ctx context.Context, m *mix, stage result.Stage, wanted float64, length time.Duration) (result.Probe, result.Run, error) {
	scenario, rate := m.at(wanted, length, s.goal)
	// An even load that is still this far behind is overloaded, whatever the goal allows.
	const evenPatience = 2 * time.Second
	patience := min(s.goal.latest(), evenPatience)
	if m.timed {
		patience = cmp.Or(s.goal.latest(), scenario.Drain)
	}
	return s.run(ctx, scenario, patience, trial{
		stage: stage, offered: roundRate(rate), ceiling: m.ceiling(), lead: m.lead,
		timed: m.timed, slowed: slices.ContainsFunc(m.Faults, isConstantLatency),
	})
}

// run gives the backlog only so much time after the load.
func (s *study) run(ctx context.Context, scenario *scenarios.Scenario, patience time.Duration, t trial) (result.Probe, result.Run, error) {
	scenario.Drain = patience + time.Second + s.mix.longest
	p, run, err := s.probe(ctx, scenario, t)
	s.Probes = append(s.Probes, p)
	if s.Environment.Started == "" {
		s.Environment = run.Environment
	}
	// The shortest is the network's own, with no wait for a processor.
	if measured := run.Environment.Database.RoundTripMS; measured > 0 && t.stage == result.Searching {
		s.RoundTripMS = min(cmp.Or(s.RoundTripMS, measured), measured)
	}
	return p, run, err
}

// burstPace returns the starts a second in a long burst, or zero.
func (s *study) burstPace(ctx context.Context) (float64, error) {
	for pace := s.MaxFiresPerSecond; s.spent() < bursting.until; {
		scenario, size := s.mix.burst(max(pace*burstLength.Seconds(), fewestFires), burstLength, nil)
		p, run, err := s.run(ctx, scenario, burstLength, trial{stage: result.Bursting, offered: size})
		if err != nil || p.Verdict == result.Violated || p.Verdict == result.Inconclusive {
			return 0, err
		}
		tookMS := max(run.LatenessMS.Max, 1)
		if run.Counts.Pending > 0 {
			tookMS = result.Millis(scenario.Duration + scenario.Drain)
		}
		// The first round of jobs finds every worker free, which says nothing of the later ones.
		pace = min((size-float64(run.Counts.Pending))/(tookMS/1000), s.mix.ceiling())
		if tookMS > run.DurationMS {
			pace = min(pace, run.FiresPerSecond) // Added latency ends with the load.
		}
		// Nor does a burst that is over within a second, as one sized by the mean rate of a peak can be.
		if size >= pace {
			return pace, nil
		}
	}
	s.Notes = append(s.Notes, "The time ran out before the pace of a burst was measured; --budget allows more.")
	return 0, nil
}

// measureBursts first takes the pace of a long burst, which is all there is to go by for longer ones.
func (s *study) measureBursts(ctx context.Context) error {
	pace, err := s.burstPace(ctx)
	if pace == 0 {
		return err
	}
	s.BurstWithinMisfireThreshold = &result.Burst{Triggers: int64(pace * s.mix.Cluster.MisfireThreshold.Seconds()), Estimated: true}

	var tightest float64
	if limits := s.goal.lateness(); len(limits) > 0 {
		tightest = slices.MinFunc(limits, func(a, b result.Limit) int { return cmp.Compare(a.Value, b.Value) }).Value / 1000
	}
	switch {
	case tightest == 0:
		return nil
	case s.goal.latest() > burstLength:
		s.BurstWithinGoal = &result.Burst{Triggers: int64(pace * tightest), Estimated: true}
		return nil
	case s.spent() >= bursting.until:
		s.Notes = append(s.Notes, "The time ran out before a burst was tried against the goal; --budget allows more.")
		return nil
	}
	_, err = bursting.run(ctx, s, pace*tightest, ramp.Bounds{Floor: fewestFires, Ceiling: math.Inf(1)})
	if s.BurstWithinGoal == nil && err == nil {
		s.Notes = append(s.Notes, fmt.Sprintf("Each burst that was held against the goal missed it; the smallest had %.0f triggers.", s.Probes[len(s.Probes)-1].Offered))
	}
	return err
}

func (s *study) tryBurst(ctx context.Context, wanted float64) (ramp.Outcome, error) {
	scenario, size := s.mix.burst(wanted, max(s.goal.latest(), time.Second), s.goal.lateness())
	p, run, err := s.run(ctx, scenario, s.goal.latest(), trial{stage: result.Bursting, offered: size})
	o := ramp.Outcome{Holds: p.Verdict == result.Pass && err == nil, Suggests: size * s.goal.slack(&run)}
	if o.Holds {
		s.BurstWithinGoal = &result.Burst{Triggers: int64(size)}
	}
	return o, err
}

// survives reports whether the cluster holds a rate with one node fewer.
func (s *study) survives(ctx context.Context, rate float64) (bool, error) {
	if s.Nodes == 1 {
		return false, nil
	}
	m, scenario := *s.mix, *s.mix.Scenario
	scenario.Cluster.Nodes--
	m.Scenario = &scenario
	for wanted := m.reaching(max(rate, fewestFires/s.length.Seconds())); ; {
		p, _, err := s.tryRate(ctx, &m, result.NodeLost, wanted, confirmFactor*s.length)
		if holds := p.Verdict == result.Pass && err == nil; !holds || p.Offered >= roundRate(rate) {
			return holds, err
		}
		wanted *= 1.01 * rate / p.Offered // Less came due than was planned.
	}
}

// saved returns the scenario at a percentage of the answer. It leaves out the engine's defaults, which would
// override a later change to its configuration, and so hide that from a check in CI.
func (s *study) saved(percent float64) *scenarios.Scenario {
	// A run judges only lateness, so an overload needs time to outgrow a loose goal.
	scenario, _ := s.mix.at(s.confirmed*percent/100, max(confirmFactor*s.length, 5*s.goal.latest()), s.goal)
	c := &scenario.Cluster
	omit(&c.Workers, s.defaults.Workers)
	omit(&c.Batch, s.defaults.Batch)
	omit(&c.Locking, s.defaults.Locking)
	omit(&c.Lease, s.defaults.Lease)
	omit(&c.MisfireThreshold, s.defaults.MisfireThreshold)
	return scenario
}

func omit[T comparable](value *T, usual T) {
	if *value == usual {
		*value = *new(T)
	}
}
