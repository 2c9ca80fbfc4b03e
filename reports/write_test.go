package reports

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"html"
	"image/png"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/qbench/qbench/scenarios/result"
)

func TestWritesTheNamesThatItAnnounces(t *testing.T) {
	files := render(t, brokenRun(), bareRun("freeze", result.Skipped, result.Counts{}))
	want := slices.DeleteFunc(append(Files(), RunFiles("node-kill")...), func(name string) bool { return strings.Contains(name, "/engines-") })
	slices.Sort(want)
	if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, want) || len(got) != 16 {
		t.Fatalf("wrote %q, want %q", got, want)
	}
	for name, content := range files {
		if strings.HasSuffix(name, ".png") {
			if _, err := png.Decode(strings.NewReader(content)); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if size := len(files[HTMLFile]); size > 100_000 {
		t.Errorf("the page for one run has %d bytes", size)
	}
}

type refusingSink struct {
	memorySink
	refused string
}

var errRefused = errors.New("refused")

func (s refusingSink) WriteFile(name string, data []byte) error {
	if name == s.refused {
		return errRefused
	}
	return s.memorySink.WriteFile(name, data)
}

func TestOneRefusedFileCostsNoOther(t *testing.T) {
	sink := refusingSink{memorySink{}, jsonFile}
	err := Write(sink, result.Summarize(nil))
	if !errors.Is(err, errRefused) || len(sink.memorySink) != len(Files())-1 {
		t.Fatalf("got %v and %d files", err, len(sink.memorySink))
	}
}

func TestJSON(t *testing.T) {
	wantAll(t, render(t)[jsonFile], `"runs": []`, `"verdict": "inconclusive"`)
	counts := result.Counts{Expected: 4, Fired: 3, Lost: 1}
	var got result.Summary
	if err := json.Unmarshal([]byte(render(t, bareRun("<a>", result.Violated, counts))[jsonFile]), &got); err != nil {
		t.Fatal(err)
	}
	if got.Format != result.Format || got.Runs[0].Scenario != "<a>" || got.Runs[0].Counts != counts {
		t.Fatalf("read back %+v", got)
	}
}

func TestIntervalLogsReadBack(t *testing.T) {
	run := madeUpRun("steady", time.Second, 4)
	run.Timeline[1].Lateness = result.NewHistogram()
	files := render(t, run)
	for _, m := range metrics {
		reader := hdrhistogram.NewHistogramLogReader(strings.NewReader(files["steady/"+m.stem+".hlog"]))
		for i, interval := range run.Timeline {
			got, err := reader.NextIntervalHistogram()
			if err != nil || got == nil || !got.Equals(m.ofInterval(interval)) ||
				got.StartTimeMs() != interval.From.Milliseconds() || got.EndTimeMs() != interval.To.Milliseconds() {
				t.Fatalf("interval %d of %s came back changed (%v)", i, m.stem, err)
			}
		}
	}
}

// pageText returns the words of a page, one space apart.
func pageText(page string) string {
	_, body, _ := strings.Cut(page, "<body>")
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " "))), " ")
}

func TestPageHoldsEveryPartOfARun(t *testing.T) {
	run := brokenRun()
	run.Thresholds = append(run.Thresholds, result.Threshold{Name: "failover", Unit: "ms", Limit: 7000, NoSamples: true})
	text := pageText(render(t, run)[HTMLFile])
	if !strings.HasPrefix(text, "qbench report Violation: 3 doubled in node-kill, among 20,000 fires in 1 scenario on the go engine.") {
		t.Errorf("the page opens with %.200q", text)
	}
	wantAll(t, text,
		"node-kill go violation 20,000 1,000 0 / 3 / 12", "3 occurrences fired twice.", "synchronous_commit is off.",
		"doubled 3 Started twice", "rate ≥ 2,000 fires/s 1,000 fires/s missed", "failover ≤ 7,000 ms no samples missed",
		"kill node 1 , 4 s to 9 s, took effect A round trip took 20.4 ms", "Lateness by percentile: node-kill (go engine)",
		"during kill node 1 4 s to 9 s 1,000 21", "kill node 1 1 12 5.1 s 40 ms 260 ms 5.4 s", "2 15,900 79.5%",
		"Failed 31 Longest gap 1.2 s", "rerun after end 7", "Violations 1 of 3",
		"doubled load.simple-17 at 4.210 s on nodes 1 and 2 during kill node 1", "2030-01-02 03:04:09.000 UTC",
		"3.952 s node 1 started it 4.000 s kill node 1 began", "postgres 15.18", "Commits are durable. fsync=on",
		"fired_triggers (sched_name, instance_name)", "locking=skip-locked", "linux/amd64, 2 cores", "Seed 4242", "±0.12 ms")
}

func TestAnInterruptedRunClaimsNothing(t *testing.T) {
	run := bareRun("soak", result.Inconclusive, result.Counts{}, "It was interrupted.")
	run.Folder = "soak"
	files := render(t, run)
	text := pageText(files[HTMLFile])
	wantAll(t, text, "? / ? / 0", "lost ? ", "nothing to plot", "nor a failure. soak (go engine): It was interrupted.")
	if strings.Contains(text, "durable") || len(files) != len(Files()) {
		t.Errorf("%d files, and the page says %s", len(files), text)
	}
}

