package loadgen

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/engine/schedule"
)

// replayed lays out a workload from earliest on, and returns its first trigger, the fires that are due, and the one after.
func replayed(t rapid.TB, w Workload, earliest time.Time, duration time.Duration) (trigger Trigger, due []time.Duration, after time.Time) {
	t.Helper()
	start := Align([]Workload{w}, earliest, duration)
	if wait := start.Sub(earliest); wait < 0 || wait > time.Minute || duration <= time.Minute && wait >= time.Second {
		t.Fatalf("the load waits for %v", wait)
	}
	plan, err := NewPlan([]Workload{w}, 1, start, duration)
	if err != nil {
		t.Fatal(err)
	}
	trigger = plan.Trigger(0)
	c := trigger.Cursor
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	for ; !trigger.Idle && trigger.Due(c.Next); c.Advance(nil) {
		due = append(due, c.Next.Sub(start))
	}
	return trigger, due, c.Next
}

func TestCronReplaysAtAnyTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "field") }
		expression := pick("0", "*", "0/7", "0,30", "5-20,41", "58-3") + " " + pick("0", "*", "0/2", "59,1,2") + " " +
			pick("*", "0", "3") + " " + pick("* * ?", "? * SUN", "L * ?")
		zone := pick("UTC", "Europe/Berlin", "Asia/Kathmandu")
		// Shortly before a midnight, and before the clocks go forward in Berlin.
		from, _ := time.Parse(time.RFC3339, pick("2030-03-30T23:59:50+01:00", "2030-03-31T01:59:35+01:00", "2030-03-30T23:59:01+05:45"))
		duration := time.Duration(rapid.SampledFrom([]int{20, 60, 300, 3600}).Draw(t, "seconds")) * time.Second

		var want []time.Duration
		cron := schedule.MustParseCron(expression, zone)
		for fire := cron.After(from.Add(-time.Millisecond)); fire.Sub(from) < duration; fire = cron.After(fire) {
			want = append(want, fire.Sub(from))
		}
		w := Workload{Type: Cron, Triggers: 1, Cron: expression, Zone: zone, Replay: &Replay{From: from.Format(time.RFC3339)}}
		trigger, got, after := replayed(t, w, start.Add(millis(t, "now", 0, 86_400_000)), duration)
		if !slices.Equal(got, want) {
			t.Fatalf("fires at %v, want %v", got, want)
		}
		if _, isCron := trigger.Cursor.Schedule.(schedule.Cron); !isCron || trigger.Filler != (len(want) == 0) || after.IsZero() != (len(want) > 1) {
			t.Fatalf("after %d fires comes %v: %+v", len(want), after, trigger)
		}
	})
}

func TestIntervalReplay(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		every  time.Duration
		replay Replay
		want   []time.Duration
		stays  bool
	}{
		"repeats":         {4 * s, Replay{At: 2 * s}, []time.Duration{2 * s, 6 * s}, false},
		"hourly":          {time.Hour, Replay{At: 9 * s}, []time.Duration{9 * s}, true},
		"ends":            {s, Replay{At: s, Fires: 2}, []time.Duration{s, 2 * s}, false},
		"ends at once":    {time.Hour, Replay{Fires: 1}, []time.Duration{0}, false},
		"ends later":      {time.Hour, Replay{Fires: 2}, []time.Duration{0}, true},
		"beyond the load": {s, Replay{At: 10 * s}, nil, true},
	} {
		for _, kind := range []Type{Simple, CalendarInterval, DailyInterval} {
			trigger, got, after := replayed(t, Workload{Type: kind, Triggers: 1, Every: c.every, Replay: &c.replay}, start, 10*s)
			_, isSimple := trigger.Cursor.Schedule.(schedule.Simple)
			if !slices.Equal(got, c.want) || after.IsZero() == c.stays || isSimple != (kind == Simple) {
				t.Errorf("%s, %s: a %T fires at %v and then %v, want %v", name, kind, trigger.Cursor.Schedule, got, after, c.want)
			}
		}
	}
}

func TestBadReplays(t *testing.T) {
	const midnight, from = "0 0 0 * * ?", "2030-01-01T00:00:00Z"
	for key, w := range map[string]Workload{
		"replay: is missing": {Type: DailyInterval, Every: time.Second},
		"replay.from: must":  {Type: Cron, Cron: midnight, Replay: &Replay{From: "midnight"}},
		"replay.from: appl":  {Type: Simple, Every: time.Second, Replay: &Replay{From: from}},
		"replay.spread":      {Type: Cron, Cron: midnight, Replay: &Replay{From: from, Spread: time.Second}},
		"replay: of a cron":  {Type: Cron, Cron: midnight, Replay: &Replay{From: from}},
		"replay.at":          {Type: Simple, Every: time.Second, Replay: &Replay{At: -time.Second}},
		"every: must be fr":  {Type: Simple, Replay: &Replay{Fires: 2}},
		"every: must be wh":  {Type: CalendarInterval, Every: 1500 * time.Millisecond, Replay: &Replay{}},
		"misfire":            {Type: CalendarInterval, Every: time.Second, Replay: &Replay{}, Misfire: "now-with-existing-count"},
	} {
		w.Triggers = 1
		if err := Validate([]Workload{w}, 2*time.Hour); err == nil || !strings.HasPrefix(err.Error(), "load.0."+key) {
			t.Errorf("got %v, want an error at %s", err, key)
		}
	}
}
