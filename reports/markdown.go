package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

// markdownSyntax matches what has a meaning inside a line, bare links included.
// A user's text never begins a line, so list markers and the like need no care.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$@]|://")

func escapeMarkdown(text string) string {
	return strings.ReplaceAll(markdownSyntax.ReplaceAllString(text, `\$0`), "www.", `www\.`)
}

// largestMarkdown leaves room in GitHub's limit of 1 MiB for a step's summary, beyond which it shows none.
const largestMarkdown = 256 << 10

// markdown is a page that begins with its verdict. It is given plain text, and escapes it.
type markdown struct{ strings.Builder }

func (m *markdown) headline(h headline) {
	fmt.Fprintf(m, "## %s\n", escapeMarkdown(h.Sentence))
	for _, caveat := range h.Caveats {
		fmt.Fprintf(m, "\n%s\n", escapeMarkdown(caveat))
	}
}

func (m *markdown) heading(text string) { fmt.Fprintf(m, "\n### %s\n", escapeMarkdown(text)) }

// list takes lines that begin with a label of ours.
func (m *markdown) list(lines []string) {
	if len(lines) > 0 {
		m.WriteString("\n")
	}
	for _, line := range lines {
		fmt.Fprintf(m, "- %s\n", escapeMarkdown(line))
	}
}

// table takes the headings as its first row. Its first nameColumns columns hold words.
func (m *markdown) table(rows [][]string, nameColumns int) {
	m.WriteString("\n")
	for i, row := range rows {
		for _, cell := range row {
			m.WriteString("| " + escapeMarkdown(cell) + " ")
		}
		m.WriteString("|\n")
		if i == 0 {
			m.WriteString(strings.Repeat("| --- ", nameColumns) + strings.Repeat("| ---: ", len(row)-nameColumns) + "|\n")
		}
	}
}

// folded hides what write adds until the reader asks for it.
func (m *markdown) folded(title string, write func()) {
	fmt.Fprintf(m, "\n<details><summary>%s</summary>\n", title)
	write()
	m.WriteString("\n</details>\n")
}

func (m *markdown) writeTo(w io.Writer) error {
	text := m.String()
	if len(text) > largestMarkdown {
		text = text[:strings.LastIndex(text[:largestMarkdown], "\n")+1]
		if strings.Count(text, "\n<details>") > strings.Count(text, "\n</details>") {
			text += "\n</details>\n"
		}
		text += "\nThe rest is left out here. The HTML report has it all.\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

// writeMarkdown puts what failed before the table, and folds away what did not.
func writeMarkdown(w io.Writer, summary result.Summary) error {
	var m markdown
	m.headline(headlineOf(summary))
	listFindings := func(runs []result.Run) {
		for _, run := range runs {
			m.heading(runTitle(run))
			m.list(findings(run, violationsInBrief))
		}
	}
	noted := selectRuns(summary.Runs, func(r result.Run) bool { return len(findings(r, 1)) > 0 })
	for _, verdict := range []result.Verdict{result.Violated, result.Inconclusive, result.ThresholdMissed} {
		listFindings(withVerdict(noted, verdict))
	}
	if len(summary.Runs) > 0 {
		m.table(overviewRows(summary.Runs), nameColumns)
	}
	if rows := thresholdRows(summary.Runs); len(rows) > 1 {
		m.folded("Thresholds", func() { m.table(rows, 4) })
	}
	if others := append(withVerdict(noted, result.Pass), withVerdict(noted, result.Skipped)...); len(others) > 0 {
		m.folded("Notes on the runs that passed or were skipped", func() { listFindings(others) })
	}
	described := selectRuns(summary.Runs, func(r result.Run) bool { return r.Environment.Database.Kind != "" })
	m.list(distinct(described, func(r result.Run) string {
		e := r.Environment
		return fmt.Sprintf("Measured on %s %s; %s; qbench %s.", e.Database.Kind, e.Database.Version, e.Machine, e.Version)
	}))
	return m.writeTo(w)
}

func overviewRows(runs []result.Run) [][]string {
	rows := make([][]string, 1, 1+len(runs))
	for _, heading := range overviewHeadings {
		rows[0] = append(rows[0], strings.NewReplacer("/ ", "/", " /", "/").Replace(strings.TrimSpace(heading[0]+" "+heading[1])))
	}
	for _, run := range runs {
		rows = append(rows, overviewRow(run, " / "))
	}
	return rows
}

func thresholdRows(runs []result.Run) [][]string {
	rows := [][]string{{"scenario", "engine", "threshold", "outcome", "limit", "measured"}}
	for _, run := range runs {
		for _, t := range run.Thresholds {
			rows = append(rows, []string{runName(run), oneLine(run.Engine), oneLine(t.Title()), thresholdOutcome(t), thresholdLimit(t), thresholdMeasured(t)})
		}
	}
	return rows
}
