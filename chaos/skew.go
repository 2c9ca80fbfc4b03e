package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

const (
	// leastStep is the least change to a clock that can be told from noise.
	leastStep = 50 * time.Millisecond
	mostStep  = 30 * 24 * time.Hour
)

var skew = fault{
	kind: "skew", keys: []string{"node", "for", "by", "drift"}, impact: journal.Harmless,
	validate: func(s Spec) error {
		if s.By == 0 && s.Drift != 0 {
			return field.Between("drift", s.Drift, -0.5, 0.5)
		}
		return cmp.Or(validateStep(s), field.Between("drift", s.Drift, -0.5, 0.5))
	},
	amount: func(s Spec) string {
		if s.By == 0 {
			return fmt.Sprintf("%+.3g%%", 100*s.Drift)
		}
		return signed(s.By)
	},
	inject: func(ctx context.Context, in *injection) error {
		err := in.each(func(node int) error { return in.changeClock(ctx, node, true) })
		if err == nil {
			in.watchClocks(ctx)
		}
		return errors.Join(err, in.each(func(node int) error { return in.changeClock(in.healing, node, false) }))
	},
}

func validateStep(s Spec) error {
	if size := s.By.Abs(); size < leastStep || size > mostStep {
		return field.Errorf("by", "needs a step from %v to %v in either direction, such as 8m or -8m", leastStep, mostStep)
	}
	return nil
}

// nodeClock holds the skews now active on a node. They add up.
type nodeClock struct {
	mu    sync.Mutex
	skews []*injection
}

func (c *nodeClock) sum() (offset time.Duration, drift float64) {
	for _, skew := range c.skews {
		offset += skew.By + skew.drifted()
		drift += skew.Drift
	}
	return offset, drift
}

func (in *injection) drifted() time.Duration {
	return time.Duration(in.Drift * float64(journal.Now()-in.record.From))
}

func (in *injection) changeClock(ctx context.Context, node int, apply bool) error {
	clock := &in.node(node).clock
	clock.mu.Lock()
	defer clock.mu.Unlock()
	if apply {
		clock.skews = append(clock.skews, in)
	} else {
		clock.skews = slices.DeleteFunc(clock.skews, func(other *injection) bool { return other == in })
	}
	offset, drift := clock.sum()
	return in.Nodes.SetClock(ctx, node, offset, drift)
}

// watchClocks looks for each victim to report the expected clock, to within a tenth of the step and of the drift.
func (in *injection) watchClocks(ctx context.Context) {
	confirmed := map[int]time.Duration{}
	victims := in.victims()
	in.watch(ctx, func() {
		size := in.By.Abs()
		if in.Drift != 0 {
			size = min(in.drifted().Abs(), cmp.Or(size, mostStep))
		}
		for _, node := range victims {
			clock := &in.node(node).clock
			if size < leastStep || !clock.mu.TryLock() {
				continue
			}
			expected, _ := clock.sum()
			clock.mu.Unlock()
			if s := in.Nodes.Status(node); s.Running && (s.ClockOffset-expected).Abs() <= size/10 {
				confirmed[node] = s.ClockOffset
			}
		}
	})
	for _, node := range victims {
		offset, ok := confirmed[node]
		if !ok {
			in.conclude(false, "node %d never reported the skewed clock; its last was %s from the machine's",
				node, signed(brief(in.Nodes.Status(node).ClockOffset)))
			return
		}
		in.conclude(true, "node %d reported a clock %s from the machine's", node, signed(offset.Round(time.Millisecond)))
	}
}
