package store

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// release asks for a fired row to be deleted, with all that follows from it.
// Completion and recovery are both this, and whoever deletes the row is the only one who acts on it.
type release struct {
	id           string
	trigger, job engine.Key
	// requeue replaces the run with a recovery.
	requeue bool
	// last is set if the trigger may have no fire left.
	last          bool
	nonconcurrent bool
	// durable is set if the job is known to stay when its last trigger goes.
	durable  bool
	saveData bool
	data     []byte
}

// plain is the common case, which needs nothing but the delete.
func (r release) plain() bool { return !r.requeue && !r.last && !r.nonconcurrent && !r.saveData }

func (r release) needsJob() bool {
	return r.requeue || r.nonconcurrent || r.saveData || r.last && !r.durable
}

// released is what a transaction found itself owning.
type released struct {
	owned int
	// requeued counts recoveries by the instance that failed.
	requeued map[string]int
}

// release with fence set also finds out whether the plain rows were still there.
func (t *tx) release(all []release, fence bool) (released, error) {
	involved := where(all, func(r release) bool { return fence || !r.plain() })
	slices.SortFunc(involved, func(a, b release) int { return cmp.Compare(a.id, b.id) })
	idOf := func(r release) string { return r.id }
	jobsWhere := func(keep func(release) bool) []engine.Key {
		return each(where(involved, keep), func(r release) engine.Key { return r.job })
	}

	jobs := map[engine.Key]*jobRow{}
	t.findJobs("lock-jobs", jobsWhere(release.needsJob), dialect.Exclusive, jobs)
	owned := make([]*firedRow, len(involved))
	t.find(lookup{name: "lock-fired", keys: byEntry(each(involved, idOf)), columns: firedColumns, lock: dialect.Exclusive},
		func(i int, r *dialect.Row) { owned[i] = readFired(r) })
	t.delete("delete-fired", byEntry(distinct(each(all, idOf))))
	if len(involved) == 0 {
		return released{}, nil
	}
	triggers := map[engine.Key]*triggerRow{}
	t.findTriggers("lock-ended-triggers", each(where(involved, func(r release) bool { return r.last || r.requeue }),
		func(r release) engine.Key { return r.trigger }), dialect.Exclusive, triggers)
	stillRunning := t.findRunning(jobsWhere(func(r release) bool { return r.last || r.nonconcurrent }))
	var blockedKeys []engine.Key
	t.findTriggerKeys("find-blocked", jobsWhere(func(r release) bool { return r.nonconcurrent }),
		" AND t.TRIGGER_STATE IN ('BLOCKED', 'PAUSED_BLOCKED')", &blockedKeys)
	if err := t.flush(); err != nil {
		return released{}, err
	}

	result := released{requeued: map[string]int{}}
	var recoveries []*triggerRow
	changedJobs := map[engine.Key]*jobRow{}
	for i, r := range involved {
		fired, job := owned[i], jobs[r.job]
		if fired == nil {
			continue
		}
		result.owned++
		switch {
		case job == nil:
		case r.saveData:
			job.data, changedJobs[job.Key] = r.data, job
		case r.requeue && fired.recovers && fired.state != acquired:
			var data []byte
			if trigger := triggers[r.trigger]; trigger != nil {
				data = trigger.data
			}
			recoveries = append(recoveries, t.recoveryTrigger(fired, data))
			result.requeued[fired.Instance]++
		}
	}
	saved := slices.Collect(maps.Values(changedJobs))
	t.update("save-job-data", byJob(schema.JobDetails, jobKeys(saved)).with(blobs("JOB_DATA", each(saved, func(j *jobRow) []byte { return j.data }))))
	t.insertTriggers(recoveries)

	if len(blockedKeys) > 0 {
		t.findTriggers("lock-blocked", blockedKeys, dialect.Exclusive, triggers)
		if err := t.flush(); err != nil {
			return released{}, err
		}
	}
	return result, t.tidy(triggers, jobs, stillRunning)
}

// tidy frees locked triggers that wait for a run that is over, and removes those that are finished.
// jobs holds the locked job rows, and runs was read after the locks were taken.
func (t *tx) tidy(triggers map[engine.Key]*triggerRow, jobs map[engine.Key]*jobRow, runs running) error {
	var freed, finished []*triggerRow
	for _, trigger := range triggers {
		free := jobs[trigger.job] != nil && !runs.jobs[jobs[trigger.job].Key]
		switch {
		case trigger.state == acquired, trigger.state == blocked && free:
			trigger.state = waiting
			freed = append(freed, trigger)
		case trigger.state == pausedBlocked && free:
			trigger.state = paused
			freed = append(freed, trigger)
		case trigger.state == complete && !runs.triggers[trigger.key]:
			// It stays while any run of it does, as a recovery needs its data and its job.
			finished = append(finished, trigger)
		}
	}
	t.update("free-triggers", stateRows(freed))
	return t.deleteTriggers(finished, jobs)
}
