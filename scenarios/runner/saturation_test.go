package runner_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

// overloaded has 20,000 occurrences, of which its workers can start 500 a second.
const overloaded = `
duration: 2s
saturate: true
cluster: {nodes: 1, workers: 5, lease: 1m}
load:
  - {type: simple, triggers: 48, every: 5ms, work: 10ms}
  - {type: simple, triggers: 2, every: 5ms, work: 10ms, nonconcurrent: true}
`

// starvesSerialJobs never claims a trigger of a non-concurrent job, and leaves its row in good order.
type starvesSerialJobs struct{ engine.Store }

func openStarving(ctx context.Context, driver dialect.Driver, options store.Options, clock engine.Clock) (engine.Store, error) {
	inner, err := node.PlainStore(ctx, driver, options, clock)
	return starvesSerialJobs{inner}, err
}

func (s starvesSerialJobs) Member(config engine.MemberConfig) (engine.Member, error) {
	config.JobTypes = slices.DeleteFunc(slices.Clone(config.JobTypes), func(name string) bool { return strings.Contains(name, "Serial") })
	return s.Store.Member(config)
}

func TestSaturationPassesWithItsBacklog(t *testing.T) {
	t.Parallel()
	run, _ := runOne(t, anyDatabase(t), plain, scenario(t, overloaded))
	c := run.Counts
	if run.Verdict != result.Pass || !*run.Saturated || c.Expected != 20_000 || c.Fired+c.Pending != c.Expected || c.Pending < 15_000 {
		t.Errorf("got %s", describe(run))
	}
	used := run.Resources
	if used.LoadingMS <= 0 || used.HarnessCPU <= 0 || len(used.NodeMemoryByTenthMB) != 10 ||
		slices.Min(used.NodeMemoryByTenthMB) < 1 || slices.Max(used.NodeMemoryByTenthMB) != used.NodeMemoryMB {
		t.Errorf("it used %+v", used)
	}
}

func TestSaturationCatchesStarvedTriggers(t *testing.T) {
	t.Parallel()
	run, _ := runOne(t, anyDatabase(t), "starves", scenario(t, overloaded))
	if run.Verdict != result.Violated || run.Counts.Stuck != 2 {
		t.Errorf("got %s", describe(run))
	}
}
