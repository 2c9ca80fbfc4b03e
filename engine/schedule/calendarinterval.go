package schedule

import (
	"fmt"
	"time"
)

// CalendarInterval fires at the start time and then every Interval units. The
// end time is exclusive.
//
// Units up to Hour are elapsed time. Longer ones keep the wall time in Zone,
// and each step starts from the one before, as in Quartz: January 31 is
// followed by February 28 and March 28. A step into a daylight-saving gap moves
// out of it, back for Day and Week and forward for Month and Year, and later
// fires keep the moved time unless PreserveHour is set.
type CalendarInterval struct {
	Interval int
	Unit     Unit
	// Zone is a Java id as for LoadZone.
	Zone string
	// PreserveHour keeps every fire in the start time's hour of the day. On a
	// day without that hour, the fire moves forward by the gap's length.
	PreserveHour bool
	// SkipMissingHour, with PreserveHour, drops that day's fire instead.
	SkipMissingHour bool
}

func (s CalendarInterval) validate() error {
	if s.Interval < 1 || s.Interval > maxInterval {
		return fmt.Errorf("interval %d is not from 1 to %d", s.Interval, maxInterval)
	}
	if unitLengths[s.Unit] == 0 && s.months() == 0 {
		return fmt.Errorf("unit %q is not MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH or YEAR", s.Unit)
	}
	_, err := loadZone(s.Zone)
	return err
}

// months returns the length of a step in months, or 0 for units below Month.
func (s CalendarInterval) months() int {
	// Any longer step leaves the supported years just the same.
	interval := min(s.Interval, 12*lastYear)
	switch s.Unit {
	case Month:
		return interval
	case Year:
		return 12 * interval
	default:
		return 0
	}
}

// fires needs a valid schedule.
func (s CalendarInterval) fires(start int64) instants {
	if length := unitLengths[s.Unit]; length != 0 && length < dayMs {
		return grid{first: start, step: s.Unit.times(s.Interval), last: lastInstant}
	}
	z, _ := loadZone(s.Zone)
	return &dateSteps{schedule: s, zone: z, hour: sinceMidnight(z.wall(start)) / hourMs, at: start}
}

// dateSteps walks a CalendarInterval of days or longer. It only goes forward.
type dateSteps struct {
	schedule CalendarInterval
	zone     *zone
	hour     int64 // of the start time
	at       int64 // the latest step, before PreserveHour is applied
}

func (d *dateSteps) from(t int64) int64 {
	for d.at <= lastInstant {
		// PreserveHour moves a fire by less than a day.
		d.leapTowards(t - 2*dayMs)
		if fire, ok := d.fire(); ok && fire >= t {
			return fire
		}
		if months := d.schedule.months(); months > 0 {
			d.addMonths(months)
		} else {
			d.addDays()
		}
	}
	return never
}

// leapTowards takes at once all the steps before limit that neither a change of
// offset nor a short month can disturb.
func (d *dateSteps) leapTowards(limit int64) {
	p := d.zone.periodAt(d.at)
	limit = min(limit, p.end-p.overlap-1)
	if limit <= d.at {
		return
	}
	months := d.schedule.months()
	if months == 0 {
		step := d.schedule.Unit.times(d.schedule.Interval)
		d.at += (limit - d.at) / step * step
		return
	}
	year, month, day := dateOf(dayOf(d.at + p.offset))
	limitYear, limitMonth, _ := dateOf(dayOf(limit + p.offset))
	if steps := (12*(limitYear-year) + int(limitMonth-month) - 1) / months; steps > 0 && day <= 28 {
		d.addMonths(steps * months)
	}
}

// addDays steps as Java's GregorianCalendar does: by elapsed time, then
// corrected by any change of offset, unless that would leave the date.
func (d *dateSteps) addDays() {
	step := d.schedule.Unit.times(d.schedule.Interval)
	wall := d.zone.wall(d.at) + step
	d.at += step
	if corrected := wall - d.zone.periodAt(d.at).offset; dayOf(d.zone.wall(corrected)) == dayOf(wall) {
		d.at = corrected
	}
}

func (d *dateSteps) addMonths(months int) {
	wall := d.zone.wall(d.at)
	year, month, day := dateOf(dayOf(wall))
	month += time.Month(months)
	d.at = d.zone.resolve(dayNumber(year, month, min(day, daysIn(year, month)))*dayMs + sinceMidnight(wall))
}

// fire returns the fire of the latest step, and false if it is to be skipped.
func (d *dateSteps) fire() (int64, bool) {
	wall := d.zone.wall(d.at)
	drift := sinceMidnight(wall)/hourMs - d.hour
	if drift == 0 || !d.schedule.PreserveHour {
		return d.at, true
	}
	fire := d.zone.resolve(wall - drift*hourMs)
	return fire, !d.schedule.SkipMissingHour || sinceMidnight(d.zone.wall(fire))/hourMs == d.hour
}

// describe makes every day unique: with one fire a day there is nothing to save.
func (d *dateSteps) describe(p *pattern, day int64) { p.add(day) }
