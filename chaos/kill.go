package chaos

import (
	"context"
	"errors"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

var kill = fault{
	kind: "kill", keys: []string{"node", "for"}, impact: journal.Kills,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		err := in.each(in.kill)
		if err == nil {
			in.concludeEnded("SIGKILL", before)
			in.hold(ctx)
		}
		return errors.Join(err, in.each(in.bringUp))
	},
}

func (r *run) kill(node int) error {
	return r.takeDown(node, func() error { return r.Nodes.Kill(node) })
}

// concludeEnded looks whether the victims that ran before have ended.
func (in *injection) concludeEnded(how string, before tally) {
	switch left := in.tally().running; {
	case before.running == 0:
		in.conclude(false, "no process was running")
	case left > 0:
		in.conclude(false, "%s still ran after %s", english.Count(left, "process"), how)
	default:
		in.conclude(true, "%s ended %s with %s in flight", how, english.Count(before.running, "process"), english.Count(before.InFlight, "job"))
	}
}
