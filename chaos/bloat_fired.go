package chaos

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

const (
	defaultDeadRows = 50_000
	deadRowBatch    = 1000
)

var bloatFired = fault{
	kind: "bloat-fired", keys: []string{"for", "count"}, needs: needThrowaway, impact: journal.Slows,
	validate: func(s Spec) error { return field.Between("count", cmp.Or(s.Count, defaultDeadRows), 1, 10_000_000) },
	inject: func(ctx context.Context, in *injection) error {
		onFired := func(ix schema.Index) bool { return ix.Table == schema.FiredTriggers }
		err := in.withoutIndexes(ctx, onFired, func(dropped int) error {
			// The snapshot keeps the server from reclaiming the rows.
			return in.withSnapshot(ctx, func(outsider, int64) error {
				want, dead := cmp.Or(in.Count, defaultDeadRows), 0
				for dead < want && journal.Now() < in.until() {
					n, err := in.leaveDeadRows(ctx, dead, min(want-dead, deadRowBatch))
					if err != nil {
						return err
					}
					dead += n
				}
				in.conclude(dead == want, "the fired table lost %s, and the server deleted %s, of %s wanted, from it under an open snapshot",
					english.Count(dropped, "index"), english.Count(dead, "row"), english.Sprintf("%d", want))
				in.hold(ctx)
				return nil
			})
		})
		if in.Layout.Dialect != schema.Postgres {
			return err // InnoDB purges by itself.
		}
		// Giving the space back would lock the table against the nodes.
		return errors.Join(err, in.undoInSQL("VACUUM (TRUNCATE off) {FIRED_TRIGGERS}"))
	},
}

// leaveDeadRows inserts and deletes rows in one transaction, so that no node ever sees them.
func (in *injection) leaveDeadRows(ctx context.Context, from, n int) (deleted int, err error) {
	const digits = "(SELECT 0 AS d UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 " +
		"UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	prefix := fmt.Sprintf("planted%08d", from)
	err = in.inTransaction(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, in.sql(fmt.Sprintf(`INSERT INTO {FIRED_TRIGGERS}
			(SCHED_NAME, ENTRY_ID, TRIGGER_NAME, TRIGGER_GROUP, INSTANCE_NAME, FIRED_TIME, SCHED_TIME, PRIORITY, STATE)
			SELECT ?, CONCAT('%s', a.d, b.d, c.d), 'planted', 'planted', 'planted', 0, 0, 0, 'ACQUIRED'
			FROM %[2]s a, %[2]s b, %[2]s c WHERE a.d * 100 + b.d * 10 + c.d < %d`, prefix, digits, n)), in.Scheduler)
		if err != nil {
			return err
		}
		outcome, err := tx.ExecContext(ctx, in.sql("DELETE FROM {FIRED_TRIGGERS} WHERE SCHED_NAME = ? AND ENTRY_ID BETWEEN ? AND ?"),
			in.Scheduler, prefix+"000", prefix+"999")
		if err != nil {
			return err
		}
		rows, err := outcome.RowsAffected()
		if deleted = int(rows); err == nil && deleted != n {
			err = fmt.Errorf("deleted %d of %d rows", deleted, n)
		}
		return err
	})
	return deleted, err
}
