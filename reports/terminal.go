package reports

import (
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/qbench/qbench/scenarios/result"
)

const (
	terminalColumns = 110
	widestName      = 24
)

// WriteTable writes the summary for a terminal or a log, with no control codes. The verdict comes last.
func WriteTable(w io.Writer, summary result.Summary) error {
	var text strings.Builder
	if len(summary.Runs) > 0 {
		text.WriteString(runTable(summary.Runs) + "\n")
	}
	for _, run := range summary.Runs {
		lines := findings(run, violationsInBrief)
		if len(lines) == 0 {
			continue
		}
		text.WriteString(wrap(runTitle(run), "", "  "))
		for _, line := range lines {
			text.WriteString(wrap(line, "  ", "    "))
		}
		text.WriteString("\n")
	}
	text.WriteString(headlineOf(summary).forTerminal())
	_, err := io.WriteString(w, text.String())
	return err
}

func (h headline) forTerminal() (text string) {
	for _, line := range append(h.Caveats, h.Sentence) {
		text += wrap(line, "", "  ")
	}
	return text
}

func runTitle(run result.Run) string { return oneLine(runName(run) + " (" + run.Engine + " engine)") }

func runTable(runs []result.Run) string {
	rows := make([][]string, 2, 2+len(runs))
	for _, heading := range overviewHeadings {
		rows[0], rows[1] = append(rows[0], heading[0]), append(rows[1], heading[1])
	}
	for _, run := range runs {
		rows = append(rows, overviewRow(run, "/"))
	}
	return alignedTable(rows, nameColumns)
}

// alignedTable sets the first columns, which hold words, to the left, and the others to the right.
func alignedTable(rows [][]string, nameColumns int) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			if i < nameColumns {
				row[i] = shorten(row[i], func(s string) bool { return columns(s) <= widestName })
			}
			widths[i] = max(widths[i], columns(row[i]))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-columns(cell))
			if i < nameColumns {
				row[i] = cell + padding
			} else {
				row[i] = padding + cell
			}
		}
		table.WriteString(strings.TrimRight(strings.Join(row, "  "), " ") + "\n")
	}
	return table.String()
}

// wrap breaks text between words, and ends it with a newline.
func wrap(text, firstIndent, laterIndent string) string {
	var lines strings.Builder
	line := firstIndent
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
			line += word
		case columns(line)+1+columns(word) > terminalColumns:
			lines.WriteString(line + "\n")
			line = laterIndent + word
		default:
			line += " " + word
		}
	}
	return lines.String() + line + "\n"
}

// columns measures text as a terminal shows it.
func columns(text string) (n int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
