package schedule

import (
	"testing"
	"time"
)

func BenchmarkCron(b *testing.B) {
	beforeGap := time.Date(2030, time.March, 30, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct{ name, expression, zone string }{
		{"seconds", "0/5 * * * * ?", "UTC"},
		{"office-hours", "0 0/15 9-17 ? * MON-FRI", "America/New_York"},
		{"in-a-gap", "0 30 2 * * ?", "Europe/Berlin"},
		{"last-workday", "0 0 18 LW * ?", "Australia/Lord_Howe"},
		{"fifth-monday-of-february", "0 0 0 ? 2 2#5", "Europe/Berlin"},
		{"last-year", "0 0 0 1 1 ? 9999", "Europe/Berlin"},
		{"every-other-year", "0 0 0 1 1 ? */2", "UTC"},
		{"never", "0 0 0 30 2 ?", "Europe/Berlin"},
	} {
		cron := MustParseCron(c.expression, c.zone)
		b.Run("parse/"+c.name, func(b *testing.B) {
			for b.Loop() {
				MustParseCron(c.expression, c.zone)
			}
		})
		b.Run("next/"+c.name, func(b *testing.B) {
			for b.Loop() {
				cron.After(beforeGap)
			}
		})
	}
}

// BenchmarkFirstUseOfZone is what a process pays once for each zone.
func BenchmarkFirstUseOfZone(b *testing.B) {
	for b.Loop() {
		zones.Clear()
		MustParseCron("0 0 0 * * ?", "Europe/Berlin")
	}
}

// BenchmarkMisfired moves triggers that are ten years behind.
func BenchmarkMisfired(b *testing.B) {
	const zone = "Europe/Berlin"
	seconds, holidays := MustParseCron("* * * * * ?", zone), HolidayCalendar{Zone: zone}
	for day := range 1000 {
		year, month, date := newYear.AddDate(0, 0, day-1).Date()
		holidays.Dates = append(holidays.Dates, Date{year, month, date})
	}
	for _, c := range []struct {
		name     string
		schedule Schedule
		calendar Calendar
	}{
		{"simple", Every(time.Millisecond), nil},
		{"cron", seconds, nil},
		{"months", CalendarInterval{Interval: 1, Unit: Month, Zone: zone}, nil},
		{"daily-interval", DailyTimeInterval{Interval: 1, Unit: Second, Zone: zone}, nil},
		{"cron-calendar", seconds, CronCalendar{Expression: "* * 0-7 ? * *", Zone: zone}},
		{"1000-holidays-in-a-row", seconds, holidays},
		{"calendar-that-allows-no-fire", MustParseCron("0/2 * * * * ?", zone), CronCalendar{Expression: "0/2 * * * * ?", Zone: zone}},
	} {
		b.Run(c.name, func(b *testing.B) {
			behind := Cursor{Schedule: c.schedule, Start: newYear.AddDate(-10, 0, 0), Misfire: Skip}
			behind.Begin(nil)
			for b.Loop() {
				cursor := behind
				cursor.Misfired(newYear, c.calendar)
			}
		})
	}
}
