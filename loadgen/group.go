package loadgen

import (
	"math"
	"sort"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/field"
)

// Idle triggers are due from a fixed time, so that they can be loaded before the start is chosen,
// and one job a second, so that an index sees distinct times.
var idleFrom = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// group is a workload within a plan. Its jobs count from 0.
type group struct {
	Workload
	name        string
	first, size int
	seed        uint64
	start       time.Time
	duration    time.Duration

	rule schedule.Misfire
	// shared is the begun cursor of a cron workload, whose triggers are all alike.
	shared schedule.Cursor
}

func (g *group) prepare() (err error) {
	if g.rule, err = g.misfire(); err != nil || g.Type != Cron {
		return err
	}
	if g.Replay != nil {
		g.shared, err = g.moveCron()
		return err
	}
	cron, err := g.parseCron()
	if err != nil {
		return err
	}
	// A cron trigger's end is inclusive.
	g.shared = g.begin(cron, 0, g.start.Add(g.duration-time.Millisecond))
	return nil
}

// cursor returns the begun cursor of a job's triggers, and whether they are idle.
func (g *group) cursor(job int) (cursor schedule.Cursor, idle bool) {
	end, jobs := g.start.Add(g.duration), int64(g.size+g.siblings()-1)/int64(g.siblings())
	if g.Replay != nil {
		return g.replayCursor(job, int(jobs))
	}
	switch g.Type {
	case Simple:
		if offset := time.Duration(g.Every.Milliseconds()*int64(job)/jobs) * time.Millisecond; offset < g.duration {
			return g.begin(schedule.Every(g.Every), offset, end), false
		}
	case Cron:
		if !g.shared.Next.IsZero() {
			return g.shared, false
		}
	case Once:
		return g.begin(schedule.Once(), g.scheduledAt(job)+g.Delay, end), false
	case Burst:
		return g.begin(schedule.Once(), g.At, end), false
	case Idle:
	}
	return g.begin(schedule.Once(), idleFrom.Sub(g.start)+time.Duration(job)*time.Second, time.Time{}), true
}

func (g *group) begin(s schedule.Schedule, offset time.Duration, end time.Time) schedule.Cursor {
	cursor := schedule.Cursor{Schedule: s, Start: g.start.Add(offset), End: end, Misfire: g.rule}
	cursor.Begin(nil)
	return cursor
}

func (w Workload) parseCron() (schedule.Schedule, error) {
	if _, err := schedule.LoadZone(w.Zone); err != nil {
		return nil, field.Under("zone", err)
	}
	cron, err := schedule.ParseCron(w.Cron, w.Zone)
	return cron, field.Under("cron", err)
}

// scheduledAt returns when a once workload schedules the triggers of a job.
func (w Workload) scheduledAt(job int) time.Duration {
	return time.Duration(math.Floor(float64(job*w.siblings())*1000/w.Rate)) * time.Millisecond
}

// count returns the number of triggers. A once workload has only those that come due within the load.
func (w Workload) count(duration time.Duration) int {
	if w.Type != Once {
		return w.Triggers
	}
	most := int(duration.Seconds()*w.Rate)/w.siblings() + 2
	return w.siblings() * sort.Search(most, func(job int) bool { return w.scheduledAt(job)+w.Delay >= duration })
}
