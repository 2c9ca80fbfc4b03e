package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// member implements [engine.Member].
type member struct {
	catalog
	config engine.MemberConfig
	// checkIns is a connection that nothing else can hold up. firing has one for each of the engine's other loops.
	checkIns, firing dialect.Pool

	entries         atomic.Int64
	exclusions      exclusions
	onTime, overdue atomic.Pointer[lane]
}

var goInstance = regexp.MustCompile(`^` + engine.InstanceMarker + `[A-Za-z0-9.-]{1,36}$`)

// Member implements [engine.Store].
func (s *Store) Member(config engine.MemberConfig) (engine.Member, error) {
	if !goInstance.MatchString(config.Instance) || len(config.JobTypes) == 0 {
		return nil, fmt.Errorf("%w member: it needs job types, and an id that matches %s", engine.ErrInvalid, goInstance)
	}
	m := &member{database: s.database, sessions: &sessions{node: config.Instance}, config: config}
	m.onTime.Store(&lane{})
	m.overdue.Store(&lane{})
	var checkInErr, firingErr error
	m.checkIns, checkInErr = s.driver.Pool(1, false)
	m.firing, firingErr = s.driver.Pool(6, false)
	return m, cmp.Or(checkInErr, firingErr)
}

func (m *member) Close() {
	m.checkIns.Close()
	m.firing.Close()
}

func (m *member) Join(ctx context.Context) error {
	return m.autocommit(ctx, m.checkIns, func(t *tx) error {
		t.add("join", nil, func(s statement) string {
			return fmt.Sprintf("INSERT INTO %s (SCHED_NAME, INSTANCE_NAME, LAST_CHECKIN_TIME, CHECKIN_INTERVAL) VALUES (%s, %s, %s, %d)%s",
				t.layout.Name(schema.SchedulerState), s.Bind(t.options.Cluster), s.Bind(m.config.Instance),
				t.sql.Now(), m.config.CheckInInterval.Milliseconds(), t.sql.KeepExisting())
		})
		return nil
	})
}

func (m *member) CheckIn(ctx context.Context) (peers []engine.Peer, err error) {
	err = m.autocommit(ctx, m.checkIns, func(t *tx) error {
		t.add("check-in", nil, func(s statement) string {
			return fmt.Sprintf("UPDATE %s SET LAST_CHECKIN_TIME = %s WHERE %s AND INSTANCE_NAME = %s",
				t.layout.Name(schema.SchedulerState), t.sql.Now(), s.own(), s.Bind(m.config.Instance))
		})
		t.add("list-members", func(r *dialect.Row) {
			peers = append(peers, engine.Peer{Instance: r.Text(), CheckIn: r.Int(), Interval: time.Duration(r.Int()) * time.Millisecond})
		}, func(s statement) string {
			return "SELECT t.INSTANCE_NAME, t.LAST_CHECKIN_TIME, t.CHECKIN_INTERVAL " + s.from(schema.SchedulerState, "t")
		})
		return nil
	})
	return peers, err
}

// Evict ends the transactions first: once the state row is gone, nobody would.
// It takes no TRIGGER_ACCESS, which the peer may be holding.
func (m *member) Evict(ctx context.Context, peer engine.Peer) (evicted bool, err error) {
	err = m.autocommit(ctx, m.firing, func(t *tx) error {
		unmoved := func(s statement) string {
			return fmt.Sprintf("FROM %s WHERE %s AND INSTANCE_NAME = %s AND LAST_CHECKIN_TIME = %d",
				t.layout.Name(schema.SchedulerState), s.own(), s.Bind(peer.Instance), peer.CheckIn)
		}
		t.add("recheck-member", func(*dialect.Row) { evicted = true }, func(s statement) string { return "SELECT 1 " + unmoved(s) })
		if err := t.flush(); err != nil || !evicted {
			return err
		}
		if goInstance.MatchString(peer.Instance) {
			if err := t.sql.EndSessions(ctx, t.sender, dialect.Tag{Node: peer.Instance}); err != nil {
				if !answers(ctx, t.sender) {
					return err
				}
				m.options.Logger.Warn("may not end a dead node's connections, which can hold locks", "member", peer.Instance, "error", err)
			}
		}
		t.add("evict", nil, func(s statement) string { return "DELETE " + unmoved(s) })
		return nil
	})
	return evicted && err == nil, err
}

func (m *member) Leave(ctx context.Context) error {
	return m.autocommit(ctx, m.checkIns, func(t *tx) error {
		t.add("leave", nil, func(s statement) string {
			return fmt.Sprintf("DELETE FROM %s WHERE %s AND INSTANCE_NAME = %s",
				t.layout.Name(schema.SchedulerState), s.own(), s.Bind(m.config.Instance))
		})
		return nil
	})
}

// change runs one of the engine's own transactions.
func (m *member) change(ctx context.Context, body func(*tx) error) error {
	return m.transact(ctx, m.firing, func(t *tx) error {
		t.beginWrite()
		return body(t)
	})
}
