package store_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
)

func TestCrowdAtOneInstantFiresOnceEachByPriority(t *testing.T) {
	everywhere(t, func(f *fixture) {
		const crowd, limit = 400, 40
		random, at := rand.New(rand.NewPCG(8, 8)), ago(2*time.Second)
		triggers, priorities := []engine.Trigger{dueSince("later", at.Add(time.Second))}, map[engine.Key]int{}
		triggers[0].Priority = 99
		for i := range crowd {
			trigger := dueSince(strconv.Itoa(i/2), at)
			trigger.Key.Group, trigger.Priority = strconv.Itoa(i%2), 1+random.IntN(4)
			triggers, priorities[trigger.Key] = append(triggers, trigger), trigger.Priority
		}
		f.must(f.client.Schedule(f.ctx, job("j"), triggers...))

		m, lowest := f.join("m"), 99
		for range crowd / limit {
			var claimed []int
			for _, fire := range m.claim(limit) {
				claimed = append(claimed, priorities[fire.Trigger])
				delete(priorities, fire.Trigger)
			}
			if len(claimed) != limit || slices.Max(claimed) > lowest || slices.Min(claimed) == 0 {
				f.Fatalf("after priority %d, claimed %v", lowest, claimed)
			}
			lowest = slices.Min(claimed)
		}
		same(f, "after the crowd", names(m.claim(limit)), "later")
		same(f, "steps", f.column("SELECT DISTINCT NEXT_FIRE_TIME - PREV_FIRE_TIME FROM QRTZ_TRIGGERS"), "3600000")
		same(f, "counts", f.column("SELECT DISTINCT TIMES_TRIGGERED FROM QRTZ_SIMPLE_TRIGGERS"), "1")
		same(f, "fired rows", f.column("SELECT COUNT(*) FROM QRTZ_FIRED_TRIGGERS GROUP BY TRIGGER_GROUP ORDER BY TRIGGER_GROUP"), "200 200 1")
	})
}

func TestTriggerFromBeforeACrowdGoesFirst(t *testing.T) {
	on(t, databases, func(f *fixture) {
		jobs, triggers := many(200, "crowd-", job(""), engine.Trigger{Start: ago(time.Second)})
		f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
		m := f.join("m")
		m.claim(40)
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("earlier", ago(2*time.Second))))
		same(f, "first of the next claim", names(m.claim(40)[:1]), "earlier")
	})
}

func TestBusyNodeFindsWhatAnotherProcessStoresInThePast(t *testing.T) {
	on(t, databases, func(f *fixture) {
		var beats, found atomic.Int64
		f.must(f.client.Schedule(f.ctx, job("beat"), engine.Trigger{Schedule: schedule.Every(time.Millisecond), Misfire: schedule.Ignore}))
		f.run(engine.Config{}, func(_ context.Context, fire *engine.Fire) error {
			if fire.Job.Key.Name == "beat" {
				beats.Add(1)
			} else {
				found.Add(1)
			}
			return nil
		})
		f.eventually("the node is busy", func() bool { return beats.Load() > 10 })
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("late", ago(30*time.Second)), dueSince("misfired", ago(30*time.Minute))))
		f.eventually("the late one has fired", func() bool { return found.Load() == 1 })
		f.eventually("the misfired one has moved on", func() bool { return f.trigger("misfired").Next.After(time.Now()) })
	})
}

// Each node has workers for several batches, so it runs two claims at once.
func TestBacklogKeepsEveryPromiseWithClaimsSideBySide(t *testing.T) {
	everywhere(t, func(f *fixture) {
		const count, repeats, workers = 120, 4, 24
		jobs, triggers := many(count, "job-", job(""), engine.Trigger{
			Schedule: schedule.Simple{Interval: time.Second, Repeat: repeats}, Start: ago(20 * time.Second), Misfire: schedule.Ignore,
		})
		for i := range count / 2 {
			jobs[i].Nonconcurrent = true
			triggers[i].Key, triggers[i].Job = jobs[i].Key, jobs[i/2].Key
		}
		jobs = slices.Delete(jobs, count/4, count/2)
		f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))

		var seen, busyJobs sync.Map
		var ended atomic.Int64
		start := func() running {
			var busy atomic.Int64
			return f.run(engine.Config{Workers: workers, Batch: 8}, func(_ context.Context, fire *engine.Fire) error {
				defer ended.Add(1)
				defer busy.Add(-1)
				if busy.Add(1) > workers {
					f.Error("more runs than workers")
				}
				if _, doubled := seen.LoadOrStore(fmt.Sprint(fire.Trigger, fire.Scheduled), true); doubled {
					f.Errorf("%s fired twice for %s", fire.Trigger, fire.Scheduled)
				}
				if _, overlaps := busyJobs.LoadOrStore(fire.Job.Key, true); overlaps && fire.Job.Nonconcurrent {
					f.Errorf("runs of %s overlap", fire.Job.Key)
				}
				defer busyJobs.Delete(fire.Job.Key)
				time.Sleep(2 * time.Millisecond)
				return nil
			})
		}
		nodes := []running{start(), start()}
		f.eventually("all have run", func() bool { return ended.Load() >= count*(repeats+1) })
		for _, node := range nodes {
			f.must(node.stop())
		}
		same(f, "runs", ended.Load(), count*(repeats+1))
		same(f, "rows left", f.rows(schema.Triggers)+f.rows(schema.FiredTriggers)+f.rows(schema.JobDetails), "000")
	})
}
