package result

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limit is a scenario's bound on one figure of a run. A duration's Value is in milliseconds.
type Limit struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

const (
	unitMillis = "ms"
	unitRate   = "/s"
	unitCount  = ""
)

// A figure is something that a Limit can bound.
type figure struct {
	unit    string
	atLeast bool
	measure func(*Run) (value float64, sampled bool)
}

var figures = allFigures()

func allFigures() map[string]figure {
	count := func(class func(*Counts) int64) func(*Run) (float64, bool) {
		return func(r *Run) (float64, bool) { return float64(class(&r.Counts)), r.Counts.Expected > 0 }
	}
	all := map[string]figure{
		"failover":    {unitMillis, false, func(r *Run) (float64, bool) { return r.FailoverMS, len(r.Failovers) > 0 }},
		"checkin_gap": {unitMillis, false, func(r *Run) (float64, bool) { return r.CheckinGapMS, r.CheckinGapMS > 0 }},
		"checkin_failures": {unitCount, false, func(r *Run) (float64, bool) {
			return float64(r.CheckinFailures), r.CheckinFailures > 0 || r.CheckinGapMS > 0
		}},
		"skipped":          {unitCount, false, count(func(c *Counts) int64 { return c.Skipped })},
		"dropped":          {unitCount, false, count(func(c *Counts) int64 { return c.Dropped })},
		"pending":          {unitCount, false, count(func(c *Counts) int64 { return c.Pending })},
		"recovered":        {unitCount, true, count(func(c *Counts) int64 { return c.Recovered })},
		"fires_per_second": {unitRate, true, func(r *Run) (float64, bool) { return r.FiresPerSecond, r.LatenessMS.Count > 0 }},
	}
	for rank, pick := range map[string]func(Percentiles) float64{
		"p50":  func(p Percentiles) float64 { return p.P50 },
		"p95":  func(p Percentiles) float64 { return p.P95 },
		"p99":  func(p Percentiles) float64 { return p.P99 },
		"p999": func(p Percentiles) float64 { return p.P999 },
		"max":  func(p Percentiles) float64 { return p.Max },
	} {
		all["lateness_"+rank] = figure{unitMillis, false, func(r *Run) (float64, bool) { return pick(r.LatenessMS), r.LatenessMS.Count > 0 }}
		all["acquire_"+rank] = figure{unitMillis, false, func(r *Run) (float64, bool) { return pick(r.AcquireMS), r.AcquireMS.Count > 0 }}
	}
	return all
}

// ParseLimit reads a limit as a scenario spells it, such as "lateness_p99" and "500ms".
func ParseLimit(name, text string) (Limit, error) {
	figure, known := figures[name]
	if !known {
		return Limit{}, fmt.Errorf("unknown threshold %q: choose from %s", name, strings.Join(slices.Sorted(maps.Keys(figures)), ", "))
	}
	switch figure.unit {
	case unitMillis:
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return Limit{}, fmt.Errorf("threshold %s needs a duration such as 500ms, not %q", name, text)
		}
		return Limit{name, Millis(d)}, nil
	case unitRate:
		rate, err := strconv.ParseFloat(text, 64)
		if err != nil || rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0) {
			return Limit{}, fmt.Errorf("threshold %s needs a number of 0 or more, not %q", name, text)
		}
		return Limit{name, rate}, nil
	default:
		count, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return Limit{}, fmt.Errorf("threshold %s needs a whole number of 0 or more, not %q", name, text)
		}
		return Limit{name, float64(count)}, nil
	}
}

// Check holds a run against the limit. A limit on a figure with no samples is not met.
func (l Limit) Check(run *Run) Threshold {
	figure, known := figures[l.Name]
	t := Threshold{Name: l.Name, Unit: figure.unit, Limit: l.Value, AtLeast: figure.atLeast}
	if known {
		var sampled bool
		t.Measured, sampled = figure.measure(run)
		t.Met = sampled && t.within()
	}
	return t
}

func (t Threshold) within() bool {
	if t.AtLeast {
		return t.Measured >= t.Limit
	}
	return t.Measured <= t.Limit
}

// Reason says in a sentence why the threshold was not met. It is empty if it was.
func (t Threshold) Reason() string {
	amount := func(value float64) string {
		return strings.TrimSpace(strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64) + " " + t.Unit)
	}
	switch {
	case t.Met:
		return ""
	case t.within():
		return fmt.Sprintf("The run gave no measurement of %s to hold against its limit of %s.", t.Name, amount(t.Limit))
	case t.AtLeast:
		return fmt.Sprintf("The run's %s was %s, below its floor of %s.", t.Name, amount(t.Measured), amount(t.Limit))
	default:
		return fmt.Sprintf("The run's %s was %s, above its limit of %s.", t.Name, amount(t.Measured), amount(t.Limit))
	}
}
