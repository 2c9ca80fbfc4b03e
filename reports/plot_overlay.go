package reports

import (
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/compare"
	"github.com/qbench/qbench/scenarios/result"
)

// traces are the repeats of one side, each a piece of the same line.
type traces struct {
	spectrum, median line
	// samples and seconds are the most that any repeat has.
	samples int64
	seconds float64
}

// overlays draws every repeat of both sides, so that the spread shows beside the change.
// It also says, in a sentence, which of them it could not draw.
func overlays(s compare.Scenario, number int) (charts []chart, unplotted string) {
	var unread []error
	trace := func(runs []compare.Run, m metric) (t traces) {
		for _, run := range runs {
			if err := t.add(run.Dir, m); err != nil {
				unread = append(unread, err)
			}
		}
		return t
	}
	// The dashes of several runs fill each other's gaps, so the sides also differ in shade and width.
	both := func(before, after line) []line {
		return []line{
			before.drawn("OLD", draw.LineStyle{Color: sky, Width: 1.8, Dashes: solid}),
			after.drawn("NEW", draw.LineStyle{Color: inkColour, Width: 0.8, Dashes: dashed}),
		}
	}
	for _, m := range metrics {
		before, after := trace(s.Old, m), trace(s.New, m)
		spectrum := chart{
			stem: fmt.Sprintf("%d-%s-spectrum", number, m.stem), title: m.title + " by percentile: " + scenarioTitle(s),
			caption: m.meaning + ", with a line for each run.",
			lines:   both(before.spectrum, after.spectrum), x: percentileAxis(max(before.samples, after.samples)),
		}
		timeline := chart{
			stem: fmt.Sprintf("%d-%s-timeline", number, m.stem), title: m.title + " p50 over time: " + scenarioTitle(s),
			caption: m.meaning + ": the median of each interval, with a line for each run.",
			lines:   both(before.median, after.median), x: timeAxis(0, max(before.seconds, after.seconds)),
		}
		spectrum.y, timeline.y = durationAxis(m.title, spectrum.lines), durationAxis(m.title, timeline.lines)
		if len(s.New) > 0 && len(s.Definition) == 0 {
			timeline.faults = faultSpans(s.New[0].Faults, timeline.x)
		}
		charts = append(charts, spectrum, timeline)
	}
	if len(unread) > 0 {
		unplotted = fmt.Sprintf("The plots lack %s, on which the verdict does not depend: %v.", english.Count(len(unread), "HDR log"), unread[0])
	}
	return charts, unplotted
}

func (t *traces) add(dir string, m metric) error {
	whole := result.NewHistogram()
	t.median.gap()
	err := eachLogged(dir, m, func(from, to time.Duration, h *hdrhistogram.Histogram) {
		if t.seconds = max(t.seconds, to.Seconds()); isEmpty(h) {
			t.median.gap()
			return
		}
		t.median.add(middle(result.Interval{From: from, To: to}), microsToMS(h.ValueAtPercentile(50)))
		whole.Merge(h)
	})
	if err != nil || isEmpty(whole) {
		return err
	}
	t.samples = max(t.samples, whole.TotalCount())
	t.spectrum.pieces = append(t.spectrum.pieces, spectrumLine(distribution{histogram: whole}, draw.LineStyle{}).pieces...)
	return nil
}
