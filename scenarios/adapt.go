package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// Engine is what a scenario must know of the scheduler that it is loaded for.
type Engine struct {
	Name string
	// Cluster holds the values of the keys that a scenario leaves out.
	Cluster Cluster
	// Slowness is the number by which the load of built-ins is divided. An engine that has one is given
	// adapted built-ins; with zero they run as they are written.
	Slowness int
	// NoTransactions is set if a job cannot write in the transaction that completes its fire.
	NoTransactions bool
	// Refuses says why each of these faults cannot be applied to it.
	Refuses map[chaos.Kind]string
	// MoreDefaults are built-ins that its default suite adds.
	MoreDefaults []string
}

// Unsupported says why the engine cannot run the scenario, or returns nil.
func (e Engine) Unsupported(s *Scenario) error {
	if e.NoTransactions && slices.ContainsFunc(s.Load, func(w loadgen.Workload) bool { return w.Transactional }) {
		return fmt.Errorf("the %s engine has no transactional jobs", e.Name)
	}
	for _, fault := range s.Faults {
		if why, refused := e.Refuses[fault.Fault]; refused {
			return fmt.Errorf("the %s fault %s", fault.Fault, why)
		}
	}
	return nil
}

// pace is the load and the timing that the slowest engine of a suite needs. All get it, so that they can be compared.
type pace struct {
	slowness int
	lease    time.Duration
}

// adapt rewrites a built-in, which is written for the go engine, and returns what it changed.
func (s *Scenario) adapt(p pace, e Engine) (changes []string) {
	if s.lowerFloors(p.slowness); s.Saturate {
		changes = append(changes, fmt.Sprintf("its floor on fires a second is divided by %d", p.slowness))
	} else {
		s.thin(p.slowness)
		changes = append(changes, fmt.Sprintf("its load is divided by %d", p.slowness))
	}
	ratio := float64(p.lease) / float64(DefaultCluster().Lease)
	if s.stretch(ratio) {
		changes = append(changes, fmt.Sprintf("faults that must outlast a lease last %.3g times as long", ratio))
	}
	s.Drain = max(s.Drain, 3*p.lease)
	if e.Slowness == 0 {
		return changes
	}
	if s.relaxLimits(ratio) {
		changes = append(changes, "its limit on lateness is left out")
	}
	if e.NoTransactions && s.replaceTransactions() {
		changes = append(changes, "its transactional jobs only hold a connection")
	}
	if s.RandomFaults != nil {
		s.RandomFaults.Kinds = slices.DeleteFunc(drawableKinds(), func(kind chaos.Kind) bool { return e.Refuses[kind] != "" })
	}
	return changes
}

// thin keeps whole jobs, and the idle triggers, which stand for the size of the tables.
func (s *Scenario) thin(by int) {
	for i := range s.Load {
		if w := &s.Load[i]; w.Type != loadgen.Idle {
			unit := by * cmp.Or(w.Siblings, 1)
			w.Triggers = (w.Triggers + unit - 1) / unit * unit / by
			w.Rate /= float64(by)
		}
	}
}

func (s *Scenario) lowerFloors(by int) {
	for i := range s.Limits {
		if s.Limits[i].Name == "fires_per_second" {
			s.Limits[i].Value /= float64(by)
		}
	}
}

// stretch slows the scenario's time while a fault that outlasts a lease is active, which keeps all events in their order.
func (s *Scenario) stretch(ratio float64) bool {
	const tick = 100 * time.Millisecond
	var long []chaos.Spec
	for _, fault := range s.Faults {
		if fault.For > DefaultCluster().Lease {
			long = append(long, fault)
		}
	}
	drawn := s.RandomFaults != nil
	moved := func(at time.Duration) time.Duration {
		var slowed time.Duration
		for t := time.Duration(0); t < at; t += tick {
			if drawn || slices.ContainsFunc(long, func(f chaos.Spec) bool { return f.At <= t && t < f.At+f.For }) {
				slowed += tick
			}
		}
		return at + time.Duration((ratio-1)*float64(slowed)).Round(tick)
	}
	move := func(at, length *time.Duration) { *at, *length = moved(*at), moved(*at+*length)-moved(*at) }
	for i := range s.Faults {
		move(&s.Faults[i].At, &s.Faults[i].For)
	}
	for i := range s.Load {
		w := &s.Load[i]
		if w.At = moved(w.At); w.Pause != nil {
			move(&w.Pause.At, &w.Pause.For)
		}
	}
	if s.Duration = moved(s.Duration); drawn {
		s.RandomFaults.Gap = moved(s.RandomFaults.Gap)
	}
	return drawn || len(long) > 0
}

// relaxLimits scales the limits that follow from the lease, and reports whether it dropped one on lateness,
// which is a goal of the go engine and no promise of another.
func (s *Scenario) relaxLimits(ratio float64) bool {
	for i := range s.Limits {
		if limit := &s.Limits[i]; limit.Name == "failover" || limit.Name == "checkin_gap" {
			limit.Value *= ratio
		}
	}
	before := len(s.Limits)
	s.Limits = slices.DeleteFunc(s.Limits, func(limit result.Limit) bool { return strings.HasPrefix(limit.Name, "lateness_") })
	return len(s.Limits) < before
}

// replaceTransactions leaves a scenario alone if its faults are aimed at the transactions themselves.
func (s *Scenario) replaceTransactions() (replaced bool) {
	if slices.ContainsFunc(s.Faults, func(f chaos.Spec) bool { return f.Of == "completion" }) {
		return false
	}
	for i := range s.Load {
		if w := &s.Load[i]; w.Transactional {
			w.Transactional, w.Connection, replaced = false, true, true
		}
	}
	return replaced
}
