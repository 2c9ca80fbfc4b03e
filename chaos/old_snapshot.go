package chaos

import (
	"context"
	"database/sql"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

// An open snapshot keeps the server from clearing away old row versions, in every table.
var oldSnapshot = fault{
	kind: "old-snapshot", keys: []string{"for"}, needs: needThrowaway, impact: journal.Slows,
	inject: func(ctx context.Context, in *injection) error {
		return in.withSnapshot(ctx, func(tx outsider, then int64) error {
			in.conclude(false, "no check-in moved on while the snapshot was open")
			before := in.tally()
			proved := awaitEvery(ctx, queryEvery, in.until(), func() bool {
				now, errNow := in.lastCheckin(ctx, in.DB)
				still, errStill := in.lastCheckin(ctx, tx)
				return errNow == nil && errStill == nil && now != then && still == then
			})
			in.hold(ctx)
			if proved {
				in.conclude(true, "the snapshot kept its old view as check-ins moved on; nodes started %s meanwhile",
					english.Count(in.tally().Starts-before.Starts, "job"))
			}
			return nil
		})
	},
}

// withSnapshot reads the small state table, so that it holds up no change to the indexes of the others.
func (in *injection) withSnapshot(ctx context.Context, during func(tx outsider, lastCheckin int64) error) error {
	return in.asOutsider(ctx, sql.LevelRepeatableRead, func(tx outsider) error {
		then, err := in.lastCheckin(ctx, tx)
		if err != nil {
			return err
		}
		return during(tx, then)
	})
}

func (in *injection) lastCheckin(ctx context.Context, db querier) (int64, error) {
	return single[int64](ctx, db, in.sql("SELECT COALESCE(MAX(LAST_CHECKIN_TIME), 0) FROM {SCHEDULER_STATE}"))
}
