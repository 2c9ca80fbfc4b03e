package schedule

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// These zones change by an hour, by half an hour, at midnight, just before
// midnight (Nuuk), by two hours (Troll) and not at all.
var testZones = []string{
	"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "America/Havana",
	"America/Nuuk", "Antarctica/Troll", "GMT-03:30", "",
}

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func number(t *rapid.T, label string, least, most int) int {
	return rapid.IntRange(least, most).Draw(t, label)
}

// drawStart returns a time up to two days before the zone changes its offset.
func drawStart(t *rapid.T, zone string) time.Time {
	start := time.Date(pick(t, "year", 2024, 2027, 2040, 2099), time.Month(number(t, "month", 1, 8)), 1, 0, 0, 0, 0, time.UTC)
	if _, change := start.In(must(LoadZone(zone))).ZoneBounds(); !change.IsZero() {
		start = change.UTC()
	}
	return start.Add(-time.Duration(number(t, "quarter hours", -8, 192))*15*time.Minute + pick(t, "jitter", 0, time.Millisecond, 7*time.Second))
}

func drawField(t *rapid.T, least, most int) string {
	item := rapid.Custom(func(t *rapid.T) string {
		a, b, step := number(t, "a", least, most), number(t, "b", least, most), number(t, "step", 1, most)
		return pick(t, "form", "*", fmt.Sprint(a), fmt.Sprintf("%d-%d", a, b), fmt.Sprintf("%d/%d", a, step),
			fmt.Sprintf("*/%d", step), fmt.Sprintf("%d-%d/%d", a, b, step))
	})
	return strings.Join(rapid.SliceOfN(item, 1, 2).Draw(t, "items"), ",")
}

// drawDays returns the last three fields of an expression.
func drawDays(t *rapid.T) string {
	n, weekday, month := number(t, "n", 1, 30), number(t, "weekday", 1, 7), drawField(t, 1, 12)
	if rapid.Bool().Draw(t, "by weekday") {
		return "? " + month + " " + pick(t, "weekdays", drawField(t, 1, 7), fmt.Sprintf("%dL", weekday), fmt.Sprintf("%d#%d", weekday, n%5+1))
	}
	item := rapid.SampledFrom([]string{drawField(t, 1, 31), "L", "LW", fmt.Sprintf("L-%d", n), fmt.Sprintf("L-%dW", n), fmt.Sprintf("%dW", n+1), "1W", "31W"})
	return strings.Join(rapid.SliceOfN(item, 1, 3).Draw(t, "days"), ",") + " " + month + " ?"
}

func drawRange(t *rapid.T) (from, to TimeOfDay) {
	quarters := rapid.SliceOfNDistinct(rapid.OneOf(rapid.IntRange(0, 16), rapid.IntRange(0, 95), rapid.IntRange(90, 96)), 2, 2, rapid.ID).Draw(t, "range")
	return timeOfDayAt(slices.Min(quarters) * 900), timeOfDayAt(slices.Max(quarters) % 96 * 900)
}

func drawWeekdays(t *rapid.T) []time.Weekday {
	return rapid.SliceOfN(rapid.SampledFrom([]time.Weekday{0, 1, 2, 3, 4, 5, 6}), 0, 4).Draw(t, "weekdays")
}

func drawSchedule(t *rapid.T, zone string) Schedule {
	switch pick(t, "type", "cron", "daily", "calendar", "simple") {
	case "cron":
		return MustParseCron(fmt.Sprintf("%s %s %s * * ?", pick(t, "seconds", "0", "59"), pick(t, "minutes", "0", "15,35", "0/20", "59"), drawField(t, 0, 23)), zone)
	case "daily":
		from, to := drawRange(t)
		return DailyTimeInterval{
			Interval: pick(t, "minutes", 15, 25, 60, 120, 1440), Unit: Minute, Days: drawWeekdays(t),
			From: from, To: to, Zone: zone, MaxFires: pick(t, "max", 0, 0, 1, 9),
		}
	case "calendar":
		return CalendarInterval{Interval: number(t, "interval", 1, 3), Unit: pick(t, "unit", Day, Hour), Zone: zone, PreserveHour: rapid.Bool().Draw(t, "preserve")}
	}
	return Simple{Interval: pick(t, "interval", 15*time.Minute, time.Hour+time.Millisecond, oneDay), Repeat: pick(t, "repeat", Forever, 0, 3, 100)}
}

