package store_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

func hourly(name string) engine.Trigger {
	return engine.Trigger{Key: key(name), Schedule: schedule.Every(time.Hour), Start: future}
}

func TestEveryFieldAndScheduleTypeComesBack(t *testing.T) {
	everywhere(t, func(f *fixture) {
		stored := engine.Job{
			Key: engine.Key{Name: `订单 🕐 'a' "b" \ $1 ?`, Group: "100%_x"}, Type: jobType, Description: "--; /* é */",
			Data:    engine.Data{"ключ =": " a\nb\\ 🕐", "": "empty"},
			Durable: true, Nonconcurrent: true, PersistData: true, NoRecovery: true,
		}
		f.must(f.client.SetCalendar(f.ctx, "周末", schedule.WeeklyCalendar{Days: []time.Weekday{time.Sunday}}))
		var triggers []engine.Trigger
		for i, s := range []schedule.Schedule{
			schedule.Simple{Interval: 1500 * time.Millisecond, Repeat: 7},
			schedule.MustParseCron("0 15 10 L-2 * ?", "GMT+08:00"),
			schedule.CalendarInterval{Interval: 2, Unit: schedule.Month, Zone: "Europe/Berlin", PreserveHour: true},
			schedule.DailyTimeInterval{
				Interval: 5, Unit: schedule.Minute, Days: []time.Weekday{time.Monday, time.Saturday}, Zone: "America/New_York",
				From: schedule.TimeOfDay{Hour: 9, Minute: 30}, To: schedule.TimeOfDay{Hour: 17}, MaxFires: 3,
			},
			schedule.DailyTimeInterval{Interval: 1, Unit: schedule.Hour, ExactTo: true},
		} {
			triggers = append(triggers, engine.Trigger{
				Key: engine.Key{Name: fmt.Sprint(i, stored.Key.Name), Group: "g"}, Job: stored.Key, Description: "描述", Schedule: s,
				Start: future, End: future.AddDate(2, 0, 0), Priority: -i - 1, Misfire: schedule.Skip, Calendar: "周末", Data: engine.Data{"n": "1"},
			})
		}
		f.must(f.client.Schedule(f.ctx, stored, triggers...))

		got, err := f.client.Job(f.ctx, stored.Key)
		f.must(err)
		same(f, "job", got, stored)
		for _, want := range triggers {
			status, err := f.client.Trigger(f.ctx, want.Key)
			f.must(err)
			if !schedule.Equal(status.Schedule, want.Schedule) || status.State != engine.Waiting || status.Next.Before(future) {
				f.Fatalf("got %+v for %+v", status, want)
			}
			status.Schedule = want.Schedule
			same(f, "trigger", status.Trigger, want)
		}
		// The wildcards of LIKE are plain text.
		f.must(f.client.Pause(f.ctx, engine.OfJobGroup("100%")))
		f.must(f.client.Pause(f.ctx, engine.InGroup("_")))
		same(f, "states", f.column("SELECT DISTINCT TRIGGER_STATE FROM QRTZ_TRIGGERS"), "WAITING")
	})
}

