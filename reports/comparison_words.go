package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/compare"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	figureNameColumns = 2
	// mostDifferences is for readers; compare.json has them all.
	mostDifferences = 30
)

func pageOf(c compare.Comparison) comparisonPage {
	page := comparisonPage{
		Comparison: c, Headline: comparisonHeadline(c), Conditions: differenceRows("condition", c.Environment),
		Key: fmt.Sprintf("OLD is %s and NEW is %s. Figures are medians, with %s intervals. A change is significant at p ≤ %.2g. An outcome in parentheses does not gate.",
			oneLine(c.Old), oneLine(c.New), share(compare.Confidence), c.Level),
	}
	for _, s := range c.Scenarios {
		section := comparisonSection{
			Scenario: s, Keys: differenceRows("scenario key", s.Definition),
			Title:    fmt.Sprintf("%s: %s, from %d old and %d new runs", scenarioTitle(s), s.Verdict, s.OldRepeats, s.NewRepeats),
			Findings: findings(result.Run{Reasons: s.Reasons, Notes: s.Notes}, 0),
		}
		if len(s.Figures) > 0 {
			section.Rows = [][]string{{"figure", "outcome", "OLD", "NEW", "change", "p"}}
		}
		for _, f := range s.Figures {
			section.Rows = append(section.Rows, figureRow(f))
		}
		page.Sections = append(page.Sections, section)
	}
	return page
}

func scenarioTitle(s compare.Scenario) string {
	return runTitle(result.Run{Scenario: s.Scenario, Engine: s.Engine})
}

func comparisonHeadline(c compare.Comparison) headline {
	tolerance := share(c.Tolerance)
	named := func(verdict result.Verdict) string {
		return scenariosWhere(c, func(s compare.Scenario) bool { return s.Verdict == verdict })
	}
	var h headline
	about := func(subjects, format string) {
		if subjects != "" {
			h.Caveats = append(h.Caveats, fmt.Sprintf(format, subjects))
		}
	}
	worse := figuresWith(c, compare.Worse, true)
	switch c.Verdict {
	case result.Pass:
		h.Sentence = fmt.Sprintf("Pass: no gating figure is worse by more than %s in %s.", tolerance, named(result.Pass))
	case result.Violated:
		h.Sentence = fmt.Sprintf("Violation: NEW broke a promise in %s.", named(result.Violated))
		about(worse, "Also worse: %s.")
	case compare.Regression:
		h.Sentence = fmt.Sprintf("Regression beyond %s: %s.", tolerance, worse)
	default:
		h.Sentence = fmt.Sprintf("Inconclusive: a regression beyond %s is neither shown nor ruled out in %s.",
			tolerance, cmp.Or(named(result.Inconclusive), "these runs"))
	}
	if c.Verdict != result.Inconclusive {
		about(named(result.Inconclusive), "Inconclusive: %s.")
	}
	if unclear := figuresWith(c, compare.Unclear, true); unclear != "" {
		h.Caveats = append(h.Caveats, fmt.Sprintf("Too noisy, or too near the tolerance, to tell: %s. More repeats or longer runs narrow the intervals.", unclear))
	}
	about(figuresWith(c, compare.Unmeasured, true), "Some runs did not measure %s.")
	about(figuresWith(c, compare.Worse, false), "Worse, but not gating: %s.")
	about(scenariosWhere(c, missedThreshold), "NEW missed a threshold in %s, which this verdict leaves to qbench run.")
	about(scenariosWhere(c, func(s compare.Scenario) bool { return passedByTheClock(s, c.Tolerance) }),
		"In %s, the database's clock is known too roughly to show so small a change in lateness, and more was allowed.")
	about(named(result.Skipped), "Not compared: %s.")
	for _, sentence := range c.Reasons {
		h.Caveats = append(h.Caveats, oneLine(sentence))
	}
	return h
}

