package store

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store/dialect"
)

// simprop is a row of SIMPROP_TRIGGERS, whose columns mean something else for each trigger type.
type simprop struct {
	str1, str2, str3 string
	int1, long1      int64
	bool1, bool2     bool
}

const simpropColumns = "t.STR_PROP_1, t.STR_PROP_2, t.STR_PROP_3, t.INT_PROP_1, t.LONG_PROP_1, t.BOOL_PROP_1, t.BOOL_PROP_2, t.INT_PROP_2"

func readSimprop(db *database, r *dialect.Row, trigger *triggerRow) (err error) {
	p := simprop{r.Text(), r.Text(), r.Text(), r.Int(), r.Int(), r.Bool(), r.Bool()}
	trigger.cursor.Fired = int(r.Int())
	if trigger.kind == dailyIntervalKind {
		trigger.cursor.Schedule, err = p.dailyInterval(db.options.JavaZone)
		return err
	}
	trigger.cursor.Schedule = schedule.CalendarInterval{
		Interval: int(p.int1), Unit: schedule.Unit(p.str1), Zone: cmp.Or(p.str2, db.options.JavaZone),
		PreserveHour: p.bool1, SkipMissingHour: p.bool2,
	}
	return nil
}

// dailyInterval reads "h,m,s,h,m,s" from the third text. We append ",zone", which Quartz does not read.
func (p simprop) dailyInterval(javaZone string) (schedule.DailyTimeInterval, error) {
	daily := schedule.DailyTimeInterval{Interval: int(p.int1), Unit: schedule.Unit(p.str1), Zone: javaZone, MaxFires: int(p.long1) + 1}
	for day := range strings.FieldsFuncSeq(p.str2, isComma) {
		number, err := strconv.Atoi(day)
		if err != nil {
			return daily, fmt.Errorf("its weekdays %q are not numbers", p.str2)
		}
		daily.Days = append(daily.Days, time.Weekday(number-1))
	}
	numbers := []*int{&daily.From.Hour, &daily.From.Minute, &daily.From.Second, &daily.To.Hour, &daily.To.Minute, &daily.To.Second}
	for i, field := range strings.FieldsFunc(p.str3, isComma) {
		if i >= len(numbers) {
			daily.Zone = field
			break
		}
		number, err := strconv.Atoi(field)
		if err != nil {
			return daily, fmt.Errorf("its times of day %q are not numbers", p.str3)
		}
		*numbers[i] = number
		daily.ExactTo = i == len(numbers)-1
	}
	return daily, nil
}

func isComma(r rune) bool { return r == ',' }

func simpropOf(trigger *triggerRow) simprop {
	switch s := trigger.cursor.Schedule.(type) {
	case schedule.CalendarInterval:
		return simprop{str1: string(s.Unit), str2: zoneID(s.Zone), int1: int64(s.Interval), bool1: s.PreserveHour, bool2: s.SkipMissingHour}
	case schedule.DailyTimeInterval:
		days := strings.Join(each(s.Days, func(d time.Weekday) string { return strconv.Itoa(int(d) + 1) }), ",")
		to := s.DailyEnd()
		return simprop{
			str1: string(s.Unit), str2: cmp.Or(days, "1,2,3,4,5,6,7"), int1: int64(s.Interval), long1: int64(s.MaxFires) - 1,
			str3: fmt.Sprintf("%d,%d,%d,%d,%d,%d,%s", s.From.Hour, s.From.Minute, s.From.Second, to.Hour, to.Minute, to.Second, zoneID(s.Zone)),
		}
	}
	return simprop{}
}

func simpropDefinition(triggers []*triggerRow) []dialect.Column {
	props := each(triggers, simpropOf)
	return []dialect.Column{
		texts("STR_PROP_1", each(props, func(p simprop) string { return p.str1 })),
		optionalTexts("STR_PROP_2", each(props, func(p simprop) string { return p.str2 })),
		optionalTexts("STR_PROP_3", each(props, func(p simprop) string { return p.str3 })),
		ints("INT_PROP_1", each(props, func(p simprop) int64 { return p.int1 })),
		ints("LONG_PROP_1", each(props, func(p simprop) int64 { return p.long1 })),
		bools("BOOL_PROP_1", each(props, func(p simprop) bool { return p.bool1 })),
		bools("BOOL_PROP_2", each(props, func(p simprop) bool { return p.bool2 })),
	}
}

func simpropProgress(triggers []*triggerRow) []dialect.Column {
	return []dialect.Column{timesFired("INT_PROP_2", triggers)}
}
