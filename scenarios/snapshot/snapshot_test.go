package snapshot

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
)

var (
	noon     = time.Date(2030, time.March, 30, 12, 0, 0, 0, time.UTC)
	midnight = noon.Add(11 * time.Hour) // In Berlin.
	usual    = Options{JavaZone: "UTC", Window: time.Minute, Work: time.Millisecond, Scale: 1}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func waiting(s schedule.Schedule, start time.Time) survey.Trigger {
	t := survey.Trigger{State: "WAITING", Priority: defaultPriority, Cursor: schedule.Cursor{Schedule: s, Start: start}}
	t.Cursor.Begin(nil)
	return t
}

func nightly(n int) []survey.Trigger {
	return slices.Repeat([]survey.Trigger{waiting(schedule.MustParseCron("0 0 0 * * ?", "Europe/Berlin"), noon)}, n)
}

// motley returns triggers that have little in common. Many begin or end around midnight.
func motley(seed uint64, n int) []survey.Trigger {
	r := rand.New(rand.NewPCG(seed, 0))
	within := func(d time.Duration) time.Duration {
		return time.Duration(r.Int64N(d.Milliseconds())) * time.Millisecond
	}
	all := make([]survey.Trigger, n)
	for i := range all {
		start := midnight.Add(within(3*time.Minute) - 2*time.Minute)
		var s schedule.Schedule
		switch r.IntN(8) {
		case 0:
			s = schedule.Once()
		case 1:
			s = schedule.Simple{Interval: within(40*time.Second) + 5*time.Second, Repeat: r.IntN(9)}
		case 2:
			s = schedule.Every(time.Duration(10+r.IntN(200)) * time.Second)
		case 3:
			s = schedule.MustParseCron(fmt.Sprintf("%d %d %d * * ?", r.IntN(60), r.IntN(3), r.IntN(3)), "Europe/Berlin")
		case 4:
			s = schedule.MustParseCron(fmt.Sprintf("%d/%d 59-1 22,23 * * ?", r.IntN(30), 10+r.IntN(30)), "")
		case 5:
			s = schedule.CalendarInterval{Interval: 20 + r.IntN(50), Unit: []schedule.Unit{schedule.Second, schedule.Month, schedule.Year}[r.IntN(3)]}
		case 6:
			s = schedule.DailyTimeInterval{Interval: 11 + r.IntN(40), Unit: schedule.Second, Zone: "Europe/Berlin", MaxFires: r.IntN(9)}
		case 7:
			s = schedule.Every(within(day) + time.Minute)
		}
		t := waiting(s, start)
		t.Priority, t.Job = r.IntN(4), survey.Job{Nonconcurrent: r.IntN(2) == 0, Recovers: r.IntN(2) == 0, DataSize: r.IntN(2000)}
		t.Cursor.Misfire = schedule.Misfire(r.IntN(4))
		switch r.IntN(20) {
		case 0:
			t.State = "PAUSED"
		case 1:
			t.Cursor.End = t.Cursor.Next.Add(within(2*time.Minute) + time.Second)
		case 2:
			t.Cursor.Schedule, t.Cursor.Misfire, t.Unreadable = nil, schedule.Smart, survey.ErrForeignType
		}
		all[i] = t
	}
	return all
}

func blank() *Snapshot {
	return &Snapshot{Scenario: &scenarios.Scenario{
		Name: "snapshot", Indexes: scenarios.Indexes{Profile: scenarios.Recorded}, Tables: &blueprint.Blueprint{Server: "postgres", Tables: []blueprint.Table{
			{Name: "locks", Columns: []blueprint.Column{{Name: "lock_name", Type: "text"}}},
		}},
	}}
}

func from(all []survey.Trigger) source {
	return func(_ bool, each func(*survey.Trigger)) error {
		for _, t := range all {
			each(&t)
		}
		return nil
	}
}

// take returns a snapshot, and its scenario as a run reads it from the file.
func take(t *testing.T, o Options, read source) (*Snapshot, *scenarios.Scenario) {
	t.Helper()
	s := blank()
	s.Scenario.Duration = o.Window
	must(t, s.fill(o, noon, read))
	text, err := s.File(o)
	must(t, err)
	path := filepath.Join(t.TempDir(), "snapshot.yaml")
	must(t, os.WriteFile(path, text, 0o600))
	loaded, err := scenarios.Load(path, nil, 0)
	must(t, err)
	return s, loaded
}

// count adds a cursor's fires to those of each second from start on, one by one.
func count(perSecond []int, start time.Time, c schedule.Cursor) {
	for ; !c.Next.IsZero() && c.Next.Sub(start) < time.Duration(len(perSecond))*time.Second; c.Advance(nil) {
		if !c.Next.Before(start) {
			perSecond[c.Next.Sub(start)/time.Second]++
		}
	}
}

func TestEverySecondIsReplayed(t *testing.T) {
	for seed, c := range []struct {
		triggers int
		window   time.Duration
		merged   bool
	}{{300, time.Minute, false}, {300, 5 * time.Minute, false}, {300, 7 * time.Second, false}, {2500, time.Minute, true}, {9000, 2 * time.Minute, true}} {
		o, all := usual, append(motley(uint64(seed), c.triggers), nightly(c.triggers/2)...)
		o.Window = c.window
		s, scenario := take(t, o, from(all))
		if !s.Forecast.Busiest[0].At.Equal(midnight) || s.Replay.Busiest[0] != s.Forecast.Busiest[0] {
			t.Errorf("seed %d: the forecast is %+v, and the replay %+v", seed, s.Forecast, s.Replay)
		}

		want, got := make([]int, c.window/time.Second), make([]int, c.window/time.Second)
		for _, trigger := range all {
			if trigger.Active() {
				count(want, s.Replay.From, trigger.Cursor)
			}
		}
		start := loadgen.Align(scenario.Load, time.Date(2031, time.June, 1, 9, 59, 17, 4e8, time.UTC), scenario.Duration)
		plan, err := loadgen.NewPlan(scenario.Load, 1, start, scenario.Duration)
		must(t, err)
		for id := range plan.Len() {
			count(got, start, plan.Trigger(id).Cursor)
		}
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: the seconds have\n%v, want\n%v", seed, got, want)
		}
		keptWhole := slices.ContainsFunc(scenario.Load, func(w loadgen.Workload) bool {
			return w.Cron == "0 0 0 * * ?" && w.Zone == "Europe/Berlin" && w.Triggers >= c.triggers/2
		})
		if lines := len(scenario.Load); !keptWhole || plan.Len() < len(all) || lines > mostGroups+len(want) || c.merged != (lines > mostGroups) {
			t.Errorf("seed %d: %d workloads have %d of %d triggers; the largest is whole: %v", seed, lines, plan.Len(), len(all), keptWhole)
		}
	}
}

