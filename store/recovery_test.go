package store_test

import (
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
)

func TestRecoveryKeepsTheOccurrenceThroughTwoDeaths(t *testing.T) {
	everywhere(t, func(f *fixture) {
		start := ago(time.Second)
		optOut := job("opt-out")
		optOut.NoRecovery = true
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{Key: key("once"), Start: start, Priority: 8, Data: engine.Data{"order": "42"}}))
		f.must(f.client.Schedule(f.ctx, optOut, engine.Trigger{Start: start}))
		owner := f.join("first")
		same(f, "claimed", len(owner.claim(10)), 2)

		var fire *engine.Fire
		for _, name := range []string{"second", "third"} {
			heir := f.join(name)
			same(f, "requeued", heir.takeOver(owner.instance), 1)
			same(f, "priority", f.column("SELECT PRIORITY FROM QRTZ_TRIGGERS WHERE TRIGGER_GROUP = 'RECOVERING_JOBS'"), "8")
			fires := heir.claim(10)
			same(f, "fired", names(fires), "once")
			fire = fires[0]
			same(f, "occurrence", []time.Time{fire.Scheduled}, []time.Time{start})
			same(f, "recovered from", fire.RecoveredFrom, owner.instance)
			same(f, "data", fire.TriggerData, engine.Data{"order": "42"})
			owner = heir
		}
		owner.complete(fire)
		same(f, "rows", f.rows(schema.JobDetails)+f.rows(schema.Triggers)+f.rows(schema.FiredTriggers), "000")
	})
}

func TestThawedNodeChangesNothing(t *testing.T) {
	everywhere(t, func(f *fixture) {
		exclusive := job("j")
		exclusive.Nonconcurrent, exclusive.PersistData = true, true
		f.must(f.client.Schedule(f.ctx, exclusive, dueSince("a", ago(2*time.Second)), dueSince("b", ago(time.Second))))
		frozen, peer := f.join("frozen"), f.join("peer")
		stale := frozen.claim(10)[0]
		peer.takeOver(frozen.instance)
		same(f, "recovery", names(peer.claim(10)), "a")

		stale.Job.Data = engine.Data{"stale": "yes"}
		for _, late := range []engine.Settlement{{Fire: stale, SaveData: true}, {Fire: stale, Requeue: true}} {
			settled, err := frozen.Settle(f.ctx, []engine.Settlement{late})
			f.must(err)
			same(f, "settled", settled, engine.Settled{})
		}
		stored, err := f.client.Job(f.ctx, key("j"))
		f.must(err)
		same(f, "data", len(stored.Data), 0)
		same(f, "fired beside the recovery", names(peer.claim(10)), "")
		same(f, "owners", f.column("SELECT INSTANCE_NAME FROM QRTZ_FIRED_TRIGGERS"), peer.instance)
	})
}

func TestEvictionSparesAPeerThatHasCheckedInSince(t *testing.T) {
	everywhere(t, func(f *fixture) {
		slow, peer := f.join("slow"), f.join("peer")
		suspect := peer.sees(slow.instance)
		f.eventually("the check-in moves", func() bool { return slow.sees(slow.instance) != suspect })
		evicted, err := peer.Evict(f.ctx, suspect)
		f.must(err)
		same(f, "evicted", evicted, false)
		same(f, "members", f.rows(schema.SchedulerState), "2")
	})
}

func TestSlowRecoveryTakesOnlyTheRowsThatItExamined(t *testing.T) {
	on(t, servers, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("old", ago(3*time.Second)), dueSince("done", ago(2*time.Second)), dueSince("new", ago(time.Second))))
		suspect := f.join("suspect")
		fires := suspect.claim(2)
		peer := f.joinOn(f.intercepting("lock-jobs", func(send func() error) error {
			f.must(suspect.Join(f.ctx))
			same(f, "claimed meanwhile", names(suspect.claim(10)), "new")
			suspect.complete(fires[1])
			return send()
		}), "peer")
		same(f, "requeued", peer.takeOver(suspect.instance), 1)
		same(f, "still running", f.column("SELECT TRIGGER_NAME FROM QRTZ_FIRED_TRIGGERS"), "new")
		same(f, "recovered", names(peer.claim(10)), "old")
	})
}

