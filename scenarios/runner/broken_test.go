package runner_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/result"
)

// Where no node fails, the lease is long, so that a busy machine cannot end it.
const (
	// steady has 80 occurrences.
	steady = `
duration: 2s
cluster: {nodes: 2, lease: 1m}
load: [{type: simple, triggers: 20, every: 500ms, work: 10ms}]
`
	// mixed has 88 occurrences, four of each simple trigger.
	mixed = `
duration: 2s
cluster: {nodes: 2, lease: 1m}
load:
  - {type: simple, triggers: 10, every: 500ms, work: 10ms}
  - {type: simple, triggers: 4, every: 500ms, work: 10ms, transactional: true}
  - {type: simple, triggers: 3, every: 500ms, work: 100ms, nonconcurrent: true, siblings: 3}
  - {type: once, rate: 20, delay: 1s, cancel: 0.5}
`
	// nodeKill has 120 occurrences. They need 16 workers, so node 1 is sure to die with jobs in flight.
	nodeKill = `
duration: 3s
cluster: {nodes: 2, workers: 10, lease: 2s}
load: [{type: simple, triggers: 20, every: 500ms, work: 400ms}]
faults: [{at: 700ms, fault: kill, node: 1}]
`
	skewed = steady + `faults: [{at: 300ms, fault: skew, node: 1, by: 30s}]`
)

// some stands for any count but zero.
const some = -1

type breakage struct {
	store string
	// want has the count of each class of violation that the run must have. It must have no other.
	want map[result.Class]int64
	// trigger, if set, is the one that every violation must name.
	trigger string
	// drain, if set, shortens the wait for rows that will never go.
	drain string
}

func TestBrokenStoresAreCaught(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]struct {
		text      string
		expected  int64
		breakages []breakage
	}{
		"steady": {steady, 80, []breakage{{store: "no-locks", want: map[result.Class]int64{result.Doubled: some}}}},
		"skewed": {skewed, 80, []breakage{{store: "own-clock", want: map[result.Class]int64{result.Early: some}}}},
		"node-kill": {nodeKill, 120, []breakage{
			{store: "never-recovers", want: map[result.Class]int64{result.Lost: some, result.Stuck: some}, drain: "1s"},
		}},
		"mixed": {mixed, 88, []breakage{
			{store: "invents-fires", want: map[result.Class]int64{result.Phantom: 4}, trigger: victim},
			{store: "ignores-unschedule", want: map[result.Class]int64{result.Phantom: some}},
			{store: "completes-at-claim", want: map[result.Class]int64{result.Overlapped: some}},
			{store: "forgets-completions", want: map[result.Class]int64{result.Stuck: some}, trigger: victim, drain: "2s"},
			{store: "requeues-ended-runs", want: map[result.Class]int64{result.Doubled: 4}, trigger: victim},
			{store: "writes-twice", want: map[result.Class]int64{result.Doubled: 4}, trigger: ledgerVictim},
			{store: "writes-nothing", want: map[result.Class]int64{result.Lost: 4}, trigger: ledgerVictim},
		}},
	} {
		t.Run(name+"/"+plain, func(t *testing.T) {
			t.Parallel()
			run, _ := runOne(t, anyDatabase(t), plain, scenario(t, story.text))
			wantPass(t, run, story.expected)
			if recovered := run.Counts.Recovered > 0; recovered != (story.text == nodeKill) {
				t.Errorf("only a kill should lead to recoveries, and it must: %s", describe(run))
			}
		})
		for _, b := range story.breakages {
			t.Run(name+"/"+b.store, func(t *testing.T) {
				t.Parallel()
				var overrides []string
				if b.drain != "" {
					overrides = []string{"drain=" + b.drain}
				}
				run, _ := runOne(t, anyDatabase(t), b.store, scenario(t, story.text, overrides...))
				b.wantCaught(t, run)
			})
		}
	}
}

func (b breakage) wantCaught(t *testing.T, run result.Run) {
	t.Helper()
	if run.Verdict != result.Violated {
		t.Fatalf("want a violation, got %s", describe(run))
	}
	for _, class := range result.Classes() {
		got, want := *run.Counts.Of(class), b.want[class]
		listed := slices.ContainsFunc(run.Violations, func(v result.Violation) bool { return v.Class == class })
		if got != want && (want != some || got == 0) || listed != (want != 0) {
			t.Errorf("%s: want %d (%d is any but 0), got %s", class, want, some, describe(run))
		}
	}
	for _, v := range run.Violations {
		if b.trigger != "" && v.Trigger != b.trigger {
			t.Errorf("want only violations of %s, got %+v", b.trigger, v)
		}
	}
}

func TestFaultOnOneNodeExcusesNothingOnAnother(t *testing.T) {
	t.Parallel()
	// Node 1 stays down for long enough that node 2 finds it dead and blames itself meanwhile.
	run, _ := runOne(t, anyDatabase(t), "blames-itself", scenario(t, nodeKill, "duration=4500ms"))
	breakage{want: map[result.Class]int64{result.Doubled: bogusRecoveries}}.wantCaught(t, run)
	if run.Counts.Recovered == 0 {
		t.Errorf("the kill should still explain the recoveries of node 1: %s", describe(run))
	}
	for _, v := range run.Violations {
		if !slices.Contains(v.Nodes, 2) || !slices.Contains(v.Faults, "kill node 1") {
			t.Errorf("want node 2 blamed while node 1 is down, got %+v", v)
		}
	}
}

func TestCrashWithoutDurableCommitsFiresTwice(t *testing.T) {
	t.Parallel()
	const setting = "synchronous_commit=off"
	db := throwaway(t, server.Postgres)
	var run result.Run
	var out string
	// A crash that comes just after the server has written its log undoes nothing, and that run rightly passes.
	for attempt := 0; attempt < 5 && run.Counts.Doubled == 0; attempt++ {
		run, out = runOne(t, db, plain, scenario(t, dbCrash, `database={synchronous_commit: "off"}`))
	}
	if run.Verdict != result.Violated || run.Counts.Doubled == 0 || run.Environment.Database.Durable {
		t.Fatalf("want doubled fires on a database that is not durable, got %s", describe(run))
	}
	if !strings.Contains(strings.Join(run.Notes, " "), setting) {
		t.Errorf("the notes do not name %s: %q", setting, run.Notes)
	}
	for _, report := range []string{"report.html", "summary.md"} {
		if !strings.Contains(strings.ReplaceAll(read(t, out, report), `\`, ""), setting) {
			t.Errorf("%s does not name %s", report, setting)
		}
	}
}
