package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

// normalize fills in defaults, and refuses what no database could store.
func (b Batch) normalize() error {
	jobs := make(map[Key]bool, len(b.Jobs))
	for i := range b.Jobs {
		job := &b.Jobs[i]
		job.Key = job.Key.grouped()
		if err := cmp.Or(checkKey(job.Key, jobs), job.check()); err != nil {
			return fmt.Errorf("%w job %s: %w", ErrInvalid, job.Key, err)
		}
	}
	triggers := make(map[Key]bool, len(b.Triggers))
	for i := range b.Triggers {
		trigger := &b.Triggers[i]
		trigger.fillIn()
		if err := cmp.Or(checkKey(trigger.Key, triggers), trigger.check(b.Mode)); err != nil {
			return fmt.Errorf("%w trigger %s: %w", ErrInvalid, trigger.Key, err)
		}
	}
	return nil
}

func checkKey(key Key, seen map[Key]bool) error {
	switch {
	case key.Name == "":
		return errors.New("its key has no name")
	case seen[key]:
		return errors.New("its key is given twice")
	}
	seen[key] = true
	return nil
}

var errTwoKindsOfData = errors.New("it has both Data and RawData")

func (j *Job) check() error {
	switch {
	case j.Type == "":
		return errors.New("it has no Type")
	case len(j.Data) > 0 && len(j.RawData) > 0:
		return errTwoKindsOfData
	}
	return nil
}

func (t *Trigger) fillIn() {
	t.Key = cmp.Or(t.Key, t.Job).grouped()
	if t.Job != (Key{}) {
		t.Job = t.Job.grouped()
	}
	t.Priority = cmp.Or(t.Priority, DefaultPriority)
	if t.Schedule == nil {
		t.Schedule = schedule.Once()
	}
	// Rounding Start up keeps the first fire from being early.
	if whole := t.Start.Truncate(time.Millisecond); whole.Before(t.Start) {
		t.Start = whole.Add(time.Millisecond)
	}
	t.End = t.End.Truncate(time.Millisecond)
}

func (t *Trigger) check(mode PutMode) error {
	switch {
	case t.Job.Name == "" && mode != Reschedule:
		return errors.New("it names no job")
	case len(t.Data) > 0 && len(t.RawData) > 0:
		return errTwoKindsOfData
	case t.Priority < math.MinInt32 || t.Priority > math.MaxInt32:
		return errors.New("its Priority does not fit 32 bits")
	case !storable(t.Start) || !storable(t.End):
		return errors.New("its Start and End must be after the start of 1970, which the tables use for none")
	case mode == Declare && t.Start.IsZero() && endsByCount(t.Schedule):
		return errors.New("it needs a Start, or each declaration after its last fire would run it again")
	}
	return nil
}

func storable(t time.Time) bool { return t.IsZero() || t.UnixMilli() > 0 }

func endsByCount(s schedule.Schedule) bool {
	switch s := s.(type) {
	case schedule.Simple:
		return s.Repeat != schedule.Forever
	case schedule.DailyTimeInterval:
		return s.MaxFires > 0
	}
	return false
}
