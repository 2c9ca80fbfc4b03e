package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/scenarios/result"
)

// scripted is a trial that yields the given rates in turn, and then fails.
func scripted(name string, order *[]string, rates ...float64) source {
	return source{&trial{name: name, run: func(context.Context, *lab) (figures, error) {
		*order = append(*order, name)
		if len(rates) == 0 {
			return nil, errors.New("the verdict is violation")
		}
		next := rates[0]
		rates = rates[1:]
		return figures{rate: next}, nil
	}}, rate}
}

func TestTableAlternatesSharesAndFailsLoudly(t *testing.T) {
	var order []string
	ours, theirs, broken := scripted("a", &order, 30_000, 10_000, 20_000), scripted("b", &order, 400, 500, 900), scripted("c", &order, 1)
	absent := source{&trial{name: "d", run: func(context.Context, *lab) (figures, error) { return nil, missing{errors.New("no mysql")} }}, rate}
	l, err := newLab(options{rounds: 3, out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	l.progress = progress.New(io.Discard)
	var out strings.Builder
	err = l.measureTable(t.Context(), []row{
		{"", "Ratio", ours, theirs, "B", target{atLeast, 40}},
		{"", "Broken", broken, theirs, "B", target{atLeast, 0}},
		{"", "Also broken", ours, broken, "C", target{atLeast, 0}},
		{"", "Sooner", theirs, ours, "A", target{sooner, 41}},
		{measure: "Alone", ours: theirs, target: target{under, 500}},
		{measure: "Absent", ours: absent, target: target{under, 1}},
	}, &out)

	want := heading + `| Ratio | 20,000 | 10,000-30,000 | B 500 | 400-900 | 40.0 x | at least 40 x | yes |
| Broken |  |  |  |  |  | at least 0 x | **FAILED** |
| Also broken |  |  |  |  |  | at least 0 x | **FAILED** |
| Sooner | 500 | 400-900 | A 20,000 | 10,000-30,000 | 40.0 x | sooner by at least 41 x | no |
| Alone | 500 | 400-900 |  |  |  | under 500 | no |
| Absent |  |  |  |  |  | under 1 | skipped: no mysql |
`
	if !strings.HasSuffix(out.String(), want) {
		t.Errorf("got\n%s\nwant\n%s", &out, want)
	}
	if err == nil || err.Error() != "c, round 2: the verdict is violation" {
		t.Errorf("got the error %v", err)
	}
	if got := strings.Join(order, ""); got != "abbaabcc" {
		t.Errorf("the trials ran in the order %s", got)
	}
	var saved raw
	text, err := os.ReadFile(filepath.Join(l.out, "figures.json"))
	if err := errors.Join(err, json.Unmarshal(text, &saved)); err != nil || len(saved.Figures) != 2 || saved.Figures["b"][2][rate] != 900 {
		t.Errorf("saved %s (%v)", text, err)
	}
}

func TestOnlyAPassGivesAFigure(t *testing.T) {
	for _, run := range []result.Run{
		{Verdict: result.Violated}, {Verdict: result.Inconclusive}, {Verdict: result.ThresholdMissed}, {Verdict: result.Skipped},
		{Verdict: result.Pass, Saturated: new(false)},
	} {
		if usable(run) == nil {
			t.Errorf("%+v gives a figure", run)
		}
	}
	if err := usable(result.Run{Verdict: result.Pass, Saturated: new(true)}); err != nil {
		t.Error(err)
	}
}

func TestRowsAreSelectedByName(t *testing.T) {
	rows, err := selectRows(table(), "idle, library")
	if names := rowNames(rows); err != nil || len(rows) != 3 || !slices.Equal(names, []string{"library", "idle"}) {
		t.Errorf("got %q, %v", names, err)
	}
	if _, err := selectRows(table(), "librar"); err == nil || !strings.Contains(err.Error(), "library") {
		t.Errorf("a misspelt name got %v", err)
	}
}

// Figures are kept by a trial's name, so two of one name would pass off each other's.
func TestTrialsOfOneNameAreOneTrial(t *testing.T) {
	named := map[string]*trial{}
	for _, r := range table() {
		for _, s := range []source{r.ours, r.baseline} {
			if s.trial == nil {
				continue
			}
			if other := named[s.trial.name]; other != nil && other != s.trial {
				t.Errorf("two trials are named %s", s.trial.name)
			}
			named[s.trial.name] = s.trial
		}
	}
}

func TestAWindowLeavesOutTheWarmUpButNotABacklog(t *testing.T) {
	run := result.Run{LatenessMS: result.Percentiles{Max: 3000}}
	for i, started := range []int64{10, 190, 100, 40} {
		interval := result.Interval{
			From: time.Duration(i) * time.Second, To: time.Duration(i+1) * time.Second, Offered: 100, Started: started,
			Acquire: result.NewCoarseHistogram(), Lateness: result.NewCoarseHistogram(),
		}
		result.Record(interval.Lateness, time.Duration(4-i)*time.Microsecond)
		run.Timeline = append(run.Timeline, interval)
	}
	if w := windowOf(run, time.Second, 3*time.Second); w.rate() != 145 || latenessOf(run, w) != 0.003 {
		t.Errorf("got %v a second, %v ms late", w.rate(), latenessOf(run, w))
	}
	if late := latenessOf(run, windowOf(run, 2*time.Second, 4*time.Second)); late != 3000 {
		t.Errorf("a window that fell behind is %v ms late", late)
	}
}

func TestTallyFindsLostDoubledAndStrayJobs(t *testing.T) {
	for name, numbers := range map[string][]int{"": {0, 1}, "lost": {0}, "doubled": {0, 1, 1}, "ahead": {0, 1, 2}, "stray": {0, 1, 7}} {
		ran := newTally(3)
		for _, number := range numbers {
			ran.ran(number)
		}
		if err := ran.verify(func(number int) bool { return number < 2 }); (err == nil) != (name == "") {
			t.Errorf("%q got %v", name, err)
		}
	}
}
