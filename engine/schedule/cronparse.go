package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// fieldKind describes the values of one cron field.
type fieldKind struct {
	name     string
	min, max int
	names    []string // of the values from min on
}

var (
	weekdayNames = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}
	monthNames   = []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"}

	secondField  = &fieldKind{name: "second", max: 59}
	minuteField  = &fieldKind{name: "minute", max: 59}
	hourField    = &fieldKind{name: "hour", max: 23}
	dayField     = &fieldKind{name: "day-of-month", min: 1, max: 31}
	monthField   = &fieldKind{name: "month", min: 1, max: 12, names: monthNames}
	weekdayField = &fieldKind{name: "day-of-week", min: 1, max: 7, names: weekdayNames}
	yearField    = &fieldKind{name: "year", max: lastYear}

	fieldKinds = []*fieldKind{secondField, minuteField, hourField, dayField, monthField, weekdayField, yearField}
)

const cronLayout = "second minute hour day-of-month month day-of-week [year]"

// parse reads an upper-case expression.
func (f *cronFields) parse(expression string) error {
	texts := strings.FieldsFunc(expression, func(r rune) bool { return r == ' ' || r == '\t' })
	switch n := len(texts); {
	case n == 5:
		return unixCronError(texts)
	case n < 6 || n > 7:
		return fmt.Errorf("needs 6 or 7 fields (%s), not %d", cronLayout, n)
	}
	for i, text := range texts {
		if err := f.parseField(fieldKinds[i], text); err != nil {
			return fmt.Errorf("%s field %q: %w", fieldKinds[i].name, text, err)
		}
	}
	if (texts[3] == "?") == (texts[5] == "?") {
		return errors.New(`exactly one of the day-of-month and day-of-week fields must be "?"`)
	}
	return nil
}

func (f *cronFields) parseField(kind *fieldKind, text string) error {
	if text == "?" && (kind == dayField || kind == weekdayField) {
		return nil
	}
	switch kind {
	case secondField:
		return kind.parseList(text, f.seconds.add)
	case minuteField:
		return kind.parseList(text, f.minutes.add)
	case hourField:
		return kind.parseList(text, f.hours.add)
	case dayField:
		return f.parseDays(text)
	case monthField:
		return kind.parseList(text, f.months.add)
	case weekdayField:
		return f.parseWeekdays(text)
	}
	return f.parseYears(text)
}

func (f *cronFields) parseDays(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		if err := f.parseDay(item); err != nil {
			return err
		}
	}
	return nil
}

func (f *cronFields) parseDay(item string) error {
	day, nearest := strings.CutSuffix(item, "W")
	if day == "L" {
		day = "L-0"
	}
	distance, fromEnd := strings.CutPrefix(day, "L-")
	switch {
	case fromEnd:
		n, err := parseNumber(distance, 0, 30)
		if err != nil {
			return fmt.Errorf("after L-: %w", err)
		}
		if nearest {
			f.nearFromEnd.add(n)
		} else {
			f.daysFromEnd.add(n)
		}
	case nearest:
		n, err := dayField.parseValue(day)
		if err != nil {
			return fmt.Errorf("before W: %w", err)
		}
		f.near.add(n)
	default:
		return dayField.parseItem(item, f.days.add)
	}
	return nil
}

func (f *cronFields) parseWeekdays(text string) error {
	switch {
	case text == "L":
		return weekdayField.parseList("SAT", f.weekdays.add)
	case !strings.ContainsAny(text, "L#"):
		return weekdayField.parseList(text, f.weekdays.add)
	case strings.Contains(text, ","):
		return errors.New("a list cannot contain L or #")
	}
	weekday, week, numbered := strings.Cut(text, "#")
	var err error
	if !numbered {
		weekday, f.week = strings.TrimSuffix(text, "L"), lastWeek
	} else if f.week, err = parseNumber(week, 1, 5); err != nil {
		return fmt.Errorf("after #: %w", err)
	}
	n, err := weekdayField.parseValue(weekday)
	if err != nil {
		return err
	}
	f.weekdays.add(n)
	return nil
}

func (f *cronFields) parseYears(text string) error {
	if text == "*" {
		return nil
	}
	f.years = make([]bitSet, lastYear/noBit+1)
	latest := 0
	err := yearField.parseList(text, func(year int) {
		f.years[year/noBit].add(year % noBit)
		latest = max(latest, year)
	})
	if err == nil && latest < firstCronYear {
		return fmt.Errorf("names no year from %d on", firstCronYear)
	}
	return err
}

func (k *fieldKind) parseList(text string, add func(int)) error {
	for item := range strings.SplitSeq(text, ",") {
		if err := k.parseItem(item, add); err != nil {
			return err
		}
	}
	return nil
}

// parseItem reads "*", a value or a range, each with an optional step.
func (k *fieldKind) parseItem(item string, add func(int)) error {
	span, stepText, stepped := strings.Cut(item, "/")
	first, last, err := k.parseSpan(span, stepped)
	if err != nil {
		return err
	}
	step := 1
	if stepped {
		if step, err = parseNumber(stepText, 1, k.max); err != nil {
			return fmt.Errorf("step: %w", err)
		}
	}
	size := k.max - k.min + 1
	if last < first {
		last += size
	}
	for n := first; n <= last; n += step {
		if n > k.max {
			add(n - size)
		} else {
			add(n)
		}
	}
	return nil
}

func (k *fieldKind) parseSpan(span string, stepped bool) (first, last int, err error) {
	if span == "*" || span == "" && stepped {
		if k == yearField {
			return firstCronYear, k.max, nil
		}
		return k.min, k.max, nil
	}
	firstText, lastText, ranged := strings.Cut(span, "-")
	if first, err = k.parseValue(firstText); err != nil {
		return 0, 0, err
	}
	named := slices.Contains(k.names, firstText)
	switch {
	case named && stepped:
		return 0, 0, fmt.Errorf("a step after a name is ignored by Quartz: write %d for %s, or leave the step out", first, firstText)
	case !ranged && stepped:
		return first, k.max, nil
	case !ranged:
		return first, first, nil
	}
	last, err = k.parseValue(lastText)
	switch {
	case err != nil:
		return 0, 0, err
	case named != slices.Contains(k.names, lastText):
		return 0, 0, errors.New("a range takes two names or two numbers")
	case k == yearField && last < first:
		return 0, 0, errors.New("a range of years cannot run backwards")
	}
	return first, last, nil
}

func (k *fieldKind) parseValue(text string) (int, error) {
	if i := slices.Index(k.names, text); i >= 0 {
		return k.min + i, nil
	}
	n, err := parseNumber(text, k.min, k.max)
	if err != nil && k.names != nil {
		return 0, fmt.Errorf("%w or a name from %s to %s", err, k.names[0], k.names[len(k.names)-1])
	}
	return n, err
}

func parseNumber(text string, least, most int) (int, error) {
	n, err := strconv.ParseUint(text, 10, 16)
	if err != nil || int(n) < least || int(n) > most {
		return 0, fmt.Errorf("%q is not a number from %d to %d", text, least, most)
	}
	return int(n), nil
}
