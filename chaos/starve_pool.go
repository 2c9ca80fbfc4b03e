package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// Only transactional jobs use the pool, so only they can show that it is taken: they pile up.
var starvePool = fault{
	kind: "starve-pool", keys: []string{"node", "for"}, impact: journal.Slows,
	inject: func(ctx context.Context, in *injection) error {
		const baseline = 300 * time.Millisecond
		usual := 0
		await(ctx, journal.Now()+baseline, func() bool {
			usual = max(usual, in.tally().InFlight)
			return false
		})
		in.record.From = journal.Now()
		before := in.tally()
		holding := func(node int, hold bool) func() error {
			return func() error {
				return in.ifRunning(node, func(node int) error { return in.Nodes.HoldConnections(node, hold) })
			}
		}
		err := in.each(func(node int) error { return in.node(node).starved.enter(holding(node, true)) })
		if err == nil {
			sleepUntil(ctx, (in.record.From+in.until())/2)
			waiting := in.tally().InFlight
			in.watch(ctx, func() { waiting = min(waiting, in.tally().InFlight) })
			if waiting > usual {
				in.conclude(true, "jobs in flight rose from at most %d to at least %d, while %s went through",
					usual, waiting, count(in.tally().Checkins-before.Checkins, "check-in"))
			} else {
				in.conclude(false, "no jobs piled up; the load needs transactional jobs, and the node free workers")
			}
		}
		return errors.Join(err, in.each(func(node int) error { return in.node(node).starved.leave(holding(node, false)) }))
	},
}
