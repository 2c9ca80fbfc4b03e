package schedule

import (
	"errors"
	"fmt"
	"math"
)

// Schedule is a [Simple], [Cron], [CalendarInterval] or [DailyTimeInterval]
// value. A pointer to one of them is not valid.
type Schedule interface {
	validate() error
}

func validateSchedule(s Schedule) error {
	switch s.(type) {
	case nil:
		return errors.New("no schedule is given")
	case Simple, Cron, CalendarInterval, DailyTimeInterval:
		return s.validate()
	}
	return fmt.Errorf("a schedule must be a Simple, Cron, CalendarInterval or DailyTimeInterval value, not %T", s)
}

// Equal reports whether a and b declare the same schedule. A default equals
// its spelled-out form, so a schedule equals itself read back from a store.
func Equal(a, b Schedule) bool {
	switch a := a.(type) {
	case nil:
		return b == nil
	case Simple:
		return a == b
	case Cron:
		b, ok := b.(Cron)
		return ok && a.Expression() == b.Expression() && a.Zone() == b.Zone()
	case CalendarInterval:
		b, ok := b.(CalendarInterval)
		a.Zone, b.Zone = zoneID(a.Zone), zoneID(b.Zone)
		return ok && a == b
	case DailyTimeInterval:
		b, ok := b.(DailyTimeInterval)
		return ok && a.equal(b)
	}
	return false
}

// Unit is the unit of an interval, spelled as Quartz stores it.
type Unit string

// The units. Quartz can store Millisecond, but Java nodes cannot fire it.
const (
	Millisecond Unit = "MILLISECOND"
	Second      Unit = "SECOND"
	Minute      Unit = "MINUTE"
	Hour        Unit = "HOUR"
	Day         Unit = "DAY"
	Week        Unit = "WEEK"
	Month       Unit = "MONTH"
	Year        Unit = "YEAR"
)

// maxInterval is the most that Quartz's interval column holds.
const maxInterval = math.MaxInt32

// unitLengths holds the units that are always equally long on a wall clock.
var unitLengths = map[Unit]int64{
	Millisecond: 1,
	Second:      secondMs,
	Minute:      minuteMs,
	Hour:        hourMs,
	Day:         dayMs,
	Week:        7 * dayMs,
}

// times returns the length of count units, which cannot overflow up to maxInterval.
func (u Unit) times(count int) int64 { return unitLengths[u] * int64(count) }
