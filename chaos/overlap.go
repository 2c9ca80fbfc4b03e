package chaos

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// condition is a state that overlapping faults share. The first to come brings it about, and the last ends it.
type condition struct {
	mu      sync.Mutex
	holders int
}

// enter must be followed by leave, even if it fails.
func (c *condition) enter(apply func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holders++; c.holders > 1 {
		return nil
	}
	return apply()
}

func (c *condition) leave(undo func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holders--; c.holders > 0 {
		return nil
	}
	return undo()
}

func (c *condition) vacant() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.holders == 0
}

// nodeState is what the faults now active have done to one node.
type nodeState struct {
	down, frozen, starved condition
	clock                 nodeClock
	// cutOff counts the faults that keep it from reaching the database.
	cutOff atomic.Int32
}

func (r *run) node(number int) *nodeState { return &r.nodes[number-1] }

// cutOff marks the victims as unable to check in, until the function that it returns is called.
func (in *injection) cutOff() (restore func()) {
	add := func(delta int32) {
		for _, node := range in.victims() {
			in.node(node).cutOff.Add(delta)
		}
	}
	add(1)
	return func() { add(-1) }
}

// takeDown ends a node's process in the given way, if it has one. bringUp must follow, even if it fails.
func (r *run) takeDown(node int, end func() error) error {
	_ = r.node(node).down.enter(func() error { return nil }) // A kill must not wait behind a graceful stop.
	if !r.Nodes.Status(node).Running {
		return nil
	}
	return end()
}

// bringUp starts a node unless another fault keeps it down. It first waits until the node could check in.
func (r *run) bringUp(node int) error {
	state := r.node(node)
	await(r.healing, r.end+healTime, func() bool { return state.cutOff.Load() == 0 && r.outages.Load() == 0 })
	return state.down.leave(func() error { return r.Nodes.Start(r.healing, node) })
}

// stopGracefully lets a stop finish even after an interruption, as half a stop is a kill.
func (r *run) stopGracefully(ctx context.Context, node int) error {
	return r.takeDown(node, func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return r.Nodes.Stop(r.healing, node)
	})
}

// outage marks the server as down or read-only, until the function that it returns is called.
func (r *run) outage() (over func()) {
	r.outages.Add(1)
	return func() { r.outages.Add(-1) }
}

func (r *run) awaitNoOutage(ctx context.Context) {
	await(ctx, r.end+healTime, func() bool { return r.outages.Load() == 0 })
}

// whenWritable persists with a step, each time once no fault has the server down or read-only.
func (r *run) whenWritable(ctx context.Context, step func() error) error {
	return persist(ctx, func() error {
		r.awaitNoOutage(ctx)
		return step()
	})
}

// persist tries a step several times, as another fault may break its connection at any moment.
func persist(ctx context.Context, step func() error) (err error) {
	const attempts, pause = 10, 100 * time.Millisecond
	for range attempts {
		if err = step(); err == nil || journal.SleepUntil(ctx, journal.Now()+pause) != nil {
			break
		}
	}
	return err
}
