package store

import (
	"slices"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// holdings is the rows that a batch of releases has locked, and those that it could not.
type holdings struct {
	jobs     map[engine.Key]*jobRow
	triggers map[engine.Key]*triggerRow
	// A job is also busy if one of its blocked triggers is.
	busyJobs, busyTriggers map[engine.Key]bool
	// pauses is set if there is something to requeue.
	pauses *pauses
}

func (h *holdings) lacks(r release) bool {
	return r.needsJob() && h.busyJobs[r.job] || r.needsTrigger() && h.busyTriggers[r.trigger]
}

// holdFor locks the jobs and triggers that releases change. Usually that is one round trip.
func (t *tx) holdFor(releases []release, lock dialect.Lock) (*holdings, error) {
	h := &holdings{
		jobs: map[engine.Key]*jobRow{}, triggers: map[engine.Key]*triggerRow{},
		busyJobs: map[engine.Key]bool{}, busyTriggers: map[engine.Key]bool{},
	}
	if slices.ContainsFunc(releases, func(r release) bool { return r.requeue }) {
		t.takeLock(pauseAccess, dialect.Share)
		h.pauses = t.findPauses([]string{RecoveryGroup})
	}
	jobs := jobsWhere(releases, release.needsJob)
	ended := each(where(releases, release.needsTrigger), func(r release) engine.Key { return r.trigger })
	t.findJobs("lock-jobs", jobs, lock, h.jobs)
	t.findTriggers("lock-ended-triggers", ended, lock, h.triggers)
	blocked := map[engine.Key]engine.Key{}
	t.findTriggersOf("find-blocked", jobsWhere(releases, func(r release) bool { return r.nonconcurrent }),
		" AND t.TRIGGER_STATE IN ('BLOCKED', 'PAUSED_BLOCKED')", func(job, trigger engine.Key) { blocked[trigger] = job })
	if err := t.flush(); err != nil {
		return nil, err
	}

	var siblings []engine.Key
	for trigger, job := range blocked {
		if h.jobs[job] != nil && h.triggers[trigger] == nil {
			siblings = append(siblings, trigger)
		}
	}
	t.findTriggers("lock-blocked", siblings, lock, h.triggers)
	// A row that the lock did not return is either gone or someone else's.
	jobs = where(jobs, func(key engine.Key) bool { return h.jobs[key] == nil })
	ended = where(ended, func(key engine.Key) bool { return h.triggers[key] == nil })
	waited := t.lockClause(lock) == t.lockClause(dialect.Exclusive)
	if !waited {
		t.findAny("find-busy-jobs", byJob(schema.JobDetails, jobs), func(i int) { h.busyJobs[jobs[i]] = true })
		t.findAny("find-busy-triggers", byTrigger(schema.Triggers, ended), func(i int) { h.busyTriggers[ended[i]] = true })
	}
	if err := t.flush(); err != nil {
		return nil, err
	}
	for _, sibling := range siblings {
		if !waited && h.triggers[sibling] == nil {
			h.busyJobs[blocked[sibling]] = true
		}
	}
	return h, nil
}