func TestSimplifiedTriggersAreCountedOnce(t *testing.T) {
	offBeat := waiting(schedule.MustParseCron("5,10,15 0 0 * * ?", "Europe/Berlin"), noon)
	offBeat.Cursor.Next = midnight
	s, _ := take(t, usual, from(append(nightly(10), offBeat, offBeat)))
	if notes := strings.Join(s.Notes, "\n"); s.Replay.Fires != 18 || !strings.Contains(notes, "small: 2 triggers.") {
		t.Errorf("%d fires, and\n%s", s.Replay.Fires, notes)
	}
}

func TestScale(t *testing.T) {
	all := append(motley(1, 200), nightly(600)...)
	whole, _ := take(t, usual, from(all))
	for _, scale := range []float64{3, 0.25} {
		o := usual
		o.Scale = scale
		s, _ := take(t, o, from(all))
		if off := float64(s.Replay.Peak()) - scale*float64(whole.Replay.Peak()); off < -1 || off > 1 || s.Forecast.Peak() != whole.Forecast.Peak() {
			t.Errorf("a peak of %d scaled by %v is %d", whole.Replay.Peak(), scale, s.Replay.Peak())
		}
	}
}

func TestPeakThatPassesBetweenTheTwoReadings(t *testing.T) {
	s, _ := take(t, usual, func(second bool, each func(*survey.Trigger)) error {
		trigger := waiting(schedule.Every(day), noon.Add(2*time.Second))
		if second {
			trigger.Cursor.Advance(nil)
		}
		each(&trigger)
		return nil
	})
	if s.Replay.Fires != 1 {
		t.Errorf("the replay is %+v", s.Replay)
	}
}

func TestBusiestWindow(t *testing.T) {
	for name, c := range map[string]struct {
		fires map[int]int64
		want  time.Duration
	}{
		"the peak, not the plateau":   {map[int]int64{100: 5, 101: 5, 102: 5, 300: 6}, 290 * time.Second},
		"the busier of equal peaks":   {map[int]int64{100: 5, 300: 5, 330: 1}, 290 * time.Second},
		"one with time to warm up":    {map[int]int64{2: 5, 62: 5}, 52 * time.Second},
		"never before the first time": {map[int]int64{2: 5}, 0},
	} {
		perSecond := make([]int64, 400)
		for second, fires := range c.fires {
			perSecond[second] = fires
		}
		if got := busiestWindow(noon, perSecond, time.Minute).from.Sub(noon); got != c.want {
			t.Errorf("%s: the window starts at %v, want %v", name, got, c.want)
		}
	}
}

func BenchmarkGroups(b *testing.B) {
	all := motley(1, 200_000)
	for b.Loop() {
		gs := newGroups(window{midnight.Add(-longestLead), time.Minute})
		must(b, from(all)(true, gs.add))
		gs.shrink()
	}
}
