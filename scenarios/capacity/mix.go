package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
)

const (
	defaultProbe = 4 * time.Second
	// confirmFactor is the length of a confirming run, in probes.
	confirmFactor = 3
	// fewestFires is a little more than the checker needs for a verdict.
	fewestFires = 12
)

// mix is a scenario whose load can be scaled.
type mix struct {
	*scenarios.Scenario
	// rates has each workload's fires a second, and rate their sum.
	rates []float64
	rate  float64
	// work is the mean length of a fire, and longest that of the longest job.
	work, longest time.Duration
	// lead is the time until every workload has fires due.
	lead time.Duration
	// timed is set if what happens depends on the time since the start, so that only the whole duration shows it.
	timed bool
	notes []string
}

func newMix(s *scenarios.Scenario) (*mix, error) {
	m := &mix{Scenario: s, timed: slices.ContainsFunc(s.Faults, func(f chaos.Spec) bool { return !isConstantLatency(f) })}
	var busy float64
	for i, w := range s.Load {
		rate, err := rateOf(w, s.Duration)
		if err != nil {
			return nil, err
		}
		m.rates, m.rate, busy = append(m.rates, rate), m.rate+rate, busy+rate*float64(w.Work)
		if rate == 0 {
			if w.Type == loadgen.Cron && w.Replay == nil {
				m.notes = append(m.notes, fmt.Sprintf("The rate leaves out load.%d, whose cron expression does not fire in every %v.", i, s.Duration))
			}
			continue
		}
		even := w.Type == loadgen.Simple || w.Type == loadgen.Once || w.Type == loadgen.Cron && rate >= float64(w.Triggers)
		m.timed = m.timed || !even || w.Pause != nil || w.Replay != nil
		m.lead, m.longest = max(m.lead, w.Delay), max(m.longest, w.LongestWork())
	}
	if m.rate == 0 {
		return nil, errors.New("the scenario has no load to scale: nothing in it is sure to fire within its duration")
	}
	m.work = time.Duration(busy / m.rate)
	return m, nil
}

func isConstantLatency(f chaos.Spec) bool { return f.Fault == "latency" && f.At == 0 && f.For == 0 }

// rateOf returns a workload's fires a second. For a cron expression it is the least, whenever the load starts.
func rateOf(w loadgen.Workload, duration time.Duration) (float64, error) {
	switch {
	case w.Type == loadgen.Idle:
		return 0, nil
	case w.Type == loadgen.Once:
		return w.Rate * (1 - w.Cancel), nil
	case w.Type == loadgen.Simple && w.Replay == nil:
		return float64(w.Triggers) / w.Every.Seconds(), nil
	}
	// The triggers of a workload are alike or evenly spread, so a sample stands for them.
	triggers, starts := float64(w.Triggers), 1
	if w.Triggers, w.Siblings = min(w.Triggers, 1000), 1; w.Type == loadgen.Cron {
		if w.Triggers = 1; w.Replay == nil {
			starts = 60
		}
	}
	load, fewest := []loadgen.Workload{w}, math.Inf(1)
	for i := range starts {
		start := time.Now().Add(time.Duration(i) * (time.Hour + time.Minute + time.Second))
		plan, err := loadgen.NewPlan(load, 1, loadgen.Align(load, start.Truncate(time.Millisecond).UTC(), duration), duration)
		if err != nil {
			return 0, err
		}
		fewest = min(fewest, firesOf(plan))
	}
	if w.Type == loadgen.Cron && w.Replay == nil && fewest == math.Floor(duration.Seconds()) {
		return triggers, nil // It fires every second.
	}
	return fewest / float64(w.Triggers) * triggers / duration.Seconds(), nil
}

func firesOf(plan *loadgen.Plan) (fires float64) {
	for id := range plan.Len() {
		for t := plan.Trigger(id); !t.Idle && t.Due(t.Cursor.Next); t.Cursor.Advance(nil) {
			fires++
		}
	}
	return fires
}

// ceiling is the rate that keeps every worker busy. It is infinite for jobs that take no time.
func (m *mix) ceiling() float64 { return float64(m.Cluster.Nodes*m.Cluster.Workers) / m.work.Seconds() }

