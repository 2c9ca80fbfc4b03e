package checker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// TestHabitsExcuseOnlyWhatTheyName tells each story without the habit, and then with it.
func TestHabitsExcuseOnlyWhatTheyName(t *testing.T) {
	const (
		doubled = "violation doubled=1"
		rerun   = "pass recovered=1 rerun=1"
	)
	retries, completed := journal.Habits{RetryPause: 3 * time.Second}, journal.Habits{KeepsCompleted: true}
	acquired := journal.Habits{LeavesAcquired: true}
	for _, c := range []struct {
		journal.Habits
		story
		with string
	}{
		{retries, story{"a check-in waits for its retry", once, "100..200 cut a; 8000 a fire; 9000 b fire for a", doubled}, rerun},
		{retries, story{"that ends too", once, "100..200 cut a; 8300 a fire; 9000 b fire for a", doubled}, doubled},
		{retries, story{"no fault at all", once, "1000 a fire; 2000 b fire for a", doubled}, doubled},

		{completed, story{"a misfire ends a trigger", misfiring("skip", once), "2000 a misfire; row 0 COMPLETE", "violation skipped=1 stuck=1"}, "pass skipped=1"},
		{completed, story{"a fire ends it", once, "1000 a fire; row 0 COMPLETE", "violation fired=1 stuck=1"}, "violation fired=1 stuck=1"},
		{completed, story{"it is left in error", misfiring("skip", once), "2000 a misfire; row 0 ERROR", "violation skipped=1 stuck=1"}, "violation skipped=1 stuck=1"},

		{acquired, story{"the last stop leaves a reservation", once, "0 a says checkin ok; row 0 ACQUIRED 1000; reserved a", "violation pending=1 stuck=2"}, "threshold pending=1"},
		{acquired, story{"an earlier stop does", once, "500 stop a; row 0 ACQUIRED 1000; reserved a", "violation pending=1 stuck=2"}, "violation pending=1 stuck=2"},
		{acquired, story{"nobody reserved it", once, "row 0 ACQUIRED 1000", "violation pending=1 stuck=1"}, "violation pending=1 stuck=1"},
		{acquired, story{"the last stop leaves a fire", once, "1000 a fire; fired a", "violation fired=1 stuck=1"}, "violation fired=1 stuck=1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStage(t, c.load).play(c.text)
			expect(t, s.check(), c.want)
			s.record.Habits = c.Habits
			expect(t, s.check(), c.with)
		})
	}
}

func TestAdviceFollowsTheFinding(t *testing.T) {
	for text, want := range map[string][]string{
		"1000 a fire":                    {"always"},
		"1000 a fire; 1001 b fire":       {"twice", "always"},
		"1000 a fire; 9000 b fire for a": {"dead", "always"},
		"900 a fire":                     {"early", "always"},
	} {
		s := newStage(t, once).play(text)
		s.record.Advice = journal.Advice{StartedTwice: "twice", TakenForDead: "dead", Early: "early", Overlapped: "overlap"}
		s.record.Notes = []string{"always"}
		if got := s.check().Notes; !slices.Equal(got, want) {
			t.Errorf("%s: the notes are %q, want %q", text, got, want)
		}
	}
}

func TestNoteOnRecovery(t *testing.T) {
	s := newStage(t, optOut(once)).play("1000 a begin; 1010 kill a")
	s.record.Habits.RecoveryIsOptIn = true
	note := strings.Join(s.check().Notes, " ")
	for _, want := range []string{"1 of the 2 workloads", "recovery: 1.", "misfire rule: 0."} {
		expectMention(t, []string{note}, want)
	}
}
