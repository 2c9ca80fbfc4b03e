package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store/dialect"
)

// claim is one claim transaction: lock what is due, read what it needs, decide in Go, write as sets.
type claim struct {
	engine.Claim
	m *member
	*due

	jobs      map[engine.Key]*jobRow
	calendars calendars
	// mutexes are the non-concurrent jobs whose rows this claim holds.
	mutexes map[engine.Key]*jobRow
	running running

	// moved have a new cursor, and restated only a new state.
	moved, restated []*triggerRow
	fired           []*firedRow
	// spare counts triggers that would have fired had there been workers.
	spare int
}

func (m *member) Claim(ctx context.Context, request engine.ClaimRequest) (engine.Claim, error) {
	learned := &m.onTime
	if request.Overdue {
		learned = &m.overdue
	}
	lane := *learned.Load()
	var c *claim
	err := m.change(ctx, func(t *tx) (err error) {
		c = &claim{m: m, mutexes: map[engine.Key]*jobRow{}}
		c.due, err = m.lockDue(t, request, &lane)
		if err != nil {
			return err
		}
		if err := c.read(t); err != nil {
			return err
		}
		c.More = c.more
		for _, trigger := range c.triggers {
			c.decide(trigger, request.Limit)
		}
		t.savePositions(c.moved)
		t.saveStates("restate-triggers", c.restated)
		t.insertFired(c.fired)
		if request.BeforeCommit == nil {
			return nil
		}
		return request.BeforeCommit(c.Claim)
	})
	if err != nil && !errors.Is(err, engine.ErrOutcomeUnknown) {
		return engine.Claim{}, fmt.Errorf("claim: %w", err)
	}
	lane.diverted = 0
	if c.more {
		lane.diverted = len(c.triggers) - len(c.Fires) - c.spare
	}
	learned.Store(&lane)
	c.Progressed = len(c.moved)+len(c.restated) > 0
	c.Confirm = c.confirm
	return c.Claim, err
}

func (c *claim) read(t *tx) error {
	c.jobs = make(map[engine.Key]*jobRow, len(c.triggers))
	t.findJobs("find-jobs", jobsOf(c.triggers), dialect.Latest, c.jobs)
	t.findSchedules(c.triggers)
	c.calendars = t.findCalendars(c.triggers, dialect.Latest)
	if err := t.flush(); err != nil {
		return err
	}
	// A non-concurrent job's row is its mutex. Its runs are read after that is held, and its data
	// read again, so both are as the last run left them.
	exclusive := where(jobsOf(c.triggers), func(key engine.Key) bool { return c.jobs[key] != nil && c.jobs[key].Nonconcurrent })
	t.findJobs("lock-jobs", exclusive, dialect.SkipLocked, c.mutexes)
	c.running = t.findRunning(each(exclusive, func(key engine.Key) engine.Key { return c.jobs[key].Key }))
	return t.flush()
}

// decide fires a trigger, moves it by its misfire rule, puts it aside, or leaves it untouched.
func (c *claim) decide(trigger *triggerRow, limit int) {
	job, calendar, runnable := c.admit(trigger)
	if !runnable {
		return
	}
	cursor := trigger.cursor
	misfired := cursor.Misfire != schedule.Ignore && c.now.Sub(cursor.Next) > c.m.config.MisfireThreshold
	if misfired {
		cursor.Misfired(c.now, calendar)
	}
	// Without a misfire the query has found it due, even if the clock has stepped back since.
	fires := !misfired || dueBy(cursor.Next, c.now)
	if fires && len(c.Fires) == limit {
		c.spare++
		c.More = true
		return
	}
	if misfired {
		c.Misfires = append(c.Misfires, engine.Misfire{Trigger: trigger.key, Scheduled: trigger.cursor.Next, At: c.now})
	}
	trigger.cursor = cursor
	if fires {
		c.fire(trigger, job, calendar)
	}
	trigger.completeIfSpent()
	c.moved = append(c.moved, trigger)
}