func TestRefusalsStoreNothing(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("a"), hourly("a")))
		change := func(edit func(*engine.Job, *engine.Trigger)) error {
			j, trigger := job("b"), hourly("b2")
			edit(&j, &trigger)
			return f.client.Schedule(f.ctx, j, hourly("b1"), trigger)
		}
		for name, c := range map[string]struct {
			want error
			edit func(*engine.Job, *engine.Trigger)
		}{
			"job exists":       {engine.ErrExists, func(j *engine.Job, _ *engine.Trigger) { j.Key.Name = "a" }},
			"trigger exists":   {engine.ErrExists, func(_ *engine.Job, t *engine.Trigger) { t.Key.Name = "a" }},
			"key twice":        {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) { t.Key.Name = "b1" }},
			"long name":        {engine.ErrInvalid, func(j *engine.Job, _ *engine.Trigger) { j.Key.Name = strings.Repeat("名", 201) }},
			"long description": {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) { t.Description = strings.Repeat("d", 251) }},
			"NUL":              {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) { t.Key.Group = "a\x00b" }},
			"not UTF-8":        {engine.ErrInvalid, func(j *engine.Job, _ *engine.Trigger) { j.Key.Name = "\xff" }},
			"huge data":        {engine.ErrInvalid, func(j *engine.Job, _ *engine.Trigger) { j.RawData = make([]byte, 5<<20) }},
			"no type":          {engine.ErrInvalid, func(j *engine.Job, _ *engine.Trigger) { j.Type = "" }},
			"another's job":    {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) { t.Job = key("a") }},
			"end before start": {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) { t.End = future.Add(-time.Hour) }},
			"no calendar":      {engine.ErrNotFound, func(_ *engine.Job, t *engine.Trigger) { t.Calendar = "none" }},
			"never":            {engine.ErrNeverFires, func(_ *engine.Job, t *engine.Trigger) { t.Schedule = schedule.MustParseCron("0 0 0 30 2 ?", "") }},
			"long cron": {engine.ErrInvalid, func(_ *engine.Job, t *engine.Trigger) {
				t.Schedule = schedule.MustParseCron(strings.Repeat("1,", 130)+"1 * * * * ?", "")
			}},
		} {
			f.Log(name)
			f.fails(change(c.edit), c.want)
		}
		f.fails(f.client.Schedule(f.ctx, job("lonely")), engine.ErrInvalid)
		f.fails(f.client.ScheduleAll(f.ctx, nil, []engine.Trigger{{Key: key("t"), Job: key("none")}}), engine.ErrNotFound)
		f.fails(f.client.Reschedule(f.ctx, hourly("none")), engine.ErrNotFound)
		f.fails(f.client.Replace(f.ctx, job("thief"), hourly("a")), engine.ErrExists)
		f.fails(f.client.Pause(f.ctx, engine.OneTrigger(key("none"))), engine.ErrNotFound)
		f.fails(f.client.Pause(f.ctx, engine.Selection{}), engine.ErrInvalid)
		f.fails(f.client.FireNow(f.ctx, key("none"), nil), engine.ErrNotFound)
		same(f, "rows", f.rows(schema.JobDetails)+f.rows(schema.Triggers)+f.rows(schema.SimpleTriggers), "111")

		longest := strings.Repeat("名", 190)
		f.must(f.client.Schedule(f.ctx, job(longest), hourly(longest)))
		same(f, "name", f.trigger(longest).Job.Name, longest)
	})
}

func TestKeysThatTheCollationConfuses(t *testing.T) {
	for _, kind := range []string{"mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			url := testdb.Get(t, kind)
			testdb.ApplyQuartzScript(t, url)
			f := newFixture(t, url, nil, store.Options{})
			f.must(f.client.Schedule(f.ctx, job("report"), hourly("report")))
			f.must(f.client.SetCalendar(f.ctx, "days", schedule.WeeklyCalendar{}))

			f.fails(f.client.Schedule(f.ctx, job("Report"), hourly("other")), engine.ErrKeyCollision)
			f.fails(f.client.Replace(f.ctx, job("Report"), hourly("other")), engine.ErrKeyCollision)
			f.fails(f.client.Declare(f.ctx, job("report"), hourly("REPORT")), engine.ErrKeyCollision)
			f.fails(f.client.Schedule(f.ctx, job("new"), hourly("x"), hourly("X")), engine.ErrKeyCollision)
			f.fails(f.client.SetCalendar(f.ctx, "Days", schedule.WeeklyCalendar{}), engine.ErrKeyCollision)
			f.fails(f.client.Pause(f.ctx, engine.OfJob(key("Report"))), engine.ErrNotFound)
			_, err := f.client.Trigger(f.ctx, key("Report"))
			f.fails(err, engine.ErrNotFound)
			unscheduled, err := f.client.Unschedule(f.ctx, key("Report"))
			f.must(err)
			deleted, err := f.client.Delete(f.ctx, key("Report"))
			f.must(err)
			same(f, "removed", unscheduled+deleted, 0)
			same(f, "triggers", f.column("SELECT TRIGGER_NAME FROM QRTZ_TRIGGERS"), "report")
		})
	}
}

