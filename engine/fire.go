package engine

import (
	"context"
	"time"
)

// JobFunc is the body of a job type. It should return soon after ctx ends.
// An error ends the run like a success does: it reaches the listeners and is not retried.
type JobFunc func(ctx context.Context, fire *Fire) error

// Fire is one run of a job.
type Fire struct {
	// ID is unique to this run.
	ID string
	// Trigger and Scheduled name the occurrence. They stay the same when it is recovered,
	// so together they make an idempotency key.
	Trigger   Key
	Scheduled time.Time
	// RecoveredFrom names the instance that could not finish this occurrence. It is empty on a first run.
	RecoveredFrom string
	// StoredTrigger is the row that fired: Trigger, or the one-shot trigger that carries a recovery.
	StoredTrigger Key
	// Claimed is the database's time at the claim.
	Claimed time.Time
	// Next is StoredTrigger's following fire, or zero after its last.
	Next time.Time
	// Job is this run's own copy.
	Job Job
	// TriggerData and RawTriggerData are the trigger's Data and RawData.
	TriggerData    Data
	RawTriggerData []byte

	run *run
}

// Value looks a key up in the trigger's data, then in the job's.
func (f *Fire) Value(key string) string {
	if value, ok := f.TriggerData[key]; ok {
		return value
	}
	return f.Job.Data[key]
}

// Outcome is how a run ended.
type Outcome int

// The outcomes. A cancelled run has not reached its end, so it is recovered.
const (
	Succeeded Outcome = iota
	Failed
	Cancelled
)

func (o Outcome) String() string { return [...]string{"ok", "failed", "cancelled"}[o] }

// Result describes the end of a run.
type Result struct {
	Outcome Outcome
	Err     error
	Took    time.Duration
	// Completed is set if the job's own transaction has completed the fire.
	Completed bool
}

// RunningFire is a run as the whole cluster sees it.
type RunningFire struct {
	ID, Instance       string
	Trigger, Job       Key
	Scheduled, Claimed time.Time
}

// Misfire is a trigger whose misfire rule moved it.
type Misfire struct {
	Trigger Key
	// Scheduled is the fire that was too late, and At the database's time when that was found.
	Scheduled, At time.Time
}
