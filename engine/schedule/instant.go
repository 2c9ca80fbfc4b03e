package schedule

import "time"

// Inside the package an instant is a count of milliseconds since the epoch, a
// wall time is an instant plus a zone's offset, and a day is a count of days
// since 1970-01-01.
const (
	secondMs = 1000
	minuteMs = 60 * secondMs
	hourMs   = 60 * minuteMs
	dayMs    = 24 * hourMs

	// cycleDays is 400 years, after which dates and weekdays repeat.
	cycleDays = 146097

	lastYear     = 9999
	firstInstant = -62135596800000 // 0001-01-01T00:00:00Z
	lastInstant  = 253402300799999 // 9999-12-31T23:59:59.999Z

	// never is later than any instant, and leaves room to add to it.
	never int64 = 1 << 60
)

// instantOf rounds down, and clamps so that no later arithmetic overflows.
func instantOf(t time.Time) int64 {
	switch seconds := t.Unix(); {
	case seconds < firstInstant/secondMs:
		return firstInstant
	case seconds > lastInstant/secondMs:
		return lastInstant + 1
	}
	return t.UnixMilli()
}

func timeOf(t int64) time.Time {
	if t > lastInstant {
		return time.Time{}
	}
	return utc(t)
}

func utc(t int64) time.Time { return time.UnixMilli(t).UTC() }

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func dayOf(wall int64) int64 { return floorDiv(wall, dayMs) }

func sinceMidnight(wall int64) int64 { return wall - dayOf(wall)*dayMs }

func dayNumber(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / (dayMs / secondMs)
}

func dateOf(day int64) (int, time.Month, int) { return utc(day * dayMs).Date() }

func weekdayOf(day int64) time.Weekday { return utc(day * dayMs).Weekday() }

func daysIn(year int, month time.Month) int {
	return int(dayNumber(year, month+1, 1) - dayNumber(year, month, 1))
}
