package chaos

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

const defaultHeldTriggers = 50

var holdTriggers = fault{
	kind: "hold-triggers", keys: []string{"for", "count"}, needs: needServer, impact: journal.Slows,
	validate: func(s Spec) error { return field.Between("count", cmp.Or(s.Count, defaultHeldTriggers), 1, 10_000) },
	inject: func(ctx context.Context, in *injection) error {
		row := in.sql("SELECT NEXT_FIRE_TIME FROM {TRIGGERS} WHERE SCHED_NAME = ? AND TRIGGER_NAME = ? AND TRIGGER_GROUP = ?")
		return in.asOutsider(ctx, sql.LevelReadCommitted, func(tx outsider) (err error) {
			var held int
			var first triggerKey
			var firstDue int64
			// In a backlog, claims may have all the next triggers at any one moment.
			await(ctx, in.until(), func() bool {
				held, first, firstDue, err = in.lockNextDue(ctx, tx, row)
				return held > 0 || err != nil
			})
			if err != nil {
				return err
			}
			in.conclude(false, "none of %s came due while held", english.Count(held, "locked trigger"))
			awaitEvery(ctx, queryEvery, in.until(), func() bool {
				if now, err := in.databaseNow(ctx); err != nil || held == 0 || now < firstDue {
					return false
				}
				if locked, err := in.isLocked(ctx, row, in.Scheduler, first.name, first.group); err == nil && locked {
					in.conclude(true, "%s held; the first came due, and a second connection was refused it", english.Count(held, "trigger row"))
				}
				return in.record.TookEffect
			})
			in.hold(ctx)
			return nil
		})
	},
}

type triggerKey struct{ name, group string }

// lockNextDue returns how many rows it locked, and the one of them that is due first.
func (in *injection) lockNextDue(ctx context.Context, tx outsider, row string) (held int, first triggerKey, firstDue int64, err error) {
	keys, err := in.nextDue(ctx, cmp.Or(in.Count, defaultHeldTriggers))
	// By primary key, or MySQL would lock more than it returns. Never waiting, so as not to deadlock with a claim.
	for _, key := range keys {
		var due []int64
		if due, err = column[int64](ctx, tx, row+" AND NEXT_FIRE_TIME > 0 FOR UPDATE SKIP LOCKED", in.Scheduler, key.name, key.group); err != nil {
			break
		}
		if held += len(due); len(due) > 0 && (firstDue == 0 || due[0] < firstDue) {
			first, firstDue = key, due[0]
		}
	}
	return held, first, firstDue, err
}

func (in *injection) nextDue(ctx context.Context, limit int) ([]triggerKey, error) {
	rows, err := in.DB.QueryContext(ctx, in.sql(`SELECT TRIGGER_NAME, TRIGGER_GROUP FROM {TRIGGERS}
		WHERE SCHED_NAME = ? AND TRIGGER_STATE = 'WAITING' ORDER BY NEXT_FIRE_TIME LIMIT ?`), in.Scheduler, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var keys []triggerKey
	for rows.Next() {
		var key triggerKey
		if err := rows.Scan(&key.name, &key.group); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}
