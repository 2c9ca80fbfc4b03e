package schedule

import (
	"slices"
	"time"
)

// Calendar takes times out of a schedule. It is an [AnnualCalendar],
// [MonthlyCalendar], [WeeklyCalendar], [HolidayCalendar], [DailyCalendar] or
// [CronCalendar]. Each reads the wall clock in its own Zone, a Java id as for
// [LoadZone], and also excludes whatever its Base excludes.
//
// [MarshalCalendar] validates a calendar. One whose zone or expression is not
// valid includes nothing.
type Calendar interface {
	// Includes reports whether a trigger may fire at t.
	Includes(t time.Time) bool

	base() Calendar
	// own returns what the calendar includes if its base is left aside.
	own() instants
	record() calendarRecord
}

func includes(cal Calendar, t int64) bool {
	for ; cal != nil; cal = cal.base() {
		if cal.own().from(t) != t {
			return false
		}
	}
	return true
}

// MonthDay is a day that comes back each year.
type MonthDay struct {
	Month time.Month
	Day   int
}

// Date is one day of one year.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// AnnualCalendar excludes the same days of every year.
type AnnualCalendar struct {
	Days []MonthDay
	Zone string
	Base Calendar
}

// Includes implements [Calendar].
func (c AnnualCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c AnnualCalendar) base() Calendar { return c.Base }

func (c AnnualCalendar) own() instants {
	return withoutDays(c.Zone, func(day int64) bool {
		_, month, date := dateOf(day)
		return slices.Contains(c.Days, MonthDay{month, date})
	})
}

// MonthlyCalendar excludes the same days, from 1 to 31, of every month.
type MonthlyCalendar struct {
	Days []int
	Zone string
	Base Calendar
}

// Includes implements [Calendar].
func (c MonthlyCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c MonthlyCalendar) base() Calendar { return c.Base }

func (c MonthlyCalendar) own() instants {
	return withoutDays(c.Zone, func(day int64) bool {
		_, _, date := dateOf(day)
		return slices.Contains(c.Days, date)
	})
}

// WeeklyCalendar excludes the same days of every week. Unlike Quartz's, it does
// not exclude the weekend unless Days says so.
type WeeklyCalendar struct {
	Days []time.Weekday
	Zone string
	Base Calendar
}

// Includes implements [Calendar].
func (c WeeklyCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c WeeklyCalendar) base() Calendar { return c.Base }

func (c WeeklyCalendar) own() instants {
	return withoutDays(c.Zone, func(day int64) bool { return slices.Contains(c.Days, weekdayOf(day)) })
}

// HolidayCalendar excludes single dates.
type HolidayCalendar struct {
	Dates []Date
	Zone  string
	Base  Calendar
}

// Includes implements [Calendar].
func (c HolidayCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c HolidayCalendar) base() Calendar { return c.Base }

func (c HolidayCalendar) own() instants {
	return withoutDays(c.Zone, func(day int64) bool {
		year, month, date := dateOf(day)
		return slices.Contains(c.Dates, Date{year, month, date})
	})
}

// DailyCalendar excludes the same times of every day.
type DailyCalendar struct {
	// From and To are the first and last instants of the range, which cannot
	// span midnight. A zero To is the end of the day.
	From, To TimeOfDay
	// Invert excludes everything but the range.
	Invert bool
	Zone   string
	Base   Calendar
}

// Includes implements [Calendar].
func (c DailyCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c DailyCalendar) base() Calendar { return c.Base }

func (c DailyCalendar) own() instants {
	z, err := loadZone(c.Zone)
	if err != nil || c.From.validate() != nil || c.To.validate() != nil {
		return nothing{}
	}
	first, last := c.bounds()
	return dailyRange{zone: z, first: first, last: last, keep: c.Invert}
}

// bounds returns the range's first and last millisecond of the day.
func (c DailyCalendar) bounds() (first, last int64) {
	if c.To == (TimeOfDay{}) {
		return c.From.sinceMidnight(), dayMs - 1
	}
	return c.From.sinceMidnight(), c.To.sinceMidnight()
}

// CronCalendar excludes every second whose wall time matches a cron expression:
// "* * 0-7 ? * *" excludes midnight to 08:00.
type CronCalendar struct {
	Expression string
	Zone       string
	Base       Calendar
}

// Includes implements [Calendar].
func (c CronCalendar) Includes(t time.Time) bool { return includes(c, instantOf(t)) }

func (c CronCalendar) base() Calendar { return c.Base }

func (c CronCalendar) own() instants {
	cron, err := ParseCron(c.Expression, c.Zone)
	if err != nil {
		return nothing{}
	}
	return cronMismatches(cron)
}
