package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

var dbCrash = fault{
	kind: "db-crash", keys: []string{"for"}, needs: needThrowaway | needCrash, impact: journal.CutsOff,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		defer in.outage()()
		err := in.crashed.enter(func() error { return in.Server.Crash(in.healing) })
		var refused error
		if err == nil {
			refused = in.DB.PingContext(ctx)
			in.hold(ctx)
		}
		restarting := journal.Now()
		err = errors.Join(err, in.crashed.leave(func() error {
			in.restarting.Store(true)
			defer in.restarting.Store(false)
			if err := in.Server.Restart(in.healing); err != nil {
				return err
			}
			// This also clears the pool of connections to the old process.
			return persist(in.healing, func() error { return in.DB.PingContext(in.healing) })
		}))
		if refused == nil {
			in.conclude(false, "the server still answered")
		} else {
			in.conclude(true, "the server stopped answering with %s in flight, %d claims or check-ins failed, and it restarted in %v",
				english.Count(before.InFlight, "job"), in.tally().failures()-before.failures(), (journal.Now() - restarting).Round(time.Millisecond))
		}
		return err
	},
}
