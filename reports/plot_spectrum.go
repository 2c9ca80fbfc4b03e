package reports

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/result"
)

var (
	healthyColours = []color.Color{blue, green, sky, inkColour}
	faultedColours = []color.Color{vermilion, purple, orange}
)

// distribution is a phase's samples, or those of several phases.
type distribution struct {
	label     string
	faulted   bool
	histogram *hdrhistogram.Histogram
}

// spectrumChart plots a metric against its percentiles, with a line for each phase.
func spectrumChart(run result.Run, m metric) chart {
	c := chart{
		stem:    m.stem + "-spectrum",
		title:   m.title + " by percentile: " + runTitle(run),
		caption: m.meaning + ", for each phase. The tail is to the right, and a dot marks the slowest sample.",
	}
	var samples int64
	colours := map[bool][]color.Color{false: healthyColours, true: faultedColours}
	for i, d := range distributions(run.Phases, m) {
		style := draw.LineStyle{Color: colours[d.faulted][0], Width: 1.4, Dashes: dashes[i]}
		colours[d.faulted] = colours[d.faulted][1:]
		if d.faulted {
			style.Width = 2.2
		}
		c.lines = append(c.lines, spectrumLine(d, style))
		samples = max(samples, d.histogram.TotalCount())
	}
	c.x, c.y = percentileAxis(samples), durationAxis(m.title, c.lines)
	return c
}

// distributions returns the phases that have samples, merged if there are more than colours to tell them apart.
func distributions(phases []result.Phase, m metric) []distribution {
	all := distributionsOfPhases(phases, m)
	var healthy, faulted []distribution
	for _, d := range all {
		if d.faulted {
			faulted = append(faulted, d)
		} else {
			healthy = append(healthy, d)
		}
	}
	if len(healthy) <= len(healthyColours) && len(faulted) <= len(faultedColours) {
		return all
	}
	var merged []distribution
	if len(healthy) > 0 {
		merged = append(merged, merge("healthy", healthy))
	}
	if len(faulted) > 0 {
		merged = append(merged, merge("faulted", faulted))
	}
	worst := slices.MaxFunc(all, func(a, b distribution) int {
		return cmp.Compare(a.histogram.ValueAtPercentile(99), b.histogram.ValueAtPercentile(99))
	})
	worst.label = "worst p99: " + worst.label
	return append(merged, worst)
}

func distributionsOfPhases(phases []result.Phase, m metric) (all []distribution) {
	for _, phase := range phases {
		if histogram := m.ofPhase(phase); !isEmpty(histogram) {
			all = append(all, distribution{label: phase.Name, faulted: phase.Faulted, histogram: histogram})
		}
	}
	return all
}

func merge(kind string, parts []distribution) distribution {
	sum := result.NewHistogram()
	for _, part := range parts {
		sum.Merge(part.histogram)
	}
	label := fmt.Sprintf("%s (%s)", kind, english.Count(len(parts), "phase"))
	return distribution{label: label, faulted: parts[0].faulted, histogram: sum}
}

// spectrumLine ends where the samples do: n of them say nothing of what is rarer than one in n.
func spectrumLine(d distribution, style draw.LineStyle) line {
	const pointsPerDecade = 20
	samples := float64(d.histogram.TotalCount())
	var rarities, percentiles []float64
	for step := 0.0; math.Pow(10, step/pointsPerDecade) < samples; step++ {
		rarity := math.Pow(10, step/pointsPerDecade)
		rarities, percentiles = append(rarities, rarity), append(percentiles, 100-100/rarity)
	}
	rarities, percentiles = append(rarities, samples), append(percentiles, 100)
	l := line{label: d.label, style: style, markEnd: true}
	for i, micros := range d.histogram.ValueAtPercentilesSlice(percentiles) {
		l.add(rarities[i], microsToMS(micros))
	}
	return l
}
