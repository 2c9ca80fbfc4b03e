package reports

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/scenarios/result"
)

var engineColours = []color.Color{blue, vermilion, green, purple}

// chartsOfRivals plots each scenario that ran on several engines in turn. The plots belong to its first run.
func chartsOfRivals(runs []result.Run) [][]chart {
	charts := make([][]chart, len(runs))
	for first := 0; first < len(runs); {
		group := rivals(runs[first:])
		if measured := selectRuns(group, func(r result.Run) bool { return len(r.Timeline) > 0 }); len(measured) > 1 {
			charts[first] = engineCharts(measured)
		}
		first += len(group)
	}
	return charts
}

// rivals returns the leading runs that are of one scenario, each on another engine.
func rivals(runs []result.Run) []result.Run {
	for i, run := range runs {
		if run.Scenario != runs[0].Scenario || slices.ContainsFunc(runs[:i], func(r result.Run) bool { return r.Engine == run.Engine }) {
			return runs[:i]
		}
	}
	return runs
}

func engineCharts(runs []result.Run) (charts []chart) {
	for _, m := range metrics {
		timeline := byEngine(runs, m.stem+"-timeline", m.title+" p99 over time", func(run result.Run) line { return percentileLine(run, m, 99) })
		timeline.caption = m.meaning + ": the p99 of each interval, for each engine."
		timeline.overTimeOf(runs)
		timeline.y = durationAxis(m.title, timeline.lines)

		var samples int64
		spectrum := byEngine(runs, m.stem+"-spectrum", m.title+" by percentile", func(run result.Run) line {
			phases := distributionsOfPhases(run.Phases, m)
			if len(phases) == 0 {
				return line{}
			}
			whole := merge("", phases)
			samples = max(samples, whole.histogram.TotalCount())
			return spectrumLine(whole, draw.LineStyle{})
		})
		spectrum.caption = m.meaning + ", over the whole run of each engine."
		spectrum.x, spectrum.y = percentileAxis(samples), durationAxis(m.title, spectrum.lines)
		charts = append(charts, timeline, spectrum)
	}
	throughput := byEngine(runs, "throughput", "Achieved fires over time", func(run result.Run) line { return rateLine(run, started) })
	throughput.caption = "The jobs that each engine started a second."
	throughput.overTimeOf(runs)
	throughput.y = rateAxis(throughput.lines)
	return append(charts, throughput)
}

// byEngine returns a chart with a line for each run, and no axes yet.
func byEngine(runs []result.Run, stem, subject string, lineOf func(result.Run) line) chart {
	c := chart{stem: "engines-" + stem, title: subject + ": " + oneLine(runs[0].Scenario)}
	for i, run := range runs {
		style := draw.LineStyle{Color: engineColours[i%len(engineColours)], Width: 1.6, Dashes: dashes[i%len(dashes)]}
		c.lines = append(c.lines, lineOf(run).drawn(run.Engine, style))
	}
	return c
}

// overTimeOf spans all the runs. It marks the first one's faults only if the others had the same.
func (c *chart) overTimeOf(runs []result.Run) {
	from, to := math.Inf(1), math.Inf(-1)
	sameFaults := true
	for _, run := range runs {
		if len(run.Timeline) == 0 {
			return
		}
		from, to = min(from, run.Timeline[0].From.Seconds()), max(to, run.Timeline[len(run.Timeline)-1].To.Seconds())
		sameFaults = sameFaults && slices.EqualFunc(run.Faults, runs[0].Faults, func(a, b result.Fault) bool { return a.Label == b.Label })
	}
	if c.x = timeAxis(from, to); sameFaults {
		c.faults = faultSpans(runs[0].Faults, c.x)
	}
}
