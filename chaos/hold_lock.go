package chaos

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
)

var holdLock = fault{
	kind: "hold-lock", keys: []string{"for"}, needs: needServer, impact: journal.Slows,
	inject: func(ctx context.Context, in *injection) error {
		row := in.sql("SELECT 1 FROM {LOCKS} WHERE SCHED_NAME = ? AND LOCK_NAME = 'TRIGGER_ACCESS'")
		return in.asOutsider(ctx, sql.LevelReadCommitted, func(tx outsider) error {
			inTime, cancel := context.WithTimeout(ctx, in.until()-journal.Now())
			defer cancel()
			if _, err := single[int64](inTime, tx, row+" FOR UPDATE", in.Scheduler); err != nil {
				return fmt.Errorf("lock the TRIGGER_ACCESS row: %w", err)
			}
			locked, err := in.isLocked(ctx, row, in.Scheduler)
			if err != nil {
				return err
			}
			if !locked {
				in.conclude(false, "a second connection could still lock TRIGGER_ACCESS")
				return nil
			}
			before := in.tally()
			in.hold(ctx)
			in.conclude(true, "a second connection was refused TRIGGER_ACCESS; nodes started %s while it was held",
				english.Count(in.tally().Starts-before.Starts, "job"))
			return nil
		})
	},
}
