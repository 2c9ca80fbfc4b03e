package reports

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

// ConfigurationFolder holds the files of one of so many configurations.
func ConfigurationFolder(position, configurations int) string {
	if configurations == 1 {
		return "."
	}
	return fmt.Sprint("configuration-", position+1)
}

// CapacityFiles lists the names that WriteCapacity may use.
func CapacityFiles(configurations, sweeps int) []string {
	names := Files()
	add := func(stem string) { names = append(names, chart{stem: stem}.svgName(), chart{stem: stem}.pngName()) }
	for i := range configurations {
		add(curveStem(i, configurations))
	}
	for i := range sweeps {
		add(sweepStem(i))
	}
	return names
}

func curveStem(position, configurations int) string {
	return path.Join(ConfigurationFolder(position, configurations), "lateness-by-rate")
}

func sweepStem(position int) string { return fmt.Sprint("capacity-by-sweep-", position+1) }

type capacityPage struct {
	result.Capacity
	Headline       headline
	Table          [][]string
	Sweeps         []*figure
	Configurations []configurationSection
}

func (p capacityPage) Kind() string { return "capacity of " + oneLine(p.Scenario) }

type configurationSection struct {
	result.Configuration
	// Run carries the environment to the part that the run's report shares.
	Run      result.Run
	Findings []string
	Plots    []*figure
	Table    [][]string
}

// WriteCapacity stores the reports and plots of a capacity search.
func WriteCapacity(out Sink, answer result.Capacity) error {
	// The first list of charts is the sweeps', and each later one a configuration's.
	charts := [][]chart{sweepCharts(answer.Configurations)}
	for i, c := range answer.Configurations {
		charts = append(charts, []chart{curveChart(c, answer.Goal, curveStem(i, len(answer.Configurations)))})
	}
	assets, err := renderEach(charts, chartRenderers)
	errs := []error{err, storeAssets(out, ".", assets...)}

	p := capacityPage{Capacity: answer, Headline: capacityHeadline(answer), Table: configurationRows(answer), Sweeps: figuresOf(assets[0])}
	for i, c := range answer.Configurations {
		p.Configurations = append(p.Configurations, configurationSection{
			Configuration: c, Run: result.Run{Environment: c.Environment, Seed: answer.Seed},
			Findings: configurationFindings(c), Plots: figuresOf(assets[i+1]), Table: probeRows(c.Probes),
		})
	}
	for name, render := range map[string]func(io.Writer, result.Capacity) error{
		jsonFile: WriteCapacityJSON, markdownFile: writeCapacityMarkdown, junitFile: writeCapacityJUnit,
		HTMLFile: func(w io.Writer, _ result.Capacity) error { return pageTemplate.ExecuteTemplate(w, "capacity.html", p) },
	} {
		errs = append(errs, store(out, name, func(w io.Writer) error { return render(w, answer) }))
	}
	return errors.Join(errs...)
}

// WriteCapacityJSON writes the content of summary.json.
func WriteCapacityJSON(w io.Writer, answer result.Capacity) error {
	return indented(w).Encode(answer)
}

// WriteCapacityTable writes the answer for a terminal or a log. The answer itself comes last.
func WriteCapacityTable(w io.Writer, answer result.Capacity) error {
	var text strings.Builder
	for _, c := range answer.Configurations {
		text.WriteString(wrap(oneLine(c.Name)+": "+capacityFigure(c)+" fires a second", "", "  "))
		for _, line := range configurationFindings(c) {
			text.WriteString(wrap(line, "  ", "    "))
		}
		text.WriteString("\n")
	}
	text.WriteString(capacityHeadline(answer).forTerminal())
	_, err := io.WriteString(w, text.String())
	return err
}

func writeCapacityMarkdown(w io.Writer, answer result.Capacity) error {
	var m markdown
	m.headline(capacityHeadline(answer))
	m.table(configurationRows(answer), 1)
	return m.writeTo(w)
}

// writeCapacityJUnit has one case, as the verdict is one.
func writeCapacityJUnit(w io.Writer, answer result.Capacity) error {
	h := capacityHeadline(answer)
	suite := junitSuite{Name: "qbench", Time: junitTime(answer.TookMS), Output: strings.Join(h.lines(), "\n")}
	c := junitCase{Name: oneLine(answer.Scenario), Class: "qbench.capacity", Time: suite.Time}
	c.conclude(answer.Verdict, &junitOutcome{Message: h.Sentence, Type: string(answer.Verdict), Detail: suite.Output})
	suite.add(c)
	return suite.write(w)
}
