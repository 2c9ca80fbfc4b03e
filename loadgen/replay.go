package loadgen

import (
	"cmp"
	"math"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/field"
)

// Replay gives a workload's triggers the place in time that they have in a real schedule.
type Replay struct {
	// From is the time, in RFC 3339, at which the load starts on the clock of a cron expression.
	From string `yaml:"from,omitempty" json:"from,omitempty"`
	// At is the first fire of the first trigger, and At+Spread that of the last. A cron workload has no fire before At.
	At     time.Duration `yaml:"at,omitempty" json:"at,omitempty"`
	Spread time.Duration `yaml:"spread,omitempty" json:"spread,omitempty"`
	// Fires is the number after which a trigger ends, or 0 if it goes on.
	Fires int `yaml:"fires,omitempty" json:"fires,omitempty"`
}

const (
	// MaxReplay is the longest load in which the minute and the second tell all fires of a cron expression apart.
	MaxReplay = time.Hour
	// Distant is the longest period, and the latest first fire, of a replay.
	Distant = restYears * 365 * 24 * time.Hour
	// restYears is how far a trigger's next fire is put off once it has had its only one of the load. To end the
	// trigger instead would add the deletion of its rows to every fire of a peak. Leap days recur after this time.
	restYears = 48
)

// Due reports whether one of the trigger's fire times is for the run to fire.
func (t Trigger) Due(fire time.Time) bool {
	return !fire.IsZero() && (!t.rests || fire.Before(t.Cursor.Start.AddDate(1, 0, 0)))
}

func (w Workload) validateReplay(duration time.Duration) error {
	r := w.Replay
	if r == nil {
		return field.Errorf("replay", "is missing; give at least the first fire, as in {at: 10s}")
	}
	err := field.Under("replay", cmp.Or(
		field.Between("at", r.At, 0, Distant), wholeMillis("at", r.At),
		field.Between("spread", r.Spread, 0, Distant), wholeMillis("spread", r.Spread),
		field.Between("fires", r.Fires, 0, math.MaxInt32),
	))
	switch {
	case err != nil:
		return err
	case w.Type == Cron:
		return w.validateCronReplay(duration)
	case r.From != "":
		return field.Errorf("replay.from", "applies only to a cron workload")
	case w.Type == Simple && w.Every == 0 && r.Fires == 1:
		return nil
	case w.Type != Simple && w.Every%time.Second != 0:
		return field.Errorf("every", "must be whole seconds for a %s workload", w.Type)
	}
	return cmp.Or(field.Between("every", w.Every, time.Millisecond, Distant), wholeMillis("every", w.Every))
}

// replayCursor returns the cursor of one of a workload's jobs, which are so many.
func (g *group) replayCursor(job, jobs int) (cursor schedule.Cursor, idle bool) {
	if g.Type == Cron && !g.shared.Next.IsZero() {
		return g.shared, false
	}
	at := g.Replay.At + time.Duration(g.Replay.Spread.Milliseconds()*int64(job)/int64(max(jobs-1, 1)))*time.Millisecond
	if g.Type == Cron || at >= g.duration {
		return g.idleCursor(job), true
	}
	fires := 1
	if g.Every > 0 {
		fires += int((g.duration - at - 1) / g.Every)
	}
	switch limit := g.Replay.Fires; {
	case limit > 0 && limit <= fires && g.Type == Simple:
		return g.begin(schedule.Simple{Interval: g.Every, Repeat: limit - 1}, at, g.start.Add(g.duration)), false
	case limit > 0 && limit <= fires:
		return g.begin(g.interval(g.Every), at, g.start.Add(at+time.Duration(limit-1)*g.Every+time.Millisecond)), false
	case fires == 1:
		return g.begin(g.interval(Distant), at, time.Time{}), false
	}
	return g.begin(g.interval(g.Every), at, g.start.Add(g.duration)), false
}

// interval returns a schedule that is stored in the table of the workload's type. A daily interval becomes a
// calendar interval, which shares its table: Quartz would read its times of day in whatever zone the JVM has.
func (g *group) interval(every time.Duration) schedule.Schedule {
	if g.Type == Simple {
		return schedule.Every(every)
	}
	return schedule.CalendarInterval{Interval: int(every / time.Second), Unit: schedule.Second}
}

// idleCursor keeps a trigger that has no fire within the load in the table of its type.
func (g *group) idleCursor(job int) schedule.Cursor {
	s := g.interval(Distant)
	if g.Type == Cron {
		s = everySecond
	}
	cursor := schedule.Cursor{Schedule: s, Start: idleFrom.Add(time.Duration(g.first+job) * time.Second), Misfire: g.rule}
	cursor.Next = cursor.Start
	return cursor
}

var everySecond = schedule.MustParseCron("* * * * * ?", "")