// probeLength leaves room for several rounds of jobs, and for enough fires when workers are few.
func (m *mix) probeLength(wanted time.Duration) time.Duration {
	if m.timed {
		return m.Duration
	}
	enough := time.Duration(3 * fewestFires / m.ceiling() * float64(time.Second))
	return (max(cmp.Or(wanted, defaultProbe), 5*m.work, enough) + time.Second - 1).Truncate(time.Second)
}

// at returns the scenario scaled to about the wanted rate, and the rate that whole triggers make of it.
// Workloads that do not fire stay as they are, since they stand for the size of the tables.
func (m *mix) at(wanted float64, length time.Duration, goal Goal) (s *scenarios.Scenario, rate float64) {
	s = m.variant(goal)
	factor := wanted / m.rate
	var jobs rounder
	for i, w := range m.Load {
		switch {
		case m.rates[i] == 0:
		case w.Type == loadgen.Once:
			was := w.Rate
			w.Rate = math.Ceil(w.Rate*factor*1000) / 1000
			rate += m.rates[i] * w.Rate / was
		default:
			was := float64(w.Triggers)
			if w.Triggers = jobs.triggers(w, was*factor); w.Triggers == 0 {
				continue
			}
			rate += m.rates[i] * float64(w.Triggers) / was
		}
		s.Load = append(s.Load, w)
	}
	if !m.timed {
		s.Duration = m.lead.Truncate(time.Millisecond) + length
	}
	s.Description = fmt.Sprintf("The load of %s, scaled to %.5g fires a second", m.Name, rate)
	return s, rate
}

// reaching returns what to ask of at, so that its whole triggers make no less than rate.
func (m *mix) reaching(rate float64) (wanted float64) {
	const step, rounding = 1.001, 1e-9
	for wanted = rate; ; wanted *= step {
		if _, made := m.at(wanted, 0, nil); made >= rate*(1-rounding) {
			return wanted
		}
	}
}

// burst returns a scenario in which the mix's jobs are all due at its start, on a cluster that has nothing else to do.
func (m *mix) burst(wanted float64, length time.Duration, goal Goal) (s *scenarios.Scenario, size float64) {
	s = m.variant(goal)
	var jobs rounder
	for i, w := range m.Load {
		if m.rates[i] == 0 && (w.Type == loadgen.Idle || w.Replay != nil) {
			s.Load = append(s.Load, loadgen.Workload{Type: loadgen.Idle, Triggers: w.Triggers, Data: w.Data, Siblings: w.Siblings})
		} else if w.Triggers = jobs.triggers(w, wanted*m.rates[i]/m.rate); w.Triggers > 0 {
			w.Type, w.Every, w.Cron, w.Zone, w.Misfire, w.Pause, w.Replay = loadgen.Burst, 0, "", "", "", nil, nil
			w.Rate, w.Delay, w.Cancel, w.At = 0, 0, 0, 0
			s.Load, size = append(s.Load, w), size+float64(w.Triggers)
		}
	}
	s.Duration, s.Faults = length, slices.DeleteFunc(slices.Clone(m.Faults), func(f chaos.Spec) bool { return !isConstantLatency(f) })
	s.Description = fmt.Sprintf("A burst of %.0f jobs of %s", size, m.Name)
	return s, size
}

// variant is the scenario without its load.
func (m *mix) variant(goal Goal) *scenarios.Scenario {
	s := *m.Scenario
	s.Load, s.Limits, s.Adaptation = nil, scenarios.Limits(goal), ""
	s.Saturate = false // A backlog is what fails a rate.
	return &s
}

// rounder carries each remainder on, so that many small workloads scale as a whole.
type rounder struct{ remainder float64 }

// triggers rounds to whole jobs.
func (r *rounder) triggers(w loadgen.Workload, wanted float64) int {
	if wanted == 0 {
		return 0
	}
	siblings := max(w.Siblings, 1)
	exact := min(wanted/float64(siblings), math.MaxInt32) + r.remainder
	jobs := max(math.Round(exact), 0)
	r.remainder = exact - jobs
	return int(jobs) * siblings
}
