package reports

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

type axis struct {
	label    string
	min, max float64
	log      bool
	ticks    []plot.Tick
}

func (a axis) apply(to *plot.Axis) {
	to.Min, to.Max = a.min, a.max
	if a.log {
		to.Scale = plot.LogScale{}
	}
	to.Tick.Label.Font, to.Tick.Label.Color = textStyle(10).Font, inkColour
	to.Tick.Marker, to.Tick.Length = plot.ConstantTicks(a.ticks), 4
	to.Padding = 0
}

// labelRoom is left for an axis label, beside the plot.
const labelRoom vg.Length = 16

// drawAxisLabels stands in for gonum's own labels, which on a log scale push the data away from the top.
func drawAxisLabels(area, data draw.Canvas, x, y axis) {
	style := textStyle(10.5)
	style.XAlign = draw.XCenter
	area.FillText(style, vg.Point{X: data.Center().X, Y: area.Min.Y}, x.label)
	style.Rotation = math.Pi / 2
	area.FillText(style, vg.Point{X: area.Min.X + style.Font.Size, Y: data.Center().Y}, y.label)
}

// roundUp returns the least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least v.
func roundUp(v float64) float64 {
	decade := math.Pow10(int(math.Floor(math.Log10(v))))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*decade >= v {
			return multiple * decade
		}
	}
	return 10 * decade
}

// shortestMS is the foot of a duration axis: a log scale has no zero, and lower decades would only squeeze the rest.
const shortestMS = 0.01

// durationAxis is a log scale of milliseconds. It spans at least a decade, so that noise does not look like a fault.
func durationAxis(title string, lines []line) axis {
	least, greatest := yRange(lines)
	low, high := max(least/1.05, shortestMS), max(greatest*1.15, shortestMS)
	a := axis{label: title + " (log scale)", log: true, min: 1 / roundUp(1/low)}
	a.max = max(roundUp(high), 10*a.min)
	multiples := []float64{1}
	if a.max/a.min <= 500 {
		multiples = []float64{1, 2, 5}
	}
	const slack = 1.0001 // Tenths are inexact in binary.
	for exponent := -2; math.Pow10(exponent) <= a.max*slack; exponent++ {
		for _, multiple := range multiples {
			ms := multiple * math.Pow10(exponent)
			label := decimal(ms, 2) + " ms"
			if ms >= 1000 {
				label = seconds(ms)
			}
			if ms*slack >= a.min && ms <= a.max*slack {
				a.ticks = append(a.ticks, plot.Tick{Value: min(max(ms, a.min), a.max), Label: label})
			}
		}
	}
	return a
}

// percentileAxis is a log scale of 1/(1-p), on which each further nine takes the same room.
func percentileAxis(samples int64) axis {
	a := axis{label: "Percentile (log scale)", log: true, min: 1, max: max(float64(samples)*1.3, 100)}
	for nines := 0; math.Pow10(nines) <= a.max; nines++ {
		label := decimal(100-math.Pow10(2-nines), max(nines-2, 0)) + "%"
		if a.max > 1e6 && nines > 2 && nines%2 == 1 {
			label = "" // Long labels would touch.
		}
		a.ticks = append(a.ticks, plot.Tick{Value: math.Pow10(nines), Label: label})
	}
	return a
}

// timeAxis is a scale of seconds, labelled in minutes or hours for a long run.
func timeAxis(from, to float64) axis {
	if to <= from {
		to = from + 1
	}
	unit, name := 1.0, "seconds"
	switch {
	case to-from > 5*3600:
		unit, name = 3600, "hours"
	case to-from > 300:
		unit, name = 60, "minutes"
	}
	return axis{label: "Time since the load began (" + name + ")", min: from, max: to, ticks: linearTicks(from, to, unit)}
}

// rateAxis starts at zero, so that heights compare.
func rateAxis(lines []line) axis {
	_, greatest := yRange(lines)
	top := max(greatest*1.1, 1)
	return axis{label: "Fires a second", max: top, ticks: linearTicks(0, top, 1)}
}

func linearTicks(from, to, unit float64) []plot.Tick {
	const mostSteps = 8
	step := roundUp((to - from) / unit / mostSteps)
	var ticks []plot.Tick
	for i := int(math.Ceil(from / unit / step)); float64(i)*step*unit <= to; i++ {
		ticks = append(ticks, plot.Tick{Value: float64(i) * step * unit, Label: decimal(float64(i)*step, 3)})
	}
	return ticks
}
