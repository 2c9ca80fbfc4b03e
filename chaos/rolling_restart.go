package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

var rollingRestart = fault{
	kind: "rolling-restart", keys: []string{"for"}, impact: journal.Harmless,
	inject: func(ctx context.Context, in *injection) error {
		nodes := in.victims()
		turn := (in.until() - in.record.From) / time.Duration(len(nodes))
		var restarted, inFlight int
		for i, node := range nodes {
			if journal.SleepUntil(ctx, in.record.From+time.Duration(i)*turn) != nil {
				return ctx.Err()
			}
			before := in.Nodes.Status(node)
			err := in.stopGracefully(ctx, node)
			stopped := !in.Nodes.Status(node).Running
			if err = errors.Join(err, in.bringUp(node)); err != nil {
				return fmt.Errorf("node %d: %w", node, err)
			}
			if before.Running && stopped && in.Nodes.Status(node).Running {
				restarted++
				inFlight += before.InFlight
			}
		}
		in.conclude(restarted == len(nodes), "%d of %s stopped and checked in again in turn, with %s in flight",
			restarted, english.Count(len(nodes), "node"), english.Count(inFlight, "job"))
		return nil
	},
}
