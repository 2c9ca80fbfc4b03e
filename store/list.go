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
func (c catalog) Jobs(ctx context.Context, group string, page engine.Page) (jobs []engine.Job, err error) {
	selection := engine.All()
	if group != "" {
		selection = engine.OfJobGroup(group)
	}
	err = c.read(ctx, func(t *tx) error {
		jobs = nil
		t.add("list-jobs", func(r *dialect.Row) { jobs = append(jobs, readJob(r).job()) }, func(s statement) string {
			return "SELECT " + jobColumns + " " + s.from(schema.JobDetails, "t") + s.selected(selection) + s.page("JOB", page)
		})
		return nil
	})
	return jobs, err
}

// Triggers implements [engine.Catalog].
func (c catalog) Triggers(ctx context.Context, selection engine.Selection, page engine.Page) (statuses []engine.TriggerStatus, err error) {
	if err := c.checkSelection(selection); err != nil {
		return nil, err
	}
	err = c.read(ctx, func(t *tx) error {
		var triggers []*triggerRow
		t.add("list-triggers", func(r *dialect.Row) {
			if trigger := readTrigger(r); selection.Scope != engine.ScopeTrigger || trigger.key == selection.Key {
				triggers = append(triggers, trigger)
			}
		}, func(s statement) string {
			return "SELECT " + triggerColumns + " " + s.from(schema.Triggers, "t") + s.selected(selection) + s.page("TRIGGER", page)
		})
		if err := t.flush(); err != nil {
			return err
		}
		jobs := map[engine.Key]*jobRow{}
		t.findSchedules(triggers)
		t.findJobs("find-jobs", jobsOf(triggers), dialect.Latest, jobs)
		runs := t.findRunning(jobsOf(triggers))
		err := t.flush()
		statuses = each(triggers, func(r *triggerRow) engine.TriggerStatus {
			return r.status(jobs[r.job] != nil && jobs[r.job].Nonconcurrent && runs.jobs[r.job])
		})
		return err
	})
	return statuses, err
}

// status takes jobBusy, since the row of a sibling turns BLOCKED only when it comes due.
func (r *triggerRow) status(jobBusy bool) engine.TriggerStatus {
	status := engine.TriggerStatus{
		Trigger: engine.Trigger{
			Key: r.key, Job: r.job, Description: r.description, Schedule: r.cursor.Schedule, Start: r.cursor.Start, End: r.cursor.End,
			Priority: int(r.priority), Misfire: r.cursor.Misfire, Calendar: r.calendar,
		},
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

// page ends a query that walks a primary key.
func (s statement) page(kind string, page engine.Page) string {
	name, group := "t."+kind+"_NAME", "t."+kind+"_GROUP"
	after := ""
	if page.After != (engine.Key{}) {
		after = fmt.Sprintf(" AND %[1]s >= %[3]s AND (%[1]s > %[3]s OR %[2]s > %[4]s)", name, group, s.Bind(page.After.Name), s.Bind(page.After.Group))
	}
	return fmt.Sprintf("%s ORDER BY %s, %s LIMIT %d", after, name, group, page.Limit)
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
