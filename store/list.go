package store

import (
	"context"
	"fmt"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Job implements [engine.Catalog].
func (c catalog) Job(ctx context.Context, key engine.Key) (engine.Job, error) {
	jobs := map[engine.Key]*jobRow{}
	err := c.read(ctx, func(t *tx) error {
		t.findJobs("find-jobs", c.storable([]engine.Key{key}), dialect.Latest, jobs)
		return nil
	})
	if err == nil && (jobs[key] == nil || jobs[key].Key != key) {
		err = engine.ErrNotFound
	}
	if err != nil {
		return engine.Job{}, fmt.Errorf("job %s: %w", key, err)
	}
	return jobs[key].job(), nil
}

// Jobs implements [engine.Catalog].
func (c catalog) Jobs(ctx context.Context, group string, page engine.Page) ([]engine.Job, error) {
	selection := engine.All()
	if group != "" {
		selection = engine.OfJobGroup(group)
	}
	var jobs []*jobRow
	err := c.read(ctx, func(t *tx) (err error) {
		jobs, err = jobListing.page(t, selection, page)
		return err
	})
	return each(jobs, (*jobRow).job), err
}

// Triggers implements [engine.Catalog].
func (c catalog) Triggers(ctx context.Context, selection engine.Selection, page engine.Page) ([]engine.TriggerStatus, error) {
	if err := c.checkSelection(selection); err != nil {
		return nil, err
	}
	var triggers []*triggerRow
	var runningJobs map[engine.Key]*jobRow
	err := c.read(ctx, func(t *tx) (err error) {
		if triggers, err = triggerListing.page(t, selection, page); err != nil {
			return err
		}
		triggers = where(triggers, func(r *triggerRow) bool { return selection.Scope != engine.ScopeTrigger || r.key == selection.Key })
		t.findSchedules(triggers)
		runs := t.findRunning(jobsOf(triggers))
		err = t.flush()
		runningJobs = map[engine.Key]*jobRow{}
		t.findJobs("find-jobs", where(jobsOf(triggers), func(key engine.Key) bool { return runs.jobs[key] }), dialect.Latest, runningJobs)
		return err
	})
	if err != nil {
		return nil, err
	}
	return each(triggers, func(r *triggerRow) engine.TriggerStatus {
		return r.status(runningJobs[r.job] != nil && runningJobs[r.job].Nonconcurrent)
	}), nil
}

// status takes jobBusy, since the row of a sibling turns BLOCKED only when it comes due.
func (r *triggerRow) status(jobBusy bool) engine.TriggerStatus {
	status := engine.TriggerStatus{
		Key: r.key, Job: r.job, Description: r.description, Schedule: r.cursor.Schedule, Start: r.cursor.Start, End: r.cursor.End,
		Priority: int(r.priority), Misfire: r.cursor.Misfire, Calendar: r.calendar,
		State: engine.State(r.state), Next: r.cursor.Next, Previous: r.cursor.Prev, Unreadable: r.unreadable,
	}
	status.Data, status.RawData = decodeData(r.data)
	switch {
	case r.isPaused():
		status.State = engine.Paused
	case r.state == waiting && jobBusy:
		status.State = engine.Blocked
	case r.state == acquired:
		status.State = engine.Waiting
	}
	return status
}

// Running implements [engine.Catalog].
func (c catalog) Running(ctx context.Context) (fires []engine.RunningFire, err error) {
	err = c.read(ctx, func(t *tx) error {
		fires = nil
		t.add("list-running", func(r *dialect.Row) { fires = append(fires, readFired(r).RunningFire) }, func(s statement) string {
			return "SELECT " + firedColumns + " " + s.from(schema.FiredTriggers, "t") + " AND t.STATE = 'EXECUTING' ORDER BY t.ENTRY_ID"
		})
		return nil
	})
	return fires, err
}

// listNames lists a table whose key is one column.
func (c catalog) listNames(ctx context.Context, name string, table schema.Table, column string) (names []string, err error) {
	err = c.read(ctx, func(t *tx) error {
		names = nil
		t.add(name, func(r *dialect.Row) { names = append(names, r.Text()) }, func(s statement) string {
			return "SELECT t." + column + " " + s.from(table, "t") + " ORDER BY t." + column
		})
		return nil
	})
	return names, err
}
