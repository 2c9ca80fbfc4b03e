package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
)

// A row holds one figure of the go engine against a target. Rows that are selected together share a name.
type row struct {
	name, measure string
	ours          source
	// baseline has no trial if the target is on our figure itself, and not on the ratio.
	baseline source
	against  string
	target   target
}

// A source is one of the figures that a trial yields.
type source struct {
	trial  *trial
	figure figure
}

type relation string

const (
	atLeast relation = "at least"
	atMost  relation = "at most"
	under   relation = "under"
	// sooner is atLeast on the inverse ratio, for times.
	sooner relation = "sooner by at least"
)

type target struct {
	relation relation
	value    float64
}

func (t target) metBy(value float64) bool {
	switch t.relation {
	case atMost:
		return value <= t.value
	case under:
		return value < t.value
	default:
		return value >= t.value
	}
}

func rowNames(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return slices.Compact(names)
}

func selectRows(rows []row, list string) ([]row, error) {
	wanted, known := strings.Fields(strings.ReplaceAll(list, ",", " ")), rowNames(rows)
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no row %q; %s", name, field.Suggest(name, known))
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool { return len(wanted) > 0 && !slices.Contains(wanted, r.name) }), nil
}

const heading = "| Measure | go | Spread | Baseline | Spread | Ratio | Target | Met |\n|---|---:|---:|---:|---:|---:|---|---|\n"

// line renders the row, given each round's value of its two sources.
func (r row) line(ours, baseline []float64) string {
	judged, cells := median(ours), []string{number(median(ours)), spread(ours), "", "", ""}
	if r.baseline.trial != nil {
		if judged /= median(baseline); r.target.relation == sooner {
			judged = 1 / judged
		}
		cells[2], cells[3], cells[4] = r.against+" "+number(median(baseline)), spread(baseline), number(judged)+" x"
	}
	met := "no"
	if r.target.metBy(judged) {
		met = "yes"
	}
	return r.around(cells, met)
}

// lineWithout renders a row that has no figures.
func (r row) lineWithout(why string) string { return r.around(make([]string, 5), why) }

func (r row) around(cells []string, met string) string {
	goal := string(r.target.relation) + " " + strconv.FormatFloat(r.target.value, 'f', -1, 64)
	if r.baseline.trial != nil {
		goal += " x"
	}
	return "| " + strings.Join(slices.Concat([]string{r.measure}, cells, []string{goal, met}), " | ") + " |\n"
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func spread(values []float64) string {
	if len(values) == 1 {
		return "one run"
	}
	return number(slices.Min(values)) + "-" + number(slices.Max(values))
}

// number keeps three significant digits, and all of a whole part.
func number(value float64) string {
	decimals := 0
	if value > 0 {
		decimals = max(2-int(math.Floor(math.Log10(value))), 0)
	}
	return english.Sprintf("%.*f", decimals, value)
}
