package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

type (
	step    func() error
	remover func(context.Context, ...engine.Key) (int, error)
)

// call is a use of the API. Only do is timed, and the others may be nil.
type call struct {
	name              string
	before, do, after step
}

func (c call) run(b *testing.B) {
	run := func(s step) {
		if err := s(); err != nil {
			b.Fatal(err)
		}
	}
	untimed := func(s step) {
		if s != nil {
			b.StopTimer()
			run(s)
			b.StartTimer()
		}
	}
	for b.Loop() {
		untimed(c.before)
		run(c.do)
		untimed(c.after)
	}
}

// BenchmarkCalls times the API on tables of 110,000 triggers. A number in a name is how many the call acts on.
func BenchmarkCalls(b *testing.B) {
	eachProfile(b, func(b *testing.B, f *fixture) {
		c := newCrowd(f)
		b.Run("ScheduleAll-100000", call{before: c.empty(c.client.Delete), do: c.fill}.run)
		for _, call := range slices.Concat(c.reads(), c.writes(), c.nodes(), c.selections()) {
			b.Run(call.name, func(b *testing.B) {
				if err := c.fill(); err != nil {
					b.Fatal(err)
				}
				call.run(b)
			})
		}
		b.Run("Unschedule-100000", call{before: c.fill, do: c.empty(c.client.Unschedule)}.run)
		b.Run("Delete-100000", call{before: c.fill, do: c.empty(c.client.Delete)}.run)
	})
}

var oneOfMany = engine.Key{Name: "0077777", Group: largeGroup}

func (c *crowd) reads() []call {
	ctx, client := c.ctx, c.client
	listJobs := func(group string, size int) step {
		return func() error {
			return counted(size)(pageThrough(func(page engine.Page) ([]engine.Job, error) { return client.Jobs(ctx, group, page) },
				func(job engine.Job) engine.Key { return job.Key }))
		}
	}
	return []call{
		{name: "Job", do: func() error { _, err := client.Job(ctx, oneOfMany); return err }},
		{name: "Trigger", do: func() error { _, err := client.Trigger(ctx, oneOfMany); return err }},
		{name: "Calendar", do: func() error { _, err := client.Calendar(ctx, smallGroup); return err }},
		{name: "CalendarNames", do: func() error { _, err := client.CalendarNames(ctx); return err }},
		{name: "PausedGroups", do: func() error { _, _, err := client.PausedGroups(ctx); return err }},
		{name: "Running", do: func() error { _, err := client.Running(ctx); return err }},
		{name: "Jobs-100", do: listJobs(smallGroup, smallSize)},
		{name: "Jobs-100000", do: listJobs(largeGroup, largeSize)},
	}
}

func (c *crowd) writes() []call {
	ctx, client := c.ctx, c.client
	extra, stored, moved := job("extra"), engine.Job{Key: oneOfMany, Type: jobType}, eachHour
	moved.Key = oneOfMany
	add := func() error { return client.Schedule(ctx, extra, eachHour) }
	remove := func(by remover) step { return func() error { return counted(1)(by(ctx, extra.Key)) } }
	setCalendar := func(name string) step { return func() error { return client.SetCalendar(ctx, name, weekends) } }
	deleteCalendar := func() error { return client.DeleteCalendar(ctx, "unused") }
	var namesakes group
	for i := range 10_000 {
		namesakes.add(fmt.Sprint("tenant-", i), 1, eachHour)
	}
	loadNamesakes := func() error { return c.load(&namesakes) }
	deleteNamesakes := func() error { return counted(len(namesakes.keys))(client.Delete(ctx, namesakes.keys...)) }
	return []call{
		{name: "Schedule", do: add, after: remove(client.Delete)},
		{name: "Replace", do: func() error { return client.Replace(ctx, stored, eachHour) }},
		{name: "Declare", do: func() error { return client.Declare(ctx, stored, eachHour) }},
		{name: "Reschedule", do: func() error { return client.Reschedule(ctx, moved) }},
		{name: "FireNow", before: add, do: func() error { return client.FireNow(ctx, extra.Key, nil) }, after: remove(client.Delete)},
		{name: "Unschedule", before: add, do: remove(client.Unschedule)},
		{name: "Delete", before: add, do: remove(client.Delete)},
		{name: "Delete-10000-of-one-name", before: loadNamesakes, do: deleteNamesakes},
		{name: "SetCalendar", do: setCalendar("unused"), after: deleteCalendar},
		{name: "SetCalendar-100", do: setCalendar(smallGroup)},
		{name: "DeleteCalendar", before: setCalendar("unused"), do: deleteCalendar},
		{name: "ResetError", do: func() error { return client.ResetError(ctx, engine.All()) }},
	}
}

// nodes is what a process does as it starts, and as it takes over from another.
func (c *crowd) nodes() []call {
	const orphans = 10_000
	due := new(group).add("due", orphans, engine.Trigger{Schedule: schedule.Every(time.Hour), Start: ago(time.Hour / 2), Misfire: schedule.Ignore})
	var dead, heir member
	return []call{
		{name: "Apply", do: func() error {
			return schema.Layout{Dialect: c.url.Dialect(), Prefix: schema.DefaultPrefix}.Apply(c.ctx, c.db, nil)
		}},
		{name: "Open", do: func() error {
			c.open(func(driver dialect.Driver) dialect.Driver { return driver }).Close()
			return nil
		}},
		{name: "Run", do: func() error {
			joined := make(chan error, 1)
			node := c.run(engine.Config{Listeners: []engine.Listener{{CheckedIn: offer(joined)}}}, deliver(nil))
			return errors.Join(<-joined, node.stop())
		}},
		{name: "Recover-10000", before: func() error {
			dead, heir = c.join("dead"), c.join("heir")
			err := c.load(due)
			for claimed := 1; claimed > 0 && err == nil; {
				claimed = len(dead.claimOverdue(1000).Fires)
			}
			return err
		}, do: func() error {
			total := heir.takeOver(dead.instance)
			for {
				requeued, err := heir.Recover(c.ctx)
				if err != nil || requeued == nil {
					return counted(orphans)(total, errors.Join(err, heir.Sweep(c.ctx)))
				}
				total += requeued[dead.instance]
			}
		}, after: func() error {
			defer dead.Close()
			defer heir.Close()
			return errors.Join(heir.Leave(c.ctx), counted(orphans)(c.client.Delete(c.ctx, due.keys...)))
		}},
	}
}

// selections lists, pauses and resumes each kind of selection.
func (c *crowd) selections() (calls []call) {
	for _, s := range []struct {
		name string
		engine.Selection
		size int
	}{
		{"one", engine.OneTrigger(oneOfMany), 1},
		{"job", engine.OfJob(oneOfMany), 1},
		{"group-100", engine.InGroup(smallGroup), smallSize},
		{"jobgroup-100", engine.OfJobGroup(smallGroup), smallSize},
		{"group-100000", engine.InGroup(largeGroup), largeSize},
		{"jobgroup-100000", engine.OfJobGroup(largeGroup), largeSize},
	} {
		list := func() error {
			return counted(s.size)(pageThrough(
				func(page engine.Page) ([]engine.TriggerStatus, error) {
					return c.client.Triggers(c.ctx, s.Selection, page)
				},
				func(status engine.TriggerStatus) engine.Key { return status.Key }))
		}
		pause, resume := c.pauseOnly(s.Selection), c.pauseOnly(engine.Selection{})
		calls = append(calls, call{name: "Triggers-" + s.name, do: list},
			call{name: "Pause-" + s.name, before: resume, do: pause}, call{name: "Resume-" + s.name, before: pause, do: resume})
	}
	return calls
}
