package reports

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/scenarios/result"
)

func TestHeadline(t *testing.T) {
	steady := bareRun("steady", result.Pass, result.Counts{Fired: 61000})
	kill := bareRun("kill", result.Pass, result.Counts{Fired: 188, Recovered: 12})
	quartz := kill
	quartz.Engine = "quartz"
	flimsy := steady
	flimsy.Environment.Database.Kind = "postgres"
	skipped := bareRun("freeze", result.Skipped, result.Counts{})
	interrupted := bareRun("soak", result.Inconclusive, result.Counts{Early: 1})
	flatOut := bareRun("saturation", result.Pass, result.Counts{Fired: 160, Pending: 840})
	flatOut.Saturated, flatOut.FiresPerSecond = new(true), 16
	const steadyPassed = "Pass: 61,000 fires in 1 scenario on the go engine; none lost, doubled or early."

	for about, c := range map[string]struct {
		runs []result.Run
		want []string
	}{
		"pass": {[]result.Run{steady, kill},
			[]string{"Pass: 61,200 fires in 2 scenarios on the go engine; none lost, doubled or early."}},
		"two engines": {[]result.Run{steady, quartz},
			[]string{"Pass: 61,200 fires in 2 scenarios on the go and quartz engines; none lost, doubled or early."}},
		"one scenario on two engines": {[]result.Run{kill, quartz},
			[]string{"Pass: 400 fires in 2 runs of 1 scenario on the go and quartz engines; none lost, doubled or early."}},
		"accepted": {[]result.Run{steady, bareRun("skew", result.Pass, result.Counts{Doubled: 2})},
			[]string{"Pass with accepted violations: 61,002 fires in 2 scenarios on the go engine; accepted 2 doubled in skew."}},
		"saturated": {[]result.Run{flatOut}, []string{
			"Pass: 160 fires in 1 scenario on the go engine; none lost, doubled or early.",
			"At its limit, the cluster started 16 fires a second in saturation (go engine).",
			"840 occurrences in saturation had yet to run at the end."}},
		"skipped": {[]result.Run{steady, skipped}, []string{steadyPassed, "Skipped, so not tested: freeze."}},
		"not durable": {[]result.Run{flimsy}, []string{steadyPassed,
			"The database did not commit durably in steady: the figures flatter it, and a crash can undo a fire."}},
		"threshold": {[]result.Run{bareRun("burst", result.ThresholdMissed, result.Counts{Fired: 1, Pending: 9})}, []string{
			"Threshold missed in burst: 1 fire in 1 scenario on the go engine; none lost, doubled or early.",
			"9 occurrences in burst had yet to run at the end."}},
		"violation": {[]result.Run{bareRun("kill", result.Violated, result.Counts{Fired: 5, Lost: 3, Stuck: 1}), interrupted}, []string{
			"Violation: 3 lost and 1 stuck in kill, among 5 fires in 2 scenarios on the go engine.",
			"Also counted, in soak: 1 early.", "Inconclusive: soak."}},
		"inconclusive": {[]result.Run{steady, interrupted}, []string{
			"Inconclusive: soak on the go engine proved neither a pass nor a failure.", "Also counted, in soak: 1 early."}},
		"all skipped": {[]result.Run{skipped},
			[]string{"Inconclusive: no scenario ran on the go engine.", "Skipped, so not tested: freeze."}},
		"no runs": {nil, []string{"Inconclusive: no scenario ran."}},
	} {
		if got := headlineOf(result.Summarize(c.runs)).lines(); !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", about, got, c.want)
		}
	}
}

func TestHeadlineClaimsNoMoreThanTheRunsShow(t *testing.T) {
	verdicts := rapid.SampledFrom([]result.Verdict{result.Pass, result.Violated, result.ThresholdMissed, result.Inconclusive, result.Skipped})
	rapid.Check(t, func(t *rapid.T) {
		var runs []result.Run
		clean := true
		for _, verdict := range rapid.SliceOfN(verdicts, 1, 6).Draw(t, "verdicts") {
			run := bareRun("any", verdict, result.Counts{})
			if verdict != result.Skipped && rapid.Bool().Draw(t, "broken") {
				*run.Counts.Of(rapid.SampledFrom(result.Classes()).Draw(t, "class")) = 1
				clean = false
			}
			clean = clean && verdict != result.Violated && verdict != result.Inconclusive
			runs = append(runs, run)
		}
		summary := result.Summarize(runs)
		sentence := headlineOf(summary).Sentence
		if strings.Contains(sentence, "none lost") && !clean ||
			strings.HasPrefix(sentence, "Pass") != (summary.Verdict == result.Pass) ||
			!strings.Contains(sentence, "the go engine") {
			t.Fatalf("verdict %s gave %q", summary.Verdict, sentence)
		}
	})
}
