package schedule

import (
	"errors"
	"reflect"
	"testing"
	"time"
)

// Stepping through these fire by fire would take from hours to years.
func TestLongExclusionsAreJumped(t *testing.T) {
	const zone = "Europe/Berlin"
	everyMs, allWeek := Every(time.Millisecond), WeeklyCalendar{Days: []time.Weekday{0, 1, 2, 3, 4, 5, 6}, Zone: zone}
	evenSeconds := CronCalendar{Expression: "0/2 * * * * ?", Zone: zone}
	for name, c := range map[string]struct {
		schedule Schedule
		cal      Calendar
		want     string
	}{
		"holidays":           {everyMs, HolidayCalendar{Dates: []Date{{2026, 1, 1}, {2026, 1, 2}}, Zone: zone}, "2026-01-03T00:00:00+01:00"},
		"a daily range":      {everyMs, DailyCalendar{To: TimeOfDay{Hour: 23}}, "2026-01-01T23:00:00.001Z"},
		"two centuries":      {everyMs, CronCalendar{Expression: "* * * * * ? 2000-2225"}, "2226-01-01T00:00:00Z"},
		"a leap day":         {MustParseCron("0 0 0 29 2 ?", ""), WeeklyCalendar{Days: []time.Weekday{1, 2, 3, 4, 5, 6}}, "2032-02-29T00:00:00Z"},
		"in step for years":  {Every(2 * time.Second), CronCalendar{Expression: "0/2 * * * * ? 2026-2050"}, "2051-01-01T00:00:00Z"},
		"one date left":      {Every(2 * time.Second), CronCalendar{Expression: "0/2 * * 16-14 * ?", Zone: "GMT-12"}, "2026-01-15T12:00:00Z"},
		"drifting off":       {Every(time.Hour + time.Millisecond), CronCalendar{Expression: "* 0 * * * ?"}, "2032-11-05T00:01:00Z"},
		"every day":          {everyMs, allWeek, ""},
		"every step of days": {CalendarInterval{Interval: 1, Unit: Day, Zone: zone}, allWeek, ""},
		"every fire":         {MustParseCron("0/2 * * * * ?", zone), evenSeconds, ""},
		"odd and even":       {Every(1001 * time.Millisecond), CronCalendar{Expression: "1/2 * * * * ?", Base: evenSeconds}, ""},
		"an unknown zone":    {everyMs, MonthlyCalendar{Zone: "Mars"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := firstFires(Cursor{Schedule: c.schedule, Start: newYear}, c.cal, 1); !sameTimes(got, times(c.want)) {
				t.Errorf("got %v, want %q", got, c.want)
			}
		})
	}
}

func TestStoredCalendarFormat(t *testing.T) {
	const stored = `{"format":1,"chain":[` +
		`{"type":"annual","zone":"UTC","dates":["02-29"]},` +
		`{"type":"monthly","zone":"GMT+8","days":[1,31]},` +
		`{"type":"weekly","zone":"UTC","weekdays":["SAT","SUN"]},` +
		`{"type":"holiday","zone":"Europe/Berlin","dates":["2026-10-03"]},` +
		`{"type":"daily","zone":"UTC","from":"08:00:00","to":"17:30:05","invert":true},` +
		`{"type":"cron","zone":"UTC","expression":"* * 12 * * ?"}]}`
	var cal Calendar = CronCalendar{Expression: "* * 12 * * ?", Zone: "UTC"}
	cal = DailyCalendar{From: TimeOfDay{Hour: 8}, To: TimeOfDay{17, 30, 5}, Invert: true, Zone: "UTC", Base: cal}
	cal = HolidayCalendar{Dates: []Date{{2026, time.October, 3}}, Zone: "Europe/Berlin", Base: cal}
	cal = WeeklyCalendar{Days: []time.Weekday{time.Saturday, time.Sunday}, Zone: "UTC", Base: cal}
	cal = MonthlyCalendar{Days: []int{1, 31}, Zone: "GMT+8", Base: cal}
	cal = AnnualCalendar{Days: []MonthDay{{time.February, 29}}, Zone: "UTC", Base: cal}

	if got := must(MarshalCalendar(cal)); string(got) != stored {
		t.Errorf("stored as %s", got)
	}
	if got := must(UnmarshalCalendar([]byte(stored))); !reflect.DeepEqual(got, cal) {
		t.Errorf("read as %+v", got)
	}
}

func TestMarshalCalendarNamesTheCause(t *testing.T) {
	loop := &WeeklyCalendar{}
	loop.Base = loop
	for cause, cal := range map[string]Calendar{
		"a chain must have":           nil,
		"to 64 calendars":             loop,
		`annual calendar: "02-30"`:    AnnualCalendar{Days: []MonthDay{{2, 30}}},
		"monthly calendar: day 32":    WeeklyCalendar{Base: MonthlyCalendar{Days: []int{32}}},
		`weekly calendar: "7"`:        WeeklyCalendar{Days: []time.Weekday{7}},
		`"2026-02-29" is not a date`:  HolidayCalendar{Dates: []Date{{2026, 2, 29}}},
		`"24:00:00" is not a time`:    DailyCalendar{To: TimeOfDay{Hour: 24}},
		"for a range over midnight":   DailyCalendar{From: TimeOfDay{Hour: 22}, To: TimeOfDay{Hour: 6}},
		`hour field "25"`:             CronCalendar{Expression: "* * 25 * * ?"},
		`unknown time zone "Nowhere"`: HolidayCalendar{Zone: "Nowhere"},
	} {
		_, err := MarshalCalendar(cal)
		wantError(t, err, cause)
	}
}

func TestUnmarshalCalendarTellsForeignFromDamaged(t *testing.T) {
	for stored, foreign := range map[string]bool{
		"\xAC\xED\x00\x05sr":                       true,
		`{"format":2,"chain":"anything"}`:          true,
		`{"$type":"Quartz.Impl.Calendar, Quartz"}`: true,
		``:                       false,
		`{"format":1,"chain":[{`: false,
		`{"format":1}`:           false,
		`{"format":1,"chain":[{"type":"lunar"}]}`:              false,
		`{"format":1,"chain":[{"type":"weekly","wekdays":1}]}`: false,
	} {
		cal, err := UnmarshalCalendar([]byte(stored))
		if cal != nil || err == nil || errors.Is(err, ErrForeignCalendar) != foreign {
			t.Errorf("%q gave %v, %v; foreign should be %t", stored, cal, err, foreign)
		}
	}
}
