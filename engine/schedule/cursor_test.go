package schedule

import (
	"math"
	"testing"
	"time"
)

var newYear = at("2026-01-01T00:00:00Z")

func TestValidateNamesTheCause(t *testing.T) {
	hourly := MustParseCron("0 0 * * * ?", "")
	for cause, c := range map[string]Cursor{
		"no schedule":                  {},
		"not *schedule.Simple":         {Schedule: &Simple{}},
		"ParseCron":                    {Schedule: Cron{}},
		"0s is under 1ms":              {Schedule: Simple{Repeat: 3}},
		"-1s is under 1ms":             {Schedule: Simple{Interval: -time.Second}},
		"whole number of milliseconds": {Schedule: Every(1500 * time.Microsecond)},
		"repeat count -2":              {Schedule: Simple{Interval: time.Second, Repeat: -2}},
		"before start time":            {Schedule: Once(), Start: newYear, End: newYear.Add(-time.Millisecond)},
		"years 1970 to 9999":           {Schedule: Once(), Start: time.UnixMilli(639000000000000000)},
		"fire count -1":                {Schedule: Once(), Fired: -1},
		"now-with-existing-count":      {Schedule: hourly, Misfire: NowWithExistingCount},
		"Misfire(7)":                   {Schedule: Once(), Misfire: 7},
		"interval 0":                   {Schedule: CalendarInterval{Unit: Day}},
		`unit "day"`:                   {Schedule: CalendarInterval{Interval: 1, Unit: "day"}},
		`zone "Mars"`:                  {Schedule: CalendarInterval{Interval: 1, Unit: Day, Zone: "Mars"}},
		`unit "DAY"`:                   {Schedule: DailyTimeInterval{Interval: 1, Unit: Day}},
		"25 HOUR":                      {Schedule: DailyTimeInterval{Interval: 25, Unit: Hour}},
		"weekday 7":                    {Schedule: DailyTimeInterval{Interval: 1, Unit: Hour, Days: []time.Weekday{7}}},
		"24:00:00":                     {Schedule: DailyTimeInterval{Interval: 1, Unit: Hour, To: TimeOfDay{Hour: 24}}},
		"before the daily start":       {Schedule: DailyTimeInterval{Interval: 1, Unit: Hour, From: TimeOfDay{Hour: 9}, To: TimeOfDay{Hour: 8}}},
		"MaxFires -1":                  {Schedule: DailyTimeInterval{Interval: 1, Unit: Hour, MaxFires: -1}},
		`zone "Venus"`:                 {Schedule: DailyTimeInterval{Interval: 1, Unit: Hour, Zone: "Venus"}},
	} {
		wantError(t, c.Validate(), cause)
	}
}

func TestEqual(t *testing.T) {
	allDays := []time.Weekday{6, 5, 4, 3, 2, 1, 0}
	groups := [][]Schedule{
		{nil},
		{Once(), Simple{}},
		{Every(time.Second)},
		{MustParseCron("0 0 0 ? * mon", ""), MustParseCron("0 0 0 ? * MON", "UTC")},
		{MustParseCron("0 0 0 ? * MON", "Asia/Tokyo")},
		{MustParseCron("0 0 0 ? * TUE", "")},
		{CalendarInterval{Interval: 1, Unit: Day}, CalendarInterval{Interval: 1, Unit: Day, Zone: "UTC"}},
		{CalendarInterval{Interval: 1, Unit: Day, PreserveHour: true}},
		{DailyTimeInterval{Interval: 1, Unit: Hour}, DailyTimeInterval{Interval: 1, Unit: Hour, Days: allDays, To: TimeOfDay{23, 59, 59}, ExactTo: true, Zone: "UTC"}},
		{DailyTimeInterval{Interval: 1, Unit: Hour, ExactTo: true}},
		{DailyTimeInterval{Interval: 1, Unit: Hour, Days: allDays[1:]}},
		{DailyTimeInterval{Interval: 1, Unit: Hour, MaxFires: 1}},
	}
	for i, group := range groups {
		for j, other := range groups {
			if a, b := group[0], other[len(other)-1]; Equal(a, b) != (i == j) {
				t.Errorf("Equal(%+v, %+v) is %t", a, b, i != j)
			}
		}
	}
}

func TestMisfireNamesAndCodes(t *testing.T) {
	rules := map[string]Misfire{
		"SMART_POLICY": Smart, "IGNORE_MISFIRE_POLICY": Ignore, "FIRE_NOW": FireNow, "FIRE_ONCE_NOW": FireNow,
		"DO_NOTHING": Skip, "RESCHEDULE_NEXT_WITH_REMAINING_COUNT": Skip, "RESCHEDULE_NEXT_WITH_EXISTING_COUNT": NextWithExistingCount,
		"RESCHEDULE_NOW_WITH_EXISTING_REPEAT_COUNT": NowWithExistingCount, "RESCHEDULE_NOW_WITH_REMAINING_REPEAT_COUNT": NowWithRemainingCount,
	}
	for _, v := range readVectors(t, "misfire.jsonl", 200) {
		rule := rules[v.Instruction]
		if got := must(ParseMisfire(rule.String())).Code(v.Trigger.cursor().Schedule); got != v.Code {
			t.Errorf("%v has code %d on a %s trigger, want %d", rule, got, v.Trigger.Type, v.Code)
		}
	}
	_, err := ParseMisfire("never")
	wantError(t, err, "smart, ignore, fire-now, skip")
	_, err = MisfireFromCode(CalendarInterval{}, 3)
	wantError(t, err, "misfire instruction 3")
}