func TestDeclaringAgainKeepsThePosition(t *testing.T) {
	everywhere(t, func(f *fixture) {
		declared := job("a")
		declared.PersistData, declared.Data = true, engine.Data{"runs": "0"}
		daily := engine.Trigger{Schedule: schedule.Every(24 * time.Hour)}
		var starts sync.WaitGroup
		errs := make([]error, 4)
		for i := range errs {
			starts.Go(func() { errs[i] = f.client.Declare(f.ctx, declared, daily) })
		}
		starts.Wait()
		same(f, "errors of nodes that start together", errs, make([]error, 4))

		m := f.join("m")
		fire := m.claim(10)[0]
		fire.Job.Data["runs"] = "1"
		_, err := m.Settle(f.ctx, []engine.Settlement{{Fire: fire, SaveData: true}})
		f.must(err)
		f.must(f.client.Pause(f.ctx, engine.OfJob(key("a"))))
		before := f.trigger("a")

		daily.Priority, before.Priority = 9, 9
		f.must(f.client.Declare(f.ctx, declared, daily))
		same(f, "trigger", f.trigger("a"), before)
		stored, err := f.client.Job(f.ctx, key("a"))
		f.must(err)
		same(f, "data", stored.Data, engine.Data{"runs": "1"})

		// A changed schedule does not make up for its past.
		start := ago(90 * time.Minute)
		f.must(f.client.Declare(f.ctx, declared, engine.Trigger{Schedule: schedule.Every(time.Hour), Start: start}))
		same(f, "next", f.trigger("a").Next, start.Add(2*time.Hour))

		// Nor does a schedule that is over come back.
		f.must(f.client.Declare(f.ctx, job("past"), engine.Trigger{Start: start}))
		f.must(f.client.Declare(f.ctx, job("ended"), engine.Trigger{Schedule: schedule.Every(time.Second), End: start}))
		same(f, "jobs", f.column("SELECT JOB_NAME FROM QRTZ_JOB_DETAILS"), "a")
		f.fails(f.client.Declare(f.ctx, job("each start"), engine.Trigger{}), engine.ErrInvalid)
	})
}

func TestReplacingNeverRepeatsAnOccurrence(t *testing.T) {
	everywhere(t, func(f *fixture) {
		start := ago(10 * time.Second)
		trigger := engine.Trigger{Schedule: schedule.Every(time.Hour), Start: start}
		f.must(f.client.Schedule(f.ctx, job("a"), trigger))
		m := f.join("m")
		m.complete(m.claim(10)...)
		f.must(f.client.Replace(f.ctx, job("a"), trigger))
		same(f, "fires", names(m.claim(10)), "")
		same(f, "next", f.trigger("a").Next, start.Add(time.Hour))

		f.must(f.client.Reschedule(f.ctx, engine.Trigger{Key: key("a"), Schedule: schedule.MustParseCron("0 0 12 * * ?", ""), Start: future}))
		same(f, "next", f.trigger("a").Next, future.Add(12*time.Hour))
		same(f, "subtype rows", f.rows(schema.SimpleTriggers)+f.rows(schema.CronTriggers), "01")
	})
}

func TestCalendarsMoveTheirTriggers(t *testing.T) {
	everywhere(t, func(f *fixture) {
		excluding := func(days ...time.Weekday) schedule.Calendar { return schedule.WeeklyCalendar{Days: days} }
		f.must(f.client.SetCalendar(f.ctx, "c", excluding(future.Weekday())))
		f.must(f.client.Schedule(f.ctx, job("a"), engine.Trigger{Schedule: schedule.Every(24 * time.Hour), Start: future, Calendar: "c"}))
		same(f, "next", f.trigger("a").Next, future.AddDate(0, 0, 1))
		f.must(f.client.SetCalendar(f.ctx, "c", excluding(future.AddDate(0, 0, 1).Weekday())))
		same(f, "next", f.trigger("a").Next, future)

		// A claim steps over what the calendar excludes.
		start := ago(time.Second)
		f.must(f.client.SetCalendar(f.ctx, "d", excluding(start.AddDate(0, 0, 1).Weekday())))
		f.must(f.client.Schedule(f.ctx, job("b"), engine.Trigger{Schedule: schedule.Every(24 * time.Hour), Start: start, Calendar: "d"}))
		same(f, "next", f.join("m").claim(10)[0].Next, start.AddDate(0, 0, 2))

		f.fails(f.client.DeleteCalendar(f.ctx, "c"), engine.ErrInUse)
		_, err := f.client.Unschedule(f.ctx, key("a"))
		f.must(err)
		f.must(f.client.DeleteCalendar(f.ctx, "c"))
		f.fails(f.client.DeleteCalendar(f.ctx, "c"), engine.ErrNotFound)
		listed, err := f.client.CalendarNames(f.ctx)
		f.must(err)
		same(f, "calendars", listed, []string{"d"})
		calendar, err := f.client.Calendar(f.ctx, "d")
		f.must(err)
		same(f, "included", []bool{calendar.Includes(start), calendar.Includes(start.AddDate(0, 0, 1))}, []bool{true, false})
	})
}

