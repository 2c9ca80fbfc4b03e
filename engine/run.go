package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"time"
)

// run is a fire in this node's hands.
type run struct {
	scheduler *Scheduler
	// fire is the engine's copy, which settles the run whatever the job does to its own.
	fire          Fire
	job           Key
	nonconcurrent bool
	term          int64
	cancel        context.CancelCauseFunc
	// storedData is the job's data as it was claimed, kept only for a job that persists it.
	storedData Data
	// settled is set once the job's own transaction has completed the fire.
	settled bool
}

// start runs each fire on a goroutine of its own, in the place of one of the reserved workers.
func (s *Scheduler) start(ctx context.Context, fires []*Fire, reserved int, term int64, claimedAt time.Duration) {
	runs, contexts := make([]*run, len(fires)), make([]context.Context, len(fires))
	for i, fire := range fires {
		r := &run{scheduler: s, fire: *fire, job: fire.Job.Key, nonconcurrent: fire.Job.Nonconcurrent, term: term}
		contexts[i], r.cancel = context.WithCancelCause(ctx)
		fire.run, runs[i] = r, r
	}
	s.workers.assign(reserved, runs)
	for i, r := range runs {
		go r.execute(contexts[i], fires[i], claimedAt)
	}
}

func (r *run) execute(ctx context.Context, fire *Fire, claimedAt time.Duration) {
	s := r.scheduler
	defer s.workers.remove(r)
	defer r.cancel(nil)

	// The run is already among the workers, so a lapse after this test cancels it.
	if !s.lease.holds(r.term) {
		s.ended.add(Settlement{Fire: &r.fire, Requeue: true})
		return
	}
	if fire.Job.PersistData {
		r.storedData = fire.Job.Data
		fire.Job.Data = r.freshData()
	}
	began := s.config.Clock.Monotonic()
	s.notify(func(l *Listener) {
		if l.Started != nil {
			l.Started(fire, fire.Claimed.Sub(fire.Scheduled)+began-claimedAt)
		}
	})

	// Deferred, so that a panic or runtime.Goexit in the job ends the run like an error.
	err := errors.New("job exited its goroutine")
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{Message: fmt.Sprint(cause), Stack: debug.Stack()}
		}
		r.finish(ctx, fire, err, s.config.Clock.Monotonic()-began)
	}()
	err = s.config.Jobs[fire.Job.Type](ctx, fire)
}

func (r *run) finish(ctx context.Context, fire *Fire, err error, took time.Duration) {
	s := r.scheduler
	settlement := Settlement{Fire: &r.fire}
	result := Result{Err: err, Took: took, Completed: r.settled}
	switch {
	case r.settled:
	case err != nil && cutShort(ctx, err):
		result.Outcome, settlement.Requeue = Cancelled, true
	default:
		var unsaved error
		settlement, unsaved = r.completion(fire)
		if unsaved != nil {
			result.Err = errors.Join(err, unsaved)
		}
	}
	if result.Err != nil && result.Outcome != Cancelled {
		result.Outcome = Failed
		s.log.Error("job failed", "job", r.job.String(), "trigger", r.fire.Trigger.String(), "error", result.Err)
	}
	s.notify(func(l *Listener) {
		if l.Ended != nil {
			l.Ended(fire, result)
		}
	})
	if !r.settled {
		s.ended.add(settlement)
	}
}

// cutShort reports whether it was the engine that made a run fail.
func cutShort(ctx context.Context, err error) bool {
	cause := context.Cause(ctx)
	return errors.Is(err, ErrLeaseLost) || errors.Is(cause, ErrLeaseLost) || errors.Is(cause, ErrStopped)
}

// completion settles a run that reached its end. The error says why changed data is not part of it.
func (r *run) completion(fire *Fire) (Settlement, error) {
	settlement := Settlement{Fire: &r.fire}
	if !r.fire.Job.PersistData || maps.Equal(fire.Job.Data, r.storedData) {
		return settlement, nil
	}
	if r.fire.Job.RawData != nil {
		return settlement, errors.New("job data not saved: it would overwrite stored bytes that are not Properties text")
	}
	if err := r.scheduler.member.CheckData(fire.Job.Data); err != nil {
		return settlement, fmt.Errorf("job data not saved: %w", err)
	}
	r.fire.Job.Data, settlement.SaveData = maps.Clone(fire.Job.Data), true
	return settlement, nil
}

func (r *run) freshData() Data {
	data := make(Data, len(r.storedData))
	maps.Copy(data, r.storedData)
	return data
}

// Transactional makes a job whose writes commit in the transaction that completes its fire, and so
// exactly once. If body returns an error they are rolled back, and the run has failed. After a
// deadlock or a broken connection body is called again, so it should do nothing outside tx.
// It must return every error that tx gives it.
// Each database's package has a Transactional that hands body that database's own kind of transaction.
func Transactional(body func(ctx context.Context, tx Tx, fire *Fire) error) JobFunc {
	return func(ctx context.Context, fire *Fire) error {
		r := fire.run
		if r == nil || r.settled {
			return errors.New("a transactional job runs once, on a fire from a scheduler")
		}
		owned, err := r.scheduler.member.SettleWith(ctx, &r.fire, func(tx Tx) (Settlement, error) {
			if r.fire.Job.PersistData {
				fire.Job.Data = r.freshData()
			}
			if err := body(ctx, tx, fire); err != nil {
				return Settlement{}, err
			}
			return r.completion(fire)
		})
		if err != nil {
			return err
		}
		// Under an unbroken lease, only this run's own earlier attempt can have settled the fire.
		if !owned && !r.scheduler.lease.holds(r.term) {
			return ErrLeaseLost
		}
		r.settled = true
		r.scheduler.wakeFor(&r.fire)
		return nil
	}
}
