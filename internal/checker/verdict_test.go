package checker_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/checker"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

func TestDoubtsMakeARunInconclusive(t *testing.T) {
	late := (began + drainEnds).Microseconds()
	for reason, spoil := range map[string]func(*stage){
		"The disk filled up.":               func(s *stage) { s.record.Problems = []string{"The disk filled up."} },
		"before its tables were audited":    func(s *stage) { s.noAudit = true },
		"Node 2 crashed at 2.0 s":           func(s *stage) { s.play("2000 crash b") },
		"Node 2 was ended by the harness":   func(s *stage) { s.play("2000 abandon b") },
		"did not take effect: no delay.":    func(s *stage) { s.record.Faults = []journal.Fault{{Label: "latency", Evidence: "no delay"}} },
		"never measured":                    func(s *stage) { s.roundTrip = 0 },
		"known only to within 51ms":         func(s *stage) { s.roundTrip = 102 * time.Millisecond },
		`line 6, "garbage": unknown kind`:   func(s *stage) { s.actor("a").tail = "garbage\n" },
		"line 6 is earlier than the line":   func(s *stage) { s.actor("a").tail = fmt.Sprintln("lapse", late-1) },
		"outside the life of its process":   func(s *stage) { s.actor("a").tail = fmt.Sprintln("lapse", late+2e6) },
		"reuses the id of a call":           func(s *stage) { s.play("1500 a says call 7 pause g; 1600 a says call 7 pause g") },
		"returns from no call":              func(s *stage) { s.actor("a").tail = fmt.Sprintln("return", late, "7 ok") },
		`the last line is not "stopped"`:    func(s *stage) { s.actor("a").tail = fmt.Sprintln("lapse", late) },
		"tables file is damaged: line 1 is": func(s *stage) { s.rows = []journal.Row{{Table: "unheard-of"}} },
	} {
		t.Run(reason, func(t *testing.T) {
			s := newStage(t, once).play("1000 a fire")
			spoil(s)
			run := s.check()
			expect(t, run, "inconclusive fired=1")
			expectMention(t, run.Reasons, reason)
		})
	}
}

func TestStartBeforeReadyIsDamage(t *testing.T) {
	run := newStage(t, once).play("-1100 a start").check()
	expect(t, run, "inconclusive")
	expectMention(t, run.Reasons, `line 1 starts a job before "ready"`)
}

func TestWhatRaisesNoDoubt(t *testing.T) {
	for name, prepare := range map[string]func(*stage){
		"a journal cut off mid-line": func(s *stage) { s.play("1030 kill a").actor("a").tail = "start 1001" },
		"a clock known to 49 ms":     func(s *stage) { s.roundTrip = 98 * time.Millisecond },
	} {
		tell(t, prepare, []story{{name, once, "1000 a fire", "pass fired=1"}})
	}
}

func TestChangedFileProvesNothing(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			content, err := os.ReadFile(path)
			return errors.Join(err, os.WriteFile(path, change(content), 0o600))
		}
	}
	halve := rewrite(func(b []byte) []byte { return b[:len(b)/2] })
	changeDigit := rewrite(func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("1893456001000"), []byte("1893456009000")) })
	for _, c := range []struct {
		file, reason, want string
		spoil              func(path string) error
	}{
		{"a", `"a" of node 1 is missing`, "inconclusive", os.Remove},
		{"a", "bytes, and had", "inconclusive", halve},
		{"a", "checksum has changed", "inconclusive", changeDigit},
		{journal.TablesFile, "tables file is missing", "inconclusive fired=1", os.Remove},
		{journal.TablesFile, "tables file is damaged", "inconclusive fired=1", halve},
	} {
		s := newStage(t, once).play("1000 a fire")
		dir := s.save()
		s.must(c.spoil(filepath.Join(dir, c.file)))
		run := check(t, dir)
		expect(t, run, c.want)
		expectMention(t, run.Reasons, c.reason)
	}
}

func TestAbsenceProvesNothingWithoutAllTheEvidence(t *testing.T) {
	tell(t, func(s *stage) { s.actor("c").tail = "garbage\n" }, []story{
		{"not lost", once, "", "inconclusive"},
		{"not stuck", once, "1000 a begin; fired a; row 0 COMPLETE", "inconclusive"},
		{"not an unexplained recovery", once, "6100 b fire for c", "inconclusive recovered=1"},
		{"not a phantom for want of a call", live, "1000 a fire", "inconclusive"},
		{"not a phantom for want of a misfire", misfiring("fire-now", once), "1600 a fire 0@1600", "inconclusive"},
		{"not a phantom for want of a resume", once, "500..505 a pause 0 ok; 1000 b fire", "inconclusive fired=1"},
		{"not an overlap for want of an end", siblings, "1000 c begin; 1030 b fire 1@1000", "inconclusive fired=1"},
		{"but doubled", once, "1000 a fire; 1000 c fire", "violation doubled=1"},
		{"but early", once, "900 a fire", "violation fired=1 early=1"},
		{"but off its schedule", once, "1600 a fire 0@1600", "violation phantom=1"},
		{"but overlapped", siblings, "1000 a fire; 1010 b fire 1@1000", "violation fired=2 overlapped=1"},
	})
	tell(t, nil, []story{{"a crash explains its recoveries", once, "1000 a begin; 1010 crash a; 6100 b fire for a", "inconclusive recovered=1"}})
}

