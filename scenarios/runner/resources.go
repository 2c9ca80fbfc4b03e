package runner

import (
	"context"
	"runtime"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/processor"
	"github.com/qbench/qbench/scenarios/result"
)

const memoryEvery = 250 * time.Millisecond

// sampleResources lasts as long as the load, and records what the nodes and the harness used meanwhile.
func (r *run) sampleResources(ctx context.Context) error {
	if err := journal.SleepUntil(ctx, r.record.Began); err != nil {
		return err
	}
	used := &r.record.Resources
	from, before := journal.Now(), processor.Own()
	for tenth := range 10 {
		end := r.record.Began + r.scenario.Duration*time.Duration(tenth+1)/10
		var most uint64
		for sampled := false; !sampled || journal.Now() < end; sampled = true {
			if err := journal.SleepUntil(ctx, min(journal.Now()+memoryEvery, end)); err != nil {
				return err
			}
			most = max(most, r.nodes.MostMemory())
		}
		used.NodeMemoryByTenthMB = append(used.NodeMemoryByTenthMB, result.Megabytes(most))
		used.NodeMemoryMB = max(used.NodeMemoryMB, result.Megabytes(most))
	}
	used.HarnessCPU = float64(processor.Own()-before) / float64(journal.Now()-from) / float64(runtime.GOMAXPROCS(0))
	return nil
}
