package store

import (
	"context"
	"fmt"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

const (
	// mostSurplus bounds how far a claim looks past what it can fire.
	mostSurplus = 4000
	// A claim that is filled by leastCrowd triggers of one instant has met a crowd, and trusts what it saw for crowdTime.
	leastCrowd = 32
	crowdTime  = time.Second
)

// lane is what one kind of claim has learned of the head of its queue.
type lane struct {
	// diverted is how many rows the last claim locked that did not fire: skipped, blocked or busy.
	diverted int
	// contended is how many candidates it found locked by others.
	contended int
	// crowd is nil unless many triggers share the first fire time.
	crowd *crowd
}

// crowd is many triggers that are due at one instant. No stock index has their priorities, so each claim would
// sort them all. Those of the highest priority that is left need no order among themselves.
type crowd struct {
	at, seen time.Time
	priority int64
}

// due is triggers that a claim has locked, in firing order.
type due struct {
	triggers []*triggerRow
	now      time.Time
	// more is set if the query stopped at its limit.
	more bool
}

func (m *member) Peek(ctx context.Context, floor time.Time) (outlook engine.Outlook, err error) {
	err = m.autocommit(ctx, m.firing, func(t *tx) error {
		t.tune()
		t.add("peek", func(r *dialect.Row) {
			outlook = engine.Outlook{Now: fromMillis(r.Int()), Earliest: fromMillis(r.Int()), Upcoming: fromMillis(r.Int())}
			// The clock is read again for Upcoming, and by then may have reached the earliest trigger.
			if outlook.Earliest.After(outlook.Now) {
				outlook.Upcoming = outlook.Earliest
			}
			m.exclusions.expire(outlook.Now)
		}, func(s statement) string {
			s.Reusable = true
			first := func(condition string) string {
				return "(SELECT t.NEXT_FIRE_TIME " + m.claimable(s) + condition + " ORDER BY t.NEXT_FIRE_TIME LIMIT 1)"
			}
			return fmt.Sprintf("SELECT %s, %s, %s", t.sql.Now(), first(s.notBefore(floor)), first(" AND t.NEXT_FIRE_TIME > "+t.sql.Now()))
		})
		return nil
	})
	return outlook, err
}

// notBefore also leaves out the times that mean "no next fire".
func (s statement) notBefore(floor time.Time) string {
	return " AND t.NEXT_FIRE_TIME >= " + s.BindInt(max(toMillis(floor, 1), 1))
}

// dueFor is the condition on t for one of the two kinds of claim.
func (m *member) dueFor(s statement, request engine.ClaimRequest) string {
	threshold := fmt.Sprintf("%s - %d", m.sql.Now(), m.config.MisfireThreshold.Milliseconds())
	if request.Overdue {
		return s.notBefore(request.Floor) + " AND t.NEXT_FIRE_TIME < " + threshold
	}
	return s.notBefore(request.Floor) + " AND t.NEXT_FIRE_TIME >= " + threshold + " AND t.NEXT_FIRE_TIME <= " + m.sql.Now()
}

// search is one query for due triggers. It relies on an index on (SCHED_NAME, TRIGGER_STATE, NEXT_FIRE_TIME).
type search struct {
	m       *member
	request engine.ClaimRequest
	lane    *lane
	limit   int
}

// lockDue locks the due triggers that come first, and updates the lane.
func (m *member) lockDue(t *tx, request engine.ClaimRequest, lane *lane) (*due, error) {
	q := search{m, request, lane, request.Limit + min(2*lane.diverted, mostSurplus)}
	if crowd := lane.crowd; crowd != nil {
		found, err := q.lock(t)
		if err != nil {
			return nil, err
		}
		if len(found.triggers) == q.limit {
			if !found.triggers[0].cursor.Next.Equal(crowd.at) || found.now.Sub(crowd.seen).Abs() > crowdTime {
				lane.crowd = nil
			}
			return found, nil
		}
		lane.crowd = nil // It has run out. The sorted query returns the rows that this one locked, too.
	}
	found, err := q.lock(t)
	if count := len(found.triggers); err == nil && count == q.limit && count >= leastCrowd {
		if first, last := found.triggers[0], found.triggers[count-1]; first.cursor.Next.Equal(last.cursor.Next) {
			lane.crowd = &crowd{at: last.cursor.Next, seen: found.now, priority: last.priority}
		}
	}
	return found, err
}

// rows is the query's FROM and WHERE.
func (q search) rows(s statement) string { return q.m.claimable(s) + q.m.dueFor(s, q.request) }

// order ends the WHERE, and follows it with the ORDER BY.
func (q search) order(s statement) string {
	crowd := q.lane.crowd
	if crowd == nil {
		return " ORDER BY t.NEXT_FIRE_TIME, t.PRIORITY DESC"
	}
	at := s.BindInt(crowd.at.UnixMilli())
	return fmt.Sprintf(" AND t.NEXT_FIRE_TIME <= %[1]s AND (t.NEXT_FIRE_TIME < %[1]s OR t.PRIORITY >= %[2]s) ORDER BY t.NEXT_FIRE_TIME",
		at, s.BindInt(crowd.priority))
}

func (q search) lock(t *tx) (*due, error) {
	found := &due{triggers: make([]*triggerRow, 0, q.limit)}
	read := func(r *dialect.Row) {
		found.now = fromMillis(r.Int())
		found.triggers = append(found.triggers, readLockedTrigger(r))
	}
	columns, lock := t.sql.Now()+", "+t.lockedTriggerColumns(), t.lockClause(dialect.SkipLocked)
	if !t.sql.LocksAllItSorts() {
		t.add("lock-due", read, func(s statement) string {
			s.Reusable = true
			return fmt.Sprintf("SELECT %s %s%s LIMIT %s%s", columns, q.rows(s), q.order(s), s.BindInt(int64(q.limit)), lock)
		})
		err := t.flush()
		found.more = len(found.triggers) == q.limit
		return found, err
	}

	window := q.limit + min(2*q.lane.contended, mostSurplus)
	candidates, err := q.choose(t, window)
	if err != nil {
		return found, err
	}
	// The rows may have fired since they were chosen, so the lock tests them again.
	passed := 0
	t.eachChunk("lock-due", byTrigger(schema.Triggers, candidates), func(i int, r *dialect.Row) { passed = i + 1; read(r) },
		func(s statement, chunk dialect.Rows) string {
			return t.sql.Find(s.Statement, chunk, columns, " AND t.TRIGGER_STATE = 'WAITING'"+q.m.dueFor(s, q.request),
				fmt.Sprintf(" LIMIT %d%s", q.limit, lock))
		})
	err = t.flush()
	if len(found.triggers) < q.limit {
		passed = len(candidates)
	}
	q.lane.contended = max(passed-len(found.triggers), q.lane.contended/2)
	found.more = len(candidates) == window || passed < len(candidates)
	return found, err
}

// choose returns candidates without locking them.
func (q search) choose(t *tx, limit int) (keys []engine.Key, err error) {
	t.add("choose-due", func(r *dialect.Row) { keys = append(keys, readKey(r)) }, func(s statement) string {
		due := q.rows(s)
		if q.lane.crowd == nil { // This bounds the sort, which would otherwise read a whole backlog.
			due += fmt.Sprintf(" AND t.NEXT_FIRE_TIME <= COALESCE((SELECT t.NEXT_FIRE_TIME %s ORDER BY t.NEXT_FIRE_TIME LIMIT 1 OFFSET %d), %s)",
				due, limit, t.sql.Now())
		}
		return fmt.Sprintf("SELECT t.TRIGGER_NAME, t.TRIGGER_GROUP %s%s LIMIT %d", due, q.order(s), limit)
	})
	err = t.flush()
	return keys, err
}
