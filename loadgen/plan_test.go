package loadgen

import (
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var (
	update = flag.Bool("update", false, "rewrite the golden plan")
	start  = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

func mustPlan(t rapid.TB, duration time.Duration, load ...Workload) *Plan {
	t.Helper()
	plan, err := NewPlan(load, 7, start, duration)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// fires lists a trigger's first fires, counted from the start.
func fires(trigger Trigger) []time.Duration {
	var times []time.Duration
	for c := trigger.Cursor; !c.Next.IsZero() && len(times) < 10_000; c.Advance(nil) {
		times = append(times, c.Next.Sub(start))
	}
	return times
}

// A saved run is checked against a plan that is rebuilt from its record, so a change here breaks old runs.
func TestGoldenPlan(t *testing.T) {
	const saved = `[
		{"type": "simple", "triggers": 5, "every": 1500000000, "siblings": 2, "nonconcurrent": true, "work": 20000000, "work_distribution": "uniform"},
		{"type": "cron", "triggers": 2, "cron": "0/2 * * * * ?", "zone": "Europe/Paris", "misfire": "skip", "priority": 0, "recovery": false},
		{"type": "once", "rate": 4, "delay": 1000000000, "cancel": 0.6, "work": 20000000, "work_distribution": "exponential", "fail": 0.5},
		{"type": "burst", "triggers": 3, "at": 2000000000, "work": 20000000, "work_distribution": "lognormal", "transactional": true,
		 "pause": {"at": 1000000000, "for": 2000000000}},
		{"type": "idle", "triggers": 2, "data": 100}]`
	var load []Workload
	if err := json.Unmarshal([]byte(saved), &load); err != nil {
		t.Fatal(err)
	}
	plan := mustPlan(t, 4*time.Second, load...)
	var got strings.Builder
	for id := range plan.Len() {
		g := plan.Trigger(id)
		fmt.Fprintf(&got, "%s %s %s siblings=%d+%d fires=%v misfire=%v idle=%t live=%t priority=%d nonconcurrent=%t recover=%t transactional=%t fails=%t work=%v data=%d\n",
			g.Name, g.Group, g.Job, g.FirstSibling, g.Siblings, fires(g), g.Cursor.Misfire, g.Idle, g.Live, g.Priority,
			g.Nonconcurrent, g.Recover, g.Transactional, g.Fails, g.Work, g.DataSize)
	}
	for call := range plan.Calls() {
		fmt.Fprintf(&got, "%+v\n", call)
	}
	const golden = "testdata/plan.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got.String() != string(want) {
		t.Errorf("the plan differs from %s (%v):\n%s", golden, err, &got)
	}
}

func millis(t *rapid.T, label string, low, high int) time.Duration {
	return time.Duration(rapid.IntRange(low, high).Draw(t, label)) * time.Millisecond
}

func drawWorkload(t *rapid.T, duration time.Duration) Workload {
	last := int(duration.Milliseconds()) - 1
	w := Workload{
		Type:     rapid.SampledFrom(Types()).Draw(t, "type"),
		Triggers: rapid.IntRange(1, 30).Draw(t, "triggers"),
		Siblings: rapid.IntRange(0, 4).Draw(t, "siblings"),
		Every:    millis(t, "every", 100, 9000),
		Cron:     rapid.SampledFrom([]string{"* * * * * ?", "0/3 * * * * ?", "0 30 2 * * ?"}).Draw(t, "cron"),
		Rate:     rapid.Float64Range(0.1, 50).Draw(t, "rate"),
		Delay:    millis(t, "delay", 1, last),
		Cancel:   rapid.Float64Range(0, 1).Draw(t, "cancel"),
		At:       millis(t, "at", 0, last),
	}
	if rapid.Bool().Draw(t, "paused") {
		w.Pause = &PauseWindow{At: w.At, For: duration - w.At}
	}
	return w
}

func TestPlanKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := millis(t, "duration", 1000, 5000)
		plan := mustPlan(t, duration, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Workload { return drawWorkload(t, duration) }), 1, 4).Draw(t, "load")...)
		live := 0
		for id := range plan.Len() {
			trigger := plan.Trigger(id)
			if found, ok := plan.Find([]byte(trigger.Name)); !ok || found != id {
				t.Fatalf("Find(%s) = %d, %t", trigger.Name, found, ok)
			}
			times := fires(trigger)
			if err := trigger.Cursor.Validate(); err != nil || len(times) == 0 || times[0] < 0 {
				t.Fatalf("%s: fires %v, error %v", trigger.Name, times, err)
			}
			if trigger.Idle && times[0] < 365*24*time.Hour || !trigger.Idle && times[len(times)-1] >= duration {
				t.Fatalf("%s, idle %t, fires at %v", trigger.Name, trigger.Idle, times)
			}
			for _, other := range []int{trigger.FirstSibling, trigger.FirstSibling + trigger.Siblings - 1} {
				sibling := plan.Trigger(other)
				if sibling.Name = trigger.Name; !reflect.DeepEqual(sibling, trigger) {
					t.Fatalf("siblings differ: %+v and %+v", sibling, trigger)
				}
			}
			if trigger.Live {
				live++
			}
		}
		checkCalls(t, plan, live, duration)
	})
}

