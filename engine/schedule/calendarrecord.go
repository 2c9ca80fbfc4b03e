package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// calendarRecord is the stored form of one calendar, without its base.
type calendarRecord struct {
	Type       string   `json:"type"`
	Zone       string   `json:"zone"`
	Dates      []string `json:"dates,omitempty"`
	Days       []int    `json:"days,omitempty"`
	Weekdays   []string `json:"weekdays,omitempty"`
	From       string   `json:"from,omitempty"`
	To         string   `json:"to,omitempty"`
	Invert     bool     `json:"invert,omitempty"`
	Expression string   `json:"expression,omitempty"`
}

func (c AnnualCalendar) record() calendarRecord {
	r := calendarRecord{Type: "annual", Zone: zoneID(c.Zone)}
	for _, d := range c.Days {
		r.Dates = append(r.Dates, fmt.Sprintf("%02d-%02d", d.Month, d.Day))
	}
	return r
}

func (c MonthlyCalendar) record() calendarRecord {
	return calendarRecord{Type: "monthly", Zone: zoneID(c.Zone), Days: c.Days}
}

func (c WeeklyCalendar) record() calendarRecord {
	r := calendarRecord{Type: "weekly", Zone: zoneID(c.Zone)}
	for _, day := range c.Days {
		name := strconv.Itoa(int(day))
		if day >= time.Sunday && day <= time.Saturday {
			name = weekdayNames[day]
		}
		r.Weekdays = append(r.Weekdays, name)
	}
	return r
}

func (c HolidayCalendar) record() calendarRecord {
	r := calendarRecord{Type: "holiday", Zone: zoneID(c.Zone)}
	for _, d := range c.Dates {
		r.Dates = append(r.Dates, fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day))
	}
	return r
}

func (c DailyCalendar) record() calendarRecord {
	return calendarRecord{Type: "daily", Zone: zoneID(c.Zone), From: c.From.String(), To: c.To.String(), Invert: c.Invert}
}

func (c CronCalendar) record() calendarRecord {
	return calendarRecord{Type: "cron", Zone: zoneID(c.Zone), Expression: c.Expression}
}

// calendar validates the record and returns its calendar.
func (r calendarRecord) calendar(base Calendar) (Calendar, error) {
	if _, err := loadZone(r.Zone); err != nil {
		return nil, err
	}
	switch r.Type {
	case "annual":
		days, err := parseEach(r.Dates, parseMonthDay)
		return AnnualCalendar{Days: days, Zone: r.Zone, Base: base}, err
	case "monthly":
		return MonthlyCalendar{Days: r.Days, Zone: r.Zone, Base: base}, validateMonthDays(r.Days)
	case "weekly":
		days, err := parseEach(r.Weekdays, parseWeekday)
		return WeeklyCalendar{Days: days, Zone: r.Zone, Base: base}, err
	case "holiday":
		dates, err := parseEach(r.Dates, parseDate)
		return HolidayCalendar{Dates: dates, Zone: r.Zone, Base: base}, err
	case "daily":
		return r.daily(base)
	case "cron":
		_, err := ParseCron(r.Expression, r.Zone)
		return CronCalendar{Expression: r.Expression, Zone: r.Zone, Base: base}, err
	}
	return nil, fmt.Errorf("unknown type %q", r.Type)
}

func (r calendarRecord) daily(base Calendar) (Calendar, error) {
	from, fromErr := parseTimeOfDay(r.From)
	to, toErr := parseTimeOfDay(r.To)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return nil, err
	}
	c := DailyCalendar{From: from, To: to, Invert: r.Invert, Zone: r.Zone, Base: base}
	if first, last := c.bounds(); first >= last {
		return nil, fmt.Errorf("the start %v is not before the end %v: for a range over midnight, invert the rest of the day", from, to)
	}
	return c, nil
}

func parseEach[T MonthDay | Date | time.Weekday](texts []string, parse func(string) (T, error)) ([]T, error) {
	var values []T
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func parseMonthDay(text string) (MonthDay, error) {
	t, err := time.Parse("01-02", text)
	if err != nil {
		return MonthDay{}, fmt.Errorf("%q is not a day of the year (MM-DD)", text)
	}
	return MonthDay{t.Month(), t.Day()}, nil
}

func parseDate(text string) (Date, error) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return Date{}, fmt.Errorf("%q is not a date (YYYY-MM-DD)", text)
	}
	return Date{t.Year(), t.Month(), t.Day()}, nil
}

func parseTimeOfDay(text string) (TimeOfDay, error) {
	t, err := time.Parse(time.TimeOnly, text)
	if err != nil {
		return TimeOfDay{}, fmt.Errorf("%q is not a time of day (HH:MM:SS)", text)
	}
	return TimeOfDay{t.Hour(), t.Minute(), t.Second()}, nil
}

func parseWeekday(text string) (time.Weekday, error) {
	i := slices.Index(weekdayNames, text)
	if i < 0 {
		return 0, fmt.Errorf("%q is not a weekday", text)
	}
	return time.Weekday(i), nil
}

func validateMonthDays(days []int) error {
	for _, day := range days {
		if day < 1 || day > 31 {
			return fmt.Errorf("day %d is not from 1 to 31", day)
		}
	}
	return nil
}
