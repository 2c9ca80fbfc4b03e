package loadgen

import (
	"cmp"
	"math"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/field"
)

// Limits far above real use, so that a slip of the keyboard does not fill a disk.
const (
	maxWorkloads = 10_000
	maxTriggers  = 20_000_000
	maxFires     = 1_000_000_000
	maxRate      = 1_000_000
	maxSiblings  = 1000
	maxJobData   = 1 << 20
	maxTotalData = 16 << 30
	maxWork      = time.Hour
	maxEvery     = 366 * 24 * time.Hour
)

// Validate checks a load that is to run for duration. Its errors are of type *field.Error, under "load".
func Validate(load []Workload, duration time.Duration) error {
	if len(load) == 0 || len(load) > maxWorkloads {
		return field.Errorf("load", "needs from 1 to %d workloads, not %d", maxWorkloads, len(load))
	}
	var triggers, data int
	var fires float64
	for i, w := range load {
		path := field.Item("load", i)
		if err := w.validate(duration); err != nil {
			return field.Under(path, err)
		}
		count := w.count(duration)
		triggers += count
		data += count / w.siblings() * w.Data
		fires += float64(count) * w.firesPerTrigger(duration)
		switch {
		case triggers > maxTriggers:
			return field.Errorf(path, "brings the load to %d triggers; the limit is %d", triggers, maxTriggers)
		case fires > maxFires:
			return field.Errorf(path, "brings the load to about %.0f fires; the limit is %d", fires, maxFires)
		case data > maxTotalData:
			return field.Errorf(path, "brings the job data to %d bytes; the limit is %d GiB", data, maxTotalData>>30)
		}
	}
	return nil
}

func (w Workload) validate(duration time.Duration) error {
	_, badMisfire := w.misfire()
	return cmp.Or(
		field.OneOf("type", w.Type, append(Types(), CalendarInterval, DailyInterval)...),
		w.validateTiming(duration),
		field.Between("work", w.Work, 0, maxWork),
		field.OneOf("work_distribution", cmp.Or(w.WorkDistribution, Fixed), Distributions()...),
		field.Between("fail", w.Fail, 0, 1),
		field.Between("data", w.Data, 0, maxJobData),
		field.Between("priority", w.priority(), math.MinInt32, math.MaxInt32),
		field.Between("siblings", cmp.Or(w.Siblings, 1), 1, maxSiblings),
		field.Under("misfire", badMisfire),
		w.validateMisfireFits(),
		field.Under("pause", w.Pause.validate(duration)),
	)
}

func (w Workload) validateTiming(duration time.Duration) error {
	triggers := field.Between("triggers", w.Triggers, 1, maxTriggers)
	if w.Replay != nil || w.Type == CalendarInterval || w.Type == DailyInterval {
		return cmp.Or(triggers, w.validateReplay(duration))
	}
	switch w.Type {
	case Simple:
		return cmp.Or(triggers, field.Between("every", w.Every, time.Millisecond, maxEvery), wholeMillis("every", w.Every))
	case Cron:
		_, err := w.parseCron()
		return cmp.Or(triggers, err)
	case Once:
		if w.Cancel > 0 && w.Delay == 0 {
			return field.Errorf("cancel", "needs a delay in which to cancel")
		}
		return cmp.Or(field.Between("rate", w.Rate, 0.001, maxRate), withinLoad("delay", w.Delay, duration),
			field.Between("cancel", w.Cancel, 0, 1))
	case Burst:
		return cmp.Or(triggers, withinLoad("at", w.At, duration))
	default:
		return triggers
	}
}

// validateMisfireFits refuses a rule that belongs to the other kind of trigger.
func (w Workload) validateMisfireFits() error {
	cursor := schedule.Cursor{Schedule: schedule.Once(), Start: time.Unix(1, 0)}
	var err error
	if w.Type == Cron || w.Type == CalendarInterval || w.Type == DailyInterval {
		cursor.Schedule = everySecond // These types have the same rules.
	}
	if cursor.Misfire, err = w.misfire(); err == nil {
		err = cursor.Validate()
	}
	return field.Under("misfire", err)
}

func (p *PauseWindow) validate(duration time.Duration) error {
	if p == nil {
		return nil
	}
	if err := withinLoad("at", p.At, duration); err != nil {
		return err
	}
	if p.For <= 0 || p.For > duration-p.At {
		return field.Errorf("for", "must be above 0s and end within the load, which leaves %v", duration-p.At)
	}
	return nil
}

func withinLoad(key string, at, duration time.Duration) error {
	return cmp.Or(field.Before(key, at, duration), wholeMillis(key, at))
}

func wholeMillis(key string, d time.Duration) error {
	if d%time.Millisecond != 0 {
		return field.Errorf(key, "%v is finer than the tables store; write whole milliseconds", d)
	}
	return nil
}

// firesPerTrigger estimates how often each trigger fires, to hold a load against its limit.
func (w Workload) firesPerTrigger(duration time.Duration) float64 {
	switch {
	case w.Type == Idle, w.Replay != nil && w.Replay.At >= duration:
		return 0
	case w.Replay != nil && w.Replay.Fires > 0:
		return min(float64(w.Replay.Fires), float64(duration/time.Millisecond))
	case w.Type == Cron:
		return w.cronFires(duration)
	case w.Type != Once && w.Type != Burst:
		return float64(duration) / float64(w.Every)
	default:
		return 1
	}
}

// cronFires extrapolates from an expression's next few fires, as the start of the load is not yet known.
func (w Workload) cronFires(duration time.Duration) float64 {
	const sample = 20
	cron, _ := w.parseCron() // Checked already.
	cursor := schedule.Cursor{Schedule: cron, Start: time.Unix(1, 0)}
	cursor.Begin(nil)
	first := cursor.Next
	for range sample {
		if cursor.Next.IsZero() || cursor.Next.Sub(first) > duration {
			return sample
		}
		cursor.Advance(nil)
	}
	return sample * float64(duration) / float64(max(cursor.Next.Sub(first), sample*time.Second))
}