func checkCalls(t *rapid.T, plan *Plan, live int, duration time.Duration) {
	var previous time.Duration
	last := map[int]Op{}
	paused := map[string]bool{}
	for call := range plan.Calls() {
		if call.At < previous || call.At > duration {
			t.Fatalf("%+v comes after %v", call, previous)
		}
		previous = call.At
		if call.Op == Pause || call.Op == Resume {
			if paused[call.Group] != (call.Op == Resume) {
				t.Fatalf("%+v is out of turn", call)
			}
			paused[call.Group] = call.Op == Pause
			continue
		}
		trigger := plan.Trigger(call.Trigger)
		if want := map[Op]Op{Schedule: "", Unschedule: Schedule}[call.Op]; last[call.Trigger] != want || !trigger.Live || call.At > fires(trigger)[0] {
			t.Fatalf("%+v follows %q, for %+v", call, last[call.Trigger], trigger)
		}
		last[call.Trigger] = call.Op
	}
	if len(last) != live {
		t.Fatalf("%d of %d live triggers were scheduled", len(last), live)
	}
	for group, still := range paused {
		if still {
			t.Fatalf("%s is never resumed", group)
		}
	}
}

func TestSimpleLoadIsEven(t *testing.T) {
	plan := mustPlan(t, 4*time.Second, Workload{Type: Simple, Triggers: 2000, Every: 2 * time.Second})
	var tenths [40]int
	for id := range plan.Len() {
		for _, at := range fires(plan.Trigger(id)) {
			tenths[at/(100*time.Millisecond)]++
		}
	}
	for i, n := range tenths {
		if n != 100 {
			t.Errorf("tenth %d has %d fires, want 100", i, n)
		}
	}
}

func TestDrawsMatchTheirSettings(t *testing.T) {
	near := func(what string, got, want float64) {
		t.Helper()
		if math.Abs(got-want) > want*0.05 {
			t.Errorf("%s is %.4f, want about %.4f", what, got, want)
		}
	}
	for _, distribution := range Distributions() {
		plan := mustPlan(t, 21*time.Second, Workload{
			Type: Once, Rate: 1000, Delay: time.Second, Cancel: 0.4, Fail: 0.25, Work: time.Second, WorkDistribution: distribution,
		})
		var work, failing, cancelled, racing float64
		for id := range plan.Len() {
			trigger := plan.Trigger(id)
			if work += trigger.Work.Seconds(); trigger.Work < 0 || trigger.Work > longestWork*time.Second {
				t.Fatalf("%s drew %v", distribution, trigger.Work)
			}
			if trigger.Fails {
				failing++
			}
		}
		for call := range plan.Calls() {
			if call.Op == Unschedule {
				if cancelled++; fires(plan.Trigger(call.Trigger))[0]-call.At <= 10*time.Millisecond {
					racing++
				}
			}
		}
		near(string(distribution)+" mean", work/20_000, 1)
		near("failing", failing/20_000, 0.25)
		near("cancelled", cancelled/20_000, 0.4)
		near("racing", racing/cancelled, 0.3)
	}
}

func TestFindRefusesOtherNames(t *testing.T) {
	plan := mustPlan(t, time.Second, Workload{Type: Burst, Triggers: 20}, Workload{Type: Idle, Triggers: 80})
	for _, name := range []string{"", "-", "7", "-7", "burst-", "burst-07", "burst-20", "idle-19", "idle-100", "burst--1", "burst-1x",
		"xburst-1", "planted-1", "burst-18446744073709551617"} {
		if id, ok := plan.Find([]byte(name)); ok {
			t.Errorf("Find(%q) = %d", name, id)
		}
	}
	name := []byte("idle-99")
	if allocations := testing.AllocsPerRun(10, func() { plan.Find(name) }); allocations > 0 {
		t.Errorf("Find allocates %v times", allocations)
	}
}

func TestValidateNamesTheKey(t *testing.T) {
	for want, w := range map[string]Workload{
		`load.0.type: unknown value "simpel"; did you mean "simple"`: {Type: "simpel"},
		"load.0.triggers: must be from 1":                            {Type: Idle},
		"load.0.every: 1.5ms is finer":                               {Type: Simple, Triggers: 1, Every: 1500 * time.Microsecond},
		"load.0.cron: cron expression":                               {Type: Cron, Triggers: 1, Cron: "* * *"},
		"load.0.zone: ":                                              {Type: Cron, Triggers: 1, Cron: "* * * * * ?", Zone: "Mars/Base"},
		"load.0.misfire: misfire rule":                               {Type: Cron, Triggers: 1, Cron: "* * * * * ?", Misfire: "now-with-existing-count"},
		"load.0.rate: must be from":                                  {Type: Once, Rate: math.NaN()},
		"load.0.cancel: needs a delay":                               {Type: Once, Rate: 1, Cancel: 0.5},
		"load.0.at: 1h0m0s is not before the end":                    {Type: Burst, Triggers: 1, At: time.Hour},
		"load.0.pause.for: ":                                         {Type: Idle, Triggers: 1, Pause: &PauseWindow{At: time.Second, For: time.Hour}},
		"load.0: brings the load to 3600000000 triggers":             {Type: Once, Rate: 1e6},
		"load.0: brings the load to about 3600000000 fires":          {Type: Cron, Triggers: 1e6, Cron: "* * * * * ?"},
		"load.0: brings the job data":                                {Type: Idle, Triggers: 1e6, Data: 1 << 20},
	} {
		if err := Validate([]Workload{w}, time.Hour); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkTrigger(b *testing.B) {
	plan := mustPlan(b, time.Minute, Workload{Type: Simple, Triggers: 1e6, Every: time.Minute, Work: time.Second, WorkDistribution: Lognormal})
	for id := 0; b.Loop(); id++ {
		plan.Trigger(id % plan.Len())
	}
}
