package store

import (
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Subtype is a table that holds the schedules of some kinds of trigger. It serves tools that read the tables.
type Subtype struct {
	Table schema.Table
	// Kinds are values of TRIGGER_TYPE.
	Kinds []string
	// Columns are those that Decode reads, in order.
	Columns []string
	read    func(db *database, r *dialect.Row, trigger *triggerRow) error
}

// Subtypes returns the tables whose schedules Go can read.
func Subtypes() []Subtype {
	return each(subtypes, func(s subtype) Subtype {
		return Subtype{s.table, slices.Clone(s.kinds), strings.Split(strings.ReplaceAll(s.columns, "t.", ""), ", "), s.read}
	})
}

// Decode returns a cursor with the schedule, misfire rule and count of fires in a row of s. Its times are
// for the caller to set. javaZone is as in [Options].
func (s Subtype) Decode(row *dialect.Row, kind string, misfireCode int64, javaZone string) (schedule.Cursor, error) {
	trigger := triggerRow{kind: kind, misfireCode: misfireCode, cursor: schedule.Cursor{Start: time.UnixMilli(0)}}
	err := s.read(&database{options: Options{JavaZone: javaZone}}, row, &trigger)
	if err == nil {
		err = trigger.checkStoredCursor()
	}
	if err != nil {
		return schedule.Cursor{}, err
	}
	return trigger.cursor, nil
}
