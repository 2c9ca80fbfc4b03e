package store

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Values of TRIGGER_TYPE.
const (
	simpleKind           = "SIMPLE"
	cronKind             = "CRON"
	calendarIntervalKind = "CAL_INT"
	dailyIntervalKind    = "DAILY_I"
)

var errJavaOnly = errors.New("only Java can read its trigger type")

func kindOf(s schedule.Schedule) string {
	switch s.(type) {
	case schedule.Simple:
		return simpleKind
	case schedule.Cron:
		return cronKind
	case schedule.CalendarInterval:
		return calendarIntervalKind
	case schedule.DailyTimeInterval:
		return dailyIntervalKind
	}
	return ""
}

// subtype is a table that holds the schedules of some kinds of trigger.
type subtype struct {
	table   schema.Table
	kinds   []string
	columns string
	// read sets the cursor's schedule and its count of fires.
	read func(db *database, r *dialect.Row, trigger *triggerRow) error
	// definition and progress are the columns that stay, and those that change as the trigger fires.
	definition, progress func(triggers []*triggerRow) []dialect.Column
}

var subtypes = []subtype{
	{
		table: schema.SimpleTriggers, kinds: []string{simpleKind},
		columns: "t.REPEAT_COUNT, t.REPEAT_INTERVAL, t.TIMES_TRIGGERED",
		read:    readSimple, definition: simpleDefinition, progress: simpleProgress,
	},
	{
		table: schema.CronTriggers, kinds: []string{cronKind},
		columns: "t.CRON_EXPRESSION, t.TIME_ZONE_ID",
		read:    readCron, definition: cronDefinition,
	},
	{
		table: schema.SimpropTriggers, kinds: []string{calendarIntervalKind, dailyIntervalKind},
		columns: simpropColumns,
		read:    readSimprop, definition: simpropDefinition, progress: simpropProgress,
	},
}

func (s subtype) holds(trigger *triggerRow) bool { return slices.Contains(s.kinds, trigger.kind) }

func (s subtype) among(triggers []*triggerRow) ([]*triggerRow, rows) {
	triggers = where(triggers, s.holds)
	return triggers, byTrigger(s.table, triggerKeys(triggers))
}

// findSchedules completes each trigger's cursor, or says why it is unreadable.
// It must be a statement of its own: one that waited for a trigger's lock would see an older subtype row.
func (t *tx) findSchedules(triggers []*triggerRow) {
	for _, trigger := range triggers {
		trigger.unreadable = errJavaOnly
	}
	for _, subtype := range subtypes {
		own, keys := subtype.among(triggers)
		if len(own) == 0 {
			continue
		}
		missing := fmt.Errorf("it has no row in %s", subtype.table)
		for _, trigger := range own {
			trigger.unreadable = missing
		}
		columns := t.sql.Address(t.layout.Name(subtype.table)) + ", " + subtype.columns
		t.find(lookup{name: "find-schedules", keys: keys, columns: columns}, func(i int, r *dialect.Row) {
			trigger := own[i]
			if address := r.Text(); trigger.address != "" {
				trigger.scheduleAddress = address
			}
			if trigger.unreadable = subtype.read(t.database, r, trigger); trigger.unreadable == nil {
				trigger.unreadable = trigger.checkStoredCursor()
			}
			if trigger.unreadable != nil {
				trigger.cursor.Schedule = nil
			}
		})
	}
}

func (r *triggerRow) checkStoredCursor() (err error) {
	if r.cursor.Misfire, err = schedule.MisfireFromCode(r.cursor.Schedule, int(r.misfireCode)); err != nil {
		return err
	}
	// A misfire rule can move the start past the end, so only a new trigger is held to their order.
	endless := r.cursor
	endless.End = endless.Start.AddDate(1, 0, 0)
	return endless.Validate()
}

func (t *tx) insertSchedules(triggers []*triggerRow) {
	for _, subtype := range subtypes {
		own, added := subtype.among(triggers)
		added = added.with(subtype.definition(own)...)
		if subtype.progress != nil {
			added = added.with(subtype.progress(own)...)
		}
		t.insert("insert-schedules", added)
	}
}

// savePositions writes the state and cursor of triggers that are locked and readable.
func (t *tx) savePositions(triggers []*triggerRow) {
	t.update("advance-triggers", toChange(schema.Triggers, triggers).with(positionColumns(triggers)...))
	for _, subtype := range subtypes {
		if subtype.progress != nil {
			own := where(triggers, subtype.holds)
			t.update("advance-schedules", toChange(subtype.table, own).with(subtype.progress(own)...))
		}
	}
}

// deleteSchedules looks in every table for a trigger that is damaged, or of a type of Java's.
func (t *tx) deleteSchedules(triggers []*triggerRow) {
	doubtful := func(r *triggerRow) bool {
		return r.state == broken || !slices.ContainsFunc(subtypes, func(s subtype) bool { return s.holds(r) })
	}
	for _, subtype := range subtypes {
		own := where(triggers, func(r *triggerRow) bool { return subtype.holds(r) || doubtful(r) })
		t.delete("delete-schedules", byTrigger(subtype.table, triggerKeys(own)))
	}
	t.delete("delete-schedules", byTrigger(schema.BlobTriggers, triggerKeys(where(triggers, doubtful))))
}

func (db *database) checkSchedule(trigger *triggerRow) error {
	for _, subtype := range subtypes {
		if !subtype.holds(trigger) {
			continue
		}
		for _, column := range subtype.definition([]*triggerRow{trigger}) {
			if column.Kind != dialect.Text {
				continue
			}
			if err := db.checkText(subtype.table, column.Name, column.Texts[0]); err != nil {
				return err
			}
		}
		return nil
	}
	return fmt.Errorf("its Schedule is a %T, not a value of one of package schedule's four types", trigger.cursor.Schedule)
}

func checkZone(zone string) error {
	_, err := schedule.LoadZone(zone)
	return err
}

func zoneID(zone string) string { return cmp.Or(zone, "UTC") }
