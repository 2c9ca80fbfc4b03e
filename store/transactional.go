package store

import (
	"cmp"
	"context"
	"errors"
	"math/bits"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/store/dialect"
)

var errNotOwned = errors.New("the fire is no longer this node's")

// jobTransaction is one attempt at committing a job's writes together with its completion.
type jobTransaction struct {
	fire *engine.Fire
	body func(engine.Tx) (engine.Settlement, error)
	// inDoubt is set if an earlier attempt may have committed.
	inDoubt bool
	// ownFault is set if the job broke its connection itself, which another attempt would only repeat.
	ownFault bool
}

// SettleWith gives up only on the job's own errors: giving up completes the fire without its writes.
func (m *member) SettleWith(ctx context.Context, fire *engine.Fire, body func(engine.Tx) (engine.Settlement, error)) (bool, error) {
	job := &jobTransaction{fire: fire, body: body}
	for attempt := 1; ; attempt++ {
		err := m.attempt(ctx, m.lent, job.run)
		unknown := errors.Is(err, engine.ErrOutcomeUnknown)
		job.inDoubt = job.inDoubt || unknown
		switch {
		case err == nil:
			return true, nil
		case errors.Is(err, errNotOwned):
			return false, nil
		case job.ownFault || !unknown && !isTransient(err) || !backOff(ctx, attempt):
			return false, err
		case attempt >= 8 && bits.OnesCount(uint(attempt)) == 1:
			m.options.Logger.Warn("still retrying a transactional job", "job", fire.Job.Key.String(), "attempts", attempt, "error", err)
		}
	}
}

func (j *jobTransaction) run(t *tx) error {
	lent, reclaim, err := t.conn.Lend(t.ctx, t.sql.Begin(t.tag))
	if err == nil && j.inDoubt {
		// The lock waits the earlier attempt out, so that the body never meets its own writes.
		err = t.lockOwnRow(j.fire)
	}
	if err != nil {
		return transientError{err}
	}
	settlement, err := j.runBody(t.ctx, lent, reclaim)
	if err != nil {
		return err
	}

	t.tune()
	own := releaseOf(settlement)
	own.fenced = true
	result, err := t.release([]release{own}, dialect.Exclusive)
	if err == nil {
		// With these sent, an error at COMMIT is the job's, such as a deferred constraint.
		err = t.flush()
	}
	switch {
	case err != nil && t.sql.Classify(err) != dialect.Aborted:
		return transientError{err}
	case err == nil && result.owned == 0:
		return errNotOwned
	}
	return err
}

func (j *jobTransaction) runBody(ctx context.Context, lent engine.Tx, reclaim func() error) (settlement engine.Settlement, err error) {
	defer func() { // Also after a panic, or the connection could not be closed.
		leftOpen := reclaim()
		j.ownFault = leftOpen != nil || errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
		err = cmp.Or(err, leftOpen)
	}()
	return j.body(lent)
}

func (t *tx) lockOwnRow(fire *engine.Fire) error {
	owned := false
	t.find(lookup{name: "lock-fired", keys: byEntry([]string{fire.ID}), columns: "t.ENTRY_ID", lock: dialect.Exclusive},
		func(int, *dialect.Row) { owned = true })
	if err := t.flush(); err != nil || owned {
		return err
	}
	return errNotOwned
}