func TestRestartNeverTurnsACountIntoForever(t *testing.T) {
	c := Cursor{Schedule: Simple{Interval: time.Second, Repeat: 2}, Start: newYear, Next: newYear, Fired: 3}
	c.Misfired(newYear.Add(time.Hour), nil)
	if got := take(c, nil, 3); len(got) != 1 {
		t.Errorf("got %v, want one fire", got)
	}
}

func TestSkipTo(t *testing.T) {
	hour := func(n float64) time.Time { return newYear.Add(time.Duration(n * float64(time.Hour))) }
	early := DailyCalendar{To: TimeOfDay{Hour: 5}}
	for name, c := range map[string]struct {
		prev, next, to, want time.Time
		cal                  Calendar
	}{
		"far ahead":                   {next: hour(0), to: hour(1e6 - 0.5), want: hour(1e6)},
		"not begun":                   {to: hour(2), want: hour(2)},
		"before the start":            {to: hour(-9), want: hour(0)},
		"a catch-up fire stays":       {next: hour(2.5), to: hour(2.25), want: hour(2.5)},
		"a stricter calendar":         {next: hour(3), to: hour(2.5), cal: early, want: hour(6)},
		"a looser calendar":           {next: hour(6), to: hour(2.5), want: hour(3)},
		"never back to what has run":  {prev: hour(3), next: hour(4), to: hour(1), want: hour(4)},
		"under a millisecond is lost": {next: hour(0), to: hour(0).Add(time.Microsecond), want: hour(0)},
	} {
		cursor := Cursor{Schedule: Every(time.Hour), Start: newYear, Prev: c.prev, Next: c.next}
		if cursor.SkipTo(c.to, c.cal); !cursor.Next.Equal(c.want) {
			t.Errorf("%s: got %v, want %v", name, cursor.Next, c.want)
		}
	}
}

func TestHugeValuesDoNotWrapAround(t *testing.T) {
	for _, c := range []struct {
		schedule Schedule
		fires    int
	}{
		{Simple{Interval: 100 * 365 * oneDay, Repeat: math.MaxInt}, 80},
		{CalendarInterval{Interval: maxInterval, Unit: Hour}, 1},
		{CalendarInterval{Interval: maxInterval, Unit: Week, Zone: "Europe/Berlin"}, 1},
		{CalendarInterval{Interval: maxInterval, Unit: Year, Zone: "Europe/Berlin"}, 1},
		{CalendarInterval{Interval: 1000, Unit: Year}, 8},
	} {
		if got := firstFires(Cursor{Schedule: c.schedule, Start: newYear}, nil, 100); len(got) != c.fires {
			t.Errorf("%+v has %d fires, want %d", c.schedule, len(got), c.fires)
		}
	}
}

var hotSchedules = map[string]Schedule{
	"simple":       Every(time.Second),
	"cron":         MustParseCron("0/5 * * * * ?", ""),
	"cron in zone": MustParseCron("0 * 9-17 ? * MON-FRI", "Europe/Berlin"),
}

func TestAdvanceDoesNotAllocate(t *testing.T) {
	for name, s := range hotSchedules {
		c := Cursor{Schedule: s, Start: newYear}
		c.Begin(nil)
		if n := testing.AllocsPerRun(100, func() { c.Advance(nil) }); n != 0 || c.Fired < 100 {
			t.Errorf("%s: %v allocations for each of %d fires", name, n, c.Fired)
		}
	}
}

func benchmarkAdvance(b *testing.B, name string, s Schedule, cal Calendar) {
	b.Run(name, func(b *testing.B) {
		first := Cursor{Schedule: s, Start: newYear.AddDate(-10, 0, 0)}
		first.SkipTo(newYear, cal)
		c := first
		b.ReportAllocs()
		for b.Loop() {
			if c.Advance(cal); c.Fired == 100 {
				c = first
			}
		}
	})
}

func BenchmarkAdvance(b *testing.B) {
	for name, s := range hotSchedules {
		benchmarkAdvance(b, name, s, nil)
	}
	benchmarkAdvance(b, "simple with calendar", Every(time.Second), WeeklyCalendar{Days: []time.Weekday{time.Sunday}})
	benchmarkAdvance(b, "days in the tenth year", CalendarInterval{Interval: 1, Unit: Day, Zone: "Europe/Berlin"}, nil)
	benchmarkAdvance(b, "daily interval", DailyTimeInterval{Interval: 1, Unit: Minute, Zone: "Europe/Berlin"}, nil)
}
