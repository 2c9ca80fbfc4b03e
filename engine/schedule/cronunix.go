package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// unixCronError explains five fields, and translates them if they are a Unix
// expression that has a Quartz form.
func unixCronError(unix []string) error {
	const problem = "has 5 fields, as in Unix cron, but needs 6 or 7 (" + cronLayout + ")"
	minute, hour, day, month, weekday := unix[0], unix[1], unix[2], unix[3], quartzWeekdays(unix[4])
	if weekday == "*" {
		weekday = "?"
	} else if day == "*" {
		day = "?"
	}
	quartz := strings.Join([]string{"0", minute, hour, day, month, weekday}, " ")
	if new(cronFields).parse(quartz) != nil {
		return errors.New(problem + `: put the second first, write "?" in one day field, and count weekdays from 1 for Sunday`)
	}
	return fmt.Errorf("%s: write %q", problem, quartz)
}

// unixWeekday matches a weekday's number, but not a step or the week after "#".
var unixWeekday = regexp.MustCompile(`(^|[,-])[0-7]`)

// quartzWeekdays renumbers weekdays from Unix, where Sunday is both 0 and 7.
func quartzWeekdays(unix string) string {
	return unixWeekday.ReplaceAllStringFunc(strings.ReplaceAll(unix, "0-7", "0-6"), func(match string) string {
		digit := len(match) - 1
		return match[:digit] + strconv.Itoa(int(match[digit]-'0')%7+1)
	})
}