func TestLastFireKeepsTheJobForAnEarlierRun(t *testing.T) {
	everywhere(t, func(f *fixture) {
		start := ago(2 * time.Second)
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{Schedule: schedule.Simple{Interval: time.Second, Repeat: 1}, Start: start}))
		doomed, peer := f.join("doomed"), f.join("peer")
		doomed.claim(10)
		peer.complete(peer.claim(10)...)
		f.must(peer.Sweep(f.ctx))
		removed, err := f.client.Unschedule(f.ctx, key("j"))
		f.must(err)
		same(f, "unscheduled too late", removed, 0)
		same(f, "requeued", peer.takeOver(doomed.instance), 1)
		same(f, "recovered", peer.claim(10)[0].Scheduled, start)
	})
}

func TestSweepFreesRowsWithNoOwner(t *testing.T) {
	everywhere(t, func(f *fixture) {
		for _, state := range []string{"ACQUIRED", "BLOCKED", "PAUSED_BLOCKED", "COMPLETE"} {
			f.must(f.client.Schedule(f.ctx, job(state), hourly(state)))
			f.exec("UPDATE QRTZ_TRIGGERS SET TRIGGER_STATE = TRIGGER_NAME WHERE TRIGGER_NAME = '" + state + "'")
		}
		// Quartz notes a trigger that it has acquired, but not fired, like this.
		f.exec("INSERT INTO QRTZ_FIRED_TRIGGERS (SCHED_NAME, ENTRY_ID, TRIGGER_NAME, TRIGGER_GROUP, INSTANCE_NAME, FIRED_TIME, SCHED_TIME, PRIORITY, STATE) " +
			"VALUES ('QuartzScheduler', 'host171', 'ACQUIRED', 'DEFAULT', 'host17', 1, 1, 5, 'ACQUIRED')")
		m := f.join("m")
		_, err := m.Recover(f.ctx)
		f.must(err)
		f.must(m.Sweep(f.ctx))
		same(f, "states", f.column("SELECT TRIGGER_STATE FROM QRTZ_TRIGGERS ORDER BY TRIGGER_NAME"), "WAITING WAITING PAUSED")
		same(f, "rows", f.rows(schema.JobDetails)+f.rows(schema.FiredTriggers), "30")
	})
}

func TestNodeClaimsNothingBesideJava(t *testing.T) {
	on(t, databases, func(f *fixture) {
		f.exec("INSERT INTO QRTZ_SCHEDULER_STATE VALUES ('QuartzScheduler', 'app-host1700000000000', 1, 7500)")
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		fired, checkIns := make(chan *engine.Fire, 1), make(chan error, 100)
		f.run(engine.Config{Lease: time.Second, Listeners: []engine.Listener{{CheckedIn: offer(checkIns)}}}, deliver(fired))
		for range 7 { // Longer than a Go node's lease.
			f.must(receive(f, "a check-in", checkIns))
		}
		same(f, "fires", len(fired), 0)
		same(f, "said why", strings.Count(f.log.String(), "app-host1700000000000"), 1)
		f.exec("DELETE FROM QRTZ_SCHEDULER_STATE WHERE CHECKIN_INTERVAL = 7500")
		receive(f, "the fire", fired)
	})
}

func TestRequeueKeepsTheJobForALaterRun(t *testing.T) {
	everywhere(t, func(f *fixture) {
		start := ago(2 * time.Second)
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{Schedule: schedule.Simple{Interval: time.Second, Repeat: 1}, Start: start}))
		a, doomed := f.join("a"), f.join("doomed")
		first := a.claim(10)[0]
		doomed.claim(10)
		_, err := a.Settle(f.ctx, []engine.Settlement{{Fire: first, Requeue: true}})
		f.must(err)
		a.complete(a.claim(10)...)
		same(f, "requeued", a.takeOver(doomed.instance), 1)
		same(f, "recovered", a.claim(10)[0].Scheduled, start.Add(time.Second))
	})
}

func TestRecoveryWaitsWhileAllIsPaused(t *testing.T) {
	on(t, databases, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		doomed, peer := f.join("doomed"), f.join("peer")
		doomed.claim(10)
		f.must(f.client.Pause(f.ctx, engine.All()))
		peer.takeOver(doomed.instance)
		same(f, "fired while paused", names(peer.claim(10)), "")
		f.must(f.client.Resume(f.ctx, engine.All()))
		same(f, "fired", names(peer.claim(10)), "j")
	})
}
