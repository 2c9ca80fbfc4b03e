package store_test

import (
	"fmt"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
)

const (
	largeGroup, largeSize = "large", 100_000
	smallGroup, smallSize = "small-50", 100
	smallGroups           = 100
)

// crowd is one large group and many small ones, whose names interleave. Each trigger has a job with its key.
type crowd struct {
	*fixture
	large   group
	isWhole bool
	// paused is zero for nothing.
	paused engine.Selection
}

type group struct {
	keys     []engine.Key
	jobs     []engine.Job
	triggers []engine.Trigger
}

// add spreads names evenly among those of the large group, and starts a millisecond apart.
func (g *group) add(name string, size int, trigger engine.Trigger) *group {
	for i := range size {
		trigger.Job = engine.Key{Name: fmt.Sprintf("%07d", i*max(largeSize/size, 1)), Group: name}
		trigger.Start = trigger.Start.Add(time.Millisecond)
		g.keys, g.jobs = append(g.keys, trigger.Job), append(g.jobs, engine.Job{Key: trigger.Job, Type: jobType})
		g.triggers = append(g.triggers, trigger)
	}
	return g
}

func (f *fixture) load(g *group) error { return f.client.ScheduleAll(f.ctx, g.jobs, g.triggers) }

var (
	eachHour = engine.Trigger{Schedule: schedule.Every(time.Hour), Start: future}
	weekends = schedule.WeeklyCalendar{Days: []time.Weekday{time.Saturday, time.Sunday}}
)

// newCrowd leaves the large group to the first benchmark that needs it, which may be timing just that.
func newCrowd(f *fixture) *crowd {
	f.must(f.client.SetCalendar(f.ctx, smallGroup, weekends))
	var small group
	for i := range smallGroups {
		name, trigger := fmt.Sprint("small-", i), eachHour
		if name == smallGroup {
			trigger.Calendar = name
		}
		small.add(name, smallSize, trigger)
	}
	f.must(f.load(&small))
	c := &crowd{fixture: f}
	c.large.add(largeGroup, largeSize, eachHour)
	return c
}

func (c *crowd) fill() error {
	if c.isWhole {
		return nil
	}
	c.isWhole = true
	return c.load(&c.large)
}

// empty removes the large group with Unschedule or Delete.
func (c *crowd) empty(remove remover) step {
	return func() error {
		if !c.isWhole {
			return nil
		}
		c.isWhole = false
		return counted(largeSize)(remove(c.ctx, c.large.keys...))
	}
}

// pauseOnly resumes whatever else is paused.
func (c *crowd) pauseOnly(selection engine.Selection) step {
	return func() (err error) {
		var none engine.Selection
		if c.paused != selection && c.paused != none {
			err = c.client.Resume(c.ctx, c.paused)
		}
		if c.paused != selection && selection != none && err == nil {
			err = c.client.Pause(c.ctx, selection)
		}
		c.paused = selection
		return err
	}
}

// counted fails the result of a call that removes or lists, unless it is as expected.
func counted(want int) func(int, error) error {
	return func(got int, err error) error {
		if err == nil && got != want {
			return fmt.Errorf("got %d, want %d", got, want)
		}
		return err
	}
}

// pageThrough counts the items of a listing.
func pageThrough[T any](list func(engine.Page) ([]T, error), keyOf func(T) engine.Key) (total int, err error) {
	for page := (engine.Page{Limit: 1000}); ; {
		items, err := list(page)
		if total += len(items); err != nil || len(items) < page.Limit {
			return total, err
		}
		page.After = keyOf(items[len(items)-1])
	}
}