func scenariosWhere(c compare.Comparison, applies func(compare.Scenario) bool) string {
	var titles []string
	for _, s := range c.Scenarios {
		if applies(s) {
			titles = append(titles, scenarioTitle(s))
		}
	}
	return fewOf(titles, "other scenario")
}

func missedThreshold(s compare.Scenario) bool {
	return slices.ContainsFunc(s.New, func(r compare.Run) bool { return r.Verdict == result.ThresholdMissed })
}

// passedByTheClock reports whether a gating figure is within only what the clock's uncertainty adds to the tolerance.
func passedByTheClock(s compare.Scenario, tolerance float64) bool {
	return slices.ContainsFunc(s.Figures, func(f compare.Figure) bool {
		return f.Gates && f.Outcome == compare.Within && !f.AtLeast && f.Interval.High > tolerance*f.Old.Median
	})
}

// figuresWith writes "acquire_p50 +31.0% in steady (go engine)" for the figures that had an outcome.
func figuresWith(c compare.Comparison, outcome compare.Outcome, gates bool) string {
	var phrases []string
	for _, s := range c.Scenarios {
		var names []string
		for _, f := range s.Figures {
			switch {
			case f.Outcome != outcome || f.Gates != gates:
			case outcome == compare.Unmeasured:
				names = append(names, f.Name)
			default:
				names = append(names, f.Name+" "+change(f, f.Change))
			}
		}
		if len(names) > 0 {
			phrases = append(phrases, strings.Join(names, ", ")+" in "+scenarioTitle(s))
		}
	}
	return fewOf(phrases, "more scenario")
}

func figureRow(f compare.Figure) []string {
	name, outcome := f.Name, string(f.Outcome)
	if f.Unit == result.UnitMillis {
		name += ", ms"
	}
	if !f.Gates {
		outcome = "(" + outcome + ")"
	}
	row := []string{name, outcome, estimateCell(f.Old), estimateCell(f.New)}
	if len(f.Old.Values) == 0 || len(f.New.Values) == 0 {
		return append(row, absent, absent)
	}
	return append(row, withInterval(f.Change, f.Interval, func(v float64) string { return change(f, v) }), fmt.Sprintf("%.2g", f.P))
}

func estimateCell(e compare.Estimate) string {
	if len(e.Values) == 0 {
		return absent
	}
	return withInterval(e.Median, e.Interval, threeDigits)
}

func withInterval(value float64, interval *compare.Interval, write func(float64) string) string {
	if interval == nil {
		return write(value)
	}
	return fmt.Sprintf("%s [%s, %s]", write(value), write(interval.Low), write(interval.High))
}

// threeDigits is finer than rounded, which would hide a change of several percent.
func threeDigits(v float64) string {
	if v == 0 {
		return "0"
	}
	return decimal(v, max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0))
}

// change writes an amount as a share of the old median, if there is one.
func change(f compare.Figure, amount float64) string {
	if f.Old.Median == 0 {
		return strings.TrimSpace(fmt.Sprintf("%+.3g %s", amount, f.Unit))
	}
	percent := 100 * amount / f.Old.Median
	if math.Abs(percent) >= 1000 {
		return english.Sprintf("%+.0f%%", percent)
	}
	return fmt.Sprintf("%+.1f%%", percent)
}

func share(fraction float64) string { return decimal(100*fraction, 2) + "%" }

func differenceRows(subject string, differences []compare.Difference) [][]string {
	if len(differences) == 0 {
		return nil
	}
	rows := [][]string{{subject, "OLD", "NEW"}}
	for _, d := range differences[:min(len(differences), mostDifferences)] {
		rows = append(rows, []string{oneLine(d.Name), oneLine(cmp.Or(d.Old, "none")), oneLine(cmp.Or(d.New, "none"))})
	}
	if more := len(differences) - mostDifferences; more > 0 {
		rows = append(rows, []string{fmt.Sprintf("%d more in %s", more, comparisonJSON), "…", "…"})
	}
	return rows
}
