package schedule

import (
	"strings"
	"testing"
	"time"
)

func at(text string) time.Time { return must(time.Parse(time.RFC3339, text)) }

func times(text string) (list []time.Time) {
	for field := range strings.FieldsSeq(text) {
		list = append(list, at(field))
	}
	return list
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want one with %q", err, cause)
	}
}

func TestCronErrorsNameTheCause(t *testing.T) {
	for expression, cause := range map[string]string{
		"0 0 0 * * ? 2030 1":   "not 8",
		"5x * * * * ?":         `second field "5X"`,
		"L * * * * ?":          `second field "L"`,
		"+5 * * * * ?":         `second field "+5"`,
		"0 0/0 * * * ?":        `minute field "0/0": step`,
		"0 0-30/70 * * * ?":    `minute field "0-30/70": step`,
		"0 0 24 * * ?":         `hour field "24"`,
		"0 0 1,,2 * * ?":       `hour field "1,,2"`,
		"0 0 0 1-5W * ?":       `day-of-month field "1-5W"`,
		"0 0 0 L-31 * ?":       `day-of-month field "L-31"`,
		"0 0 0 ?,1 * ?":        `day-of-month field "?,1"`,
		"0 0 0 1 JAN/3 ?":      `month field "JAN/3": a step after a name`,
		"0 0 0 ? * MONDAY":     `day-of-week field "MONDAY"`,
		"0 0 0 ? * MON/2":      `day-of-week field "MON/2": a step after a name`,
		"0 0 0 ? * MON-FRI/2":  `day-of-week field "MON-FRI/2": a step after a name`,
		"0 0 0 ? * 2-FRI":      `day-of-week field "2-FRI"`,
		"0 0 0 ? * 2#1,3":      `day-of-week field "2#1,3"`,
		"0 0 0 ? * 2#1,3#2":    `day-of-week field "2#1,3#2"`,
		"0 0 0 * * ? 26":       `year field "26"`,
		"0 0 0 * * *":          "day-of-month and day-of-week",
		"*/5 * * * *":          `write "0 */5 * * * ?"`,
		"30 9 * * 1-5":         `write "0 30 9 ? * 2-6"`,
		"0 0 * * 0,5-7,1-5/2":  `write "0 0 0 ? * 1,6-1,2-6/2"`,
		"0 0 * * 0-7":          `write "0 0 0 ? * 1-7"`,
		"0 0 1 * mon":          "put the second first",
		"0\u00a00 0 * * ? * *": "second field",
	} {
		_, err := ParseCron(expression, "")
		wantError(t, err, cause)
	}
	_, err := ParseCron("0 0 0 * * ?", "Mars/Olympus")
	wantError(t, err, `unknown time zone "Mars/Olympus"`)
}

func TestCronBeyondQuartz232(t *testing.T) {
	for _, c := range []struct{ expression, zone, start, want string }{
		{"0 0 0 L,15 * ?", "", "2026-02-01T00:00:00Z", "2026-02-15T00:00:00Z 2026-02-28T00:00:00Z 2026-03-15T00:00:00Z"},
		{"0 0 0 L-1,L-2 * ?", "", "2026-02-01T00:00:00Z", "2026-02-26T00:00:00Z 2026-02-27T00:00:00Z 2026-03-29T00:00:00Z"},
		{"0 0 0 1W,15,LW * ?", "", "2026-08-01T00:00:00Z", "2026-08-03T00:00:00Z 2026-08-15T00:00:00Z 2026-08-31T00:00:00Z"},
		{"0 0 0 31W * ?", "", "2026-04-01T00:00:00Z", "2026-05-29T00:00:00Z 2026-07-31T00:00:00Z 2026-08-31T00:00:00Z"},
		{"0 0 0 L-30W * ?", "", "2026-02-01T00:00:00Z", "2026-03-02T00:00:00Z 2026-05-01T00:00:00Z 2026-07-01T00:00:00Z"},
		{"0 0 0 ? 2 MON#5", "", "2073-01-01T00:00:00Z", "2112-02-29T00:00:00Z 2140-02-29T00:00:00Z 2168-02-29T00:00:00Z"},
		{"0 0 0 L-29W 2 ?", "Europe/Berlin", "2026-01-01T00:00:00Z", ""},
		{"0 0 12 1 1,7 ? 9999", "Europe/Berlin", "2026-01-01T00:00:00Z", "9999-01-01T12:00:00+01:00 9999-07-01T12:00:00+02:00"},
		{"0 30 2 * * ?", "America/New_York", "2026-03-07T00:00:00Z", "2026-03-07T02:30:00-05:00 2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00"},
		{"0 30 2,3 * * ?", "America/New_York", "2026-03-08T00:00:00Z", "2026-03-08T03:30:00-04:00 2026-03-09T02:30:00-04:00 2026-03-09T03:30:00-04:00"},
		{"0 30 * * * ?", "America/New_York", "2026-11-01T01:00:00-04:00", "2026-11-01T01:30:00-04:00 2026-11-01T01:30:00-05:00 2026-11-01T02:30:00-05:00"},
		{"0 30 1 1 11 ? 2026", "America/New_York", "2026-11-01T01:40:00-04:00", "2026-11-01T01:30:00-05:00"},
		// Samoa left out December 30, 2011.
		{"0 0 9 30 12 ? 2011", "Pacific/Apia", "2011-01-01T00:00:00Z", "2011-12-31T09:00:00+14:00"},
	} {
		got := firstFires(Cursor{Schedule: MustParseCron(c.expression, c.zone), Start: at(c.start)}, nil, 3)
		if !sameTimes(got, times(c.want)) {
			t.Errorf("%s from %s: got %v, want %s", c.expression, c.start, got, c.want)
		}
	}
}

func FuzzParseCron(f *testing.F) {
	for _, seed := range []string{"0 0/5 22-2 ? jan-mar FRI#3 2020/2", "1,2 /3 * L-3W,15 */2 ?", "0 0 0 ? * 6L", "0 0 30 2 ?", "* * * * 1-5"} {
		f.Add(seed, int64(1772953199000))
	}
	f.Fuzz(func(t *testing.T, expression string, ms int64) {
		cron, err := ParseCron(expression, "")
		if err != nil {
			return
		}
		if again := MustParseCron(cron.Expression(), cron.Zone()); !Equal(cron, again) {
			t.Errorf("stored as %q, which is another schedule", cron.Expression())
		}
		after := time.UnixMilli(ms)
		fire := cron.After(after)
		if fire.IsZero() {
			return
		}
		if !fire.After(after) || !oracleExcludes(CronCalendar{Expression: expression}, fire) {
			t.Errorf("the fire after %v is not %v", after, fire)
		}
	})
}
