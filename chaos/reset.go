package chaos

import (
	"context"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

var reset = fault{
	kind: "reset", keys: []string{"node", "for"}, needs: needProxy, impact: journal.CutsOff,
	inject: func(ctx context.Context, in *injection) error {
		defer in.cutOff()()
		before := in.tally()
		seen := in.disturb(disturbance{resets: true}, func() { in.hold(ctx) })
		in.conclude(seen.cut > 0, "the proxy cut %s, and %d claims or check-ins failed",
			english.Count(seen.cut, "connection"), in.tally().failures()-before.failures())
		return nil
	},
}
