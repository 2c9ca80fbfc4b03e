package database

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

const forecastWindow = 24 * time.Hour

// scheduler sums up the triggers of one SCHED_NAME.
type scheduler struct {
	name     string
	triggers int64
	states   map[string]int64
	// dueSoon counts the waiting triggers that a Java node would acquire now, or that it has missed.
	dueSoon, largestData int64
	// oldestDue is the earliest time of a waiting trigger, and lastFire the latest at which any fired.
	oldestDue, lastFire time.Time
	// foreign counts the triggers of a type that Go cannot read.
	foreign                                 int64
	overdue, broken, incomplete, unreadable sample
	firstUnreadable                         error
	skipped                                 sample
	firstSkip                               time.Time
	// peak is the most fires in one second of the forecast, and fires all of them.
	peak, fires int64
	peakAt      time.Time
	forecast    *survey.Forecast
}

func newScheduler(name string, now time.Time) *scheduler {
	return &scheduler{name: name, states: map[string]int64{}, forecast: survey.NewForecast(now, forecastWindow)}
}

var triggerTables = []schema.Table{schema.Triggers, schema.SimpleTriggers, schema.CronTriggers, schema.SimpropTriggers}

// takeCensus reads every trigger once, for all the rules that need them.
func (s *tableSet) takeCensus() ([]*scheduler, error) {
	if err := s.readable(triggerTables...); err != nil {
		return nil, err
	}
	byName := map[string]*scheduler{}
	skips := newDSTSkips(s.now)
	err := s.Triggers(s.ctx, s.Tables, survey.Selection{}, func(t *survey.Trigger) {
		of := byName[t.Scheduler]
		if of == nil {
			of = newScheduler(t.Scheduler, s.now)
			byName[t.Scheduler] = of
		}
		s.tally(of, t)
		if !t.Active() {
			return
		}
		of.forecast.Add(t.Cursor)
		if at := skips.of(t.Cursor); !at.IsZero() {
			of.skipped.add(t.Key.String())
			of.firstSkip = earlier(of.firstSkip, at)
		}
	})
	if err != nil {
		return nil, err
	}
	for _, of := range byName {
		of.peakAt, of.peak = of.forecast.Peak()
		for _, fires := range of.forecast.PerSecond() {
			of.fires += fires
		}
		of.forecast = nil
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *scheduler) int { return cmp.Compare(a.name, b.name) }), nil
}

func (s *tableSet) tally(of *scheduler, t *survey.Trigger) {
	of.triggers++
	of.states[t.State]++
	of.largestData = max(of.largestData, int64(t.DataSize))
	if t.Cursor.Prev.After(of.lastFire) {
		of.lastFire = t.Cursor.Prev
	}
	if next := t.Cursor.Next; t.State == "WAITING" && !next.IsZero() && next.Before(s.now.Add(idleWait)) {
		of.dueSoon++
		of.oldestDue = earlier(of.oldestDue, next)
		if s.now.Sub(next) > s.limits.overdue {
			of.overdue.add(t.Key.String())
		}
	}
	if t.State == "ERROR" {
		of.broken.add(t.Key.String())
	}
	switch {
	case t.Unreadable == nil:
	case errors.Is(t.Unreadable, survey.ErrNoSubtypeRow):
		of.incomplete.add(t.Key.String())
	case errors.Is(t.Unreadable, survey.ErrForeignType) || s.DotNet:
		of.foreign++
	default:
		of.unreadable.add(t.Key.String())
		of.firstUnreadable = cmp.Or(of.firstUnreadable, t.Unreadable)
	}
}

// earlier takes the zero time as none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}
