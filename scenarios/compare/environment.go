package compare

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

// noteEnvironment adds the conditions that differ between the two sides of a scenario, each once for all scenarios.
func (c *Comparison) noteEnvironment(s *Scenario) {
	if len(s.Old) == 0 || len(s.New) == 0 {
		return
	}
	found := differences(s.Old, s.New, conditionsOf)
	if !slices.ContainsFunc(c.Environment, func(d Difference) bool { return d.Name == roundTripName }) {
		found = append(found, roundTripDifference(s.Old, s.New)...)
	}
	for _, d := range found {
		if !slices.Contains(c.Environment, d) {
			c.Environment = append(c.Environment, d)
		}
	}
}

func conditionsOf(run Run) map[string]string {
	e := run.Environment
	conditions := map[string]string{
		"qbench version": e.Version, "machine": e.Machine, "seed": strconv.FormatUint(run.Seed, 10),
		"database": strings.TrimSpace(e.Database.Kind + " " + e.Database.Version), "database origin": e.Database.Origin,
		"durable commits": strconv.FormatBool(e.Database.Durable),
	}
	for _, setting := range slices.Concat(e.Database.Durability, e.Settings) {
		conditions["setting "+setting.Name] = setting.Value
	}
	for _, index := range e.Indexes {
		conditions["index "+index] = "present"
	}
	return conditions
}

const roundTripName = "database round trip"

// roundTripDifference passes over a difference that the repeats of one side also show, or that is under a quarter.
func roundTripDifference(before, after []Run) []Difference {
	of := func(runs []Run) Estimate {
		return estimate(valuesOf(runs, func(r *result.Run) (float64, bool) { return r.Environment.Database.RoundTripMS, true }))
	}
	a, b := of(before), of(after)
	overlap := slices.Max(a.Values) >= b.Values[0] && slices.Max(b.Values) >= a.Values[0]
	if overlap || max(a.Median, b.Median) < 1.25*min(a.Median, b.Median) {
		return nil
	}
	return []Difference{{roundTripName, fmt.Sprintf("%.3f ms", a.Median), fmt.Sprintf("%.3f ms", b.Median)}}
}

// differences lists, by name, the values that are not the same in all runs. A side that has several shows each.
func differences(before, after []Run, valuesOf func(Run) map[string]string) (found []Difference) {
	names := map[string]string{}
	collect := func(runs []Run) (all []map[string]string) {
		for _, run := range runs {
			values := valuesOf(run)
			all = append(all, values)
			maps.Copy(names, values)
		}
		return all
	}
	a, b := collect(before), collect(after)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if len(distinct(slices.Concat(a, b), name)) > 1 {
			found = append(found, Difference{name, strings.Join(distinct(a, name), " | "), strings.Join(distinct(b, name), " | ")})
		}
	}
	return found
}

func distinct(all []map[string]string, name string) (values []string) {
	for _, one := range all {
		values = append(values, one[name])
	}
	slices.Sort(values)
	return slices.Compact(values)
}