func drawCalendar(t *rapid.T, zone string, near time.Time, depth int) Calendar {
	if depth == 0 {
		return nil
	}
	base := drawCalendar(t, pick(t, "base zone", zone, "Asia/Kolkata"), near, depth-1)
	year, month, day := near.AddDate(0, 0, number(t, "days on", 0, 3)).Date()
	from, to := drawRange(t)
	return pick[Calendar](t, "calendar",
		DailyCalendar{From: from, To: to, Invert: rapid.Bool().Draw(t, "invert"), Zone: zone, Base: base},
		CronCalendar{Expression: fmt.Sprintf("%s %s %s ? * %s", drawField(t, 0, 59), drawField(t, 0, 59), drawField(t, 0, 23), drawField(t, 1, 7)), Zone: zone, Base: base},
		WeeklyCalendar{Days: drawWeekdays(t), Zone: zone, Base: base},
		MonthlyCalendar{Days: []int{day}, Zone: zone, Base: base},
		AnnualCalendar{Days: []MonthDay{{month, day}}, Zone: zone, Base: base},
		HolidayCalendar{Dates: []Date{{year, month, day}}, Zone: zone, Base: base},
	)
}

// matchOracle checks all fires of a cursor that has an End, and SkipTo among them.
func matchOracle(t *rapid.T, c Cursor, cal Calendar) {
	if err := c.Validate(); err != nil {
		t.Fatal(err)
	}
	want := oracleFires(c, cal, c.End)
	if got := firstFires(c, cal, len(want)+1); !sameTimes(got, want) {
		t.Fatalf("%+v under %+v\ngot  %v\nwant %v", c, cal, got, want)
	}
	if len(want) == 0 {
		return
	}
	i := number(t, "fire", 0, len(want)-1)
	targets := []time.Time{want[i]}
	if i > 0 {
		targets = append(targets, want[i-1].Add(time.Millisecond))
	}
	c.Begin(cal)
	if c.SkipTo(pick(t, "target", targets...), cal); !c.Next.Equal(want[i]) {
		t.Fatalf("%+v under %+v should have skipped to %v", c, cal, want[i])
	}
}

func TestFiresAroundAChangeOfOffsetMatchTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		start := drawStart(t, zone)
		cal := drawCalendar(t, zone, start, number(t, "calendars", 0, 3))
		for range 5 {
			matchOracle(t, Cursor{Schedule: drawSchedule(t, zone), Start: start, End: start.Add(5 * oneDay)}, cal)
		}
	})
}

func TestCronDaysMatchTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		start := drawStart(t, zone)
		matchOracle(t, Cursor{Schedule: MustParseCron("0 30 2 "+drawDays(t), zone), Start: start, End: start.AddDate(3, 0, 0)}, nil)
	})
}

func TestCronClockMatchesTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		start := drawStart(t, zone)
		cron := MustParseCron(drawField(t, 0, 59)+" "+drawField(t, 0, 59)+" "+drawField(t, 0, 23)+" * * ?", zone)
		matchOracle(t, Cursor{Schedule: cron, Start: start, End: start.Add(3 * time.Hour)}, nil)
	})
}

func TestLeapingOverDatesMatchesSingleSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		s := CalendarInterval{
			Interval: number(t, "interval", 1, 7), Unit: pick(t, "unit", Day, Week, Month, Year), Zone: zone,
			PreserveHour: rapid.Bool().Draw(t, "preserve"), SkipMissingHour: rapid.Bool().Draw(t, "skip"),
		}
		start := drawStart(t, zone).AddDate(0, -number(t, "months", 0, 12), 0)
		matchOracle(t, Cursor{Schedule: s, Start: start, End: start.AddDate(8, 0, 0)}, nil)
	})
}

