package store

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
)

// place checks a trigger against what is stored, and gives it its position and state.
func (p *put) place(trigger, stored *triggerRow) error {
	if err := p.relate(trigger, stored); err != nil {
		return err
	}
	calendar, err := p.calendars.of(trigger)
	if err != nil {
		return err
	}
	keeps := p.mode == engine.Declare && stored != nil && sameTimes(trigger, stored, p.now)
	if trigger.cursor.Start.IsZero() {
		trigger.cursor.Start = p.now
	}
	if keeps {
		stored.cursor.Misfire = trigger.cursor.Misfire
		trigger.cursor = stored.cursor
	} else if err := p.begin(trigger, stored, calendar); err != nil {
		return err
	}

	wasPaused := stored != nil && stored.isPaused()
	// A stored trigger that was resumed by itself stays so, whatever its group.
	if wasPaused || (stored == nil || stored.state == complete || stored.state == broken) && p.pauses.covers(trigger.key.Group) {
		trigger.state = paused
	}
	trigger.completeIfSpent()
	if trigger.state == complete && p.mode != engine.Declare {
		return engine.ErrNeverFires
	}
	return nil
}

// relate checks that the mode allows the trigger, and that it has a job: a stored trigger keeps its own.
func (p *put) relate(trigger, stored *triggerRow) error {
	if stored != nil {
		if err := p.mayOverwrite(trigger.key, stored.key); err != nil {
			return err
		}
		if trigger.job.Name != "" && trigger.job != stored.job {
			return fmt.Errorf("%w for job %s; unschedule it first", engine.ErrExists, stored.job)
		}
		trigger.job = stored.job
		return nil
	}
	switch job := p.storedJobs[trigger.job]; {
	case p.mode == engine.Reschedule:
		return engine.ErrNotFound
	case p.given[trigger.job] == nil && (job == nil || job.Key != trigger.job):
		return fmt.Errorf("job %s: %w", trigger.job, engine.ErrNotFound)
	}
	return nil
}

// begin finds a trigger's first fire. No time that its predecessor fired can come again.
func (p *put) begin(trigger, stored *triggerRow, calendar schedule.Calendar) error {
	cursor := &trigger.cursor
	if over := !cursor.End.IsZero() && cursor.End.Before(p.now); over && p.mode == engine.Declare && cursor.Start.Equal(p.now) {
		cursor.Start = cursor.End // A declaration outlives its end, and must not start to fail then.
	}
	if err := cursor.Validate(); err != nil {
		return fmt.Errorf("%w: %w", engine.ErrInvalid, err)
	}
	if stored != nil {
		cursor.Prev = stored.cursor.Prev
	}
	from := cursor.Start
	if p.mode == engine.Declare {
		from = p.now
	}
	cursor.SkipTo(from, calendar)
	return nil
}

// sameTimes reports whether a declaration leaves the fires of a stored trigger as they are.
func sameTimes(declared, stored *triggerRow, now time.Time) bool {
	a, b := declared.cursor, stored.cursor
	if stored.unreadable != nil || declared.calendar != stored.calendar || !a.End.Equal(b.End) {
		return false
	}
	return schedule.Equal(a.Schedule, b.Schedule) && (a.Start.IsZero() || a.Start.Equal(b.Start)) || restarted(a, b, now)
}

// restarted reports whether a misfire rule can have made stored from declared. Some start a simple
// schedule again from the time of the misfire, with the fires that it had left.
func restarted(declared, stored schedule.Cursor, now time.Time) bool {
	from, isSimple := declared.Schedule.(schedule.Simple)
	to, stillSimple := stored.Schedule.(schedule.Simple)
	endless := from.Repeat == schedule.Forever
	restarts := slices.Contains([]schedule.Misfire{schedule.FireNow, schedule.NowWithExistingCount, schedule.NowWithRemainingCount}, stored.Misfire) ||
		stored.Misfire == schedule.Smart && !endless
	return isSimple && stillSimple && restarts && from.Interval == to.Interval && stored.Start.After(declared.Start) && !stored.Start.After(now) &&
		endless == (to.Repeat == schedule.Forever) && to.Repeat <= from.Repeat
}
