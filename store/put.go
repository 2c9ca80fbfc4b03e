package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// put is one transaction that stores a batch.
type put struct {
	mode     engine.PutMode
	jobs     []*jobRow
	triggers []*triggerRow
	// given has the keys of jobs.
	given map[engine.Key]*jobUse
	// trusting takes the keys to be new without looking.
	trusting bool

	now            time.Time
	pauses         *pauses
	calendars      calendars
	storedJobs     map[engine.Key]*jobRow
	storedTriggers map[engine.Key]*triggerRow
}

// jobUse says whether a batch names a job in any trigger, and in one that it adds.
type jobUse struct{ declared, triggered bool }

// Put implements [engine.Catalog].
func (c catalog) Put(ctx context.Context, batch engine.Batch) error {
	p := newPut(batch)
	for _, job := range p.jobs {
		if err := c.checkJob(job); err != nil {
			return fmt.Errorf("%w job %s: %w", engine.ErrInvalid, job.Key, err)
		}
	}
	for i, trigger := range p.triggers {
		if err := c.checkTrigger(trigger, batch.Triggers[i].Data); err != nil {
			return fmt.Errorf("%w trigger %s: %w", engine.ErrInvalid, trigger.key, err)
		}
	}
	repeated := false
	return c.write(ctx, func(t *tx) error {
		if repeated {
			p = newPut(batch) // An attempt changes the rows.
		}
		// A key that exists fails the insert, and the next attempt finds out which it was.
		p.trusting = p.mode == engine.Create && len(p.triggers) >= fewRows && !repeated && !t.borrowed
		repeated = true
		// In this order a large batch passes through the indexes once, and no two batches deadlock over new keys.
		slices.SortFunc(p.jobs, func(a, b *jobRow) int { return a.Key.Compare(b.Key) })
		p.triggers = inKeyOrder(p.triggers)
		if err := p.read(t); err != nil {
			return err
		}
		return p.write(t)
	})
}

func newPut(batch engine.Batch) *put {
	p := &put{mode: batch.Mode, jobs: each(batch.Jobs, newJobRow), triggers: each(batch.Triggers, newTriggerRow)}
	p.given = make(map[engine.Key]*jobUse, len(p.jobs))
	for _, job := range p.jobs {
		p.given[job.Key] = &jobUse{}
	}
	return p
}

func (p *put) read(t *tx) error {
	t.takeLock(pauseAccess, dialect.Share)
	t.readClock(&p.now)
	p.pauses = t.findPauses(each(p.triggers, func(r *triggerRow) string { return r.key.Group }))
	p.calendars = t.findCalendars(p.triggers, dialect.Share)

	p.storedJobs, p.storedTriggers = map[engine.Key]*jobRow{}, map[engine.Key]*triggerRow{}
	overwrite := dialect.Exclusive
	if p.mode == engine.Create {
		overwrite = dialect.Snapshot // The insert finds what this misses, and a lock on a missing key invites deadlocks.
	}
	if !p.trusting {
		t.findJobs("lock-jobs", jobKeys(p.jobs), overwrite, p.storedJobs)
	}
	ofStoredJobs := where(p.triggers, func(r *triggerRow) bool { return r.job.Name != "" && p.given[r.job] == nil })
	t.findJobs("share-jobs", jobsOf(ofStoredJobs), dialect.Share, p.storedJobs)
	if !p.trusting {
		t.findTriggers("lock-triggers", triggerKeys(p.triggers), overwrite, p.storedTriggers)
	}
	if err := t.flush(); err != nil || p.mode != engine.Declare {
		return err
	}
	t.findSchedules(slices.Collect(maps.Values(p.storedTriggers)))
	return t.flush()
}

func (p *put) write(t *tx) error {
	for _, job := range p.jobs {
		if stored := p.storedJobs[job.Key]; stored != nil {
			if err := p.mayOverwrite(job.Key, stored.Key); err != nil {
				return fmt.Errorf("job %s: %w", job.Key, err)
			}
		}
	}
	var added, replaced, former []*triggerRow
	for _, trigger := range p.triggers {
		stored := p.storedTriggers[trigger.key]
		if err := p.place(trigger, stored); err != nil {
			return fmt.Errorf("trigger %s: %w", trigger.key, err)
		}
		switch {
		case stored != nil:
			replaced, former = append(replaced, trigger), append(former, stored)
		case trigger.state != complete:
			added = append(added, trigger)
		}
		if use := p.given[trigger.job]; use != nil {
			use.declared, use.triggered = true, use.triggered || stored == nil && trigger.state != complete
		}
	}

	var addedJobs, replacedJobs []*jobRow
	for _, job := range p.jobs {
		switch stored, use := p.storedJobs[job.Key], p.given[job.Key]; {
		case stored != nil:
			if p.mode == engine.Declare && job.PersistData {
				job.data = stored.data
			}
			replacedJobs = append(replacedJobs, job)
		case job.Durable || use.triggered:
			addedJobs = append(addedJobs, job)
		case !use.declared:
			return fmt.Errorf("%w job %s: without a trigger it must be Durable", engine.ErrInvalid, job.Key)
		}
	}

	if err := stream(t, addedJobs, func(jobs []*jobRow) { t.insert("insert-jobs", jobRows(jobs)) }); err != nil {
		return err
	}
	t.analyze(schema.JobDetails, len(addedJobs))
	t.update("replace-jobs", jobRows(replacedJobs))
	if err := t.insertTriggers(added); err != nil {
		return err
	}
	t.deleteSchedules(former)
	t.update("replace-triggers", triggerRows(replaced))
	return stream(t, replaced, t.insertSchedules)
}

func (p *put) mayOverwrite(key, stored engine.Key) error {
	switch {
	case key != stored:
		return fmt.Errorf("%w: %s is stored", engine.ErrKeyCollision, stored)
	case p.mode == engine.Create:
		return engine.ErrExists
	}
	return nil
}
