package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

func releaseOf(settlement engine.Settlement) release {
	fire := settlement.Fire
	r := release{
		id: fire.ID, trigger: fire.StoredTrigger, job: fire.Job.Key, requeue: settlement.Requeue, last: fire.Next.IsZero(),
		nonconcurrent: fire.Job.Nonconcurrent, durable: fire.Job.Durable, saveData: settlement.SaveData,
	}
	if r.saveData {
		r.data = encodeData(fire.Job.Data, nil)
	}
	return r
}

func (m *member) Settle(ctx context.Context, settlements []engine.Settlement) (int, error) {
	var result released
	err := m.change(ctx, func(t *tx) (err error) {
		result, err = t.release(each(settlements, releaseOf), false)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("settle: %w", err)
	}
	return result.requeued[m.config.Instance], nil
}

func (m *member) CheckData(data engine.Data) error {
	return m.checkData(schema.JobDetails, data, len(encodeData(data, nil)))
}

var errNotOwned = errors.New("the fire is no longer this node's")

// SettleWith insists for as long as ctx lasts: giving up would complete the fire without its writes.
func (m *member) SettleWith(ctx context.Context, fire *engine.Fire, body func(engine.Tx) (engine.Settlement, error)) (bool, error) {
	inDoubt := false
	for attempt := 1; ; attempt++ {
		var bodyErr error
		err := m.attempt(ctx, m.calls, func(t *tx) error {
			lent, err := t.conn.Lend(ctx, t.sql.Begin(t.tag))
			if err != nil {
				return transientError{err}
			}
			if inDoubt {
				// The lock waits the earlier attempt out, so that body never meets its own writes.
				if err := t.lockOwnRow(fire); err != nil {
					return err
				}
			}
			var settlement engine.Settlement
			if settlement, bodyErr = body(lent); bodyErr != nil {
				return bodyErr
			}
			t.queue(t.sql.Tune()...)
			t.takeTriggerAccess()
			result, err := t.release([]release{releaseOf(settlement)}, true)
			if err == nil && result.owned == 0 {
				return errNotOwned
			}
			return err
		})
		unknown := errors.Is(err, engine.ErrOutcomeUnknown)
		inDoubt = inDoubt || unknown
		// A deadline of the job's own closes its connection too, but is the job's failure.
		ownDeadline := errors.Is(bodyErr, context.DeadlineExceeded) && ctx.Err() == nil
		switch {
		case err == nil:
			return true, nil
		case errors.Is(err, errNotOwned):
			return false, nil
		case ownDeadline || !unknown && !isTransient(err), !backOff(ctx, attempt):
			return false, err
		}
	}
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
