package schedule

import (
	"fmt"
	"time"
)

// Forever is the [Simple.Repeat] of a schedule with no last fire.
const Forever = -1

// Simple fires at the start time and then at a fixed interval of elapsed time.
// The zero value fires once. The end time is exclusive.
type Simple struct {
	// Interval is a whole number of milliseconds.
	Interval time.Duration
	// Repeat is the number of fires after the first, or Forever. Fires that a
	// calendar excludes count towards it.
	Repeat int
}

// Once returns a schedule that fires at the start time only.
func Once() Simple { return Simple{} }

// Every returns a schedule that fires at the start time and then every d.
func Every(d time.Duration) Simple { return Simple{Interval: d, Repeat: Forever} }

func (s Simple) validate() error {
	switch {
	case s.Repeat < Forever:
		return fmt.Errorf("repeat count %d is negative and not Forever (-1)", s.Repeat)
	case s.Interval < 0, s.Repeat != 0 && s.Interval < time.Millisecond:
		return fmt.Errorf("interval %v is under 1ms", s.Interval)
	case s.Interval%time.Millisecond != 0:
		return fmt.Errorf("interval %v is not a whole number of milliseconds", s.Interval)
	}
	return nil
}

func (s Simple) fires(start int64) grid {
	step := s.Interval.Milliseconds()
	switch repeat := int64(s.Repeat); {
	case step < 1, repeat < Forever:
		return grid{first: start, step: 1, last: start}
	case repeat == Forever, repeat > lastInstant/step:
		return grid{first: start, step: step, last: lastInstant}
	default:
		return grid{first: start, step: step, last: start + repeat*step}
	}
}

// stepsBetween counts the whole intervals from one time to a later one.
func (s Simple) stepsBetween(from, to time.Time) int64 {
	step := s.Interval.Milliseconds()
	if step < 1 {
		return 0
	}
	return max(instantOf(to)-instantOf(from), 0) / step
}

// grid is the instants from first to last that are a whole number of steps from first.
type grid struct{ first, step, last int64 }

func (g grid) from(t int64) int64 {
	steps := (max(t-g.first, 0) + g.step - 1) / g.step
	if fire := g.first + steps*g.step; fire <= g.last {
		return fire
	}
	return never
}

func (g grid) describe(p *pattern, day int64) { p.add(g.from(day*dayMs) - day*dayMs) }
