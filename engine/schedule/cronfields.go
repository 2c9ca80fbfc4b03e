package schedule

import "time"

// cronFields is a parsed expression. It matches wall times and knows no zone.
type cronFields struct {
	seconds, minutes, hours, months bitSet

	days        bitSet // 15
	daysFromEnd bitSet // L-2 is 2
	near        bitSet // 15W
	nearFromEnd bitSet // L-2W is 2

	weekdays bitSet // 1 is Sunday
	week     int    // which of the month's such weekdays: 1 to 5, lastWeek or everyWeek

	years []bitSet // 64 years each; nil for every year
}

const (
	everyWeek = 0
	lastWeek  = -1

	firstCronYear = 1970
)

// matchFrom returns the first matching wall time at or after wall, or never.
func (f *cronFields) matchFrom(wall int64) int64 {
	wall += secondMs - 1
	today := dayOf(wall)
	day := f.dayFrom(today)
	if day == today {
		if clock, ok := f.clockFrom(int(sinceMidnight(wall) / secondMs)); ok {
			return day*dayMs + clock
		}
		day = f.dayFrom(today + 1)
	}
	if day == never {
		return never
	}
	clock, _ := f.clockFrom(0)
	return day*dayMs + clock
}

// mismatchFrom returns wall if its second does not match. Otherwise it returns
// a later wall time of the same day, or midnight, up to which all seconds match.
func (f *cronFields) mismatchFrom(wall int64) int64 {
	at := timeOfDayAt(int(sinceMidnight(wall) / secondMs))
	switch {
	case !f.seconds.has(at.Second) || !f.minutes.has(at.Minute) || !f.hours.has(at.Hour) || !f.matchesDay(dayOf(wall)):
		return wall
	case f.seconds != below(60):
		at.Second = (^f.seconds).from(at.Second)
	case f.minutes != below(60):
		at = TimeOfDay{Hour: at.Hour, Minute: (^f.minutes).from(at.Minute)}
	default:
		at = TimeOfDay{Hour: (^f.hours).from(at.Hour)}
	}
	return dayOf(wall)*dayMs + at.sinceMidnight()
}

// clockFrom returns the first matching time of day at or after a second of the day.
func (f *cronFields) clockFrom(second int) (int64, bool) {
	at := timeOfDayAt(second)
	if f.hours.has(at.Hour) {
		if s := f.seconds.from(at.Second); s != noBit && f.minutes.has(at.Minute) {
			return TimeOfDay{at.Hour, at.Minute, s}.sinceMidnight(), true
		}
		if m := f.minutes.from(at.Minute + 1); m != noBit {
			return TimeOfDay{at.Hour, m, f.seconds.from(0)}.sinceMidnight(), true
		}
	}
	h := f.hours.from(at.Hour + 1)
	return TimeOfDay{h, f.minutes.from(0), f.seconds.from(0)}.sinceMidnight(), h != noBit
}

// dayFrom returns the first matching day at or after day, or never.
func (f *cronFields) dayFrom(day int64) int64 {
	year, month, date := dateOf(max(day, 0))
	for ; year <= lastYear; year, month, date = year+1, time.January, 1 {
		if !f.matchesYear(year) {
			continue
		}
		for ; month <= time.December; month, date = month+1, 1 {
			if d := f.daysOf(year, month).from(date); d != noBit {
				return dayNumber(year, month, d)
			}
		}
	}
	return never
}

func (f *cronFields) matchesDay(day int64) bool {
	year, month, date := dateOf(day)
	return f.matchesYear(year) && f.daysOf(year, month).has(date)
}

func (f *cronFields) matchesYear(year int) bool {
	return year >= firstCronYear && year <= lastYear && (f.years == nil || f.years[year/noBit].has(year%noBit))
}

// daysOf returns the matching days of a month.
func (f *cronFields) daysOf(year int, month time.Month) bitSet {
	if !f.months.has(int(month)) {
		return 0
	}
	first := dayNumber(year, month, 1)
	m := monthShape{length: daysIn(year, month), firstWeekday: weekdayOf(first)}
	days := f.days | m.countBack(f.daysFromEnd) | m.nearestWorkdays(f.near|m.countBack(f.nearFromEnd))
	return (days | m.weekdays(f.weekdays, f.week)) & below(m.length+1)
}

// monthShape is all that the day fields need to know of a month.
type monthShape struct {
	length       int
	firstWeekday time.Weekday
}

// countBack returns the days that lie the given distances before the last.
func (m monthShape) countBack(distances bitSet) (days bitSet) {
	for n := distances.from(0); n < m.length; n = distances.from(n + 1) {
		days.add(m.length - n)
	}
	return days
}

// nearestWorkdays moves each day to the nearest Monday to Friday of the same month.
func (m monthShape) nearestWorkdays(days bitSet) (moved bitSet) {
	for day := days.from(1); day <= m.length; day = days.from(day + 1) {
		switch weekday := (m.firstWeekday + time.Weekday(day-1)) % 7; {
		case weekday == time.Saturday && day == 1:
			moved.add(day + 2)
		case weekday == time.Saturday:
			moved.add(day - 1)
		case weekday == time.Sunday && day == m.length:
			moved.add(day - 2)
		case weekday == time.Sunday:
			moved.add(day + 1)
		default:
			moved.add(day)
		}
	}
	return moved
}

// weekdays returns the days of a week of the month that fall on the given
// weekdays. Some may lie past the month's end.
func (m monthShape) weekdays(weekdays bitSet, week int) bitSet {
	const sixWeeks = 1 | 1<<7 | 1<<14 | 1<<21 | 1<<28 | 1<<35
	days := (weekdays * sixWeeks >> m.firstWeekday) &^ 1
	switch week {
	case everyWeek:
		return days
	case lastWeek:
		return days &^ below(m.length-6)
	}
	return days & (below(7) << (7*week - 6))
}
