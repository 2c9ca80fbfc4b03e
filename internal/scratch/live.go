package scratch

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
)

const longestWatch = time.Minute

// RefuseLive fails if a Quartz cluster, other than one of qbench's own, is checking in to the database.
// An old check-in may be a stopped node's or a node's whose clock is behind, so it is watched for one interval.
func RefuseLive(ctx context.Context, db *sql.DB, dialect schema.Dialect, watching func(time.Duration)) error {
	tables, err := findTables(ctx, db, dialect, "LAST_CHECKIN_TIME")
	if err != nil {
		return err
	}
	withInterval, err := findTables(ctx, db, dialect, "CHECKIN_INTERVAL")
	if err != nil {
		return err
	}
	latest := map[table]int64{}
	var watch time.Duration
	for _, t := range tables {
		if _, ours := t.prefixOf(schema.SchedulerState); ours || !slices.Contains(withInterval, t) {
			continue
		}
		last, sum, interval, err := readCheckIns(ctx, db, t)
		if err != nil {
			return err
		}
		if last.UnixMilli() == 0 {
			continue
		}
		if time.Since(last) < interval+engine.JavaSlack {
			return live(t)
		}
		latest[t], watch = sum, max(watch, min(interval+time.Second, longestWatch))
	}
	if watch == 0 {
		return nil
	}
	watching(watch)
	if err := wait(ctx, watch); err != nil {
		return err
	}
	for t, before := range latest {
		_, sum, _, err := readCheckIns(ctx, db, t)
		if err != nil {
			return err
		}
		if sum != before {
			return live(t)
		}
	}
	return nil
}

func live(t table) error {
	return fmt.Errorf("a Quartz cluster is checking in to table %q, and a run would load its database; use another database, or --allow-live", t.name)
}

// readCheckIns returns the latest check-in, a sum that moves with any node's, and the longest interval.
func readCheckIns(ctx context.Context, db *sql.DB, t table) (last time.Time, sum int64, interval time.Duration, err error) {
	var lastMS, intervalMS int64
	err = db.QueryRowContext(ctx, "SELECT COALESCE(MAX(LAST_CHECKIN_TIME), 0), COALESCE(SUM(LAST_CHECKIN_TIME % 1000000007), 0), "+
		"COALESCE(MAX(CHECKIN_INTERVAL), 0) FROM "+t.quoted).Scan(&lastMS, &sum, &intervalMS)
	if err != nil {
		err = fmt.Errorf("cannot tell whether a Quartz cluster is using table %q, and --allow-live is not given: %w", t.name, err)
	}
	return time.UnixMilli(lastMS), sum, time.Duration(intervalMS) * time.Millisecond, err
}