// admit returns what a trigger needs in order to fire, or deals with one that cannot fire here and now.
func (c *claim) admit(trigger *triggerRow) (*jobRow, schedule.Calendar, bool) {
	log, excluded := c.m.options.Logger, &c.m.exclusions
	job := c.jobs[trigger.job]
	if locked := c.mutexes[trigger.job]; locked != nil {
		job = locked
	}
	calendar, calendarErr := c.calendars.of(trigger)
	switch {
	case job == nil:
		c.breakTrigger(trigger, fmt.Errorf("its job %s does not exist", trigger.job))
	case !slices.Contains(c.m.config.JobTypes, job.Type):
		excluded.addJobType(log, job.Type)
	case errors.Is(trigger.unreadable, errJavaOnly):
		excluded.add(log, &excluded.kinds, "trigger type", trigger.kind)
	case errors.Is(calendarErr, schedule.ErrForeignCalendar):
		excluded.add(log, &excluded.calendars, "calendar", trigger.calendar)
	case trigger.unreadable != nil || calendarErr != nil:
		c.breakTrigger(trigger, errors.Join(trigger.unreadable, calendarErr))
	case job.Nonconcurrent && c.mutexes[trigger.job] == nil:
		// Another transaction is starting or ending a run of the job; the next claim sees which.
	case job.Nonconcurrent && c.running.jobs[job.Key]:
		trigger.state = blocked
		c.restated = append(c.restated, trigger)
	default:
		return job, calendar, true
	}
	return nil, nil, false
}

func (c *claim) breakTrigger(trigger *triggerRow, cause error) {
	c.m.options.Logger.Error("setting a damaged trigger to ERROR", "trigger", trigger.key.String(), "error", cause)
	trigger.state = broken
	c.restated = append(c.restated, trigger)
}

func (c *claim) fire(trigger *triggerRow, job *jobRow, calendar schedule.Calendar) {
	row := &firedRow{
		ID: c.m.nextEntry(), Instance: c.m.config.Instance,
		Trigger: trigger.key, Job: job.Key, Scheduled: trigger.cursor.Next, Claimed: c.now,
		priority: trigger.priority, state: executing, nonconcurrent: job.Nonconcurrent, recovers: !job.NoRecovery,
	}
	trigger.cursor.Advance(calendar)
	if job.Nonconcurrent {
		c.running.jobs[job.Key] = true
		// One that goes to the back of a backlog is left to turn BLOCKED like a sibling, if it comes up in time.
		if !c.more || !dueBy(trigger.cursor.Next, c.now) {
			trigger.state = blocked
		}
	}
	fire := &engine.Fire{
		ID: row.ID, Trigger: trigger.key, StoredTrigger: trigger.key, Scheduled: row.Scheduled,
		Claimed: c.now, Next: trigger.cursor.Next, Job: job.job(),
	}
	fire.TriggerData, fire.RawTriggerData = decodeData(trigger.data)
	unwrapRecovery(fire)
	c.fired, c.Fires = append(c.fired, row), append(c.Fires, fire)
}

// dueBy reports whether there is a next fire, and its time has come.
func dueBy(next, now time.Time) bool { return !next.IsZero() && !next.After(now) }

// nextEntry gives its counter a fixed width, so that entries sort in the order in which they are made.
func (m *member) nextEntry() string {
	return m.config.Instance + strconv.FormatInt(1e12+m.entries.Add(1), 10)[1:]
}

// confirm waits the claim's transaction out by locking one of its triggers, and then looks for its fired rows.
func (c *claim) confirm(ctx context.Context) (owned []*engine.Fire, err error) {
	if len(c.Fires) == 0 {
		return nil, nil
	}
	err = c.m.transact(ctx, c.m.firing, func(t *tx) error {
		owned = nil
		t.findTriggers("await-claim", []engine.Key{c.Fires[0].StoredTrigger}, dialect.Exclusive, map[engine.Key]*triggerRow{})
		t.findAny("confirm-claim", byEntry(each(c.Fires, func(f *engine.Fire) string { return f.ID })),
			func(i int) { owned = append(owned, c.Fires[i]) })
		return nil
	})
	if err != nil {
		return nil, err
	}
	return owned, nil
}
