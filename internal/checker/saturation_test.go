package checker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/loadgen"
)

// crowd is 20 triggers, each due at 0, 100, 200 and so on until 3900.
var crowd = loadgen.Workload{Type: loadgen.Simple, Triggers: 20, Siblings: 20, Every: 100 * time.Millisecond}

func saturating(s *stage) { s.record.Saturate, s.record.Ended = true, began+loadLength }

// firing has each trigger of a range fire its first occurrences, from a time and at a pace, and leaves its row at the next.
func firing(first, last, occurrences, from, every int) string {
	var text strings.Builder
	for id := first; id <= last; id++ {
		for n := range occurrences {
			fmt.Fprintf(&text, "%d a fire %d@%d;", from+n*every, id, n*100)
		}
		fmt.Fprintf(&text, "row %d WAITING %d;", id, occurrences*100)
	}
	return text.String()
}

// served fires one occurrence a second, and prompt fires each on time.
func served(first, last, occurrences int) string { return firing(first, last, occurrences, 500, 1000) }
func prompt(first, last, occurrences int) string { return firing(first, last, occurrences, 10, 100) }

func TestOneOldStartHidesNoStarvation(t *testing.T) {
	tell(t, saturating, []story{{
		"in its workload", crowd, prompt(10, 19, 39) + served(1, 9, 0) + "2100 a fire 0@0; row 0 WAITING 100", "violation fired=391 pending=409 stuck=9",
	}})
	s := newStage(t, crowd, crowd)
	saturating(s)
	expect(t, s.play(prompt(0, 19, 39)+served(21, 39, 0)+"2100 a fire 20@0; row 20 WAITING 100").check(), "violation fired=781 pending=819 stuck=19")
}

func TestBacklogHidesNothing(t *testing.T) {
	others := served(1, 19, 4)
	tell(t, saturating, []story{
		{"all served in turn", crowd, served(0, 19, 4), "pass fired=80 pending=720"},
		{"one is a turn behind", crowd, others + served(0, 0, 3), "pass fired=79 pending=721"},
		{"one never fires", crowd, others + served(0, 0, 0), "violation fired=76 pending=724 stuck=1"},
		{"one stops firing", crowd, others + served(0, 0, 1), "violation fired=77 pending=723 stuck=1"},
		{"one skips an occurrence", crowd, others + "500 a fire 0@0; 3500 a fire 0@200; row 0 WAITING 300", "violation fired=78 pending=721 lost=1"},
		{"a row runs ahead", crowd, others + "500 a fire 0@0; row 0 WAITING 400", "violation fired=77 pending=720 lost=3"},
		{"a row is gone", crowd, others + "500 a fire 0@0", "violation fired=77 pending=684 lost=39"},
		{"a row is off its schedule", crowd, others + "3500 a fire 0@0; row 0 WAITING 50", "violation fired=77 pending=723 stuck=1"},
		{"a row is left acquired", crowd, others + "3500 a fire 0@0; row 0 ACQUIRED 100", "violation fired=77 pending=723 stuck=1"},
		{"a start within the backlog", crowd, served(0, 19, 4) + "3600 a fire 0@900", "violation fired=80 pending=719 doubled=1"},
		{"all stop firing", crowd, served(0, 19, 2), "inconclusive fired=40 pending=760"},
		{"all stop early in the last stretch", crowd, served(0, 19, 3), "inconclusive fired=60 pending=740"},
		{"one waits for a pause to end", crowd, others + served(0, 0, 1) + "3000..3001 a resume 0 ok", "pass fired=77 pending=723"},
	})
	tell(t, nil, []story{{"backlog that is not meant", crowd, served(0, 19, 4), "threshold fired=80 pending=720"}})
}

func TestSlowJobsNeitherStarveNorHideStarvation(t *testing.T) {
	slow := loadgen.Workload{Type: loadgen.Simple, Triggers: 1, Every: 100 * time.Millisecond, Nonconcurrent: true}
	for text, want := range map[string]string{
		served(0, 0, 4) + "0 a begin 20@0; 3900 a end 20@0; row 20 WAITING 100": "pass fired=81 pending=759",
		served(0, 0, 4) + "0 a fire 20@0; row 20 WAITING 100":                   "violation fired=81 pending=759 stuck=1",
		served(0, 0, 1) + "3000 a fire 20@0; row 20 WAITING 100":                "violation fired=78 pending=762 stuck=1",
	} {
		s := newStage(t, crowd, slow)
		saturating(s)
		expect(t, s.play(served(1, 19, 4)+text).check(), want)
	}
}

func TestSaturationIsReported(t *testing.T) {
	s := newStage(t, crowd)
	saturating(s)
	run := s.play(served(0, 19, 4) + "4100 a fire 0@400").check()
	if !*run.Saturated || run.FiresPerSecond != (80+backgroundSize)/4.0 || run.OfferedPerSecond != (800+backgroundSize)/4.0 {
		t.Errorf("saturated is %v, at %v of %v fires a second", *run.Saturated, run.FiresPerSecond, run.OfferedPerSecond)
	}

	s = newStage(t, once)
	saturating(s)
	run = s.play("1000 a fire").check()
	expect(t, run, "pass fired=1")
	expectMention(t, run.Notes, "not saturated")
}
