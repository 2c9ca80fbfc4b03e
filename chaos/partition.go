package chaos

import (
	"context"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

// In a partition nothing passes, not even a close, so the server keeps the node's locks. Afterwards
// everything arrives late, as it does when TCP retransmits.
var partition = fault{
	kind: "partition", keys: []string{"node", "for"}, needs: needProxy, impact: journal.CutsOff,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		defer in.cutOff()()
		var silence stillness
		seen := in.disturb(disturbance{blocks: true}, func() {
			in.watch(ctx, func() { silence.see(in.tally().successes()) })
		})
		in.conclude(seen.heldBytes > 0 && silence.settled(),
			"with %s in flight, the proxy held back %s; no claim or check-in succeeded for %v",
			english.Count(before.InFlight, "job"), english.Count(seen.heldBytes, "byte"), silence.length())
		return nil
	},
}