// Dense triggers under interleaving calendars make the search rely on the days
// that it remembers as empty.
func TestSearchingEmptyDaysMatchesTheOracle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		start := drawStart(t, zone).AddDate(0, 0, -14)
		s := pick[Schedule](t, "schedule",
			Every(2*time.Hour), Every(2*time.Hour+pick(t, "drift", time.Minute, 20*time.Second)),
			MustParseCron("0 30 0/2 * * ?", pick(t, "cron zone", zone, "")),
			DailyTimeInterval{Interval: 2, Unit: Hour, Days: drawWeekdays(t), Zone: zone},
		)
		cal := CronCalendar{
			Expression: fmt.Sprintf("* * %d/2 %s * ?", number(t, "first hour", 0, 1), pick(t, "days", "*", "2-31", drawField(t, 1, 31))),
			Zone:       zone, Base: drawCalendar(t, zone, start, number(t, "bases", 0, 1)),
		}
		matchOracle(t, Cursor{Schedule: s, Start: start, End: start.AddDate(0, 0, 28)}, cal)
	})
}

func TestCalendarsSurviveStorage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := pick(t, "zone", testZones...)
		start := drawStart(t, zone)
		cal := drawCalendar(t, zone, start, number(t, "calendars", 1, 3))
		stored := must(UnmarshalCalendar(must(MarshalCalendar(cal))))
		for at := start; at.Before(start.Add(4 * oneDay)); at = at.Add(45 * time.Minute) {
			if stored.Includes(at) == oracleExcludes(cal, at) {
				t.Fatalf("%+v came back as %+v, which is wrong at %v", cal, stored, at)
			}
		}
	})
}

func TestNoRowPanicsOrGoesBackwards(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := func() int {
			return rapid.OneOf(rapid.Int(), rapid.IntRange(-2, 3), rapid.Just(maxInterval)).Draw(t, "count")
		}
		instant := func() time.Time {
			return pick(t, "time", time.Time{}, time.UnixMilli(rapid.Int64().Draw(t, "ms")), time.Unix(rapid.Int64().Draw(t, "s"), 0), utc(lastInstant), at("2026-03-08T07:00:00Z"))
		}
		unit, zone := pick(t, "unit", Millisecond, Second, Hour, Day, Week, Month, Year, "EON"), pick(t, "zone", "Pacific/Apia", "EST5EDT", "Mars/Olympus")
		c := Cursor{
			Schedule: pick[Schedule](t, "schedule", nil, Cron{}, (*Simple)(nil), MustParseCron("* * * * * ?", "Pacific/Apia"),
				Simple{Interval: time.Duration(count()), Repeat: count()},
				CalendarInterval{Interval: count(), Unit: unit, Zone: zone, PreserveHour: true},
				DailyTimeInterval{Interval: count(), Unit: unit, Zone: zone, From: TimeOfDay{Hour: count()}, Days: []time.Weekday{time.Weekday(count())}, MaxFires: count()}),
			Start: instant(), End: instant(), Next: instant(), Prev: instant(), Misfire: Misfire(number(t, "rule", -1, 7)), Fired: count(),
		}
		cal := pick[Calendar](t, "calendar", nil, WeeklyCalendar{Days: []time.Weekday{0, 9}, Zone: zone}, DailyCalendar{From: TimeOfDay{Hour: 1}, To: TimeOfDay{Hour: count()}})
		valid := c.Validate() == nil
		c.Misfired(instant(), cal)
		if valid && c.Fired < 0 {
			t.Fatalf("the count overflowed: %+v", c)
		}
		c.SkipTo(instant(), cal)
		for range 3 {
			if c.Advance(cal); !c.Next.IsZero() && !c.Next.After(c.Prev) {
				t.Fatalf("went backwards: %+v", c)
			}
		}
	})
}
