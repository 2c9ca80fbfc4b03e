package scratch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/qbench/qbench/schema"
)

// silence is how long a run's heartbeat must stand still before the run counts as ended.
const silence = 10 * beatEvery

// Clean drops the marked tables of runs that have ended. It returns the prefixes that it dropped,
// and those that it left because their runs are alive.
func Clean(ctx context.Context, db *sql.DB, dialect schema.Dialect) (dropped, alive []string, err error) {
	marks, err := findTables(ctx, db, dialect, markColumn)
	if err != nil {
		return nil, nil, err
	}
	var runs []schema.Layout
	var before []int64
	for _, t := range marks {
		if prefix, ours := t.prefixOf(mark); ours && t.local {
			run := schema.Layout{Dialect: dialect, Prefix: prefix}
			runs, before = append(runs, run), append(before, heartbeat(ctx, db, run))
		}
	}
	if len(runs) > 0 {
		if err := wait(ctx, silence); err != nil {
			return nil, nil, err
		}
	}
	for i, run := range runs {
		if heartbeat(ctx, db, run) != before[i] || dialect == schema.SQLite && processLives(ctx, db, run) {
			alive = append(alive, run.Prefix)
			continue
		}
		if err := drop(ctx, db, run); err != nil {
			return dropped, alive, fmt.Errorf("drop %s*: %w", run.Prefix, err)
		}
		dropped = append(dropped, run.Prefix)
	}
	return dropped, alive, nil
}

// heartbeat gives a new value each time that it cannot be read, so that a run in doubt is kept.
func heartbeat(ctx context.Context, db *sql.DB, run schema.Layout) int64 {
	beat, err := readBeat(ctx, db, run)
	if err != nil {
		return time.Now().UnixNano()
	}
	return beat
}

// processLives serves SQLite, where busy nodes can keep a heartbeat from the one write lock, and every run is on this machine.
func processLives(ctx context.Context, db *sql.DB, run schema.Layout) bool {
	var pid int
	if err := db.QueryRowContext(ctx, "SELECT PID FROM "+run.Name(mark)).Scan(&pid); err != nil {
		return !errors.Is(err, sql.ErrNoRows)
	}
	return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
