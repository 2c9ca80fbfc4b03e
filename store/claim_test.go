package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

// dueSince is an hourly trigger whose one due fire is at start.
func dueSince(name string, start time.Time) engine.Trigger {
	return engine.Trigger{Key: key(name), Schedule: schedule.Every(time.Hour), Start: start}
}

func TestClaimGoesByTimeThenPriorityAndNeverEarly(t *testing.T) {
	everywhere(t, func(f *fixture) {
		first, then := ago(2*time.Second), ago(time.Second)
		triggers := []engine.Trigger{dueSince("low", then), dueSince("high", then), dueSince("middle", then), dueSince("first", first), dueSince("soon", ago(-time.Minute))}
		triggers[0].Priority, triggers[1].Priority, triggers[3].Priority = 1, 9, 1
		f.must(f.client.Schedule(f.ctx, job("j"), triggers...))
		m := f.join("m")
		outlook, err := m.Peek(f.ctx, time.Time{})
		f.must(err)
		same(f, "outlook", []time.Time{outlook.Earliest, outlook.Upcoming}, []time.Time{first, triggers[4].Start})

		fires := m.claim(2)
		same(f, "first claim", names(fires), "first high")
		same(f, "second claim", names(m.claim(10)), "middle low")
		same(f, "third claim", names(m.claim(10)), "")
		same(f, "row", f.column("SELECT NEXT_FIRE_TIME - PREV_FIRE_TIME FROM QRTZ_TRIGGERS WHERE TRIGGER_NAME = 'first'"), "3600000")
		same(f, "counts", f.column("SELECT TIMES_TRIGGERED FROM QRTZ_SIMPLE_TRIGGERS ORDER BY TRIGGER_NAME"), "1 1 1 1 0")
		running, err := f.client.Running(f.ctx)
		f.must(err)
		same(f, "running", running[0], engine.RunningFire{
			ID: fires[0].ID, Instance: m.instance, Trigger: key("first"), Job: key("j"), Scheduled: first, Claimed: fires[0].Claimed,
		})
		m.complete(fires...)
		same(f, "fired rows", f.rows(schema.FiredTriggers), "2")
	})
}

// tickingDriver has a clock that is a millisecond later at each reading, as PostgreSQL's can be within a statement.
type tickingDriver struct{ dialect.Driver }

func (d tickingDriver) SQL(live *schema.Live) dialect.SQL {
	return &tickingSQL{d.Driver.SQL(live), future.UnixMilli() - 1}
}

type tickingSQL struct {
	dialect.SQL
	next int64
}

func (s *tickingSQL) Now() string {
	s.next++
	return fmt.Sprint(s.next - 1)
}

// A node that saw it as neither due nor upcoming would sleep until its next poll.
func TestTriggerThatComesDueDuringAPeekIsUpcoming(t *testing.T) {
	on(t, []string{"sqlite"}, func(f *fixture) {
		due := future.Add(time.Millisecond)
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("a", due)))
		m := f.joinOn(f.open(func(driver dialect.Driver) dialect.Driver { return tickingDriver{driver} }), "m") // Joining reads the clock once.
		outlook, err := m.Peek(f.ctx, time.Time{})
		f.must(err)
		same(f, "outlook", outlook, engine.Outlook{Now: future, Earliest: due, Upcoming: due})
	})
}

func TestRacingClaimsFireEachOccurrenceOnce(t *testing.T) {
	everywhere(t, func(f *fixture) {
		const triggers, repeats = 40, 5
		start := ago(20 * time.Second)
		jobs, list := many(triggers, "j", job(""), engine.Trigger{Schedule: schedule.Simple{Interval: time.Second, Repeat: repeats - 1}, Start: start, Misfire: schedule.Ignore})
		for i := range jobs {
			jobs[i].Nonconcurrent = i%4 == 0
		}
		f.must(f.client.ScheduleAll(f.ctx, jobs, list))
		var mu sync.Mutex
		starts := map[string]int{}
		var nodes []running
		for range 4 {
			nodes = append(nodes, f.run(engine.Config{Workers: 7}, func(_ context.Context, fire *engine.Fire) error {
				mu.Lock()
				defer mu.Unlock()
				starts[fmt.Sprint(fire.Trigger, fire.Scheduled.Sub(start))]++
				return nil
			}))
		}
		f.eventually("all has fired", func() bool { return f.column("SELECT COUNT(*) FROM QRTZ_TRIGGERS WHERE NEXT_FIRE_TIME > 0") == "0" })
		for _, node := range nodes {
			f.must(node.stop())
		}
		for occurrence, count := range starts {
			same(f, occurrence, count, 1)
		}
		same(f, "occurrences", len(starts), triggers*repeats)
		for _, table := range []schema.Table{schema.JobDetails, schema.Triggers, schema.FiredTriggers, schema.SchedulerState} {
			same(f, "rows left in "+string(table), f.rows(table), "0")
		}
	})
}

