package runner

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/processor"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// usageEvery is no divisor of a second, lest it fall in step with a schedule.
// MySQL refreshes its list of transactions only after 100 ms without a reader.
const usageEvery = 113 * time.Millisecond

// lockWaitQueries count the waiting statements that name a table prefix.
var lockWaitQueries = map[schema.Dialect]string{
	schema.Postgres: "SELECT COUNT(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND POSITION('%s' IN LOWER(query)) > 0",
	schema.MySQL:    "SELECT COUNT(*) FROM information_schema.INNODB_TRX WHERE trx_state = 'LOCK WAIT' AND POSITION('%s' IN LOWER(trx_query)) > 0",
}

// sampleUsage measures the last three quarters of the load, when the nodes have warmed up.
func (r *run) sampleUsage(ctx context.Context) (usage result.Usage) {
	if journal.SleepUntil(ctx, r.record.Began+r.scenario.Duration/4) != nil {
		return usage
	}
	from, before := journal.Now(), processor.Read()
	first, _ := r.tally()
	var samples, busy, lockSamples float64
	var locks result.Locks
	for journal.Now()+usageEvery < r.record.Began+r.scenario.Duration && journal.SleepUntil(ctx, journal.Now()+usageEvery) == nil {
		total, _ := r.tally()
		samples, busy = samples+1, busy+float64(total.InFlight)
		if waiting, ok := r.lockWaits(ctx); ok {
			lockSamples, locks.Share, locks.Waiting = lockSamples+1, locks.Share+min(waiting, 1), locks.Waiting+waiting
		}
	}
	if samples == 0 {
		return usage
	}
	last, _ := r.tally()
	nodes := float64(r.nodes.Count())
	usage.Workers = busy / samples / nodes / float64(r.scenario.Cluster.Workers)
	usage.Claiming = min(float64(last.ClaimTime-first.ClaimTime)/nodes/float64(journal.Now()-from), 1)
	usage.CPU, usage.Throttled = processor.Read().Since(before)
	if lockSamples > 0 {
		usage.Locks = &result.Locks{Share: locks.Share / lockSamples, Waiting: locks.Waiting / lockSamples}
	}
	return usage
}

// lockWaits fails on SQLite, and on MySQL without the PROCESS privilege.
func (r *run) lockWaits(ctx context.Context) (waiting float64, ok bool) {
	query, ok := lockWaitQueries[r.tables.Dialect]
	if !ok {
		return 0, false
	}
	err := r.db.QueryRowContext(ctx, fmt.Sprintf(query, strings.ToLower(r.tables.Prefix))).Scan(&waiting)
	return waiting, err == nil
}
