package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

var terminate = fault{
	kind: "terminate", needs: needThrowaway, impact: journal.CutsOff,
	inject: func(ctx context.Context, in *injection) error {
		const patience = 2 * time.Second
		before := in.catchBusy(ctx)
		doomed, err := in.connections(ctx)
		if err != nil {
			return err
		}
		if doomed, err = in.withoutOwn(ctx, doomed); err != nil {
			return err
		}
		for _, id := range doomed {
			statement := in.pick(byDialect{schema.Postgres: "SELECT pg_terminate_backend(%d)", schema.MySQL: "KILL CONNECTION %d"})
			_, _ = in.DB.ExecContext(ctx, fmt.Sprintf(statement, id)) // It may have ended by itself. The list below decides.
		}
		gone := awaitEvery(ctx, queryEvery, journal.Now()+patience, func() bool {
			open, err := in.connections(ctx)
			return err == nil && !slices.ContainsFunc(open, func(id int64) bool { return slices.Contains(doomed, id) })
		})
		if gone {
			in.conclude(len(doomed) > 0, "the server ended %s with %s in flight", english.Count(len(doomed), "connection"), english.Count(before.InFlight, "job"))
		} else {
			in.conclude(false, "the server still listed some of %s", english.Count(len(doomed), "terminated connection"))
		}
		return nil
	},
}

// connections lists the clients of this database.
func (r *run) connections(ctx context.Context) ([]int64, error) {
	return column[int64](ctx, r.DB, r.pick(byDialect{
		schema.Postgres: "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'",
		schema.MySQL:    "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = DATABASE()",
	}))
}

// withoutOwn leaves out the harness's connections. It asks each in the pool for its id, and so needs no mark
// on the nodes' connections, whichever scheduler they belong to.
func (r *run) withoutOwn(ctx context.Context, ids []int64) ([]int64, error) {
	var own []int64
	for range r.DB.Stats().OpenConnections + 1 {
		conn, err := r.DB.Conn(ctx)
		if err != nil {
			return nil, err
		}
		defer conn.Close() // Only at the end, or the pool would hand out the same one again.
		id, err := r.connectionID(ctx, conn)
		if err != nil {
			return nil, err
		}
		if own = append(own, id); r.DB.Stats().Idle == 0 {
			break
		}
	}
	return slices.DeleteFunc(ids, func(id int64) bool {
		_, outsider := r.outsiders.Load(id)
		return outsider || slices.Contains(own, id)
	}), nil
}