func TestSiblingsWaitForTheRunningOne(t *testing.T) {
	everywhere(t, func(f *fixture) {
		exclusive := job("j")
		exclusive.Nonconcurrent, exclusive.PersistData = true, true
		f.must(f.client.Schedule(f.ctx, exclusive, dueSince("a", ago(3*time.Second)), dueSince("b", ago(2*time.Second)), hourly("later")))
		one, other := f.join("one"), f.join("other")
		fires := one.claim(1)
		same(f, "beside the running one", names(other.claim(10)), "")
		same(f, "states", []engine.State{f.trigger("a").State, f.trigger("b").State, f.trigger("later").State},
			[]engine.State{engine.Blocked, engine.Blocked, engine.Blocked})

		// Nothing that the API does frees the job early.
		f.must(f.client.Pause(f.ctx, engine.OfJob(key("j"))))
		f.must(f.client.Resume(f.ctx, engine.OfJob(key("j"))))
		f.must(f.client.Pause(f.ctx, engine.OneTrigger(key("later"))))
		f.must(f.client.FireNow(f.ctx, key("j"), nil))
		f.must(other.Sweep(f.ctx))
		same(f, "beside the running one", names(other.claim(10)), "")

		fires[0].Job.Data = engine.Data{"from": "a"}
		_, err := one.Settle(f.ctx, []engine.Settlement{{Fire: fires[0], SaveData: true}})
		f.must(err)
		fires = other.claim(10)
		same(f, "next run", names(fires)+" "+fires[0].Value("from"), "b a")
		same(f, "paused sibling", f.trigger("later").State, engine.Paused)
	})
}

func TestSiblingsWaitAlsoWithoutIndexes(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f, exclusive := newFixture(t, url, nil, store.Options{}), job("j")
		exclusive.Nonconcurrent = true
		f.must(f.client.Schedule(f.ctx, exclusive, dueSince("a", ago(3*time.Second)), dueSince("b", ago(2*time.Second))))
		m := f.join("m")
		fires := m.claim(1)
		same(f, "beside the running one", names(m.claim(10)), "")
		m.complete(fires...)
		same(f, "after it", names(m.claim(10)), "b")
	})
}

func TestMisfireRulesApplyOnlyPastTheThreshold(t *testing.T) {
	everywhere(t, func(f *fixture) {
		late, overdue := ago(45*time.Second), ago(3*time.Minute)
		rule := func(name string, start time.Time, misfire schedule.Misfire) engine.Trigger {
			return engine.Trigger{Key: key(name), Schedule: schedule.Every(20 * time.Second), Start: start, Misfire: misfire}
		}
		f.must(f.client.Schedule(f.ctx, job("j"), rule("late", late, schedule.Skip),
			rule("ignore", overdue, schedule.Ignore), rule("now", overdue.Add(time.Second), schedule.FireNow), rule("skip", overdue.Add(5*time.Second), schedule.Skip),
			engine.Trigger{Key: key("spent"), Start: overdue.Add(10 * time.Second), End: overdue.Add(20 * time.Second), Misfire: schedule.Skip}))
		m := f.join("m")
		for i := range 3 {
			fires := m.claim(10)
			same(f, "on time", names(fires), "late")
			same(f, "scheduled", fires[0].Scheduled, late.Add(time.Duration(i)*20*time.Second))
		}

		claim := m.claimOverdue(10)
		same(f, "overdue", names(claim.Fires), "ignore now")
		same(f, "scheduled", []time.Time{claim.Fires[0].Scheduled, claim.Fires[1].Scheduled}, []time.Time{overdue, claim.Fires[1].Claimed})
		same(f, "misfires", len(claim.Misfires), 3)
		skipped := f.trigger("skip")
		if ahead := skipped.Next.Sub(claim.Misfires[0].At); ahead <= 0 || ahead > 20*time.Second || skipped.Next.Sub(skipped.Start)%(20*time.Second) != 0 {
			f.Fatalf("skipped to %v, at %v", skipped.Next, claim.Misfires[0].At)
		}
		f.must(m.Sweep(f.ctx))
		_, err := f.client.Trigger(f.ctx, key("spent"))
		f.fails(err, engine.ErrNotFound)
	})
}

