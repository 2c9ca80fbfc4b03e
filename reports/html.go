package reports

import (
	"embed"
	"html/template"
	"io"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

//go:embed page
var pageFiles embed.FS

var pageTemplate = template.Must(template.New("report.html").Funcs(template.FuncMap{
	"classRows":         classRows,
	"count":             count,
	"duration":          duration,
	"failoverMS":        failoverMS,
	"instant":           instant,
	"notDurable":        notDurable,
	"ordinal":           func(index int) int { return index + 1 },
	"percent":           percent,
	"position":          position,
	"rounded":           rounded,
	"runName":           runName,
	"scheduled":         func(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02 15:04:05.000 UTC") },
	"seconds":           seconds,
	"thresholdLimit":    thresholdLimit,
	"thresholdMeasured": thresholdMeasured,
	"thresholdOutcome":  thresholdOutcome,
	"toleratedRows":     toleratedRows,
	"verdictWord":       verdictWord,
	"violationTotal":    violationTotal,
	"whereabouts":       whereabouts,
}).ParseFS(pageFiles, "page/*"))

type page struct {
	Verdict  result.Verdict
	Headline headline
	Headings [][2]string
	Runs     []runSection
	// Compared are the plots that show several engines.
	Compared []*figure
}

func (page) Kind() string { return "report" }

type runSection struct {
	result.Run
	// Figures are the run's cells in the overview, after its names.
	Figures []string
	Plots   []*figure
}

// figure is a plot as the page shows it.
type figure struct {
	Title, Caption string
	svg            []byte
}

// SVG returns the plot as markup. The SVG writer has escaped each label in it.
func (f *figure) SVG() template.HTML { return template.HTML(f.svg) }

func writeHTML(w io.Writer, summary result.Summary, assets, compared [][]asset) error {
	p := page{Verdict: summary.Verdict, Headline: headlineOf(summary), Headings: overviewHeadings}
	p.Headline.Caveats = append(firstReasons(summary), p.Headline.Caveats...)
	for i, run := range summary.Runs {
		p.Runs = append(p.Runs, runSection{Run: run, Figures: overviewRow(run, " / ")[nameColumns:], Plots: figuresOf(assets[i])})
		p.Compared = append(p.Compared, figuresOf(compared[i])...)
	}
	return pageTemplate.Execute(w, p)
}

// firstReasons says why a suite missed a threshold or proved nothing, as the run that did may be screens away.
// A violation's sentence says it already.
func firstReasons(summary result.Summary) (reasons []string) {
	const most = 3
	if summary.Verdict != result.ThresholdMissed && summary.Verdict != result.Inconclusive {
		return nil
	}
	for _, run := range withVerdict(summary.Runs, summary.Verdict) {
		if len(run.Reasons) > 0 && len(reasons) < most {
			reasons = append(reasons, runTitle(run)+": "+oneLine(run.Reasons[0]))
		}
	}
	return reasons
}

func figuresOf(assets []asset) (figures []*figure) {
	for _, a := range assets {
		if a.figure != nil {
			figures = append(figures, a.figure)
		}
	}
	return figures
}

func failoverMS(f result.Failover) float64 { return f.DetectionMS + f.TakeoverMS + f.CatchUpMS }

// percent writes part of whole for a reader or for CSS.
func percent(part, whole float64) string {
	if whole <= 0 {
		return "0%"
	}
	return decimal(100*min(max(part/whole, 0), 1), 1) + "%"
}

// position places a moment between the first and the last of its timeline.
func position(moment result.Moment, timeline []result.Moment) string {
	first, last := moment.AtMS, moment.AtMS
	for _, m := range timeline {
		first, last = min(first, m.AtMS), max(last, m.AtMS)
	}
	return percent(moment.AtMS-first, last-first)
}
