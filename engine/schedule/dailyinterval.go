package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// TimeOfDay is a wall time within a day.
type TimeOfDay struct{ Hour, Minute, Second int }

// String returns the time as HH:MM:SS.
func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d:%02d", t.Hour, t.Minute, t.Second) }

func timeOfDayAt(second int) TimeOfDay {
	return TimeOfDay{second / 3600, second / 60 % 60, second % 60}
}

func (t TimeOfDay) sinceMidnight() int64 {
	return int64(t.Hour)*hourMs + int64(t.Minute)*minuteMs + int64(t.Second)*secondMs
}

func (t TimeOfDay) validate() error {
	if min(t.Hour, t.Minute, t.Second) < 0 || t.Hour > 23 || max(t.Minute, t.Second) > 59 {
		return fmt.Errorf("time of day %v is not from 00:00:00 to 23:59:59", t)
	}
	return nil
}

// DailyTimeInterval fires on the chosen days at From, and then every Interval
// units of elapsed time up to and including To. The end time is inclusive.
//
// On a day whose From lies in a daylight-saving gap, the fires keep their usual
// wall times, and those in the gap move forward by its length.
type DailyTimeInterval struct {
	// Interval is at most 24 hours long.
	Interval int
	// Unit is Second, Minute or Hour.
	Unit Unit
	// Days is every day if empty.
	Days []time.Weekday
	// From and To bound each day's fires. A zero To is 23:59:59.
	From, To TimeOfDay
	// ExactTo takes a zero To as 00:00:00, which leaves one fire at midnight.
	// A Quartz row can say that, so set it when reading one.
	ExactTo bool
	// Zone is a Java id as for LoadZone.
	Zone string
	// MaxFires limits the fires over all days; 0 is no limit. It is Quartz's
	// repeat count plus one. Fires that a calendar excludes do not count.
	MaxFires int
}

func (s DailyTimeInterval) validate() error {
	switch {
	case s.Unit != Second && s.Unit != Minute && s.Unit != Hour:
		return fmt.Errorf("unit %q is not SECOND, MINUTE or HOUR", s.Unit)
	case s.Interval < 1 || int64(s.Interval) > dayMs/unitLengths[s.Unit]:
		return fmt.Errorf("interval of %d %s is not from 1 second to 24 hours", s.Interval, s.Unit)
	case s.MaxFires < 0:
		return fmt.Errorf("MaxFires %d is negative", s.MaxFires)
	}
	_, err := loadZone(s.Zone)
	if err := cmp.Or(err, validateWeekdays(s.Days), s.From.validate(), s.To.validate()); err != nil {
		return err
	}
	if s.DailyEnd().sinceMidnight() < s.From.sinceMidnight() {
		return fmt.Errorf("the daily end %v is before the daily start %v", s.To, s.From)
	}
	return nil
}

func validateWeekdays(days []time.Weekday) error {
	for _, day := range days {
		if day < time.Sunday || day > time.Saturday {
			return fmt.Errorf("weekday %d is not from 0 (Sunday) to 6 (Saturday)", day)
		}
	}
	return nil
}

// DailyEnd returns To with its default filled in, as Quartz stores it.
func (s DailyTimeInterval) DailyEnd() TimeOfDay {
	if s.ExactTo {
		return s.To
	}
	return cmp.Or(s.To, TimeOfDay{23, 59, 59})
}

func (s DailyTimeInterval) firesOn(day time.Weekday) bool {
	return len(s.Days) == 0 || slices.Contains(s.Days, day)
}

func (s DailyTimeInterval) equal(other DailyTimeInterval) bool {
	for day := range time.Weekday(7) {
		if s.firesOn(day) != other.firesOn(day) {
			return false
		}
	}
	return s.Interval == other.Interval && s.Unit == other.Unit && s.From == other.From &&
		s.DailyEnd() == other.DailyEnd() && zoneID(s.Zone) == zoneID(other.Zone) && s.MaxFires == other.MaxFires
}

// fires needs a valid schedule.
func (s DailyTimeInterval) fires() dailyWindows {
	z, _ := loadZone(s.Zone)
	return dailyWindows{schedule: s, zone: z}
}

type dailyWindows struct {
	schedule DailyTimeInterval
	zone     *zone
}

func (w dailyWindows) from(t int64) int64 {
	fire := never
	// A gap can move yesterday's fires past midnight, and so among today's.
	for day := dayOf(w.zone.wall(t)) - 1; (day-1)*dayMs < fire; day++ {
		if w.chosen(day) {
			fire = min(fire, w.onDayFrom(day, t))
		}
	}
	return fire
}

func (w dailyWindows) chosen(day int64) bool { return w.schedule.firesOn(weekdayOf(day)) }

func (w dailyWindows) onDayFrom(day, t int64) int64 {
	from := day*dayMs + w.schedule.From.sinceMidnight()
	to := day*dayMs + w.schedule.DailyEnd().sinceMidnight()
	step := w.schedule.Unit.times(w.schedule.Interval)
	first := w.zone.resolve(from)
	p := w.zone.periodAt(first)
	if first+p.offset == from {
		return grid{first: first, step: step, last: w.zone.resolve(to)}.from(t)
	}
	moved := grid{first: first, step: step, last: min(first+to-from, p.start+p.gap-1)}
	unmoved := grid{first: from - p.offset, step: step, last: to - p.offset}
	return min(moved.from(t), unmoved.from(max(t, p.start)))
}

func (w dailyWindows) describe(p *pattern, day int64) { w.zone.describeDates(p, day, w.chosen) }
