package reports

import (
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/scenarios/result"
)

// timelineChart plots a metric's p50, p95 and p99 in each interval.
func timelineChart(run result.Run, m metric) chart {
	c := chartOverTime(run, m.stem+"-timeline", m.title)
	c.caption = m.meaning + ", in each interval. A gap is an interval with no sample."
	c.lines = []line{
		percentileLine(run, m, 99).drawn("p99", draw.LineStyle{Color: vermilion, Width: 1.1, Dashes: solid}),
		percentileLine(run, m, 95).drawn("p95", draw.LineStyle{Color: inkColour, Width: 1.1, Dashes: dotted}),
		percentileLine(run, m, 50).drawn("p50", draw.LineStyle{Color: blue, Width: 1.8, Dashes: dashed}),
	}
	c.y = durationAxis(m.title, c.lines)
	return c
}

// throughputChart plots the rate at which occurrences came due against the rate of starts.
func throughputChart(run result.Run) chart {
	c := chartOverTime(run, "throughput", "Offered and achieved fires")
	c.caption = "Achieved below offered means that a backlog grows, and above it that the cluster catches up."
	c.lines = []line{
		rateLine(run, started).drawn("achieved", draw.LineStyle{Color: sky, Width: 2.2, Dashes: solid}),
		rateLine(run, offered).drawn("offered", draw.LineStyle{Color: inkColour, Width: 1, Dashes: dashed}),
	}
	c.y = rateAxis(c.lines)
	return c
}

func percentileLine(run result.Run, m metric, percentile float64) (l line) {
	for _, interval := range run.Timeline {
		if h := m.ofInterval(interval); isEmpty(h) {
			l.gap()
		} else {
			l.add(middle(interval), microsToMS(h.ValueAtPercentile(percentile)))
		}
	}
	return l
}

func started(interval result.Interval) int64 { return interval.Started }
func offered(interval result.Interval) int64 { return interval.Offered }

func rateLine(run result.Run, count func(result.Interval) int64) (l line) {
	for _, interval := range run.Timeline {
		if length := (interval.To - interval.From).Seconds(); length > 0 {
			l.add(middle(interval), float64(count(interval))/length)
		}
	}
	return l
}

func chartOverTime(run result.Run, stem, subject string) chart {
	c := chart{stem: stem, title: subject + " over time: " + runTitle(run)}
	c.overTimeOf([]result.Run{run})
	return c
}

func middle(interval result.Interval) float64 { return (interval.From + interval.To).Seconds() / 2 }
