package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// calendars holds stored calendars under the names that were asked for.
type calendars map[string]storedCalendar

type storedCalendar struct {
	name       string
	calendar   schedule.Calendar
	unreadable error
}

func (c calendars) named(name string) (schedule.Calendar, error) {
	stored, exists := c[name]
	if !exists {
		stored.unreadable = engine.ErrNotFound
	}
	if stored.unreadable != nil {
		return nil, fmt.Errorf("calendar %q: %w", name, stored.unreadable)
	}
	return stored.calendar, nil
}

func (c calendars) of(trigger *triggerRow) (calendar schedule.Calendar, err error) {
	if trigger.calendar != "" {
		calendar, err = c.named(trigger.calendar)
	}
	return calendar, err
}

func byCalendar(names ...string) rows { return byName(schema.Calendars, "CALENDAR_NAME", names...) }

func (t *tx) findCalendars(triggers []*triggerRow, lock dialect.Lock) calendars {
	users := where(triggers, func(r *triggerRow) bool { return r.calendar != "" })
	return t.findNamedCalendars(lock, distinct(each(users, func(r *triggerRow) string { return r.calendar }))...)
}

func (t *tx) findNamedCalendars(lock dialect.Lock, names ...string) calendars {
	found := calendars{}
	t.find(lookup{name: "find-calendars", keys: byCalendar(names...), columns: "t.CALENDAR_NAME, t.CALENDAR", lock: lock},
		func(i int, r *dialect.Row) {
			stored := storedCalendar{name: r.Text()}
			stored.calendar, stored.unreadable = schedule.UnmarshalCalendar(r.Bytes())
			found[names[i]] = stored
		})
	return found
}

// lockCalendar returns whether a calendar exists, and the triggers that use it.
func (t *tx) lockCalendar(name string) (exists bool, users []engine.Key, err error) {
	found := t.findNamedCalendars(dialect.Exclusive, name)
	t.add("find-calendar-users", func(r *dialect.Row) { users = append(users, readKey(r)) }, func(s statement) string {
		return "SELECT t.TRIGGER_NAME, t.TRIGGER_GROUP " + s.from(schema.Triggers, "t") + " AND t.CALENDAR_NAME = " + s.Bind(name) +
			t.lockClause(dialect.Latest)
	})
	if err := t.flush(); err != nil {
		return false, nil, err
	}
	stored, exists := found[name]
	if exists && stored.name != name {
		return false, nil, fmt.Errorf("%w: %q is stored", engine.ErrKeyCollision, stored.name)
	}
	return exists, users, nil
}

// PutCalendar implements [engine.Catalog].
func (c catalog) PutCalendar(ctx context.Context, name string, calendar schedule.Calendar) error {
	encoded, err := schedule.MarshalCalendar(calendar)
	if name == "" {
		err = errors.New("it has no name")
	}
	err = cmp.Or(err, c.checkText(schema.Calendars, "CALENDAR_NAME", name), c.checkBlob(schema.Calendars, "CALENDAR", len(encoded)))
	if err != nil {
		return fmt.Errorf("%w calendar %q: %w", engine.ErrInvalid, name, err)
	}
	row := byCalendar(name).with(blobs("CALENDAR", [][]byte{encoded}))
	return c.changeCalendar(ctx, name, func(t *tx, exists bool, users []engine.Key) error {
		if exists {
			t.update("replace-calendar", row)
		} else {
			t.insert("insert-calendar", row)
		}
		return t.realign(users, name, calendar)
	})
}

// realign moves triggers to their next fire under a new calendar. An overdue fire that it allows stays owed.
func (t *tx) realign(keys []engine.Key, name string, calendar schedule.Calendar) error {
	var now time.Time
	locked := map[engine.Key]*triggerRow{}
	t.findTriggers("lock-triggers", keys, dialect.Exclusive, locked)
	t.readClock(&now)
	if err := t.flush(); err != nil {
		return err
	}
	triggers := where(slices.Collect(maps.Values(locked)), func(r *triggerRow) bool { return r.calendar == name && !r.cursor.Next.IsZero() })
	triggers = inKeyOrder(triggers)
	t.findSchedules(triggers)
	if err := t.flush(); err != nil {
		return err
	}
	var moved []*triggerRow
	for _, trigger := range where(triggers, func(r *triggerRow) bool { return r.unreadable == nil }) {
		next := trigger.cursor.Next
		trigger.cursor.SkipTo(slices.MinFunc([]time.Time{now, next}, time.Time.Compare), calendar)
		if !trigger.cursor.Next.Equal(next) {
			trigger.completeIfSpent()
			moved = append(moved, trigger)
		}
	}
	t.savePositions(moved)
	return nil
}

// RemoveCalendar implements [engine.Catalog].
func (c catalog) RemoveCalendar(ctx context.Context, name string) error {
	return c.changeCalendar(ctx, name, func(t *tx, exists bool, users []engine.Key) error {
		switch {
		case !exists:
			return engine.ErrNotFound
		case len(users) > 0:
			return fmt.Errorf("%w by trigger %s", engine.ErrInUse, users[0])
		}
		t.delete("delete-calendar", byCalendar(name))
		return nil
	})
}

func (c catalog) changeCalendar(ctx context.Context, name string, change func(t *tx, exists bool, users []engine.Key) error) error {
	err := c.write(ctx, func(t *tx) error {
		exists, users, err := t.lockCalendar(name)
		if err != nil {
			return err
		}
		return change(t, exists, users)
	})
	if err != nil {
		return fmt.Errorf("calendar %q: %w", name, err)
	}
	return nil
}

// Calendar implements [engine.Catalog].
func (c catalog) Calendar(ctx context.Context, name string) (schedule.Calendar, error) {
	var found calendars
	err := c.read(ctx, func(t *tx) error {
		found = t.findNamedCalendars(dialect.Latest, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return found.named(name)
}

// CalendarNames implements [engine.Catalog].
func (c catalog) CalendarNames(ctx context.Context) ([]string, error) {
	return c.listNames(ctx, "list-calendars", schema.Calendars, "CALENDAR_NAME")
}
