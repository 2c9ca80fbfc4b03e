package schedule

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// The oracle states the rules by brute force. Of the package it uses only
// LoadZone: it tries every wall time, and asks the time package about each.

const oneDay = 24 * time.Hour

// wallOf writes the clock reading of t as a UTC time.
func wallOf(t time.Time, in *time.Location) time.Time {
	_, offset := t.In(in).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// passes returns the instants at which clocks show wall. For a wall time in a
// gap it returns the instant that is as far past the gap, and true.
func passes(wall time.Time, in *time.Location) (instants []time.Time, inGap bool) {
	var candidates []time.Time
	for _, probe := range []time.Time{wall.Add(-2 * oneDay), wall.Add(2 * oneDay)} {
		t := wall.Add(-wallOf(probe, in).Sub(probe))
		candidates = append(candidates, t)
		if wallOf(t, in).Equal(wall) {
			instants = append(instants, t)
		}
	}
	if instants == nil {
		return candidates[:1], true
	}
	return slices.CompactFunc(instants, time.Time.Equal), false
}

func lastPass(wall time.Time, in *time.Location) time.Time {
	instants, _ := passes(wall, in)
	return instants[len(instants)-1]
}

func sortedSet(times []time.Time) []time.Time {
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

func clockOf(t TimeOfDay) time.Duration {
	return time.Duration(t.Hour*3600+t.Minute*60+t.Second) * time.Second
}

func oracleNumber(text string) int {
	const names = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC   SUNMONTUEWEDTHUFRISAT"
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return strings.Index(names, text)/3%13 + 1
}

// oracleHas counts its way through each item of a field, looking for value.
func oracleHas(field string, value, least, most int) bool {
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		first, last, step := least, most, 1
		if from, to, ranged := strings.Cut(span, "-"); ranged {
			first, last = oracleNumber(from), oracleNumber(to)
		} else if span != "" && span != "*" && span != "?" {
			if first = oracleNumber(span); !stepped {
				last = first
			}
		}
		if stepped {
			step = oracleNumber(stepText)
		}
		for i, n := 0, first; ; i, n = i+1, n+1 {
			if n > most {
				n = least
			}
			if n == value && i%step == 0 {
				return true
			}
			if n == last {
				break
			}
		}
	}
	return false
}

func oracleDayOfMonth(item string, date time.Time) bool {
	length := date.AddDate(0, 1, -date.Day()).Day()
	item, nearest := strings.CutSuffix(item, "W")
	if distance, ok := strings.CutPrefix(item, "L"); ok {
		n, _ := strconv.Atoi(distance)
		if length+n < 1 {
			return false
		}
		item = strconv.Itoa(length + n)
	}
	if !nearest {
		return oracleHas(item, date.Day(), 1, 31)
	}
	target := oracleNumber(item)
	for _, d := range []int{target, target - 1, target + 1, target - 2, target + 2} {
		if weekday := date.AddDate(0, 0, d-date.Day()).Weekday(); d >= 1 && d <= length && weekday%6 != 0 {
			return target <= length && d == date.Day()
		}
	}
	return false
}

func oracleWeekday(field string, date time.Time) bool {
	weekday := int(date.Weekday()) + 1
	if field == "L" {
		return weekday == 7
	}
	if name, week, ok := strings.Cut(field, "#"); ok {
		return oracleNumber(name) == weekday && (date.Day()+6)/7 == oracleNumber(week)
	}
	if name, ok := strings.CutSuffix(field, "L"); ok {
		return oracleNumber(name) == weekday && date.AddDate(0, 0, 7).Month() != date.Month()
	}
	return oracleHas(field, weekday, 1, 7)
}

// oracleCron is the fields of an expression.
type oracleCron []string

func newOracleCron(expression string) oracleCron {
	return append(strings.Fields(strings.ToUpper(expression)), "*")
}

func (f oracleCron) matchesDate(date time.Time) bool {
	return oracleHas(f[4], int(date.Month()), 1, 12) && oracleWeekday(f[5], date) &&
		slices.ContainsFunc(strings.Split(f[3], ","), func(item string) bool { return oracleDayOfMonth(item, date) }) &&
		oracleHas(f[6], date.Year(), 1970, 9999)
}

func (f oracleCron) values(field, most int) (values []int) {
	for n := range most + 1 {
		if oracleHas(f[field], n, 0, most) {
			values = append(values, n)
		}
	}
	return values
}

// fires returns every fire from one time to another, both included.
func (f oracleCron) fires(in *time.Location, from, to time.Time) (fires []time.Time) {
	hours, minutes, seconds := f.values(2, 23), f.values(1, 59), f.values(0, 59)
	earliest, latest := wallOf(from, in).Add(-3*time.Hour), wallOf(to, in).Add(3*time.Hour)
	for date := earliest.Truncate(oneDay); date.Before(latest); date = date.Add(oneDay) {
		if !f.matchesDate(date) {
			continue
		}
		for _, h := range hours {
			for _, m := range minutes {
				for _, s := range seconds {
					wall := date.Add(clockOf(TimeOfDay{h, m, s}))
					if wall.Before(earliest) || wall.After(latest) {
						continue
					}
					instants, _ := passes(wall, in)
					if len(hours) < 24 {
						instants = instants[len(instants)-1:]
					}
					fires = append(fires, instants...)
				}
			}
		}
	}
	return between(fires, from, to)
}

func between(times []time.Time, from, to time.Time) []time.Time {
	return slices.DeleteFunc(sortedSet(times), func(t time.Time) bool { return t.Before(from) || t.After(to) })
}

var oracleUnits = map[Unit]time.Duration{Second: time.Second, Minute: time.Minute, Hour: time.Hour, Day: oneDay, Week: 7 * oneDay}

func oracleDaily(s DailyTimeInterval, from, to time.Time) (fires []time.Time) {
	in, step := must(LoadZone(s.Zone)), time.Duration(s.Interval)*oracleUnits[s.Unit]
	if s.To == (TimeOfDay{}) && !s.ExactTo {
		s.To = TimeOfDay{23, 59, 59}
	}
	for date := from.UTC().Truncate(oneDay).Add(-2 * oneDay); date.Before(to.Add(oneDay)); date = date.Add(oneDay) {
		if len(s.Days) > 0 && !slices.Contains(s.Days, date.Weekday()) {
			continue
		}
		first, last := date.Add(clockOf(s.From)), date.Add(clockOf(s.To))
		if _, inGap := passes(first, in); inGap {
			for wall := first; !wall.After(last); wall = wall.Add(step) {
				fires = append(fires, lastPass(wall, in))
			}
			continue
		}
		for t, end := lastPass(first, in), lastPass(last, in); !t.After(end); t = t.Add(step) {
			fires = append(fires, t)
		}
	}
	return between(fires, from, to)
}

// oracleStep takes one step of a CalendarInterval.
func oracleStep(s CalendarInterval, t time.Time, in *time.Location) time.Time {
	wall, length := wallOf(t, in), time.Duration(s.Interval)*oracleUnits[s.Unit]
	if length == 0 {
		months := s.Interval * map[Unit]int{Month: 1, Year: 12}[s.Unit]
		next := wall.AddDate(0, months, 0)
		if next.Day() != wall.Day() {
			next = next.AddDate(0, 0, -next.Day())
		}
		return lastPass(next, in)
	}
	t, wall = t.Add(length), wall.Add(length)
	corrected := t.Add(wall.Sub(wallOf(t, in)))
	if oracleUnits[s.Unit] < oneDay || wallOf(corrected, in).Day() != wall.Day() {
		return t
	}
	return corrected
}

func oracleCalendarInterval(s CalendarInterval, start, to time.Time) (fires []time.Time) {
	in := must(LoadZone(s.Zone))
	hour := start.In(in).Hour()
	for t := start; t.Before(to.Add(oneDay)); t = oracleStep(s, t, in) {
		fire, wall := t, wallOf(t, in)
		if s.PreserveHour && wall.Hour() != hour && !slices.Contains([]Unit{Second, Minute, Hour}, s.Unit) {
			fire = lastPass(wall.Add(time.Duration(hour-wall.Hour())*time.Hour), in)
			if s.SkipMissingHour && fire.In(in).Hour() != hour {
				continue
			}
		}
		fires = append(fires, fire)
	}
	return between(fires, start, to)
}

func oracleExcludes(cal Calendar, t time.Time) bool {
	wall := func(zone string) time.Time { return wallOf(t, must(LoadZone(zone))) }
	switch c := cal.(type) {
	case AnnualCalendar:
		w := wall(c.Zone)
		return slices.Contains(c.Days, MonthDay{w.Month(), w.Day()}) || oracleExcludes(c.Base, t)
	case MonthlyCalendar:
		return slices.Contains(c.Days, wall(c.Zone).Day()) || oracleExcludes(c.Base, t)
	case WeeklyCalendar:
		return slices.Contains(c.Days, wall(c.Zone).Weekday()) || oracleExcludes(c.Base, t)
	case HolidayCalendar:
		w := wall(c.Zone)
		return slices.Contains(c.Dates, Date{w.Year(), w.Month(), w.Day()}) || oracleExcludes(c.Base, t)
	case DailyCalendar:
		in, date := must(LoadZone(c.Zone)), wall(c.Zone).Truncate(oneDay)
		inside := !t.Before(lastPass(date.Add(clockOf(c.From)), in)) &&
			(c.To == TimeOfDay{} || !t.After(lastPass(date.Add(clockOf(c.To)), in)))
		return inside != c.Invert || oracleExcludes(c.Base, t)
	case CronCalendar:
		f, w := newOracleCron(c.Expression), wall(c.Zone)
		return oracleHas(f[0], w.Second(), 0, 59) && oracleHas(f[1], w.Minute(), 0, 59) &&
			oracleHas(f[2], w.Hour(), 0, 23) && f.matchesDate(w) || oracleExcludes(c.Base, t)
	}
	return false
}

// oracleFires returns all fires of a trigger up to and including a time.
func oracleFires(c Cursor, cal Calendar, to time.Time) (fires []time.Time) {
	if !c.End.IsZero() && c.End.Before(to) {
		to = c.End
	}
	exclusiveEnd := func(t time.Time) bool { return t.Equal(c.End) && !t.Equal(c.Start) }
	limit := 0
	switch s := c.Schedule.(type) {
	case Simple:
		for n, t := 0, c.Start; !t.After(to) && (s.Repeat == Forever || n <= s.Repeat); n, t = n+1, t.Add(s.Interval) {
			fires = append(fires, t)
		}
		fires = slices.DeleteFunc(fires, exclusiveEnd)
	case Cron:
		fires = newOracleCron(s.Expression()).fires(must(LoadZone(s.Zone())), c.Start, to)
	case CalendarInterval:
		fires = slices.DeleteFunc(oracleCalendarInterval(s, c.Start, to), exclusiveEnd)
	case DailyTimeInterval:
		fires, limit = oracleDaily(s, c.Start, to), s.MaxFires
	}
	fires = slices.DeleteFunc(fires, func(t time.Time) bool { return oracleExcludes(cal, t) })
	if limit > 0 && len(fires) > limit {
		return fires[:limit]
	}
	return fires
}
