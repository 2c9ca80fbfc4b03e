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

func writeMarkdown(w io.Writer, summary result.Summary) error {
	var text strings.Builder
	h := headlineOf(summary)
	fmt.Fprintf(&text, "## %s\n", escapeMarkdown(h.Sentence))
	for _, caveat := range h.Caveats {
		fmt.Fprintf(&text, "\n%s\n", escapeMarkdown(caveat))
	}
	if len(summary.Runs) > 0 {
		text.WriteString("\n" + markdownTable(summary.Runs))
	}
	for _, run := range summary.Runs {
		lines := findings(run, violationsInBrief)
		if len(lines) > 0 {
			fmt.Fprintf(&text, "\n### %s\n\n", escapeMarkdown(runTitle(run)))
		}
		for _, line := range lines {
			fmt.Fprintf(&text, "- %s\n", escapeMarkdown(line))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func markdownTable(runs []result.Run) string {
	rows := make([][]string, 2, 2+len(runs))
	for i, heading := range overviewHeadings {
		alignment := "---:"
		if i < nameColumns {
			alignment = "---"
		}
		rows[0] = append(rows[0], strings.ReplaceAll(strings.TrimSpace(heading[0]+" "+heading[1]), "/ ", "/"))
		rows[1] = append(rows[1], alignment)
	}
	for _, run := range runs {
		rows = append(rows, overviewRow(run, " / "))
	}
	var table strings.Builder
	for _, row := range rows {
		for _, cell := range row {
			table.WriteString("| " + escapeMarkdown(cell) + " ")
		}
		table.WriteString("|\n")
	}
	return table.String()
}
