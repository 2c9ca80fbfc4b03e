package chaos

import (
	"context"
	"errors"

	"github.com/qbench/qbench/internal/journal"
)

// A graceful stop leaves no claims, so it excuses nothing.
var stop = fault{
	kind: "stop", keys: []string{"node", "for"}, impact: journal.Harmless,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		err := in.each(func(node int) error { return in.stopGracefully(ctx, node) })
		if err == nil {
			in.concludeEnded("a graceful stop", before)
			in.hold(ctx)
		}
		return errors.Join(err, in.each(in.bringUp))
	},
}
