package chaos

import (
	"context"
	"errors"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

// Connections stay open, as they do when a writer is demoted to a replica.
var readOnly = fault{
	kind: "read-only", keys: []string{"for"}, needs: needThrowaway | needReadOnly, impact: journal.CutsOff,
	inject: func(ctx context.Context, in *injection) error {
		before := in.catchBusy(ctx)
		defer in.outage()()
		err := in.readOnly.enter(func() error { return in.setReadOnly(ctx, true) })
		if err == nil {
			in.hold(ctx)
			failed := in.tally().failures() - before.failures()
			in.conclude(failed > 0, "the server refused a write while it answered reads, and %d claims or check-ins failed", failed)
		}
		return errors.Join(err, in.readOnly.leave(func() error {
			await(in.healing, in.end+healTime, in.crashed.vacant)
			return in.setReadOnly(in.healing, false)
		}))
	},
}

var readOnlySwitch = map[schema.Dialect]map[bool][]string{
	schema.Postgres: {
		true:  {"ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()"},
		false: {"ALTER SYSTEM RESET default_transaction_read_only", "SELECT pg_reload_conf()"},
	},
	schema.MySQL: {
		true:  {"SET GLOBAL super_read_only = ON"},
		false: {"SET GLOBAL read_only = OFF"},
	},
}

// setReadOnly returns once a write shows the change.
func (r *run) setReadOnly(ctx context.Context, on bool) error {
	return persist(ctx, func() error {
		for _, statement := range readOnlySwitch[r.Layout.Dialect][on] {
			if _, err := r.DB.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		_, refused := r.DB.ExecContext(ctx, r.sql("DELETE FROM {LOCKS} WHERE 1 = 0"))
		switch {
		case !on:
			return refused
		case refused == nil:
			return errors.New("the server still accepts writes")
		default:
			return r.DB.PingContext(ctx)
		}
	})
}
