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
	// blocks is set if the trigger is likely to be BLOCKED. Locking it unasked saves a round trip.
	blocks bool
	// durable is set if the job is known to stay when its last trigger goes.
	durable  bool
	saveData bool
	data     []byte
	// fenced asks whether the row was still there, even if nothing else depends on that.
	fenced bool
}

func (r release) needsTrigger() bool { return r.requeue || r.last || r.blocks }
func (r release) needsJob() bool {
	return r.requeue || r.nonconcurrent || r.saveData || r.last && !r.durable
}

func (r release) needsOwnership() bool { return r.requeue || r.saveData || r.fenced }

// involved is false in the common case, which needs nothing but the delete.
func (r release) involved() bool { return r.needsTrigger() || r.needsJob() || r.fenced }

func jobsWhere(releases []release, keep func(release) bool) []engine.Key {
	return each(where(releases, keep), func(r release) engine.Key { return r.job })
}

func entriesOf(releases []release) rows {
	return byEntry(each(releases, func(r release) string { return r.id }))
}

// released is what a transaction found itself owning.
type released struct {
	owned int
	// requeued counts recoveries by the instance that failed.
	requeued map[string]int
	// deferred holds the entries that were left alone, as another transaction has their job or trigger.
	deferred map[string]bool
}

// release takes jobs and triggers with lock, which says whether to wait for those that others hold.
func (t *tx) release(all []release, lock dialect.Lock) (released, error) {
	// Deleting only its own fired rows, a node is in nobody's way.
	t.writes = true
	if slices.ContainsFunc(all, func(r release) bool { return r.needsJob() || r.needsTrigger() }) {
		t.beginWrite()
	}
	slices.SortFunc(all, func(a, b release) int { return cmp.Compare(a.id, b.id) })
	result := released{requeued: map[string]int{}, deferred: map[string]bool{}}
	if !slices.ContainsFunc(all, release.involved) {
		t.delete("delete-fired", entriesOf(all))
		return result, nil
	}
	held, err := t.holdFor(all, lock)
	if err != nil {
		return result, err
	}
	all = slices.DeleteFunc(all, func(r release) bool {
		if held.lacks(r) {
			result.deferred[r.id] = true
		}
		return result.deferred[r.id]
	})

	asking := where(all, release.needsOwnership)
	owned := make([]*firedRow, len(asking))
	t.find(lookup{name: "lock-fired", keys: entriesOf(asking), columns: firedColumns, lock: dialect.Exclusive},
		func(i int, r *dialect.Row) { owned[i] = readFired(r) })
	t.delete("delete-fired", entriesOf(all))
	// Tidying goes by what the tables show under lock, so it is right whoever owned the rows.
	ended := keySet(jobsWhere(all, func(r release) bool { return r.needsTrigger() || r.nonconcurrent }))
	untidy := where(slices.Collect(maps.Values(held.triggers)), func(r *triggerRow) bool {
		return r.state != waiting && ended[r.job] && !held.busyJobs[r.job]
	})
	stillRunning := t.findRunning(jobsOf(untidy))
	if len(asking)+len(untidy) == 0 {
		return result, nil
	}
	if err := t.flush(); err != nil {
		return result, err
	}

	var recoveries []*triggerRow
	changedJobs := map[engine.Key]*jobRow{}
	for i, r := range asking {
		fired, job := owned[i], held.jobs[r.job]
		if fired == nil {
			continue
		}
		result.owned++
		switch {
		case job == nil:
		case r.saveData:
			job.data, changedJobs[job.Key] = r.data, job
		case r.requeue && fired.recovers && fired.state != acquired:
			recoveries = append(recoveries, t.recoveryTrigger(fired, held.triggers[r.trigger], held.pauses))
			result.requeued[fired.Instance]++
		}
	}
	saved := slices.Collect(maps.Values(changedJobs))
	t.update("save-job-data", byJob(schema.JobDetails, jobKeys(saved)).with(blobs("JOB_DATA", each(saved, func(j *jobRow) []byte { return j.data }))))
	if err := t.insertTriggers(recoveries); err != nil {
		return result, err
	}
	return result, t.tidy(untidy, held.jobs, stillRunning)
}

// tidy frees locked triggers that wait for a run that is over, and removes those that are finished.
// jobs holds the locked job rows, and runs was read after the locks were taken.
func (t *tx) tidy(triggers []*triggerRow, jobs map[engine.Key]*jobRow, runs running) error {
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
	t.saveStates("free-triggers", freed)
	return t.deleteTriggers(finished, jobs)
}
