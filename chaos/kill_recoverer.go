package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

// It kills a node, and then the next one in the middle of recovering the first. To be sure which node
// recovers, it stops all the others gracefully. In the end it starts them all again.
var killRecoverer = fault{
	kind: "kill-recoverer", keys: []string{"node"}, needs: needThrowaway, oneNode: true, fewestNodes: 2, impact: journal.Kills,
	inject: func(ctx context.Context, in *injection) error {
		first := int(in.Node)
		second := first%len(in.nodes) + 1
		others := slices.DeleteFunc(in.everyNode(), func(node int) bool { return node == first || node == second })

		in.catchBusy(ctx)
		instance := in.Nodes.Status(first).Instance
		down := append([]int{first}, others...)
		err := errors.Join(in.kill(first), eachOf(others, func(node int) error { return in.stopGracefully(ctx, node) }))
		if err == nil {
			err = in.stallRecovery(ctx, instance, func(rows int) error {
				down = append(down, second)
				alone := in.Nodes.Status(second).Running && !in.Nodes.Status(first).Running
				in.sequels = append(in.sequels, journal.Fault{
					Kind: in.record.Kind, Label: fmt.Sprintf("kill recovering node %d", second),
					Nodes: []int{second}, Impact: journal.Kills, From: journal.Now(),
				})
				err := in.kill(second)
				if !alone || in.Nodes.Status(second).Running {
					in.conclude(false, "node %d did not end while it alone was recovering", second)
					return err
				}
				in.conclude(true, "node %d was killed %v after node %d, while its recovery waited for %s",
					second, (journal.Now() - in.record.From).Round(time.Millisecond), first, english.Count(rows, "fired row"))
				return err
			})
		}
		return errors.Join(err, eachOf(down, in.bringUp))
	},
}

// stallRecovery locks an instance's fired rows, and calls stalled once a recovery waits for them.
func (in *injection) stallRecovery(ctx context.Context, instance string, stalled func(rows int) error) error {
	// Until then the dead node's last statements may still hold rows, or delete them.
	_ = journal.SleepUntil(ctx, in.record.From+in.Lease/4)
	entries, err := column[string](ctx, in.DB,
		in.sql("SELECT ENTRY_ID FROM {FIRED_TRIGGERS} WHERE SCHED_NAME = ? AND INSTANCE_NAME = ?"), in.Scheduler, instance)
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		in.conclude(false, "the first node left nothing to recover")
		return nil
	}
	return in.asOutsider(ctx, sql.LevelReadCommitted, func(tx outsider) error {
		lock := in.sql("SELECT 1 FROM {FIRED_TRIGGERS} WHERE SCHED_NAME = ? AND ENTRY_ID = ? FOR UPDATE")
		for _, entry := range entries {
			if _, err := column[int64](ctx, tx, lock, in.Scheduler, entry); err != nil {
				return err
			}
		}
		waiters := in.pick(byDialect{
			schema.Postgres: fmt.Sprintf("SELECT COUNT(*) FROM pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid))", tx.id),
			// MySQL and MariaDB have no table of blockers in common. With one node left, it waits for nobody else for long.
			schema.MySQL: "SELECT COUNT(*) FROM information_schema.INNODB_TRX WHERE trx_state = 'LOCK WAIT'",
		})
		// No node may be taken for dead much sooner, so an earlier wait is not a recovery's.
		_ = journal.SleepUntil(ctx, in.record.From+in.Lease*3/4)
		sightings := 0
		if !awaitEvery(ctx, queryEvery, in.record.From+5*in.Lease, func() bool {
			sightings++
			if n, err := single[int64](ctx, in.DB, waiters); err != nil || n == 0 {
				sightings = 0
			}
			return sightings == 2
		}) {
			in.conclude(false, "no recovery waited for the first node's fired rows")
			return nil
		}
		return stalled(len(entries))
	})
}
