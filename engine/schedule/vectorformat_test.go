package schedule

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// vector is a line of any file in testdata.
type vector struct {
	Expr, TZ, DST string
	Next, Fires   []time.Time
	Trigger       triggerVector
	Calendar      *calendarVector
	Code          int
	Instruction   string
	Before        stateVector
	After         json.RawMessage // a time or a stateVector
	Now           time.Time

	line string
}

type triggerVector struct {
	Type, TZ, Expr               string
	Start, End                   time.Time
	IntervalMs                   int64
	Interval, RepeatCount        int
	Unit                         Unit
	StartTimeOfDay, EndTimeOfDay string
	DaysOfWeek                   []string

	PreserveHourOfDayAcrossDaylightSavings, SkipDayIfHourDoesNotExist bool
}

type calendarVector struct {
	Type, TZ, Expr, From, To string
	Invert                   bool
	ExcludeDays              json.RawMessage // numbers or names
	ExcludeDates             []string
	Base                     *calendarVector
}

type stateVector struct {
	NextFireTime, Start         time.Time
	RepeatCount, TimesTriggered *int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](data []byte) T {
	var value T
	err := json.Unmarshal(data, &value)
	return must(value, err)
}

func readVectors(t testing.TB, name string, count int) []vector {
	t.Helper()
	var vectors []vector
	for line := range strings.Lines(string(must(os.ReadFile("testdata/" + name)))) {
		v := decode[vector]([]byte(line))
		v.line = line
		vectors = append(vectors, v)
	}
	if len(vectors) != count {
		t.Fatalf("%s has %d cases, want %d", name, len(vectors), count)
	}
	return vectors
}

func (v triggerVector) cursor() Cursor {
	c := Cursor{Start: v.Start, End: v.End}
	switch v.Type {
	case "simple":
		c.Schedule = Simple{Interval: time.Duration(v.IntervalMs) * time.Millisecond, Repeat: v.RepeatCount}
	case "cron":
		c.Schedule = MustParseCron(v.Expr, v.TZ)
	case "calendarInterval":
		c.Schedule = CalendarInterval{
			Interval: v.Interval, Unit: v.Unit, Zone: v.TZ,
			PreserveHour: v.PreserveHourOfDayAcrossDaylightSavings, SkipMissingHour: v.SkipDayIfHourDoesNotExist,
		}
	case "dailyTimeInterval":
		c.Schedule = DailyTimeInterval{
			Interval: v.Interval, Unit: v.Unit, Zone: v.TZ, MaxFires: v.RepeatCount + 1, ExactTo: true,
			Days: must(parseEach(v.DaysOfWeek, parseWeekday)),
			From: must(parseTimeOfDay(v.StartTimeOfDay)), To: must(parseTimeOfDay(v.EndTimeOfDay)),
		}
	}
	return c
}

func (v *calendarVector) calendar() Calendar {
	if v == nil {
		return nil
	}
	r := calendarRecord{Type: v.Type, Zone: v.TZ, Dates: v.ExcludeDates, From: v.From, To: v.To, Invert: v.Invert, Expression: v.Expr}
	switch v.Type {
	case "annual":
		r.Dates = decode[[]string](v.ExcludeDays)
	case "monthly":
		r.Days = decode[[]int](v.ExcludeDays)
	case "weekly":
		r.Weekdays = decode[[]string](v.ExcludeDays)
	}
	return must(r.calendar(v.Base.calendar()))
}

// apply puts a cursor in the state. What the state leaves out stays as it is.
func (v stateVector) apply(c Cursor) Cursor {
	c.Next, c.Start = v.NextFireTime, cmp.Or(v.Start, c.Start)
	if v.TimesTriggered != nil {
		c.Fired = *v.TimesTriggered
	}
	if s, ok := c.Schedule.(Simple); ok {
		s.Repeat = *v.RepeatCount
		c.Schedule = s
	}
	return c
}