func TestInterruptedRunCountsOnlyTheTimeThatItRan(t *testing.T) {
	s := newStage(t, ticking).play("0 a fire 0@0; 1000 a begin; 1500 abandon a; 1500 abandon z")
	s.noAudit, s.record.Ended = true, began+1500*time.Millisecond
	run := s.check()
	expect(t, run, "inconclusive fired=1")
	expectMention(t, run.Reasons, "what became of 1 occurrence,")
	if len(run.Reasons) != 2 {
		t.Errorf("want no reason that only follows from the interruption, got %q", run.Reasons)
	}
	if run.DurationMS != 1500 || run.FiresPerSecond != 8 || run.OfferedPerSecond != 8 {
		t.Errorf("%v fires and %v offered a second, over %v ms", run.FiresPerSecond, run.OfferedPerSecond, run.DurationMS)
	}
}

func TestRunThatNeverGotGoing(t *testing.T) {
	load := []loadgen.Workload{ticking}
	for reason, c := range map[string]struct {
		record journal.Record
		want   result.Verdict
	}{
		"SQLite cannot freeze.": {journal.Record{Skipped: "SQLite cannot freeze."}, result.Skipped},
		"It was interrupted.":   {journal.Record{Skipped: "It uses TLS.", Problems: []string{"It was interrupted."}}, result.Inconclusive},
		"never began":           {journal.Record{Load: load, Duration: loadLength}, result.Inconclusive},
		"0 starts":              {journal.Record{Load: load, Duration: loadLength, Start: loadStart, Began: began, Ended: began - 1}, result.Inconclusive},
	} {
		dir := t.TempDir()
		saveRecord(t, dir, &c.record)
		run := check(t, dir)
		expectMention(t, run.Reasons, reason)
		if run.Verdict != c.want {
			t.Errorf("%s: the verdict is %s", reason, run.Verdict)
		}
	}
}

func TestNextToNoLoad(t *testing.T) {
	tell(t, func(s *stage) { s.actor("z").entries = s.actor("z").entries[3:] }, []story{
		{"nine starts", once, "row 0 WAITING 1000; row 1 WAITING 0", "inconclusive fired=-1 pending=2"},
		{"ten starts", once, "1000 a fire; row 1 WAITING 0", "threshold pending=1"},
	})
	three := live
	three.Rate = 1
	const oneSucceeds = "0..5 a schedule 0 ok; 1000 a fire; 1000..1005 a schedule 1 failed; "
	run := newStage(t, three).play(oneSucceeds + "2000..2005 a schedule 2 ok; 3000 a fire 2@3000").check()
	expect(t, run, "pass fired=2")
	expectMention(t, run.Notes, "of 3 planned API calls, 3 were made and 2 succeeded")
	tell(t, nil, []story{
		{"one call of three", three, "0..5 a schedule 0 ok; 1000 a fire", "inconclusive fired=1"},
		{"one of three succeeds under a fault", three, oneSucceeds + "900..1100 cut a", "pass fired=1"},
		{"one of three succeeds with no fault", three, oneSucceeds, "inconclusive fired=1"},
		{"every call fails", three, "0..5 a schedule 0 failed; 1000..1005 a schedule 1 failed; 2000..2005 a schedule 2 unknown", "inconclusive"},
	})
}

func TestNodeThatNeverFired(t *testing.T) {
	const others = "1000 a fire; 1001 a says acquire 900 1 ok; 500 b says checkin ok; "
	tell(t, nil, []story{
		{"it never claimed", once, others, "inconclusive fired=1"},
		{"its claims failed", once, others + "1001 b says acquire 900 0 failed", "inconclusive fired=1"},
		{"it was frozen", once, others + "0..4000 freeze b", "pass fired=1"},
		{"it was stopped", once, others + "600 stop b; 4100 b2 says checkin ok", "pass fired=1"},
	})
	run := newStage(t, once).play(others + "1001 b says acquire 900 0 ok").check()
	expect(t, run, "pass fired=1")
	expectMention(t, run.Notes, "1 node started no job.")
}

func TestCommittedTransactionThatWillBeRecovered(t *testing.T) {
	tell(t, func(s *stage) { s.record.Limits = []result.Limit{{Name: "pending", Value: 1}} }, []story{
		{"with its row", transactional(once), "1000 a begin; 1010 kill a; recovery 0@1000 WAITING; ledger 0@1000", "violation doubled=1"},
		{"without", transactional(once), "1000 a begin; 1010 kill a; recovery 0@1000 WAITING", "pass pending=1"},
	})
}