func TestLargeBatchesAndPaging(t *testing.T) {
	on(t, databases, func(f *fixture) {
		const count = 5300 // More than one statement takes.
		jobs, triggers := many(count, "j", job(""), engine.Trigger{Start: future})
		for i := range jobs[:40] {
			jobs[i].Data = engine.Data{"payload": strings.Repeat("x", 50_000)}
		}
		for i := range triggers {
			triggers[i].Key = engine.Key{Name: fmt.Sprint("t", i/3), Group: fmt.Sprint("g", i%3)}
		}
		f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))

		seen := map[engine.Key]engine.Key{}
		for page := (engine.Page{Limit: 1000}); ; {
			listed, err := f.client.Triggers(f.ctx, engine.All(), page)
			f.must(err)
			if len(listed) == 0 {
				break
			}
			for _, status := range listed {
				same(f, "listed before", seen[status.Key], engine.Key{})
				seen[status.Key], page.After = status.Job, status.Key
			}
		}
		keys := make([]engine.Key, count)
		for i, trigger := range triggers {
			same(f, "job", seen[trigger.Key], key(jobs[i].Key.Name))
			keys[i] = trigger.Key
		}
		listed, err := f.client.Jobs(f.ctx, engine.DefaultGroup, engine.Page{After: key("j0"), Limit: 1})
		f.must(err)
		same(f, "job after j0", listed[0].Data, jobs[1].Data)

		removed, err := f.client.Unschedule(f.ctx, keys...)
		f.must(err)
		same(f, "removed", removed, count)
		same(f, "jobs", f.rows(schema.JobDetails), "0")
	})
}

func TestClustersShareTablesApart(t *testing.T) {
	on(t, databases, func(f *fixture) {
		other := newFixture(f.TB, f.url, nil, store.Options{Cluster: "other"})
		f.must(f.client.Schedule(f.ctx, job("a"), engine.Trigger{}))
		other.must(other.client.Schedule(f.ctx, job("a"), hourly("a")))
		other.must(other.client.Pause(f.ctx, engine.All()))
		m := f.join("m")
		fires := m.claim(10)
		requeued, err := other.join("o").Recover(f.ctx)
		f.must(err)
		same(f, "requeued by the other cluster", len(requeued), 0)
		m.complete(fires...)
		same(f, "fired", names(fires), "a")
		same(f, "left", f.column("SELECT SCHED_NAME FROM QRTZ_JOB_DETAILS"), "other")
	})
}

func TestDeclaringAgainAfterAMisfireKeepsWhatIsOwed(t *testing.T) {
	on(t, databases, func(f *fixture) {
		counted := engine.Trigger{Schedule: schedule.Simple{Interval: time.Minute, Repeat: 4}, Start: ago(time.Hour)}
		f.must(f.client.Schedule(f.ctx, job("a"), counted))
		m := f.join("m")
		m.complete(m.claimOverdue(10).Fires...)
		restarted := f.trigger("a")
		same(f, "restarted", restarted.Start.After(counted.Start), true)
		f.must(f.client.Declare(f.ctx, job("a"), counted))
		same(f, "trigger", f.trigger("a"), restarted)
	})
}
