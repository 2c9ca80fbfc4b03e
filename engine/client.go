package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/qbench/qbench/engine/schedule"
)

// Client edits and reads a cluster's schedule. It is safe for concurrent use, and each call is atomic.
type Client struct {
	catalog Catalog
	// changed wakes the scheduler of this process; the others notice at their next poll.
	changed signal
}

// NewClient returns a client for a process that runs no jobs. A [Scheduler] has one built in.
func NewClient(store Store) *Client { return &Client{catalog: store} }

// In returns a client whose calls are part of tx: they take effect if and when it commits.
// A call that fails leaves tx as it was, unless the database itself aborted it. The calls hold
// row locks until tx ends, and work best at READ COMMITTED.
func (c *Client) In(tx Tx) *Client { return &Client{catalog: c.catalog.In(tx)} }

// Schedule stores a new job and its triggers. It fails with [ErrExists] if any key is taken.
func (c *Client) Schedule(ctx context.Context, job Job, triggers ...Trigger) error {
	return c.putJob(ctx, Create, job, triggers)
}

// ScheduleAll stores many new jobs and triggers. A trigger's job may be among them or stored already.
func (c *Client) ScheduleAll(ctx context.Context, jobs []Job, triggers []Trigger) error {
	return c.put(ctx, Batch{Create, slices.Clone(jobs), slices.Clone(triggers)})
}

// Replace is like Schedule, but overwrites what exists. A replaced trigger starts its schedule
// afresh, leaving out times up to its last fire, and stays paused if it was.
func (c *Client) Replace(ctx context.Context, job Job, triggers ...Trigger) error {
	return c.putJob(ctx, Replace, job, triggers)
}

// Declare makes the stored job and triggers match these. Every node may call it at every start:
// a trigger whose times are unchanged keeps its position, any other begins with its first fire
// from now on, and a job with PersistData keeps its stored data.
func (c *Client) Declare(ctx context.Context, job Job, triggers ...Trigger) error {
	return c.putJob(ctx, Declare, job, triggers)
}

// Reschedule replaces the stored trigger that has trigger's key, or fails with [ErrNotFound].
func (c *Client) Reschedule(ctx context.Context, trigger Trigger) error {
	return c.put(ctx, Batch{Mode: Reschedule, Triggers: []Trigger{trigger}})
}

// FireNow runs a stored job once, as soon as a worker is free, with data as the trigger's data.
func (c *Client) FireNow(ctx context.Context, job Key, data Data) error {
	trigger := Trigger{Key: Key{Name: "MT_" + rand.Text()}, Job: job, Misfire: schedule.Ignore, Data: data}
	return c.put(ctx, Batch{Triggers: []Trigger{trigger}})
}

func (c *Client) putJob(ctx context.Context, mode PutMode, job Job, triggers []Trigger) error {
	triggers = slices.Clone(triggers)
	for i := range triggers {
		trigger := &triggers[i]
		trigger.Job = cmp.Or(trigger.Job, job.Key)
		if trigger.Job.grouped() != job.Key.grouped() {
			return fmt.Errorf("%w trigger %s: it names job %s, not %s", ErrInvalid, trigger.Key, trigger.Job, job.Key)
		}
	}
	return c.put(ctx, Batch{mode, []Job{job}, triggers})
}

func (c *Client) put(ctx context.Context, batch Batch) error {
	if err := batch.normalize(); err != nil {
		return err
	}
	defer c.changed.raise()
	return c.catalog.Put(ctx, batch)
}

// Unschedule removes triggers, and jobs that are not durable and have none left.
// It returns how many it removed; a trigger whose last fire has begun is past removing.
// Runs in progress go on, but those of a job that went with its trigger are not recovered.
func (c *Client) Unschedule(ctx context.Context, triggers ...Key) (int, error) {
	return c.catalog.RemoveTriggers(ctx, groupedKeys(triggers))
}

// Delete removes jobs with their triggers, and returns how many existed.
// Runs in progress go on, but are not recovered.
func (c *Client) Delete(ctx context.Context, jobs ...Key) (int, error) {
	return c.catalog.RemoveJobs(ctx, groupedKeys(jobs))
}

// Pause keeps triggers from firing. It fails with [ErrNotFound] for a trigger or job that does not exist.
func (c *Client) Pause(ctx context.Context, triggers Selection) error {
	return c.catalog.Pause(ctx, triggers)
}

// Resume lets paused triggers fire again. Their misfire rules apply to what they missed.
func (c *Client) Resume(ctx context.Context, triggers Selection) error {
	defer c.changed.raise()
	return c.catalog.Resume(ctx, triggers)
}

// ResetError lets [Broken] triggers try again.
func (c *Client) ResetError(ctx context.Context, triggers Selection) error {
	defer c.changed.raise()
	return c.catalog.ResetError(ctx, triggers)
}

// PausedGroups lists the paused trigger groups, and says whether [All] is paused.
func (c *Client) PausedGroups(ctx context.Context) (groups []string, all bool, err error) {
	return c.catalog.PausedGroups(ctx)
}

// Job returns a stored job, or [ErrNotFound].
func (c *Client) Job(ctx context.Context, key Key) (Job, error) {
	return c.catalog.Job(ctx, key.grouped())
}

// Jobs lists the jobs of a group, or all jobs if group is empty.
func (c *Client) Jobs(ctx context.Context, group string, page Page) ([]Job, error) {
	return c.catalog.Jobs(ctx, group, page.limited())
}

// Trigger returns a stored trigger, or [ErrNotFound].
func (c *Client) Trigger(ctx context.Context, key Key) (TriggerStatus, error) {
	found, err := c.Triggers(ctx, OneTrigger(key), Page{})
	if err != nil {
		return TriggerStatus{}, err
	}
	if len(found) == 0 {
		return TriggerStatus{}, fmt.Errorf("trigger %s: %w", key.grouped(), ErrNotFound)
	}
	return found[0], nil
}

// Triggers lists one page of the selected triggers.
func (c *Client) Triggers(ctx context.Context, triggers Selection, page Page) ([]TriggerStatus, error) {
	return c.catalog.Triggers(ctx, triggers, page.limited())
}

// Running lists the runs in progress in the whole cluster.
func (c *Client) Running(ctx context.Context) ([]RunningFire, error) { return c.catalog.Running(ctx) }

// SetCalendar stores or replaces a calendar, and moves the triggers that use it to match.
func (c *Client) SetCalendar(ctx context.Context, name string, calendar schedule.Calendar) error {
	defer c.changed.raise()
	return c.catalog.PutCalendar(ctx, name, calendar)
}

// Calendar returns a stored calendar, or [ErrNotFound].
func (c *Client) Calendar(ctx context.Context, name string) (schedule.Calendar, error) {
	return c.catalog.Calendar(ctx, name)
}

// CalendarNames lists the stored calendars.
func (c *Client) CalendarNames(ctx context.Context) ([]string, error) {
	return c.catalog.CalendarNames(ctx)
}

// DeleteCalendar removes a calendar. It fails with [ErrInUse] while a trigger names it.
func (c *Client) DeleteCalendar(ctx context.Context, name string) error {
	return c.catalog.RemoveCalendar(ctx, name)
}

func groupedKeys(keys []Key) []Key {
	grouped := make([]Key, len(keys))
	for i, key := range keys {
		grouped[i] = key.grouped()
	}
	return grouped
}

func (p Page) limited() Page {
	if p.Limit <= 0 {
		p.Limit = 100
	}
	return p
}
