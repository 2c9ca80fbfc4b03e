// Package reports renders the results of runs, capacity searches, comparisons and the doctor, as files and for the
// terminal. It measures and decides nothing.
package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/qbench/qbench/scenarios/result"
)

// Sink stores files under relative, slash-separated names. Write calls it from one goroutine.
type Sink interface {
	WriteFile(name string, data []byte) error
}

const (
	// HTMLFile is the page to open, in the output folder.
	HTMLFile     = "report.html"
	jsonFile     = result.SummaryFile
	markdownFile = "summary.md"
	junitFile    = "junit.xml"
)

// Files lists the top-level names that Write uses.
func Files() []string { return []string{HTMLFile, jsonFile, markdownFile, junitFile} }

// RunFiles lists the names that Write may use for a run with the given Folder.
func RunFiles(folder string) []string {
	var names []string
	for _, c := range slices.Concat(chartsOf(result.Run{}), engineCharts([]result.Run{{}})) {
		names = append(names, path.Join(folder, c.svgName()), path.Join(folder, c.pngName()))
	}
	for _, m := range metrics {
		names = append(names, path.Join(folder, m.logName()))
	}
	return names
}

// Write stores every report, and each run's HDR logs and plots under its Folder.
// A file that fails does not hold back the others: the run that they describe may have taken hours.
func Write(out Sink, summary result.Summary) error {
	var errs []error
	write := func(name string, render func(io.Writer, result.Summary) error) {
		errs = append(errs, store(out, name, func(w io.Writer) error { return render(w, summary) }))
	}
	write(jsonFile, WriteJSON)
	write(junitFile, writeJUnit)
	write(markdownFile, writeMarkdown)

	assets, err := renderEach(summary.Runs, renderersOf)
	errs = append(errs, err)
	compared, err := renderEach(chartsOfRivals(summary.Runs), chartRenderers)
	errs = append(errs, err)
	write(HTMLFile, func(w io.Writer, summary result.Summary) error { return writeHTML(w, summary, assets, compared) })
	for i, run := range summary.Runs {
		if run.Folder != "" {
			errs = append(errs, storeAssets(out, run.Folder, assets[i], compared[i]))
		}
	}
	return errors.Join(errs...)
}

// WriteJSON writes the content of summary.json.
func WriteJSON(w io.Writer, summary result.Summary) error {
	if summary.Runs == nil {
		summary.Runs = []result.Run{} // Scripts iterate over it.
	}
	return indented(w).Encode(summary)
}

func indented(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder
}

// store renders one file into out.
func store(out Sink, name string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return fmt.Errorf("render %s: %w", name, err)
	}
	return out.WriteFile(name, content.Bytes())
}

func renderersOf(run result.Run) []renderer {
	renderers := chartRenderers(chartsOf(run))
	for _, m := range metrics {
		renderers = append(renderers, func() (asset, error) { return intervalLog(run, m) })
	}
	return renderers
}
