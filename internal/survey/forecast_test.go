package survey

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/engine/schedule"
)

// The window holds the change of Berlin's clocks in spring.
var windowStart = time.Date(2027, 3, 28, 0, 55, 0, 0, time.UTC)

const window = 10 * time.Minute

func drawCursor(t *rapid.T, interval time.Duration) schedule.Cursor {
	offset := func(label string) time.Duration {
		return time.Duration(rapid.IntRange(-100_000, 700_000).Draw(t, label)) * time.Millisecond
	}
	c := schedule.Cursor{Start: windowStart.Add(offset("start")), Schedule: rapid.SampledFrom([]schedule.Schedule{
		schedule.Once(), schedule.Every(interval), schedule.Every(interval), schedule.Simple{Interval: interval, Repeat: 100},
		schedule.MustParseCron("*/7 * * * * ?", "Europe/Berlin"), schedule.MustParseCron("0 2 2 * * ?", "Europe/Berlin"),
		schedule.CalendarInterval{Interval: 3, Unit: schedule.Second}, schedule.CalendarInterval{Interval: 1, Unit: schedule.Day},
		schedule.DailyTimeInterval{Interval: 11, Unit: schedule.Second}, schedule.DailyTimeInterval{Interval: 1, Unit: schedule.Minute, MaxFires: 4},
	}).Draw(t, "schedule")}
	if rapid.Bool().Draw(t, "ends") {
		c.End = c.Start.Add(offset("length").Abs())
	}
	for c.Begin(nil); !c.Next.IsZero() && c.Next.Before(windowStart); {
		c.Advance(nil)
	}
	return c
}

func TestForecastEqualsSteppingEachFire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		interval := time.Duration(rapid.SampledFrom([]int{250, 333, 1000, 1500, 7000, 60_000}).Draw(t, "interval")) * time.Millisecond
		forecast, want := NewForecast(windowStart, window), make([]int64, window/time.Second)
		for range rapid.IntRange(1, 60).Draw(t, "triggers") {
			c := drawCursor(t, interval)
			forecast.Add(c)
			for ; !c.Next.IsZero() && c.Next.Sub(windowStart) < window; c.Advance(nil) {
				want[c.Next.Sub(windowStart)/time.Second]++
			}
		}
		if got := forecast.PerSecond(); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if _, peak := forecast.Peak(); peak != slices.Max(want) {
			t.Fatalf("the peak is %d, want %d", peak, slices.Max(want))
		}
	})
}
