package result

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// The units of figures.
const (
	UnitMillis = "ms"
	UnitRate   = "/s"
	UnitNone   = ""
)

// A Figure is a number that a run reports. A Limit can bound it, and two sets of runs can be compared by it.
type Figure struct {
	Name string
	Unit string
	// AtLeast is set where more is better.
	AtLeast bool
	// Measure returns false for a run that has no sample of it.
	Measure func(*Run) (value float64, sampled bool)

	// whole marks a count, and share a fraction of 1.
	whole, share bool
	// inPhase is nil for a figure that only the whole run has.
	inPhase func(*Phase) (value float64, sampled bool)
}

var figures = allFigures()

// FigureNames lists the names that FigureNamed knows, in order.
func FigureNames() []string { return slices.Sorted(maps.Keys(figures)) }

// FigureNamed looks a figure up by its name in a scenario, such as "lateness_p99".
func FigureNamed(name string) (Figure, error) {
	figure, known := figures[name]
	if !known {
		return Figure{}, fmt.Errorf("unknown figure %q: choose from %s", name, strings.Join(FigureNames(), ", "))
	}
	return figure, nil
}

func allFigures() map[string]Figure {
	all := map[string]Figure{}
	for _, figure := range slices.Concat(percentileFigures(), countFigures(), failoverFigures(), otherFigures()) {
		all[figure.Name] = figure
	}
	return all
}

func percentileFigures() (all []Figure) {
	for rank, pick := range map[string]func(Percentiles) float64{
		"p50":  func(p Percentiles) float64 { return p.P50 },
		"p95":  func(p Percentiles) float64 { return p.P95 },
		"p99":  func(p Percentiles) float64 { return p.P99 },
		"p999": func(p Percentiles) float64 { return p.P999 },
		"max":  func(p Percentiles) float64 { return p.Max },
	} {
		of := func(p Percentiles) (float64, bool) { return pick(p), p.Count > 0 }
		all = append(all, Figure{
			Name: "lateness_" + rank, Unit: UnitMillis,
			Measure: func(r *Run) (float64, bool) { return of(r.LatenessMS) },
			inPhase: func(p *Phase) (float64, bool) { return of(p.LatenessMS) },
		}, Figure{
			Name: "acquire_" + rank, Unit: UnitMillis,
			Measure: func(r *Run) (float64, bool) { return of(r.AcquireMS) },
			inPhase: func(p *Phase) (float64, bool) { return of(p.AcquireMS) },
		})
	}
	return all
}

func countFigures() (all []Figure) {
	add := func(name string, atLeast bool, count func(*Run) int64) {
		all = append(all, Figure{Name: name, AtLeast: atLeast, whole: true, Measure: func(r *Run) (float64, bool) {
			return float64(count(r)), r.Counts.Expected > 0
		}})
	}
	add("expected", true, func(r *Run) int64 { return r.Counts.Expected })
	add("fired", true, func(r *Run) int64 { return r.Counts.Fired })
	add("recovered", true, func(r *Run) int64 { return r.Counts.Recovered })
	add("cancelled", true, func(r *Run) int64 { return r.Counts.Cancelled })
	add("skipped", false, func(r *Run) int64 { return r.Counts.Skipped })
	add("dropped", false, func(r *Run) int64 { return r.Counts.Dropped })
	add("pending", false, func(r *Run) int64 { return r.Counts.Pending })
	add("rerun_after_end", false, func(r *Run) int64 { return r.Tolerated.RerunAfterEnd })
	add("overlap_in_grace", false, func(r *Run) int64 { return r.Tolerated.OverlapInGrace })
	add("start_after_recovery", false, func(r *Run) int64 { return r.Tolerated.StartAfterRecovery })
	for _, class := range Classes() {
		add(string(class), false, func(r *Run) int64 { return *r.Counts.Of(class) })
	}
	return all
}

func failoverFigures() []Figure {
	longest := func(name string, part func(Failover) float64) Figure {
		return Figure{Name: name, Unit: UnitMillis, Measure: func(r *Run) (ms float64, sampled bool) {
			for _, f := range r.Failovers {
				ms = max(ms, part(f))
			}
			return ms, len(r.Failovers) > 0
		}}
	}
	return []Figure{
		{Name: "failover", Unit: UnitMillis, Measure: func(r *Run) (float64, bool) { return r.FailoverMS, len(r.Failovers) > 0 }},
		longest("failover_detection", func(f Failover) float64 { return f.DetectionMS }),
		longest("failover_takeover", func(f Failover) float64 { return f.TakeoverMS }),
		longest("failover_catch_up", func(f Failover) float64 { return f.CatchUpMS }),
	}
}

func otherFigures() []Figure {
	positive := func(value float64) (float64, bool) { return value, value > 0 }
	share := func(pick func(a, b float64) float64) func(*Run) (float64, bool) {
		return func(r *Run) (float64, bool) {
			if len(r.Nodes) == 0 {
				return 0, false
			}
			share := r.Nodes[0].Share
			for _, node := range r.Nodes {
				share = pick(share, node.Share)
			}
			return share, r.LatenessMS.Count > 0
		}
	}
	return []Figure{
		{
			Name: "fires_per_second", Unit: UnitRate, AtLeast: true,
			Measure: func(r *Run) (float64, bool) { return r.FiresPerSecond, r.LatenessMS.Count > 0 },
			inPhase: func(p *Phase) (float64, bool) { return p.FiresPerSecond, true },
		},
		{Name: "offered_per_second", Unit: UnitRate, AtLeast: true, Measure: func(r *Run) (float64, bool) { return positive(r.OfferedPerSecond) }},
		{Name: "statements_per_fire", Measure: func(r *Run) (float64, bool) { return positive(r.StatementsPerFire) }},
		{Name: "checkin_gap", Unit: UnitMillis, Measure: func(r *Run) (float64, bool) { return positive(r.CheckinGapMS) }},
		{Name: "checkin_failures", whole: true, Measure: func(r *Run) (float64, bool) {
			return float64(r.CheckinFailures), r.CheckinFailures > 0 || r.CheckinGapMS > 0
		}},
		{Name: "clock_uncertainty", Unit: UnitMillis, Measure: func(r *Run) (float64, bool) { return positive(r.ClockUncertaintyMS) }},
		{Name: "round_trip", Unit: UnitMillis, Measure: func(r *Run) (float64, bool) { return positive(r.Environment.Database.RoundTripMS) }},
		{Name: "node_share_max", share: true, Measure: share(math.Max)},
		{Name: "node_share_min", AtLeast: true, share: true, Measure: share(math.Min)},
	}
}
