package reports

import (
	"errors"
	"io"
	"strings"

	"github.com/qbench/qbench/scenarios/compare"
)

// The files of a comparison, besides its plots.
const (
	ComparisonPage     = "compare.html"
	comparisonJSON     = "compare.json"
	comparisonMarkdown = "compare.md"
)

// comparisonPage is a comparison in words, the same for each medium.
type comparisonPage struct {
	compare.Comparison
	Headline headline
	Sections []comparisonSection
	// Conditions has a row of headings, or is empty if the environments are alike.
	Conditions [][]string
	Key        string
}

func (comparisonPage) Kind() string { return "comparison" }

type comparisonSection struct {
	compare.Scenario
	Title    string
	Findings []string
	// Rows and Keys have a row of headings, unless they are empty.
	Rows, Keys [][]string
	Plots      []*figure
	// Unplotted says what the plots lack.
	Unplotted string
}

// WriteComparison stores a comparison's reports and plots. HDR logs that are gone cost only their lines in the plots.
func WriteComparison(out Sink, c compare.Comparison) error {
	page := pageOf(c)
	errs := []error{
		store(out, comparisonJSON, func(w io.Writer) error { return WriteComparisonJSON(w, c) }),
		store(out, comparisonMarkdown, page.writeMarkdown),
	}
	charts := make([][]chart, len(c.Scenarios))
	for i, s := range c.Scenarios {
		charts[i], page.Sections[i].Unplotted = overlays(s, i+1)
	}
	assets, err := renderEach(charts, chartRenderers)
	for i := range assets {
		page.Sections[i].Plots = figuresOf(assets[i])
	}
	errs = append(errs, err, store(out, ComparisonPage, func(w io.Writer) error { return pageTemplate.ExecuteTemplate(w, ComparisonPage, page) }))
	return errors.Join(append(errs, storeAssets(out, ".", assets...))...)
}

// WriteComparisonJSON writes the content of compare.json.
func WriteComparisonJSON(w io.Writer, c compare.Comparison) error { return indented(w).Encode(c) }

// WriteComparisonTable writes a comparison for a terminal or a log. The verdict comes last.
func WriteComparisonTable(w io.Writer, c compare.Comparison) error {
	page := pageOf(c)
	var text strings.Builder
	differences := func(rows [][]string) {
		for _, row := range rows[min(1, len(rows)):] {
			text.WriteString(wrap(row[0]+": "+row[1]+" -> "+row[2], "  ", "    "))
		}
	}
	for _, s := range page.Sections {
		text.WriteString(wrap(s.Title, "", "  "))
		if len(s.Rows) > 0 {
			text.WriteString(alignedTable(s.Rows, figureNameColumns))
		}
		for _, line := range s.Findings {
			text.WriteString(wrap(line, "  ", "    "))
		}
		differences(s.Keys)
		text.WriteString("\n")
	}
	if len(page.Conditions) > 0 {
		text.WriteString(conditionsTitle + "\n")
		differences(page.Conditions)
		text.WriteString("\n")
	}
	text.WriteString(wrap(page.Key, "", "") + "\n")
	text.WriteString(page.Headline.forTerminal())
	_, err := io.WriteString(w, text.String())
	return err
}

const conditionsTitle = "The environments differ"

func (p comparisonPage) writeMarkdown(w io.Writer) error {
	var m markdown
	m.headline(p.Headline)
	if len(p.Conditions) > 0 {
		m.heading(conditionsTitle)
		m.table(p.Conditions, len(p.Conditions[0]))
	}
	for _, s := range p.Sections {
		m.heading(s.Title)
		m.list(s.Findings)
		if len(s.Keys) > 0 {
			m.table(s.Keys, len(s.Keys[0]))
		}
		if len(s.Rows) > 0 {
			m.table(s.Rows, figureNameColumns)
		}
	}
	m.WriteString("\n" + escapeMarkdown(p.Key) + "\n")
	return m.writeTo(w)
}
