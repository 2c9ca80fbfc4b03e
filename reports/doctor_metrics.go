package reports

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
)

var (
	helpEscapes  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	labelEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
)

// WriteMetrics writes the live-state figures, and the numbers of findings, as gauges in Prometheus's text format.
func WriteMetrics(w io.Writer, report doctor.Report) error {
	figures := slices.Clone(report.Figures)
	for _, severity := range doctor.Severities() {
		figures = append(figures, doctor.Figure{
			Name: "qbench_doctor_findings", Help: "Findings of qbench doctor.",
			Labels: map[string]string{"severity": string(severity)}, Value: float64(report.Count(severity)),
		})
	}
	figures = append(figures, doctor.Figure{
		Name: "qbench_doctor_unchecked", Help: "Checks that could not be made, and could have found an error.", Value: float64(report.Doubts()),
	})
	slices.SortStableFunc(figures, func(a, b doctor.Figure) int { return cmp.Compare(a.Name, b.Name) })

	var text strings.Builder
	for i, f := range figures {
		if i == 0 || f.Name != figures[i-1].Name {
			fmt.Fprintf(&text, "# HELP %s %s\n# TYPE %[1]s gauge\n", f.Name, helpEscapes.Replace(f.Help))
		}
		fmt.Fprintf(&text, "%s%s %s\n", f.Name, labelList(f.Labels), strconv.FormatFloat(f.Value, 'f', -1, 64))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// labelList spells out control characters, for which the format has no escape, and keeps different names different.
func labelList(labels map[string]string) string {
	if len(labels) == 0 {
		return ""
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		value := labels[name]
		if oneLine(value) != value {
			value = strconv.QuoteToASCII(value)
		}
		pairs = append(pairs, name+`="`+labelEscapes.Replace(value)+`"`)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
