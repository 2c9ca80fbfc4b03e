package engine

import "errors"

// Errors of the schedule's API, the same on every database. Test for them with [errors.Is].
var (
	ErrInvalid    = errors.New("invalid")
	ErrExists     = errors.New("already exists")
	ErrNotFound   = errors.New("not found")
	ErrNeverFires = errors.New("will never fire")
	ErrInUse      = errors.New("in use")
	// ErrKeyCollision means that the database's collation takes two different keys for one.
	ErrKeyCollision = errors.New("the database's collation cannot tell the keys apart")
	// ErrOutcomeUnknown means that the connection broke during COMMIT, which may have gone through.
	ErrOutcomeUnknown = errors.New("outcome of the commit is unknown")
)

// Reasons why a job's context ends, as [context.Cause] gives them.
var (
	// ErrInterrupted follows [Scheduler.Interrupt]. The run is not repeated.
	ErrInterrupted = errors.New("job interrupted")
	// ErrLeaseLost means that another node may take the run over.
	ErrLeaseLost = errors.New("node lost its lease")
	// ErrStopped means that the run outlasted [Config.StopTimeout].
	ErrStopped = errors.New("scheduler stopped")
)

// PanicError is the error of a job that panicked.
type PanicError struct {
	Message string
	Stack   []byte
}

func (e *PanicError) Error() string { return "job panicked: " + e.Message }
