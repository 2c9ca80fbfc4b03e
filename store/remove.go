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

// RemoveTriggers implements [engine.Catalog].
func (c catalog) RemoveTriggers(ctx context.Context, keys []engine.Key) (removed int, err error) {
	keys = c.storable(keys)
	err = c.write(ctx, func(t *tx) error {
		// The jobs come first in the lock order, so the triggers are read twice.
		triggers, jobs := map[engine.Key]*triggerRow{}, map[engine.Key]*jobRow{}
		t.findTriggers("find-triggers", keys, dialect.Latest, triggers)
		if err := t.flush(); err != nil {
			return err
		}
		// A durable job is left unlocked: it may have thousands of triggers that come and go at once.
		owners := lockOrder(jobsOf(slices.Collect(maps.Values(triggers))))
		t.find(lookup{
			name: "lock-jobs", keys: byJob(schema.JobDetails, owners), columns: jobColumns,
			filter: " AND t.IS_DURABLE = '0'", lock: dialect.Exclusive,
		}, func(i int, r *dialect.Row) { jobs[owners[i]] = readJob(r) })
		found := slices.Collect(maps.Keys(triggers))
		clear(triggers)
		t.findTriggers("lock-triggers", found, dialect.Exclusive, triggers)
		if err := t.flush(); err != nil {
			return err
		}
		// A complete trigger has nothing left to cancel, and its last run may yet need it for a recovery.
		maps.DeleteFunc(triggers, func(key engine.Key, r *triggerRow) bool { return r.key != key || r.state == complete })
		removed = len(triggers)
		return t.deleteTriggers(slices.Collect(maps.Values(triggers)), jobs)
	})
	if err != nil {
		return 0, fmt.Errorf("unschedule: %w", err)
	}
	return removed, nil
}

// RemoveJobs implements [engine.Catalog].
func (c catalog) RemoveJobs(ctx context.Context, keys []engine.Key) (removed int, err error) {
	keys = c.storable(keys)
	err = c.write(ctx, func(t *tx) error {
		jobs := map[engine.Key]*jobRow{}
		t.findJobs("lock-jobs", keys, dialect.Exclusive, jobs)
		if err := t.flush(); err != nil {
			return err
		}
		maps.DeleteFunc(jobs, func(key engine.Key, j *jobRow) bool { return j.Key != key })
		found := slices.SortedFunc(maps.Keys(jobs), engine.Key.Compare)
		removed = len(found)

		var owned []engine.Key
		t.findTriggersOf("find-job-triggers", found, "", func(_, trigger engine.Key) { owned = append(owned, trigger) })
		if err := t.flush(); err != nil {
			return err
		}
		triggers := map[engine.Key]*triggerRow{}
		t.findTriggers("lock-triggers", owned, dialect.Exclusive, triggers)
		if err := t.flush(); err != nil {
			return err
		}
		if err := t.deleteTriggers(slices.Collect(maps.Values(triggers)), nil); err != nil {
			return err
		}
		t.delete("delete-jobs", byJob(schema.JobDetails, found))
		return nil
	})
	if err != nil {
		return 0, fmt.Errorf("delete: %w", err)
	}
	return removed, nil
}

// deleteTriggers removes locked triggers, and those of the locked jobs that are not durable and have no other.
func (t *tx) deleteTriggers(triggers []*triggerRow, jobs map[engine.Key]*jobRow) error {
	triggers = inKeyOrder(triggers)
	t.deleteSchedules(triggers)
	t.delete("delete-triggers", toChange(schema.Triggers, triggers))

	transient := lockOrder(where(jobsOf(triggers), func(key engine.Key) bool { return jobs[key] != nil && !jobs[key].Durable }))
	if len(transient) == 0 {
		return nil
	}
	inUse := map[engine.Key]bool{}
	t.findAny("find-jobs-in-use", byJob(schema.Triggers, transient), func(i int) { inUse[transient[i]] = true })
	if err := t.flush(); err != nil {
		return err
	}
	t.delete("delete-jobs", byJob(schema.JobDetails, where(transient, func(key engine.Key) bool { return !inUse[key] })))
	return nil
}

// storable leaves out keys that no row can have, and that a server might refuse to look for.
func (db *database) storable(keys []engine.Key) []engine.Key {
	return where(keys, func(key engine.Key) bool { return db.checkKey(schema.Triggers, "TRIGGER", key) == nil })
}
