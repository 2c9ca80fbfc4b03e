package compare

import (
	"slices"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

// DefaultGates names the figures that decide a verdict unless others are chosen. Each rests on all the fires
// of a run. A tail percentile of a short run rests on a few, which one hiccup of the machine decides.
func DefaultGates() []string {
	return []string{"fires_per_second", "statements_per_fire", "acquire_p50", "lateness_p50"}
}

// alwaysShown are compared whether or not they gate.
var alwaysShown = append(DefaultGates(), "acquire_p95", "acquire_p99", "lateness_p95", "lateness_p99", "failover")

// figuresFor returns the gates, and then the other figures to show.
func figuresFor(gates []string) (figures []result.Figure, err error) {
	names := slices.Concat(gates, alwaysShown)
	for i, name := range names {
		figure, err := result.FigureNamed(name)
		if err != nil {
			return nil, err
		}
		if slices.Index(names, name) == i {
			figures = append(figures, figure)
		}
	}
	return figures, nil
}

func valuesOf(runs []Run, measure func(*result.Run) (float64, bool)) (values []float64) {
	for i := range runs {
		if value, sampled := measure(&runs[i].Run); sampled {
			values = append(values, value)
		}
	}
	return values
}

// measure adds each figure that any run has, not yet judged.
func (s *Scenario) measure(figures []result.Figure, options Options) {
	for _, figure := range figures {
		before, after := valuesOf(s.Old, figure.Measure), valuesOf(s.New, figure.Measure)
		if len(before)+len(after) == 0 {
			continue
		}
		f := figureOf(before, after, options.Tolerance)
		f.Name, f.Unit, f.AtLeast, f.Gates = figure.Name, figure.Unit, figure.AtLeast, slices.Contains(options.Gates, figure.Name)
		if strings.HasPrefix(f.Name, "lateness_") {
			// Lateness is known only as well as the database's clock, and a share of next to none is less than that.
			f.Allowed = max(f.Allowed, clockUncertainty(s.Old)+clockUncertainty(s.New))
		}
		s.Figures = append(s.Figures, f)
	}
}

func figureOf(before, after []float64, tolerance float64) Figure {
	f := Figure{Outcome: Unjudged, Old: estimate(before), New: estimate(after), P: 1}
	f.Allowed = tolerance * f.Old.Median
	if len(before) > 0 && len(after) > 0 {
		f.Change, f.Interval, f.P = f.New.Median-f.Old.Median, shiftInterval(before, after), pValue(before, after)
	}
	return f
}

func clockUncertainty(runs []Run) float64 {
	return estimate(valuesOf(runs, func(r *result.Run) (float64, bool) { return r.ClockUncertaintyMS, true })).Median
}

// outcome asks for evidence both ways: the lack of a significant change does not show that there was none.
func (f *Figure) outcome(runs int, level float64) Outcome {
	if len(f.Old.Values)+len(f.New.Values) < runs || f.Interval == nil {
		return Unmeasured
	}
	worsening, atWorst := f.Change, f.Interval.High
	if f.AtLeast {
		worsening, atWorst = -f.Change, -f.Interval.Low
	}
	switch significant := f.P <= level; {
	case significant && worsening > f.Allowed:
		return Worse
	case max(worsening, atWorst) > f.Allowed:
		return Unclear
	case significant && -worsening > f.Allowed:
		return Better
	}
	return Within
}