func TestOrderOfVerdicts(t *testing.T) {
	s := newStage(t, once).play("900 a fire; 901 b fire")
	s.record.Problems = []string{"A problem."}
	s.record.Limits = []result.Limit{{Name: "lateness_max", Value: 100}, {Name: "recovered", Value: 1}}
	s.record.Accept = []result.Class{result.Early}
	expect(t, s.check(), "violation doubled=1 early=2")

	s.record.Accept = []result.Class{result.Early, result.Doubled}
	expect(t, s.check(), "inconclusive doubled=1 early=2")

	s.record.Problems = nil
	run := s.check()
	expect(t, run, "threshold doubled=1 early=2")
	if len(run.Thresholds) != 2 || !run.Thresholds[0].Met || run.Thresholds[1].Met {
		t.Errorf("thresholds: %+v", run.Thresholds)
	}

	s.record.Limits = s.record.Limits[:1]
	run = s.check()
	expect(t, run, "pass doubled=1 early=2")
	expectMention(t, run.Notes, "2 early fires, which the scenario accepts")
}

func TestPendingLimit(t *testing.T) {
	tell(t, func(s *stage) { s.record.Limits = []result.Limit{{Name: "pending", Value: 3}} }, []story{
		{"within it", ticking, "0 a fire 0@0; row 0 WAITING 1000", "pass fired=1 pending=3"},
		{"beyond it", ticking, "row 0 WAITING 0", "threshold pending=4"},
	})
}

func TestCrashOfADatabaseThatIsNotDurableNamesTheSettings(t *testing.T) {
	for _, c := range []struct {
		text           string
		durable, noted bool
	}{
		{"1000 a fire; 1100..2000 db-crash all; 2100 b fire", false, true},
		{"1100..2000 db-crash all", false, true},
		{"1000 a fire; 1100..2000 db-crash all; 2100 b fire", true, false},
		{"1000 a fire; 1100..2000 cut all; 2100 b fire", false, false},
		{"1000 a fire; 1100..2000 db-crash all", false, false},
	} {
		s := newStage(t, once).play(c.text)
		s.record.Environment.Database = result.Database{Durable: c.durable, Durability: []result.Setting{{Name: "synchronous_commit", Value: "off"}}}
		if notes := s.check().Notes; strings.Contains(fmt.Sprint(notes), "synchronous_commit=off") != c.noted {
			t.Errorf("%+v: %q", c, notes)
		}
	}
}

func TestViolationTellsItsStory(t *testing.T) {
	run := newStage(t, live).play(`
		0..5 c schedule 0 ok
		100..200 slow c
		1000 a begin
		1010 kill a
		6100 b fire
		row 0 COMPLETE`).check()
	v := run.Violations[0]
	if v.Class != result.Doubled || v.Trigger != "once-0" || v.ScheduledMS != loadStart.UnixMilli()+1000 || v.AtMS != 6101 ||
		!slices.Equal(v.Nodes, []int{1, 2}) || !slices.Equal(v.Faults, []string{"kill a"}) {
		t.Errorf("got %+v", v)
	}
	var got strings.Builder
	for _, m := range v.Timeline {
		fmt.Fprintf(&got, "\n%.0f %d %s", m.AtMS, m.Node, m.What)
	}
	const want = `
0 3 called schedule
5 3 schedule returned ok
1000 0 came due
1000 1 claimed
1001 1 started
1010 0 kill a began
1011 1 was killed
1210 0 kill a ended
6100 2 claimed
6101 2 started
6121 2 ended ok
20000 0 audit: trigger row in COMPLETE, with no next fire`
	if got.String() != want {
		t.Errorf("got:%s", got.String())
	}
}

func TestOnlyTheEarliestViolationsAreKeptAndStoriesStayShort(t *testing.T) {
	s := newStage(t, loadgen.Workload{Type: loadgen.Simple, Triggers: 10, Every: 100 * time.Millisecond})
	run := s.play(strings.Repeat("0 a claim 0@0;", 100)).check()
	expect(t, run, "violation lost=400")
	if len(run.Violations) != 20 || len(run.Violations[0].Timeline) > 40 {
		t.Fatalf("kept %d, the first with %d moments", len(run.Violations), len(run.Violations[0].Timeline))
	}
	for i, v := range run.Violations {
		if v.ScheduledMS != loadStart.UnixMilli()+10*int64(i) {
			t.Errorf("violation %d is of %s at %v", i, v.Trigger, v.AtMS)
		}
	}
}

func TestErrors(t *testing.T) {
	if _, err := checker.Check(t.Context(), t.TempDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an empty folder: %v", err)
	}
	s := newStage(t, once)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := checker.Check(ctx, s.save()); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled check: %v", err)
	}
	s.record.Load[0].Type = "unheard-of"
	if _, err := checker.Check(t.Context(), s.save()); err == nil || !strings.Contains(err.Error(), "unheard-of") {
		t.Errorf("a bad load: %v", err)
	}
}
