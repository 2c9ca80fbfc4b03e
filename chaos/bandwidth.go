package chaos

import (
	"context"
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

var bandwidth = fault{
	kind: "bandwidth", keys: []string{"node", "for", "rate"}, needs: needProxy, impact: journal.Slows,
	validate: func(s Spec) error { return field.Between("rate", s.Rate, 1000, 10_000_000_000) },
	amount:   func(s Spec) string { return fmt.Sprintf("%d kB/s", s.Rate/1000) },
	inject: func(ctx context.Context, in *injection) error {
		seen := in.disturb(disturbance{rate: in.Rate}, func() { in.hold(ctx) })
		in.gradeWait(seen)
		perNode := float64(slices.Max(seen.delivered[:])) / float64(len(in.victims()))
		use := perNode / (journal.Now() - in.record.From).Seconds() / float64(in.Rate)
		// A limit far above the traffic has tested nothing. Bytes already on their way may exceed it a little.
		in.conclude(use >= 0.02 && use <= 1.5, "the busier direction used %.0f%% of the limit, and bytes waited up to %v",
			100*use, brief(seen.longestWait))
		return nil
	},
}
