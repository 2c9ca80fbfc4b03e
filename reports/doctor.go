package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
)

// WriteFindings writes the doctor's report for a terminal or a log, with no control codes. The verdict comes last.
func WriteFindings(w io.Writer, report doctor.Report) error {
	var text strings.Builder
	paragraph := func(indent, line string) { text.WriteString(wrap(oneLine(line), indent, "  ")) }
	if lines := examined(report); len(lines) > 0 {
		for _, line := range lines {
			paragraph("", line)
		}
		text.WriteString("\n")
	}
	for _, f := range report.Findings {
		fmt.Fprintf(&text, "%s  %s  [%s]\n", strings.ToUpper(string(f.Severity)), oneLine(f.Subject), f.Rule)
		if f.Where != "" {
			paragraph("  ", "At "+f.Where)
		}
		paragraph("  ", f.Message)
		text.WriteString(fixLines(f) + "\n")
	}
	for _, u := range report.Unchecked {
		fmt.Fprintf(&text, "UNCHECKED  %s  [%s]\n", oneLine(u.Subject), u.Rule)
		if u.CouldBeError {
			u.Reason = strings.TrimSuffix(u.Reason, ".") + ". This could be an error."
		}
		paragraph("  ", u.Reason)
		text.WriteString("\n")
	}
	paragraph("", diagnosis(report))
	_, err := io.WriteString(w, text.String())
	return err
}

func examined(report doctor.Report) (lines []string) {
	if db := report.Database; db != nil {
		lines = append(lines, "Database: "+db.Server)
		for _, set := range db.Tables {
			var schedulers []string
			for _, s := range set.Schedulers {
				schedulers = append(schedulers, fmt.Sprintf("%q (%s, %s)", s.Name, english.Count(s.Triggers, "trigger"), english.Count(s.Nodes, "live node")))
			}
			line := "Tables: " + set.Prefix + "*"
			if len(schedulers) > 0 {
				line += ", used by " + series(schedulers)
			}
			lines = append(lines, line)
		}
	}
	for _, note := range report.Notes {
		lines = append(lines, "Note: "+note)
	}
	return lines
}

// fixLines leaves SQL and a line of a file unwrapped, so that they can be copied.
func fixLines(f doctor.Finding) string {
	// Advice too can be SQL, which is then not for a script to run unread.
	sql := f.FixIsSQL || strings.HasSuffix(f.Fix, ";")
	switch {
	case f.Fix == "":
		return ""
	case !sql && strings.Count(f.Fix, " ") <= 1:
		return "  Fix: " + oneLine(f.Fix) + "\n"
	case !sql:
		return wrap(oneLine("Fix: "+f.Fix), "  ", "       ")
	}
	text := "  Fix:\n"
	for line := range strings.SplitSeq(strings.TrimSpace(f.Fix), "\n") {
		text += "    " + oneLine(line) + "\n"
	}
	return text
}

func diagnosis(report doctor.Report) string {
	text := fmt.Sprintf("%s, %s", english.Count(report.Count(doctor.Error), "error"), english.Count(report.Count(doctor.Warning), "warning"))
	if n := report.Count(doctor.Info); n > 0 {
		text += fmt.Sprintf(", %d for information", n)
	}
	if n := len(report.Unchecked); n > 0 {
		text += fmt.Sprintf("; %d unchecked", n)
	}
	if n := report.Doubts(); n > 0 {
		text += fmt.Sprintf(", of which %d could be an error", n)
	}
	return text + "."
}

// WriteFixes writes each fix that is SQL once, after a comment that says what it is for.
func WriteFixes(w io.Writer, report doctor.Report) error {
	var text strings.Builder
	text.WriteString("-- Fixes from qbench doctor. Read each before you run it.\n" +
		"-- Do not wrap the file in a transaction: an index that is built online cannot be in one.\n")
	var written []string
	for _, f := range report.Findings {
		if !f.FixIsSQL || slices.Contains(written, f.Fix) {
			continue
		}
		written = append(written, f.Fix)
		heading := fmt.Sprintf("%s [%s] %s: %s", f.Severity, f.Rule, f.Subject, f.Message)
		text.WriteString("\n" + wrap(oneLine(heading), "-- ", "-- ") + strings.TrimSpace(f.Fix) + "\n")
	}
	if len(written) == 0 {
		text.WriteString("\n-- No finding has a fix in SQL.\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}