func TestJUnitOutcomes(t *testing.T) {
	var runs []result.Run
	for _, verdict := range []result.Verdict{result.Pass, result.Violated, result.ThresholdMissed, result.Inconclusive, result.Skipped} {
		runs = append(runs, bareRun(string(verdict), verdict, result.Counts{}, "Why."))
	}
	wantAll(t, strings.Join(strings.Fields(render(t, runs...)[junitFile]), " "),
		`tests="5" failures="2" errors="1" skipped="1"`,
		`name="pass" classname="qbench.go" time="0.000"> <system-out>Pass`,
		`name="violation" classname="qbench.go" time="0.000"> <failure message="Why."`,
		`name="threshold" classname="qbench.go" time="0.000"> <failure message="Why."`,
		`name="inconclusive" classname="qbench.go" time="0.000"> <error message="Why."`,
		`name="skipped" classname="qbench.go" time="0.000"> <skipped message="Why."`)
	wantAll(t, render(t, runs[4])[junitFile], `errors="1" skipped="1"`, `<error message="Inconclusive: no scenario ran`)
}

func TestTerminalTable(t *testing.T) {
	run := brokenRun()
	run.Counts.Lost = 1
	run.Violations = append(slices.Repeat(run.Violations, 7), result.Violation{Class: result.Lost, Trigger: "rare"})
	run.Counts.Doubled = 7
	var out strings.Builder
	err := WriteTable(&out, result.Summarize([]result.Run{run, bareRun("夜間バッチ", result.Skipped, result.Counts{}, "No freeze.")}))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	wantAll(t, strings.Join(strings.Fields(out.String()), " "), "node-kill go violation 20,004 1,000 1/7/12 1.4/22 2.6/54 5.4 s",
		"Reason: 3 occurrences", "Note: synchronous_commit", "Violation: lost, rare", "And 3 more violations.", "Reason: No freeze.")
	wantAll(t, lines[len(lines)-1], "Violation: 1 lost and 7 doubled in node-kill")
	wantAll(t, out.String(), "\nnode-kill   go", "\n夜間バッチ  go")
	for _, line := range lines {
		if columns(line) > terminalColumns {
			t.Errorf("too wide: %q", line)
		}
	}
}

const markup = "<img src=x>&|*[a](b)\x1b[2J\u009b\u202e\n#"

// runWithMarkup has markup in each text that a user or a server chooses.
func runWithMarkup() result.Run {
	run := brokenRun()
	run.Scenario, run.Engine, run.Description = markup, markup, markup
	run.Reasons, run.Notes = []string{markup}, []string{markup}
	run.Faults[0].Label, run.Faults[0].Evidence, run.Phases[1].Name, run.Failovers[0].Fault = markup, markup, markup, markup
	v := &run.Violations[0]
	v.Trigger, v.Message, v.Faults[0], v.Timeline[0].What = markup, markup, markup, markup
	e := &run.Environment
	e.Machine, e.Indexes[0], e.Settings[0].Value, e.Database.Version = markup, markup, markup, markup
	return run
}

func TestMarkupStaysText(t *testing.T) {
	run := runWithMarkup()
	files := render(t, run)
	var terminal strings.Builder
	if err := WriteTable(&terminal, result.Summarize([]result.Run{run})); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"terminal": terminal.String(), markdownFile: files[markdownFile]} {
		if strings.ContainsAny(text, "\x1b\u009b\u202e") || regexp.MustCompile(`\n#[^#]`).MatchString(text) {
			t.Errorf("%s passes on a control code: %q", name, text)
		}
	}
	wantAll(t, files[markdownFile], `| \<img src=x\>\&\|\*\[a\](b)`, `- Note: \<img src=x\>`)
	for name, content := range files {
		extension := name[strings.LastIndex(name, "."):]
		if slices.Contains([]string{".html", ".svg", ".xml", ".md"}, extension) && strings.Contains(content, "<img src=x>") {
			t.Errorf("%s holds live markup", name)
		}
		if extension == ".svg" || extension == ".xml" {
			wantAll(t, content, "&lt;img")
			if err := xml.Unmarshal([]byte(content), &struct{}{}); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestEnginesShareThePlotsOfAScenario(t *testing.T) {
	first, second, again := brokenRun(), brokenRun(), brokenRun()
	second.Engine, second.Folder, again.Folder = "quartz", "second", "again"
	files := render(t, first, second, again)
	for _, name := range RunFiles(first.Folder) {
		if files[name] == "" {
			t.Errorf("%s is missing", name)
		}
		if strings.Contains(name, "/engines-") && strings.HasSuffix(name, ".svg") {
			wantAll(t, files[name], ">go<", ">quartz<")
			wantAll(t, files[HTMLFile], files[name])
		}
	}
	for name := range files {
		if strings.Contains(name, "/engines-") && !strings.HasPrefix(name, first.Folder+"/") {
			t.Errorf("%s compares a run a second time, or with its own engine", name)
		}
	}
}
