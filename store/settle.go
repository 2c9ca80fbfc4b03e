package store

import (
	"context"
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
		blocks: fire.Job.Nonconcurrent && !dueBy(fire.Next, fire.Claimed),
	}
	if r.saveData {
		r.data = encodeData(fire.Job.Data, nil)
	}
	return r
}

func (m *member) Settle(ctx context.Context, settlements []engine.Settlement) (engine.Settled, error) {
	var result released
	err := m.transact(ctx, m.firing, func(t *tx) (err error) {
		result, err = t.release(each(settlements, releaseOf), dialect.ExclusiveIfFree)
		return err
	})
	if err != nil {
		return engine.Settled{}, fmt.Errorf("settle: %w", err)
	}
	return engine.Settled{
		Requeued: result.requeued[m.config.Instance],
		Deferred: where(settlements, func(s engine.Settlement) bool { return result.deferred[s.Fire.ID] }),
	}, nil
}

func (m *member) CheckData(data engine.Data) error {
	return m.checkData(schema.JobDetails, data, len(encodeData(data, nil)))
}
