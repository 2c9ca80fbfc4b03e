package schedule_test

import (
	"fmt"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

func ExampleCron_After() {
	// New York has no 02:30 on March 8, 2026.
	nightly := schedule.MustParseCron("0 30 2 * * ?", "America/New_York")
	t := time.Date(2026, time.March, 7, 0, 0, 0, 0, time.UTC)
	for range 3 {
		t = nightly.After(t)
		fmt.Println(t.Format(time.RFC3339))
	}
	// Output:
	// 2026-03-07T02:30:00-05:00
	// 2026-03-08T03:30:00-04:00
	// 2026-03-09T02:30:00-04:00
}

func ExampleParseCron() {
	_, err := schedule.ParseCron("0 0 25 * * ?", "")
	fmt.Println(err)
	// Output: cron expression "0 0 25 * * ?": hour field "25": "25" is not a number from 0 to 23
}

func ExampleCursor() {
	workdays := schedule.WeeklyCalendar{Days: []time.Weekday{time.Saturday, time.Sunday}}
	c := schedule.Cursor{
		Schedule: schedule.Simple{Interval: 24 * time.Hour, Repeat: 4},
		Start:    time.Date(2026, time.January, 1, 9, 0, 0, 0, time.UTC),
	}
	for c.Begin(workdays); !c.Next.IsZero(); c.Advance(workdays) {
		fmt.Println(c.Next.Format("Mon Jan 2 15:04"))
	}
	// Output:
	// Thu Jan 1 09:00
	// Fri Jan 2 09:00
	// Mon Jan 5 09:00
}

func ExampleCursor_Misfired() {
	start := time.Date(2026, time.January, 1, 9, 0, 0, 0, time.UTC)
	for _, rule := range []schedule.Misfire{schedule.Ignore, schedule.FireNow, schedule.Skip} {
		c := schedule.Cursor{Schedule: schedule.Every(time.Hour), Start: start, Misfire: rule}
		c.Begin(nil)
		c.Misfired(start.Add(150*time.Minute), nil)
		fmt.Println(rule, c.Next.Format("15:04"))
	}
	// Output:
	// ignore 09:00
	// fire-now 11:30
	// skip 12:00
}

func ExampleMarshalCalendar() {
	stored, err := schedule.MarshalCalendar(schedule.AnnualCalendar{
		Days: []schedule.MonthDay{{Month: time.December, Day: 25}},
		Zone: "Europe/Berlin",
	})
	fmt.Println(string(stored), err)
	// Output: {"format":1,"chain":[{"type":"annual","zone":"Europe/Berlin","dates":["12-25"]}]} <nil>
}
