package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/qbench/qbench/scenarios/result"
)

func TestRepeatAndCompare(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	summary := s.summary(s.run(exitPass, "run", "short.yaml", "--db", "sqlite", "--repeat", "2", "--json", "--out", "real",
		"--set", "thresholds.steady.fires_per_second=1", "--set", "thresholds.statements_per_fire=500").stdout())
	if len(summary.Runs) != 2 || summary.Runs[1].Repeat != 2 || summary.Runs[1].StatementsPerFire < 1 || len(summary.Runs[1].Thresholds) != 2 {
		t.Fatalf("got %+v", summary.Runs)
	}
	s.wantIn(s.read("real/junit.xml"), `name="short #1"`, `name="short #2"`)
	s.wantIn(s.run(exitInconclusive, "compare", "real", "real").stdout(), "too few repeats, 2 in OLD", "--repeat 5")
	s.wantIn(s.read("qbench-compare/1-lateness-spectrum.svg"), ">OLD<", ">NEW<")

	// These folders repeat a real run, and keep only what a verdict needs.
	keep := func(dir string, change func(*result.Run)) {
		runs := make([]result.Run, 5)
		for i := range runs {
			runs[i] = summary.Runs[0]
			change(&runs[i])
		}
		text, err := json.Marshal(result.Summarize(runs))
		must(t, err)
		s.write(dir+"/summary.json", string(text))
		s.write(dir+"/short/scenario.yaml", s.read("real/short/scenario.yaml"))
	}
	keep("old", func(*result.Run) {})
	keep("slower", func(r *result.Run) { r.AcquireMS.P50 *= 1.3 })
	keep("broken", func(r *result.Run) { r.Verdict = result.Violated })
	s.wantIn(s.run(exitThreshold, "compare", "old", "slower", "--json").stdout(), `"verdict": "regression"`)
	if _, err := os.Stat(s.path("qbench-compare/1-lateness-spectrum.svg")); err == nil {
		t.Error("the plot of an earlier comparison is left")
	}
	s.run(exitPass, "compare", "old", "slower", "--tolerance", "35%")
	s.run(exitPass, "compare", "old", "slower", "--gate", "statements_per_fire")
	s.wantIn(s.run(exitInconclusive, "compare", "old", "old").stdout(), "the very same runs")
	s.run(exitViolation, "compare", "old", "broken")
	s.wantIn(s.run(exitThreshold, "compare", "old", "slower", "--out", "short.yaml").stderr(), "not all reports")

	for want, args := range map[string][]string{
		"two folders":          {"compare", "old"},
		"absent":               {"compare", "old", "absent"},
		"such as 15%":          {"compare", "old", "slower", "--tolerance", "10"},
		`"NaN%"`:               {"compare", "old", "slower", "--tolerance", "NaN%"},
		"unknown figure":       {"compare", "old", "slower", "--gate", "speed"},
		"a folder of its own":  {"compare", "old", "slower", "--out", "real"},
		"from 1 to 100, not 0": {"run", "short.yaml", "--repeat", "0"},
	} {
		s.wantIn(s.run(exitBadInput, args...).stderr(), want)
	}
}