func TestMisfireBacklogDoesNotHoldUpFiresOnTime(t *testing.T) {
	on(t, databases, func(f *fixture) {
		const backlog = 3000
		jobs, triggers := many(backlog, "old", job(""), engine.Trigger{Schedule: schedule.Every(24 * time.Hour), Start: ago(time.Hour), Misfire: schedule.Skip})
		f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
		f.must(f.client.Schedule(f.ctx, job("on time"), engine.Trigger{}))
		var misfires, claims, misfiresBeforeFire atomic.Int64
		f.run(engine.Config{Workers: 2, Listeners: []engine.Listener{{
			Misfired: func(engine.Misfire) { misfires.Add(1) },
			Claiming: func(claim engine.Claim) {
				if len(claim.Misfires) > 0 {
					claims.Add(1)
				}
				if len(claim.Fires) > 0 {
					misfiresBeforeFire.Store(misfires.Load() + 1)
				}
			},
		}}}, func(context.Context, *engine.Fire) error { return nil })
		f.eventually("the backlog is gone", func() bool { return misfires.Load() == backlog })
		same(f, "misfires handled before the fire, plus one", misfiresBeforeFire.Load(), 1)
		if claims.Load() > 30 {
			f.Fatalf("two workers took %d transactions for %d misfires", claims.Load(), backlog)
		}
	})
}

func TestWhatOnlyOthersCanRunIsLeftAlone(t *testing.T) {
	everywhere(t, func(f *fixture) {
		older := ago(5 * time.Second)
		foreign := job("new-type")
		foreign.Type = "com.example.Other"
		f.must(f.client.Schedule(f.ctx, foreign, dueSince("type1", older), dueSince("type2", older)))
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("blob", older), dueSince("calendar", older), dueSince("ours", ago(time.Second))))
		f.must(f.client.SetCalendar(f.ctx, "java", schedule.WeeklyCalendar{}))
		f.setBlob("UPDATE QRTZ_CALENDARS SET CALENDAR = ?", javaBytes)
		f.exec("UPDATE QRTZ_TRIGGERS SET CALENDAR_NAME = 'java' WHERE TRIGGER_NAME = 'calendar'")
		f.exec("DELETE FROM QRTZ_SIMPLE_TRIGGERS WHERE TRIGGER_NAME = 'blob'")
		f.exec("UPDATE QRTZ_TRIGGERS SET TRIGGER_TYPE = 'BLOB' WHERE TRIGGER_NAME = 'blob'")

		m := f.join("m")
		var fires []*engine.Fire
		for range 6 {
			fires = append(fires, m.claim(1)...)
		}
		same(f, "fired", names(fires), "ours")
		same(f, "untouched", f.column("SELECT COUNT(*) FROM QRTZ_TRIGGERS WHERE TRIGGER_STATE = 'WAITING' AND PREV_FIRE_TIME < 0"), "4")
		same(f, "log lines", strings.Count(f.log.String(), "leaving triggers to other nodes"), 3)
		same(f, "listed", f.trigger("blob").Unreadable != nil, true)
	})
}

var javaBytes = []byte{0xAC, 0xED, 0, 5, 's', 'r', 0, 0xFF}

