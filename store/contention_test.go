package store_test

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
)

// hold locks rows as an outsider would, until the returned function is called.
func (f *fixture) hold(table, nameColumn, name string) (letGo func()) {
	tx, err := f.db.BeginTx(f.ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	f.must(err)
	f.Cleanup(func() { _ = tx.Rollback() })
	_, err = tx.ExecContext(f.ctx, fmt.Sprintf(
		"UPDATE QRTZ_%s SET DESCRIPTION = 'held' WHERE SCHED_NAME = 'QuartzScheduler' AND %[2]s_NAME = '%[3]s' AND %[2]s_GROUP = 'DEFAULT'", table, nameColumn, name))
	f.must(err)
	return func() { f.must(tx.Rollback()) }
}

func TestHeldRowsDeferOnlyTheirOwnFires(t *testing.T) {
	on(t, servers, func(f *fixture) {
		for _, name := range []string{"free", "job", "trigger", "sibling"} {
			exclusive := job(name)
			exclusive.Nonconcurrent = true
			f.must(f.client.Schedule(f.ctx, exclusive, dueSince(name, ago(2*time.Second))))
		}
		second := dueSince("second", ago(time.Second))
		second.Job = key("sibling")
		f.must(f.client.ScheduleAll(f.ctx, nil, []engine.Trigger{second}))
		m := f.join("m")
		var settlements []engine.Settlement
		for _, fire := range m.claim(10) {
			settlements = append(settlements, engine.Settlement{Fire: fire})
		}
		holds := []func(){f.hold("JOB_DETAILS", "JOB", "job"), f.hold("TRIGGERS", "TRIGGER", "trigger"), f.hold("TRIGGERS", "TRIGGER", "second")}

		settled, err := m.Settle(f.ctx, settlements)
		f.must(err)
		f.must(m.Sweep(f.ctx))
		same(f, "still running", f.column("SELECT JOB_NAME FROM QRTZ_FIRED_TRIGGERS ORDER BY JOB_NAME"), "job sibling trigger")
		same(f, "waiting", f.column("SELECT TRIGGER_NAME FROM QRTZ_TRIGGERS WHERE TRIGGER_STATE = 'WAITING'"), "free")
		for _, letGo := range holds {
			letGo()
		}
		settled, err = m.Settle(f.ctx, settled.Deferred)
		f.must(err)
		same(f, "settled", settled, engine.Settled{})
		same(f, "states", f.column("SELECT DISTINCT TRIGGER_STATE FROM QRTZ_TRIGGERS"), "WAITING")
	})
}

func TestHeldTriggersAtTheHeadStarveNoOther(t *testing.T) {
	on(t, servers, func(f *fixture) {
		for i := range 6 {
			f.must(f.client.Schedule(f.ctx, job(strconv.Itoa(i)), engine.Trigger{Start: ago(time.Second)}))
			f.hold("TRIGGERS", "TRIGGER", strconv.Itoa(i))
		}
		f.must(f.client.Schedule(f.ctx, job("behind"), engine.Trigger{}))
		fired := make(chan *engine.Fire, 10)
		f.run(engine.Config{Workers: 1}, deliver(fired))
		same(f, "fired", receive(f, "a fire", fired).Trigger.Name, "behind")
	})
}

// Each call wakes the claim loop, which must not keep it from ever claiming while it backs off.
func TestFrequentCallsDoNotStopClaims(t *testing.T) {
	on(t, []string{"postgres"}, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		letGo := f.hold("TRIGGERS", "TRIGGER", "j")
		var claims atomic.Int64
		fired := make(chan *engine.Fire, 10)
		node := f.run(engine.Config{PollInterval: time.Hour, Listeners: []engine.Listener{{Acquired: func(time.Duration, int, error) { claims.Add(1) }}}}, deliver(fired))
		f.eventually("it backs off", func() bool { return claims.Load() >= 10 })
		letGo()
		f.eventually("it fires", func() bool { node.Standby(false); return len(fired) > 0 })
	})
}

func TestOverdueTriggerGetsTheLastFreeWorkers(t *testing.T) {
	on(t, []string{"sqlite"}, func(f *fixture) {
		jobs, triggers := many(15, "long", job(""), engine.Trigger{})
		f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
		started, finish := make(chan *engine.Fire, 20), make(chan bool)
		defer close(finish)
		f.run(engine.Config{Workers: 16}, func(_ context.Context, fire *engine.Fire) error {
			started <- fire
			<-finish
			return nil
		})
		for range jobs {
			receive(f, "a start", started)
		}
		f.must(f.client.Schedule(f.ctx, job("overdue"), engine.Trigger{Start: ago(time.Hour), Misfire: schedule.Ignore}))
		same(f, "fired", receive(f, "the overdue fire", started).Trigger.Name, "overdue")
	})
}

// SQLite can finish a COMMIT and still return the context's error.
func TestCallThatEndsDuringItsCommitIsOfUnknownOutcome(t *testing.T) {
	on(t, []string{"sqlite"}, func(f *fixture) {
		ctx, cancel := context.WithCancel(f.ctx)
		client := engine.NewClient(f.intercepting("insert-triggers", func(send func() error) error {
			f.must(send())
			cancel()
			return ctx.Err()
		}))
		f.fails(client.Schedule(ctx, job("a"), hourly("a")), engine.ErrOutcomeUnknown)
	})
}
