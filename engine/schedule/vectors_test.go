package schedule

import (
	"slices"
	"testing"
	"time"
)

// take returns the cursor's next n fires, or fewer if it ends.
func take(c Cursor, cal Calendar, n int) (fires []time.Time) {
	for ; len(fires) < n && !c.Next.IsZero(); c.Advance(cal) {
		fires = append(fires, c.Next)
	}
	return fires
}

func firstFires(c Cursor, cal Calendar, n int) []time.Time {
	c.Begin(cal)
	return take(c, cal, n)
}

func sameTimes(a, b []time.Time) bool { return slices.EqualFunc(a, b, time.Time.Equal) }

func TestCronVectors(t *testing.T) {
	for _, v := range readVectors(t, "cron.jsonl", 1500) {
		cron, err := ParseCron(v.Expr, v.TZ)
		if err != nil {
			t.Error(err)
			continue
		}
		after := decode[time.Time](v.After)
		var got []time.Time
		for fire := cron.After(after); len(got) < 6 && !fire.IsZero(); fire = cron.After(fire) {
			got = append(got, fire.UTC())
		}
		v.Fires = v.Next
		checkFires(t, v, Cursor{Schedule: cron, Start: after.Add(time.Millisecond)}, got, 6)
	}
}

func TestInvalidCronVectors(t *testing.T) {
	for _, v := range readVectors(t, "cron-invalid.jsonl", 68) {
		if _, err := ParseCron(v.Expr, ""); err == nil {
			t.Errorf("%q was accepted", v.Expr)
		}
	}
}

func TestTriggerVectors(t *testing.T) {
	for _, v := range readVectors(t, "triggers.jsonl", 400) {
		c := v.Trigger.cursor()
		if err := c.Validate(); err != nil {
			t.Errorf("%s: %v", v.line, err)
		}
		checkFires(t, v, c, firstFires(c, v.Calendar.calendar(), 8), 8)
	}
}

// The tagged misfire cases lose no fire in Quartz, so they must match as well.
func TestMisfireVectors(t *testing.T) {
	for _, v := range readVectors(t, "misfire.jsonl", 200) {
		c, cal := v.Before.apply(v.Trigger.cursor()), v.Calendar.calendar()
		c.Misfire = must(MisfireFromCode(c.Schedule, v.Code))
		want := decode[stateVector](v.After).apply(c)
		c.Misfired(v.Now, cal)
		if !Equal(c.Schedule, want.Schedule) || !c.Start.Equal(want.Start) || !c.Next.Equal(want.Next) || c.Fired != want.Fired {
			t.Errorf("%sgot state %+v", v.line, c)
		}
		if got := take(c, cal, 4); !sameTimes(got, v.Fires) {
			t.Errorf("%sgot fires %v", v.line, got)
		}
	}
}

// checkFires holds a trigger's first n fires to Quartz's. A tagged case must
// match the oracle, and may differ from Quartz only by fires that Quartz loses.
func checkFires(t *testing.T, v vector, c Cursor, got []time.Time, n int) {
	t.Helper()
	if v.DST == "" {
		if !sameTimes(got, v.Fires) {
			t.Errorf("%sgot %v", v.line, got)
		}
		return
	}
	horizon := c.Start.AddDate(10, 0, 0)
	if len(got) == n {
		horizon = got[n-1]
	}
	if want := oracleFires(c, v.Calendar.calendar(), horizon); !sameTimes(got, want) {
		t.Errorf("%sgot %v\nthe oracle has %v", v.line, got, want)
	}

	// Kept fires use up a limit sooner, so compare without it.
	limited := len(v.Fires) == n
	if s, ok := c.Schedule.(DailyTimeInterval); ok {
		limited, s.MaxFires = limited || len(v.Fires) == s.MaxFires, 0
		c.Schedule = s
	}
	cal, quartz := v.Calendar.calendar(), v.Fires
	for c.Begin(cal); !c.Next.IsZero() && (len(quartz) > 0 || !limited); c.Advance(cal) {
		if len(quartz) > 0 && c.Next.Equal(quartz[0]) {
			quartz = quartz[1:]
		} else if !quartzMayLose(c) {
			t.Errorf("%sgot %v, which daylight saving does not explain", v.line, c.Next)
			return
		}
	}
	if len(quartz) > 0 {
		t.Errorf("%sQuartz's fire at %v is missing", v.line, quartz[0])
	}
}

// quartzMayLose reports whether c.Next is of a kind that Quartz is known to lose.
func quartzMayLose(c Cursor) bool {
	switch s := c.Schedule.(type) {
	case Cron:
		in := must(LoadZone(s.Zone()))
		earlier := c.Next.Add(-oneDay)
		_, moved := passes(c.Next.Add(wallOf(earlier, in).Sub(earlier)), in)
		repeats, _ := passes(wallOf(c.Next, in), in)
		if len(repeats) == 1 {
			return moved
		}
		// Quartz also misses the second pass if it starts to look during the first.
		everyHour := len(newOracleCron(s.Expression()).values(2, 23)) == 24
		return c.Next.Equal(repeats[0]) && everyHour || c.Next.Equal(repeats[1]) && c.Start.After(repeats[0].Add(-time.Second))
	case DailyTimeInterval:
		in := must(LoadZone(s.Zone))
		from := wallOf(c.Next, in).Truncate(oneDay).Add(clockOf(s.From))
		_, today := passes(from, in)
		_, yesterday := passes(from.Add(-oneDay), in)
		return today || yesterday
	}
	return false
}
