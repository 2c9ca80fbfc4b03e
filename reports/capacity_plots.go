package reports

import (
	"cmp"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/scenarios/result"
)

// curveChart plots lateness against the offered rate, at the percentile of the goal's first limit on it.
func curveChart(c result.Configuration, goal []result.Limit, stem string) chart {
	limit := result.Limit{Name: "lateness_p99"}
	if i := slices.IndexFunc(goal, func(l result.Limit) bool { return strings.HasPrefix(l.Name, "lateness_") && l.Phase == "" }); i >= 0 {
		limit = goal[i]
	}
	title := strings.Replace(limit.Name, "lateness_", "Lateness ", 1)
	plotted := chart{
		stem: stem, title: title + " against offered rate: " + c.Name,
		caption: "Each dot is a probe. Where the backlog grows, lateness rises with the length of the probe.",
	}
	probes := slices.SortedStableFunc(slices.Values(c.Probes), func(a, b result.Probe) int { return cmp.Compare(a.Offered, b.Offered) })
	var short, long line
	var highest float64
	for _, p := range probes {
		if l := map[result.Stage]*line{result.Searching: &short, result.Confirming: &long}[p.Stage]; l != nil && p.LatenessMS.Count > 0 {
			l.add(p.Offered, limit.Check(&result.Run{LatenessMS: p.LatenessMS}).Measured)
			highest = p.Offered
		}
	}
	if highest == 0 {
		return plotted
	}
	right := highest * 1.05
	plotted.x = axis{label: "Offered fires a second", max: right, ticks: linearTicks(0, right, 1)}
	plotted.lines = []line{
		short.withDots().drawn("short probes", draw.LineStyle{Color: blue, Width: 1.8}),
		long.withDots().drawn("confirming runs", draw.LineStyle{Color: vermilion, Width: 2.4, Dashes: dotted}),
	}
	if limit.Value > 0 {
		level := line{pieces: []plotter.XYs{{{X: 0, Y: limit.Value}, {X: right, Y: limit.Value}}}}
		plotted.lines = append(plotted.lines, level.drawn("goal", draw.LineStyle{Color: inkColour, Width: 1, Dashes: dashed}))
	}
	plotted.y = durationAxis(title, plotted.lines)
	if rate := c.MaxFiresPerSecond; rate > 0 {
		upright := line{pieces: []plotter.XYs{{{X: rate, Y: plotted.y.min}, {X: rate, Y: plotted.y.max}}}}
		plotted.lines = append(plotted.lines, upright.drawn("capacity", draw.LineStyle{Color: green, Width: 1.2, Dashes: dashes[3]}))
	}
	return plotted
}

// withDots marks every point.
func (l line) withDots() line {
	for _, point := range slices.Concat(l.pieces...) {
		l.pieces = append(l.pieces, plotter.XYs{point})
	}
	return l
}

// sweepCharts plots capacity against each swept key, with a line for each combination of the engine and the other keys.
func sweepCharts(configurations []result.Configuration) (charts []chart) {
	if len(configurations) == 0 {
		return nil
	}
	colours := []color.Color{blue, vermilion, green, purple, orange, sky}
	for key, swept := range configurations[0].Swept {
		plotted := chart{
			stem: sweepStem(key), title: "Capacity against " + swept.Name,
			caption: "The highest rate that held. The table says which are lower bounds.",
		}
		var values []string
		for _, c := range configurations {
			label := strings.TrimSpace(c.Engine + " " + settingsText(slices.Delete(slices.Clone(c.Swept), key, key+1)))
			at := slices.IndexFunc(plotted.lines, func(l line) bool { return l.label == label })
			if at < 0 {
				at = len(plotted.lines)
				style := draw.LineStyle{Color: colours[at%len(colours)], Width: 1.8, Dashes: dashes[at%len(dashes)]}
				plotted.lines = append(plotted.lines, line{}.drawn(label, style))
			}
			if value := c.Swept[key].Value; !slices.Contains(values, value) {
				values = append(values, value)
			}
			if c.MaxFiresPerSecond == 0 {
				plotted.lines[at].gap()
			} else {
				plotted.lines[at].add(float64(slices.Index(values, c.Swept[key].Value)), c.MaxFiresPerSecond)
			}
		}
		for i, l := range plotted.lines {
			plotted.lines[i] = l.withDots()
		}
		plotted.x, plotted.y = categoryAxis(swept.Name, values), rateAxis(plotted.lines)
		charts = append(charts, plotted)
	}
	return charts
}

// categoryAxis spaces values evenly, at 0, 1, 2 and so on.
func categoryAxis(label string, values []string) axis {
	style := textStyle(10.5)
	a := axis{label: fit(style, label, chartWidth/2), min: -0.5, max: float64(len(values)) - 0.5}
	room := chartWidth * 0.8 / vg.Length(len(values))
	for i, value := range values {
		a.ticks = append(a.ticks, plot.Tick{Value: float64(i), Label: fit(style, value, room)})
	}
	return a
}
