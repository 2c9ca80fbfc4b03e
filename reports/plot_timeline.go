package reports

import (
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/scenarios/result"
)

// timelineChart plots a metric's p50, p95 and p99 in each interval.
func timelineChart(run result.Run, m metric) chart {
	c := chartOverTime(run, m.stem+"-timeline", m.title)
	c.caption = m.meaning + ", in each interval. A gap is an interval with no sample."
	percentiles := []float64{99, 95, 50}
	c.lines = []line{
		{label: "p99", style: draw.LineStyle{Color: vermilion, Width: 1.1, Dashes: solid}},
		{label: "p95", style: draw.LineStyle{Color: inkColour, Width: 1.1, Dashes: dotted}},
		{label: "p50", style: draw.LineStyle{Color: blue, Width: 1.8, Dashes: dashed}},
	}
	for _, interval := range run.Timeline {
		h := m.ofInterval(interval)
		for i, percentile := range percentiles {
			if isEmpty(h) {
				c.lines[i].gap()
			} else {
				c.lines[i].add(middle(interval), microsToMS(h.ValueAtPercentile(percentile)))
			}
		}
	}
	c.y = durationAxis(m.title, c.lines)
	return c
}

// throughputChart plots the rate at which occurrences came due against the rate of starts.
func throughputChart(run result.Run) chart {
	c := chartOverTime(run, "throughput", "Offered and achieved fires")
	c.caption = "Achieved below offered means that a backlog grows, and above it that the cluster catches up."
	achieved := line{label: "achieved", style: draw.LineStyle{Color: sky, Width: 2.2, Dashes: solid}}
	offered := line{label: "offered", style: draw.LineStyle{Color: inkColour, Width: 1, Dashes: dashed}}
	for _, interval := range run.Timeline {
		if length := (interval.To - interval.From).Seconds(); length > 0 {
			achieved.add(middle(interval), float64(interval.Started)/length)
			offered.add(middle(interval), float64(interval.Offered)/length)
		}
	}
	c.lines = []line{achieved, offered}
	c.y = rateAxis(c.lines)
	return c
}

func chartOverTime(run result.Run, stem, subject string) chart {
	c := chart{stem: stem, title: subject + " over time: " + runTitle(run)}
	if n := len(run.Timeline); n > 0 {
		c.x = timeAxis(run.Timeline[0].From.Seconds(), run.Timeline[n-1].To.Seconds())
		c.faults = faultSpans(run.Faults, c.x)
	}
	return c
}

func middle(interval result.Interval) float64 { return (interval.From + interval.To).Seconds() / 2 }
