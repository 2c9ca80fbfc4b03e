package reports

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/scenarios/compare"
	"github.com/qbench/qbench/scenarios/result"
)

// sideOf has five repeats that share one folder of HDR logs.
func sideOf(t *testing.T, scenario string, acquireMS ...float64) compare.Side {
	t.Helper()
	side, run := compare.Side{Dir: t.TempDir()}, madeUpRun(scenario, time.Second, 2)
	for _, m := range metrics {
		log, err := intervalLog(run, m)
		if err == nil {
			err = os.WriteFile(filepath.Join(side.Dir, m.logName()), log.files[0].content, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, ms := range acquireMS {
		run.AcquireMS.P50, run.StatementsPerFire, run.Environment.Machine = ms, 3, fmt.Sprint(scenario, acquireMS[0])
		side.Runs = append(side.Runs, compare.Run{Run: run, Dir: side.Dir})
	}
	return side
}

func renderComparison(t *testing.T, before, after compare.Side) (files memorySink, terminal string) {
	t.Helper()
	c, err := compare.Sides(before, after, compare.Options{Tolerance: 0.15, Gates: compare.DefaultGates()})
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	files = memorySink{}
	if errFiles, errTable := WriteComparison(files, c), WriteComparisonTable(&table, c); errFiles != nil || errTable != nil {
		t.Fatal(errFiles, errTable)
	}
	return files, table.String()
}

func TestComparisonKeepsItsVerdictWithoutSomeLogs(t *testing.T) {
	before, after := sideOf(t, markup, 1, 1.01, 1.02, 1.03, 1.04), sideOf(t, markup, 2, 2.02, 2.04, 2.06, 2.08)
	for _, err := range []error{
		os.Remove(filepath.Join(before.Dir, "lateness.hlog")), os.WriteFile(filepath.Join(after.Dir, "lateness.hlog"), []byte("0.0,1.0,1.0,HISTFAAA\n"), 0o644),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	files, terminal := renderComparison(t, before, after)
	for _, text := range []string{pageText(files[ComparisonPage]), strings.Join(strings.Fields(terminal), " ")} {
		wantAll(t, text, "Regression beyond 15%: acquire_p50 +100.0% in <img", "The environments differ",
			"acquire_p50, ms worse 1.02 [1, 1.04] 2.04 [2, 2.08] +100.0% [", "lateness_p99, ms (within)")
	}
	wantAll(t, files[ComparisonPage], "The plots lack 10 HDR logs", `<tr class="broken"><td>acquire_p50`, files["1-acquire-spectrum.svg"])
	wantAll(t, files["1-acquire-timeline.svg"], ">OLD<", ">NEW<")
	wantAll(t, files[comparisonMarkdown], "## Regression beyond 15%", `| acquire\_p50, ms | worse |`)
	wantAll(t, files[comparisonJSON], `"verdict": "regression"`)
	if _, drawn := files["1-lateness-spectrum.svg"]; drawn {
		t.Error("a plot with no data was drawn")
	}
	for name, text := range files {
		if name != comparisonJSON && strings.Contains(text, "<img src=x>") {
			t.Errorf("%s holds live markup", name)
		}
	}
	if strings.ContainsAny(terminal+files[comparisonMarkdown], "\x1b\u009b\u202e") {
		t.Error("a control code is passed on")
	}
}

func TestNoisyComparisonSaysSo(t *testing.T) {
	c, err := compare.Sides(sideOf(t, "a", 1, 2, 3, 4, 5), sideOf(t, "a", 1.1, 2.1, 3, 4.1, 5.1), compare.Options{Tolerance: 0.15, Gates: compare.DefaultGates()})
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, strings.Join(comparisonHeadline(c).lines(), " "), "Inconclusive: a regression beyond 15% is neither shown nor ruled out", "Too noisy")
}

func TestAPassingComparisonSaysWhatItLetThrough(t *testing.T) {
	before, after := sideOf(t, "a", 1, 1, 1, 1, 1), sideOf(t, "a", 1, 1, 1, 1, 1)
	headline := func() string {
		c, err := compare.Sides(before, after, compare.Options{Tolerance: 0.15, Gates: compare.DefaultGates()})
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(comparisonHeadline(c).lines(), " ")
	}
	if text := headline(); strings.Contains(text, "threshold") || strings.Contains(text, "clock") {
		t.Errorf("with no change: %s", text)
	}
	for i := range after.Runs {
		r := &after.Runs[i]
		r.Verdict, r.LatenessMS.P50, r.ClockUncertaintyMS = result.ThresholdMissed, 2*r.LatenessMS.P50, 40
	}
	wantAll(t, headline(), "Pass: ", "NEW missed a threshold in a (go engine)", "clock is known too roughly")
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	passed := bareRun("steady", result.Pass, result.Counts{Fired: 1})
	passed.Repeat, passed.Notes = 1, []string{strings.Repeat("A long note. ", 100)}
	passed.Thresholds = []result.Threshold{{Name: "acquire_p50", Phase: "during", WorstPhase: "during kill", Unit: "ms", Limit: 9, Measured: 2.5, Met: true}}
	failed := bareRun("steady", result.Violated, result.Counts{Lost: 1}, "One was lost.")
	failed.Repeat = 2
	var text strings.Builder
	if err := writeMarkdown(&text, result.Summarize(append(slices.Repeat([]result.Run{passed}, 999), failed))); err != nil {
		t.Fatal(err)
	}
	if page := text.String(); len(page) > 1<<20 || strings.Count(page, "<details>") != strings.Count(page, "</details>") {
		t.Errorf("%d bytes, ending in %q", len(page), page[len(page)-200:])
	}
	wantAll(t, text.String()[:400], "1,000 runs of 1 scenario", `### steady \#2 (go engine)`, "- Reason: One was lost.")
	wantAll(t, text.String(), `acquire\_p50 in the phase "during kill" | met | ≤ 9 ms | 2.5 ms |`, "The rest is left out")
}