func (f *fixture) setBlob(statement string, blob []byte) {
	f.Helper()
	if f.url.Dialect() == schema.Postgres {
		statement = strings.Replace(statement, "?", "$1", 1)
	}
	_, err := f.db.ExecContext(f.ctx, statement, blob)
	f.must(err)
}

func TestOneBadRowStopsNoOther(t *testing.T) {
	everywhere(t, func(f *fixture) {
		start := ago(time.Second)
		cron := engine.Trigger{Key: key("bad-cron"), Schedule: schedule.MustParseCron("* * * * * ?", ""), Start: ago(3 * time.Second)}
		f.must(f.client.Schedule(f.ctx, job("j"), cron, dueSince("no-row", start), dueSince("no-calendar", start), dueSince("no-interval", start), dueSince("raw", start)))
		f.exec("UPDATE QRTZ_CRON_TRIGGERS SET CRON_EXPRESSION = 'soon'")
		f.exec("DELETE FROM QRTZ_SIMPLE_TRIGGERS WHERE TRIGGER_NAME = 'no-row'")
		f.exec("UPDATE QRTZ_SIMPLE_TRIGGERS SET REPEAT_INTERVAL = 0 WHERE TRIGGER_NAME = 'no-interval'")
		f.exec("UPDATE QRTZ_TRIGGERS SET CALENDAR_NAME = 'gone' WHERE TRIGGER_NAME = 'no-calendar'")
		f.setBlob("UPDATE QRTZ_JOB_DETAILS SET JOB_DATA = ?", javaBytes)
		f.setBlob("UPDATE QRTZ_TRIGGERS SET JOB_DATA = ? WHERE TRIGGER_NAME = 'raw'", javaBytes[:5])

		m := f.join("m")
		fires := m.claim(10)
		same(f, "fired", names(fires), "raw")
		same(f, "raw data", [][]byte{fires[0].Job.RawData, fires[0].RawTriggerData}, [][]byte{javaBytes, javaBytes[:5]})
		for _, name := range []string{"bad-cron", "no-row", "no-calendar", "no-interval"} {
			same(f, name, f.trigger(name).State, engine.Broken)
			same(f, "logged "+name, strings.Contains(f.log.String(), name), true)
		}
		peer := f.join("peer")
		peer.takeOver(m.instance)
		same(f, "raw data of the recovery", peer.claim(10)[0].RawTriggerData, javaBytes[:5])

		f.exec("UPDATE QRTZ_TRIGGERS SET CALENDAR_NAME = NULL")
		f.must(f.client.ResetError(f.ctx, engine.OneTrigger(key("no-calendar"))))
		same(f, "after the repair", names(peer.claim(10)), "no-calendar")
		f.must(f.client.Pause(f.ctx, engine.InGroup("")))
		f.must(f.client.ResetError(f.ctx, engine.OneTrigger(key("no-row"))))
		same(f, "in a paused group", f.trigger("no-row").State, engine.Paused)
		removed, err := f.client.Delete(f.ctx, key("j"))
		f.must(err)
		same(f, "deleted", removed, 1)
	})
}

func TestStalledClaimBlocksNoPeerAndCannotRepeatIt(t *testing.T) {
	on(t, servers, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("a", ago(2*time.Second)), dueSince("b", ago(time.Second))))
		stalled, peer := f.join("stalled"), f.join("peer")
		var fired []*engine.Fire
		_, err := stalled.Claim(f.ctx, engine.ClaimRequest{Limit: 1, BeforeCommit: func(engine.Claim) error {
			if fired != nil {
				return errors.New("the claim was tried again, and found " + names(fired))
			}
			fired = append(peer.claim(1), peer.claim(1)...)
			same(f, "fired beside the stalled claim", names(fired), "b")
			// Evicting ends the stalled transaction, which frees its row.
			peer.takeOver(stalled.instance)
			f.eventually("the peer gets the row", func() bool { return names(peer.claim(1)) == "a" })
			return nil
		}})
		f.fails(err, engine.ErrOutcomeUnknown)
		same(f, "owners", f.column("SELECT DISTINCT INSTANCE_NAME FROM QRTZ_FIRED_TRIGGERS"), peer.instance)
	})
}
