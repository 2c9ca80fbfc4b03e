package store

import (
	"context"
	"fmt"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// mostSurplus bounds how far a claim looks past what it can fire.
const mostSurplus = 4000

// lane is what one kind of claim has learned of the head of its queue.
type lane struct {
	// diverted is how many rows the last claim locked that did not fire: skipped, blocked or busy.
	diverted int
	// contended is how many candidates it found locked by others.
	contended int
}

// due is triggers that a claim has locked, in firing order.
type due struct {
	triggers []*triggerRow
	now      time.Time
	// more is set if the query stopped at its limit.
	more bool
}

func (m *member) Peek(ctx context.Context) (outlook engine.Outlook, err error) {
	err = m.autocommit(ctx, m.firing, func(t *tx) error {
		t.queue(t.sql.Tune()...)
		t.add("peek", func(r *dialect.Row) {
			outlook = engine.Outlook{Now: fromMillis(r.Int()), Earliest: fromMillis(r.Int()), Upcoming: fromMillis(r.Int())}
			m.exclusions.expire(outlook.Now)
		}, func(s statement) string {
			s.Reusable = true
			firstAfter := func(time string) string {
				return "(SELECT t.NEXT_FIRE_TIME " + m.claimable(s) + " AND t.NEXT_FIRE_TIME > " + time + " ORDER BY t.NEXT_FIRE_TIME LIMIT 1)"
			}
			return fmt.Sprintf("SELECT %s, %s, %s", t.sql.Now(), firstAfter("0"), firstAfter(t.sql.Now()))
		})
		return nil
	})
	return outlook, err
}

// dueIn is the condition on t for one of the two kinds of claim.
func (m *member) dueIn(overdue bool) string {
	threshold := fmt.Sprintf("%s - %d", m.sql.Now(), m.config.MisfireThreshold.Milliseconds())
	if overdue {
		return " AND t.NEXT_FIRE_TIME > 0 AND t.NEXT_FIRE_TIME < " + threshold
	}
	return " AND t.NEXT_FIRE_TIME >= " + threshold + " AND t.NEXT_FIRE_TIME <= " + m.sql.Now()
}

const firingOrder = " ORDER BY t.NEXT_FIRE_TIME, t.PRIORITY DESC"

// lockDue locks up to limit due triggers. It relies on an index on (SCHED_NAME, TRIGGER_STATE, NEXT_FIRE_TIME).
func (m *member) lockDue(t *tx, lane *lane, overdue bool, limit int) (*due, error) {
	found := &due{}
	read := func(r *dialect.Row) {
		found.now = fromMillis(r.Int())
		found.triggers = append(found.triggers, readTrigger(r))
	}
	columns := t.sql.Now() + ", " + triggerColumns
	if !t.sql.LocksAllItSorts() {
		t.add("lock-due", read, func(s statement) string {
			s.Reusable = true
			return fmt.Sprintf("SELECT %s %s%s%s LIMIT %s%s",
				columns, m.claimable(s), m.dueIn(overdue), firingOrder, s.BindInt(limit), t.lockClause(dialect.SkipLocked))
		})
		err := t.flush()
		found.more = len(found.triggers) == limit
		return found, err
	}

	window := limit + min(2*lane.contended, mostSurplus)
	candidates, err := m.chooseDue(t, overdue, window)
	if err != nil {
		return nil, err
	}
	// The rows may have fired since they were chosen, so the lock tests them again.
	passed := 0
	t.eachChunk("lock-due", byTrigger(schema.Triggers, candidates), func(i int, r *dialect.Row) { passed = i + 1; read(r) },
		func(s statement, chunk dialect.Rows) string {
			return t.sql.Find(s.Statement, chunk, columns, " AND t.TRIGGER_STATE = 'WAITING'"+m.dueIn(overdue),
				fmt.Sprintf(" LIMIT %d%s", limit, t.lockClause(dialect.SkipLocked)))
		})
	err = t.flush()
	if len(found.triggers) < limit {
		passed = len(candidates)
	}
	lane.contended = max(passed-len(found.triggers), lane.contended/2)
	found.more = len(candidates) == window || passed < len(candidates)
	return found, err
}

// chooseDue returns candidates without locking them. The inner query bounds the sort,
// which would otherwise read a whole backlog.
func (m *member) chooseDue(t *tx, overdue bool, limit int) (keys []engine.Key, err error) {
	t.add("choose-due", func(r *dialect.Row) { keys = append(keys, readKey(r)) }, func(s statement) string {
		due := m.claimable(s) + m.dueIn(overdue)
		return fmt.Sprintf("SELECT t.TRIGGER_NAME, t.TRIGGER_GROUP %[1]s AND t.NEXT_FIRE_TIME <= "+
			"COALESCE((SELECT t.NEXT_FIRE_TIME %[1]s ORDER BY t.NEXT_FIRE_TIME LIMIT 1 OFFSET %[2]d), %[3]s)%[4]s LIMIT %[2]d",
			due, limit, t.sql.Now(), firingOrder)
	})
	err = t.flush()
	return keys, err
}
