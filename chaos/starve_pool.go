package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

// Jobs that use the pool show that it is taken: they pile up. A scheduler that shares it with them falls silent instead.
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
			_ = journal.SleepUntil(ctx, (in.record.From+in.until())/2)
			waiting := in.tally().InFlight
			var silence stillness
			in.watch(ctx, func() {
				t := in.tally()
				waiting = min(waiting, t.InFlight)
				if t.running > t.frozen {
					silence.see(t.successes())
				}
			})
			switch {
			case waiting > usual:
				in.conclude(true, "jobs in flight rose from at most %d to at least %d, while %s went through",
					usual, waiting, english.Count(in.tally().Checkins-before.Checkins, "check-in"))
			case silence.length() > in.Lease/2: // A healthy node checks in more often than that.
				in.conclude(true, "no claim or check-in succeeded for %v", silence.length())
			default:
				in.conclude(false, "no jobs piled up; the load needs jobs that are transactional or hold a connection, and the node free workers")
			}
		}
		return errors.Join(err, in.each(func(node int) error { return in.node(node).starved.leave(holding(node, false)) }))
	},
}
