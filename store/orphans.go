package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

const orphanBatch = 1000

// Recover finds orphans in one statement and then names them by entry. A node inserts fired rows only
// after it has joined, so what it claims after joining again is never among them.
func (m *member) Recover(ctx context.Context) (map[string]int, error) {
	var orphans []release
	err := m.autocommit(ctx, m.firing, func(t *tx) error {
		t.add("find-orphans", func(r *dialect.Row) {
			fired := readFired(r)
			orphans = append(orphans, release{
				id: fired.ID, trigger: fired.Trigger, job: fired.Job, requeue: true, last: true, nonconcurrent: fired.nonconcurrent,
			})
		}, func(s statement) string {
			return fmt.Sprintf("SELECT %s %s AND t.INSTANCE_NAME NOT IN (SELECT m.INSTANCE_NAME %s) LIMIT %d",
				firedColumns, s.from(schema.FiredTriggers, "t"), s.from(schema.SchedulerState, "m"), orphanBatch)
		})
		return nil
	})
	var result released
	if err == nil && len(orphans) > 0 {
		err = m.transact(ctx, m.firing, func(t *tx) (err error) {
			result, err = t.release(orphans, dialect.ExclusiveIfFree)
			return err
		})
	}
	if deferred := len(result.deferred); err == nil && deferred > 0 && deferred == len(orphans) {
		err = fmt.Errorf("another transaction holds the jobs or triggers of %d fires", deferred)
	}
	if err != nil {
		return nil, fmt.Errorf("recover: %w", err)
	}
	return result.requeued, nil
}

// Sweep picks suspects without locking, since most such triggers rightly wait for a run, and judges them under lock.
func (m *member) Sweep(ctx context.Context) error {
	var suspects []*triggerRow
	var runs running
	err := m.autocommit(ctx, m.firing, func(t *tx) error {
		t.add("find-waiting-for-runs", func(r *dialect.Row) {
			suspects = append(suspects, &triggerRow{key: readKey(r), job: readKey(r), state: r.Text()})
		}, func(s statement) string {
			return "SELECT t.TRIGGER_NAME, t.TRIGGER_GROUP, t.JOB_NAME, t.JOB_GROUP, t.TRIGGER_STATE " + s.from(schema.Triggers, "t") +
				" AND t.TRIGGER_STATE IN ('ACQUIRED', 'BLOCKED', 'PAUSED_BLOCKED', 'COMPLETE')"
		})
		err := t.flush()
		if len(suspects) > 0 {
			t.tune()
			runs = t.findRunning(jobsOf(suspects))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	suspects = where(suspects, func(r *triggerRow) bool {
		return r.state == acquired || !runs.jobs[r.job] || r.state == complete && !runs.triggers[r.key]
	})
	for batch := range slices.Chunk(suspects, orphanBatch) {
		err := m.change(ctx, func(t *tx) error {
			jobs, triggers := map[engine.Key]*jobRow{}, map[engine.Key]*triggerRow{}
			// What others hold can wait for the next sweep.
			t.findJobs("lock-jobs", jobsOf(batch), dialect.ExclusiveIfFree, jobs)
			if err := t.flush(); err != nil {
				return err
			}
			held := where(batch, func(r *triggerRow) bool { return jobs[r.job] != nil })
			t.findTriggers("lock-suspects", triggerKeys(held), dialect.ExclusiveIfFree, triggers)
			runs := t.findRunning(jobsOf(batch))
			if err := t.flush(); err != nil {
				return err
			}
			return t.tidy(slices.Collect(maps.Values(triggers)), jobs, runs)
		})
		if err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
	}
	return nil
}
