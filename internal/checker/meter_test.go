package checker_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// near allows for a histogram's precision.
func near(got, want float64) bool { return math.Abs(got-want) <= 0.01+want/1000 }

func TestMeasurements(t *testing.T) {
	run := newStage(t, ticking).play(`
		9 a fire 0@0; 1000 a fire; 2000 b fire 0@2000; 4599 b fire 0@3000
		10 a says acquire 3000 1 ok; 20 a says acquire 9000 0 ok; 2100 a says acquire 7000 0 failed
		0 a says checkin ok; 1000 a says checkin failed; 2500 a says checkin ok; 2600 stop a
		19000 b says checkin ok`).check()
	expect(t, run, "pass fired=4")
	for name, c := range map[string]struct{ got, want float64 }{
		"fires a second, without the late one": {run.FiresPerSecond, 13.0 / 4},
		"offered a second":                     {run.OfferedPerSecond, 14.0 / 4},
		"median lateness":                      {run.LatenessMS.P50, 1},
		"worst lateness":                       {run.LatenessMS.Max, 1600},
		"acquires that fired or failed":        {float64(run.AcquireMS.Count), 2},
		"slowest acquire":                      {run.AcquireMS.Max, 7},
		"check-in failures":                    {float64(run.CheckinFailures), 1},
		"check-in gap":                         {run.CheckinGapMS, 2500},
		"clock uncertainty":                    {run.ClockUncertaintyMS, 0.1},
		"share of node 2":                      {run.Nodes[1].Share, 2.0 / 14},
	} {
		if !near(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	var busy []string
	for _, i := range run.Timeline {
		if i.Offered+i.Started > 0 {
			busy = append(busy, fmt.Sprintf("%v..%v %d/%d/%d", i.From, i.To, i.Offered, i.Started, i.Acquire.TotalCount()))
		}
	}
	want := []string{"0s..250ms 11/11/1", "1s..1.25s 1/1/0", "2s..2.25s 1/1/1", "3s..3.25s 1/0/0", "4.5s..4.75s 0/1/0"}
	if !slices.Equal(busy, want) || len(run.Timeline) != 19 {
		t.Errorf("%d intervals, with offered/started/acquires in %q", len(run.Timeline), busy)
	}
}

func TestStatementsPerFireCountsAllNodesFromTheStartOfTheLoad(t *testing.T) {
	run := newStage(t, once).play("0 a says statements 500; 1000 a fire; 1100 a says statements 30; 1200 b says statements 3").check()
	if want := 33 / float64(run.LatenessMS.Count); run.StatementsPerFire != want {
		t.Errorf("got %v, want %v", run.StatementsPerFire, want)
	}
}

func TestCheckinsThatStopForGoodAreAGap(t *testing.T) {
	if run := newStage(t, once).play("0 a says checkin ok; 1000 a says checkin ok; 1000 a fire").check(); run.CheckinGapMS != 19000 {
		t.Errorf("got %v", run.CheckinGapMS)
	}
}

func TestLatenessAndOfferedLoadFollowTheDatabaseClock(t *testing.T) {
	run := newStage(t, ticking).play("0 a fire 0@0; 600 step 60000; 699 a fire; 699 a fire 0@2000; 699 a fire 0@3000").check()
	expect(t, run, "pass fired=4")
	if !near(run.LatenessMS.Max, 59700) || run.Timeline[2].Offered != 3 {
		t.Errorf("lateness %+v, and %d offered at the step", run.LatenessMS, run.Timeline[2].Offered)
	}
}

func TestLongRunGetsLongerIntervals(t *testing.T) {
	s := newStage(t, once).play("1000 a says acquire 5 1 ok; 100000 b fire")
	s.actor("b").Exited = began + time.Hour
	timeline := s.check().Timeline
	if len(timeline) != 201 || timeline[0].To != 500*time.Millisecond || timeline[2].Acquire.TotalCount() != 1 || timeline[200].Started != 1 {
		t.Errorf("%d intervals of %v", len(timeline), timeline[0].To)
	}
}

func TestPhases(t *testing.T) {
	for faults, want := range map[string]string{
		"":                                     "0..4000 steady 11",
		"500..2000 slow a":                     "0..500 before 10|500..2000 during slow a 1|2000..4000 after slow a 0",
		"500..2000 slow a; 900..1500 skew b":   "0..500 before 10|500..900 during slow a 0|900..1500 during slow a, skew b 1|1500..2000 during slow a 0|2000..4000 after slow a 0",
		"-500..20000 skew a":                   "0..4000 during skew a 11",
		"100..3900 slow a":                     "0..4000 during slow a 11",
		"1000..1010 cut a":                     "0..1000 before 10|1000..4000 after cut a 1",
		"500..1000 slow a; 1100..4000 slow a":  "0..500 before 10|500..4000 during slow a 1",
		"500..1000 slow a; 1100..19000 skew b": "0..500 before 10|500..1000 during slow a 0|1000..4000 during skew b 1",
	} {
		var got []string
		for _, p := range newStage(t, once).play("1000 c fire;" + faults).check().Phases {
			got = append(got, fmt.Sprintf("%v..%v %s %d", p.FromMS, p.ToMS, p.Name, p.LatenessMS.Count))
			if p.Faulted != strings.HasPrefix(p.Name, "during") || !near(p.FiresPerSecond*(p.ToMS-p.FromMS)/1000, float64(p.LatenessMS.Count)) {
				t.Errorf("%q: %+v", faults, p)
			}
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q", faults, got)
		}
	}
}

func TestFailovers(t *testing.T) {
	run := newStage(t, ticking).play(`
		100..150 cut a
		0 a begin 0@0; 1000 a begin; 1500 kill a
		2000 c begin 0@2000; 2100..9000 freeze c; 9001 c cancel 0@2000
		3000 b fire 0@3000
		6600 b says requeue a 2; 6609 b fire 0@0 for a; 6639 b fire for a
		7099 b fire 0@2000 for c`).check()
	expect(t, run, "pass fired=1 recovered=3")
	want := []result.Failover{
		{Fault: "kill a", Node: 1, Recovered: 2, DetectionMS: 5100, TakeoverMS: 10, CatchUpMS: 30},
		{Fault: "freeze c", Node: 3, Recovered: 1, DetectionMS: 5000},
	}
	if !slices.Equal(run.Failovers, want) || run.FailoverMS != 5110 {
		t.Errorf("got %v ms, %+v", run.FailoverMS, run.Failovers)
	}
}

func TestFailoverIsPutDownToTheFaultThatEndedTheLease(t *testing.T) {
	for faults, want := range map[string]string{
		"0..15000 cut all; 1010..8000 freeze a":  "freeze a",
		"1010..8000 freeze a; 3000..3100 cut a":  "freeze a",
		"1010..8000 freeze a; 6000..12000 cut a": "freeze a",
		"900..1005 cut a; 1010 kill a":           "kill a",
	} {
		run := newStage(t, once).play("1000 a begin; 6100 b fire for a;" + faults).check()
		if len(run.Failovers) != 1 || run.Failovers[0].Fault != want || run.FailoverMS != 5091 {
			t.Errorf("%s: got %+v", faults, run.Failovers)
		}
	}
}
