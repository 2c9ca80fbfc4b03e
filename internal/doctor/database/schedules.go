package database

import (
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/schema"
)

func checkBurst(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	// A steady load is no burst, however high. Java starts some tens of jobs a second by default.
	const notable, large, timesMean = 20, 500, 10
	mean := float64(of.fires) / forecastWindow.Seconds()
	if of.peak < notable || float64(of.peak) < timesMean*mean {
		return nil, nil
	}
	return one(say(warningIf(of.peak >= large && !s.runByGo(of.name)), s.name(schema.Triggers),
		"Scheduler %q has %d fires due in the second of %s, against a mean of %.2f a second. To start the last within the default misfire threshold, the cluster must start %.1f a second; later ones misfire.",
		of.name, of.peak, of.peakAt.Format(time.RFC3339), mean, float64(of.peak)/misfireThreshold.Seconds()).
		advise("Spread the fire times, or raise org.quartz.scheduler.batchTriggerAcquisitionMaxCount and the thread count.")), nil
}

func checkDST(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	if of.skipped.count == 0 || s.DotNet || s.runByGo(of.name) {
		return nil, nil
	}
	return one(warn(of.skipped.subject(s.name(schema.CronTriggers)),
		"At the next change of the clocks, Java skips fires of %s of scheduler %q, from %s on: %s. It drops a time that does not exist, and the first pass of an hour that repeats.",
		english.Count(of.skipped.count, "cron trigger"), of.name, of.firstSkip.Format(time.DateOnly), of.skipped).
		advise("Schedule them in UTC, or at an hour that the change leaves alone.")), nil
}

// dstSkips finds the fires that Java loses at each zone's next change of offset, once for each expression.
type dstSkips struct {
	now   time.Time
	known map[[2]string]time.Time
}

func newDSTSkips(now time.Time) dstSkips { return dstSkips{now, map[[2]string]time.Time{}} }

// of returns the first such fire of a trigger, or zero.
func (d dstSkips) of(c schedule.Cursor) time.Time {
	cron, isCron := c.Schedule.(schedule.Cron)
	if !isCron {
		return time.Time{}
	}
	key := [2]string{cron.Expression(), cron.Zone()}
	at, known := d.known[key]
	if !known {
		at = skippedFire(cron, d.now)
		d.known[key] = at
	}
	if at.Before(c.Start) || !c.End.IsZero() && at.After(c.End) {
		return time.Time{}
	}
	return at
}

func skippedFire(cron schedule.Cron, now time.Time) time.Time {
	zone, _ := schedule.LoadZone(cron.Zone()) // The expression was parsed in it.
	change, before, after := nextChange(now.In(zone))
	shift := time.Duration(after-before) * time.Second
	if shift < 0 {
		// Go's schedule differs from Java's only by the fires in the first pass.
		if fire := cron.After(change.Add(shift - time.Millisecond)); !fire.IsZero() && fire.Before(change) {
			return fire
		}
		return time.Time{}
	}
	// In UTC, the expression gives wall times. One in the gap is no loss if the same instant matches on the new clock.
	walls := schedule.MustParseCron(cron.Expression(), "UTC")
	gap := change.Add(time.Duration(before) * time.Second)
	for wall := walls.After(gap.Add(-time.Millisecond)); shift > 0 && !wall.IsZero() && wall.Before(gap.Add(shift)); wall = walls.After(wall) {
		if moved := wall.Add(shift); !walls.After(moved.Add(-time.Millisecond)).Equal(moved) {
			return change.Add(wall.Sub(gap))
		}
	}
	return time.Time{}
}

// nextChange returns the next change of a zone's offset within a year. Without one, the offsets are equal.
func nextChange(now time.Time) (change time.Time, before, after int) {
	_, before = now.Zone()
	for change = now; change.Before(now.AddDate(1, 0, 0)); {
		_, end := change.ZoneBounds()
		switch {
		case end.IsZero():
			return now, before, before
		case end.After(change):
			change = end
		default: // On the last day of a leap year, ZoneBounds can name an end that has passed.
			change = change.AddDate(0, 0, 1)
		}
		if _, after = change.Zone(); after != before && change.Before(now.AddDate(1, 0, 0)) {
			return change, before, after
		}
	}
	return now, before, before
}
