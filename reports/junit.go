package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

type junitReport struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Detail  string `xml:",chardata"`
}

func writeJUnit(w io.Writer, summary result.Summary) error {
	h := headlineOf(summary)
	suite := junitSuite{Name: "qbench", Output: strings.Join(h.lines(), "\n")}
	var totalMS float64
	for _, run := range summary.Runs {
		suite.add(junitCaseOf(run))
		totalMS += run.DurationMS
	}
	// CI would show a suite in which nothing ran as green.
	if summary.Verdict != result.Pass && suite.Failures+suite.Errors == 0 {
		outcome := &junitOutcome{Message: h.Sentence, Type: string(summary.Verdict)}
		suite.add(junitCase{Name: "suite", Class: "qbench", Time: junitTime(0), Error: outcome})
	}
	suite.Time = junitTime(totalMS)
	return suite.write(w)
}

func (s *junitSuite) write(w io.Writer) error {
	content, err := xml.MarshalIndent(junitReport{Suite: *s}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}

func (s *junitSuite) add(c junitCase) {
	s.Cases = append(s.Cases, c)
	s.Tests++
	switch {
	case c.Failure != nil:
		s.Failures++
	case c.Error != nil:
		s.Errors++
	case c.Skipped != nil:
		s.Skipped++
	}
}

func junitCaseOf(run result.Run) junitCase {
	c := junitCase{Name: runName(run), Class: "qbench." + oneLine(run.Engine), Time: junitTime(run.DurationMS)}
	sentence := runSentence(run)
	outcome := &junitOutcome{
		Message: cmp.Or(oneLine(strings.Join(run.Reasons, " ")), sentence),
		Type:    string(run.Verdict),
		Detail:  strings.Join(append([]string{sentence}, findings(run, len(run.Violations))...), "\n"),
	}
	c.conclude(run.Verdict, outcome)
	return c
}

func (c *junitCase) conclude(verdict result.Verdict, outcome *junitOutcome) {
	switch verdict {
	case result.Pass:
		c.Output = outcome.Detail
	case result.Violated, result.ThresholdMissed:
		c.Failure = outcome
	case result.Skipped:
		c.Skipped = &junitOutcome{Message: outcome.Message}
	default:
		c.Error = outcome
	}
}

func junitTime(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }
