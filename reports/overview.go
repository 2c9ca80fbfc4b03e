package reports

import (
	"fmt"
	"strings"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/result"
)

// The overview has a row for each run, the same in the terminal, Markdown and HTML.
// Its first nameColumns columns hold words, and the others figures.
const nameColumns = 3

// overviewHeadings are in two lines each.
var overviewHeadings = [][2]string{
	{"", "scenario"}, {"", "engine"}, {"", "verdict"}, {"", "fires"}, {"", "fires/s"},
	{"lost/doubled/", "recovered"}, {"acquire ms", "p50/p99"}, {"lateness ms", "p50/p99"}, {"", "failover"}, {"SQL", "/fire"},
}

// runName tells the repeats of a scenario apart.
func runName(run result.Run) string {
	if run.Repeat == 0 {
		return oneLine(run.Scenario)
	}
	return fmt.Sprintf("%s #%d", oneLine(run.Scenario), run.Repeat)
}

// overviewRow puts separator between the figures that share a cell.
func overviewRow(run result.Run, separator string) []string {
	row := []string{runName(run), oneLine(run.Engine), oneLine(string(run.Verdict))}
	if run.Verdict == result.Skipped {
		for len(row) < len(overviewHeadings) {
			row = append(row, absent)
		}
		return row
	}
	percentiles := func(p result.Percentiles) string {
		if p.Count == 0 {
			return absent
		}
		return rounded(p.P50) + separator + rounded(p.P99)
	}
	failover := absent
	if run.FailoverMS > 0 {
		failover = duration(run.FailoverMS)
	}
	statements := absent
	if run.StatementsPerFire > 0 {
		statements = rounded(run.StatementsPerFire)
	}
	outcomes := []string{violations(run, run.Counts.Lost), violations(run, run.Counts.Doubled), count(run.Counts.Recovered)}
	return append(row, count(fires(run)), rounded(run.FiresPerSecond), strings.Join(outcomes, separator),
		percentiles(run.AcquireMS), percentiles(run.LatenessMS), failover, statements)
}

// violationsInBrief is how many violations of a run the terminal and Markdown spell out.
const violationsInBrief = 5

// findings lists a run's reasons, notes and first few violations, each as one labelled line.
func findings(run result.Run, mostViolations int) []string {
	var lines []string
	for _, reason := range run.Reasons {
		lines = append(lines, "Reason: "+oneLine(reason))
	}
	for _, note := range run.Notes {
		lines = append(lines, "Note: "+oneLine(note))
	}
	shown := firstViolations(run.Violations, mostViolations)
	for _, v := range shown {
		lines = append(lines, oneLine(fmt.Sprintf("Violation: %s, %s: %s", v.Class, whereabouts(v), v.Message)))
	}
	if more := violationTotal(run) - int64(len(shown)); more > 0 && len(shown) > 0 {
		lines = append(lines, fmt.Sprintf("And %s.", english.Count(more, "more violation")))
	}
	return lines
}

// firstViolations takes from each class in turn, so that a flood of one does not hide another.
func firstViolations(all []result.Violation, most int) []result.Violation {
	var rounds [][]result.Violation
	seen := map[result.Class]int{}
	for _, v := range all {
		if seen[v.Class] == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[seen[v.Class]] = append(rounds[seen[v.Class]], v)
		seen[v.Class]++
	}
	var first []result.Violation
	for _, round := range rounds {
		first = append(first, round...)
	}
	return first[:min(most, len(first))]
}

func violationTotal(run result.Run) (sum int64) {
	for _, class := range result.Classes() {
		sum += *run.Counts.Of(class)
	}
	return sum
}

// whereabouts names a violation's trigger, time, nodes and the faults then active.
func whereabouts(v result.Violation) string {
	text := fmt.Sprintf("%s at %s", v.Trigger, instant(v.AtMS))
	if len(v.Nodes) > 0 {
		text += " on " + nodeList(v.Nodes)
	}
	if len(v.Faults) > 0 {
		text += " during " + series(v.Faults)
	}
	return text
}

// instant writes a time since the load began, finely enough to order a violation's moments.
func instant(ms float64) string { return english.Sprintf("%.3f s", ms/1000) }
