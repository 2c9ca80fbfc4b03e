package reports

import (
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/result"
)

// headline is a verdict in plain words.
type headline struct {
	Sentence string
	// Caveats say what else a reader must know before relying on Sentence.
	Caveats []string
}

func (h headline) lines() []string { return append([]string{h.Sentence}, h.Caveats...) }

func headlineOf(summary result.Summary) headline {
	return headline{Sentence: verdictSentence(summary), Caveats: caveats(summary)}
}

// runSentence gives one run's verdict in the words of a headline.
func runSentence(run result.Run) string {
	return verdictSentence(result.Summary{Verdict: run.Verdict, Runs: []result.Run{run}})
}

func verdictSentence(summary result.Summary) string {
	ran := selectRuns(summary.Runs, func(r result.Run) bool { return r.Verdict != result.Skipped })
	if len(ran) == 0 {
		return fmt.Sprintf("%s: no scenario ran%s.", verdictWord(summary.Verdict), onEngines(summary.Runs))
	}
	decisive := withVerdict(ran, summary.Verdict)
	work := fmt.Sprintf("%s in %s%s", english.Count(total(ran, fires), "fire"), extent(ran), onEngines(ran))
	word, broken := verdictWord(summary.Verdict), violationCounts(ran)
	clean := "none lost, doubled or early"
	if broken != "" {
		clean = "accepted " + broken + " in " + scenarioList(selectRuns(ran, hasViolations))
	}

	switch summary.Verdict {
	case result.Pass:
		if broken != "" {
			word += " with accepted violations"
		}
		return fmt.Sprintf("%s: %s; %s.", word, work, clean)
	case result.ThresholdMissed:
		return fmt.Sprintf("%s in %s: %s; %s.", word, scenarioList(decisive), work, clean)
	case result.Violated:
		if found := violationCounts(decisive); found != "" {
			return fmt.Sprintf("%s: %s in %s, among %s.", word, found, scenarioList(decisive), work)
		}
		return fmt.Sprintf("%s in %s: %s.", word, scenarioList(decisive), work)
	}
	return fmt.Sprintf("%s: %s%s proved neither a pass nor a failure.", word, scenarioList(decisive), onEngines(decisive))
}

// extent counts scenarios, and also the runs if a scenario had several, as repeats or on several engines.
func extent(runs []result.Run) string {
	scenarios := len(distinct(runs, func(r result.Run) string { return r.Scenario }))
	if scenarios == len(runs) {
		return english.Count(scenarios, "scenario")
	}
	return english.Count(len(runs), "run") + " of " + english.Count(scenarios, "scenario")
}

func caveats(summary result.Summary) []string {
	sentences := saturatedRates(summary.Runs)
	about := func(runs []result.Run, format string) {
		if len(runs) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, scenarioList(runs)))
		}
	}
	if summary.Verdict != result.Pass && summary.Verdict != result.ThresholdMissed {
		others := selectRuns(summary.Runs, func(r result.Run) bool { return r.Verdict != result.Violated && hasViolations(r) })
		about(others, "Also counted, in %s: "+violationCounts(others)+".")
		about(withVerdict(summary.Runs, result.ThresholdMissed), "A threshold was missed in %s.")
	}
	if summary.Verdict != result.Inconclusive {
		about(withVerdict(summary.Runs, result.Inconclusive), "Inconclusive: %s.")
	}
	about(withVerdict(summary.Runs, result.Skipped), "Skipped, so not tested: %s.")
	for _, c := range classes {
		if affected := selectRuns(summary.Runs, func(r result.Run) bool { return c.of(r) > 0 }); c.caveat != "" {
			about(affected, english.Count(total(affected, c.of), "occurrence")+" in %s "+c.caveat+".")
		}
	}
	about(selectRuns(summary.Runs, func(r result.Run) bool { return r.Saturated != nil && !*r.Saturated }),
		"The cluster was not saturated in %s: the rate is that of the load, and not its limit.")
	about(selectRuns(summary.Runs, notDurable),
		"The database did not commit durably in %s: the figures flatter it, and a crash can undo a fire.")
	return sentences
}

// saturatedRates gives the figure that a saturating run is made for.
func saturatedRates(runs []result.Run) []string {
	var rates []string
	for _, run := range runs {
		if run.Saturated != nil && *run.Saturated && run.Verdict != result.Inconclusive {
			rates = append(rates, rounded(run.FiresPerSecond)+" fires a second in "+runTitle(run))
		}
	}
	if len(rates) == 0 {
		return nil
	}
	return []string{"At its limit, the cluster started " + fewOf(rates, "other run") + "."}
}

// notDurable is false for a run that ended before it met a database.
func notDurable(run result.Run) bool {
	database := run.Environment.Database
	return run.Verdict != result.Skipped && database.Kind != "" && !database.Durable
}

func verdictWord(verdict result.Verdict) string {
	switch verdict {
	case result.Pass:
		return "Pass"
	case result.Violated:
		return "Violation"
	case result.ThresholdMissed:
		return "Threshold missed"
	case result.Skipped:
		return "Skipped"
	}
	return "Inconclusive"
}

// fires counts the occurrences that ran.
func fires(run result.Run) int64 { return run.Counts.Fired + run.Counts.Recovered + run.Counts.Doubled }

func hasViolations(run result.Run) bool { return violationTotal(run) > 0 }

// violationCounts writes "3 lost and 2 doubled", or nothing.
func violationCounts(runs []result.Run) string {
	var parts []string
	for _, class := range result.Classes() {
		if n := total(runs, func(r result.Run) int64 { return *r.Counts.Of(class) }); n > 0 {
			parts = append(parts, count(n)+" "+string(class))
		}
	}
	return series(parts)
}

func scenarioList(runs []result.Run) string {
	return fewOf(distinct(runs, func(r result.Run) string { return r.Scenario }), "other scenario")
}

// fewOf lists the first names, and counts the rest by the given noun.
func fewOf(names []string, noun string) string {
	const mostNamed = 4
	if len(names) > mostNamed {
		names = append(names[:mostNamed-1], english.Count(len(names)-mostNamed+1, noun))
	}
	return series(names)
}

func onEngines(runs []result.Run) string {
	switch engines := distinct(runs, func(r result.Run) string { return r.Engine }); len(engines) {
	case 0:
		return ""
	case 1:
		return " on the " + engines[0] + " engine"
	default:
		return " on the " + series(engines) + " engines"
	}
}

func distinct(runs []result.Run, of func(result.Run) string) []string {
	var values []string
	for _, run := range runs {
		if value := oneLine(of(run)); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func total(runs []result.Run, of func(result.Run) int64) (sum int64) {
	for _, run := range runs {
		sum += of(run)
	}
	return sum
}

func selectRuns(runs []result.Run, keep func(result.Run) bool) []result.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r result.Run) bool { return !keep(r) })
}

func withVerdict(runs []result.Run, verdict result.Verdict) []result.Run {
	return selectRuns(runs, func(r result.Run) bool { return r.Verdict == verdict })
}
