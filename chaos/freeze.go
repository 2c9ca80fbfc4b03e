package chaos

import (
	"context"
	"errors"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

// On SQLite a frozen node would hold the one write lock, and stall all the others.
var freeze = fault{
	kind: "freeze", keys: []string{"node", "for"}, needs: needServer, impact: journal.Freezes,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		err := in.each(func(node int) error {
			return in.node(node).frozen.enter(func() error { return in.ifRunning(node, in.Nodes.Freeze) })
		})
		if err == nil {
			var silence stillness
			in.watch(ctx, func() {
				if t := in.tally(); t.frozen > 0 && t.frozen == t.running {
					silence.see(t.Starts + t.successes() + t.failures())
				}
			})
			if silence.settled() {
				in.conclude(true, "SIGSTOP held %s with %s in flight, silent for %v",
					english.Count(before.running, "process"), english.Count(before.InFlight, "job"), silence.length())
			} else {
				in.conclude(false, "no process was seen to be stopped and silent")
			}
		}
		return errors.Join(err, in.each(func(node int) error {
			return in.node(node).frozen.leave(func() error { return in.ifRunning(node, in.Nodes.Thaw) })
		}))
	},
}

// ifRunning acts on a node's process. That it has none, or loses it meanwhile to another fault, is no error.
func (r *run) ifRunning(node int, act func(node int) error) error {
	if !r.Nodes.Status(node).Running {
		return nil
	}
	if err := act(node); err != nil && r.Nodes.Status(node).Running {
		return err
	}
	return nil
}
