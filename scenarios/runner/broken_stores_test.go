package runner_test

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

// The breakages that hit one trigger pick these, so that a test knows how many violations to expect.
const (
	victim       = "simple-0"
	ledgerVictim = "simple-10"
	// bogusRecoveries is how many of its own fires blamesItself requeues.
	bogusRecoveries = 3
)

var stores = map[string]node.OpenStore{
	plain:                 node.PlainStore,
	"no-locks":            withMember(withoutLocks, func(m member) engine.Member { return slowToCommit{m} }),
	"own-clock":           onOwnClock,
	"never-recovers":      withMember(node.PlainStore, func(m member) engine.Member { return neverRecovers{m} }),
	"invents-fires":       withMember(node.PlainStore, func(m member) engine.Member { return inventsFires{m} }),
	"ignores-unschedule":  withMember(node.PlainStore, func(m member) engine.Member { return ignoresUnschedule{m} }),
	"completes-at-claim":  withMember(node.PlainStore, func(m member) engine.Member { return completesAtClaim{m} }),
	"forgets-completions": withMember(node.PlainStore, func(m member) engine.Member { return forgetsCompletions{m} }),
	"requeues-ended-runs": withMember(node.PlainStore, func(m member) engine.Member { return requeuesEndedRuns{m} }),
	"blames-itself":       withMember(node.PlainStore, func(m member) engine.Member { return &blamesItself{member: m} }),
	"writes-twice":        withMember(node.PlainStore, func(m member) engine.Member { return repeatsWrites{m, 2} }),
	"writes-nothing":      withMember(node.PlainStore, func(m member) engine.Member { return repeatsWrites{m, 0} }),
	"starves":             openStarving,
	"crashes":             withMember(node.PlainStore, func(m member) engine.Member { return crashes{m} }),
}

type rewrittenDriver struct {
	dialect.Driver
	rewrite func(dialect.SQL) dialect.SQL
}

func (d rewrittenDriver) SQL(live *schema.Live) dialect.SQL { return d.rewrite(d.Driver.SQL(live)) }

type member struct {
	engine.Member
	instance string
}

type wrappedStore struct {
	engine.Store
	wrap func(member) engine.Member
}

func (s wrappedStore) Member(config engine.MemberConfig) (engine.Member, error) {
	inner, err := s.Store.Member(config)
	return s.wrap(member{inner, config.Instance}), err
}

func withMember(open node.OpenStore, wrap func(member) engine.Member) node.OpenStore {
	return func(ctx context.Context, driver dialect.Driver, options store.Options, clock engine.Clock) (engine.Store, error) {
		inner, err := open(ctx, driver, options, clock)
		return wrappedStore{inner, wrap}, err
	}
}

// withoutLocks selects rows without locking them. On SQLite the transaction is the lock, so that goes.
func withoutLocks(ctx context.Context, driver dialect.Driver, options store.Options, clock engine.Clock) (engine.Store, error) {
	if driver.Dialect() == schema.SQLite {
		driver = autocommitDriver{driver}
	}
	return node.PlainStore(ctx, rewrittenDriver{driver, func(sql dialect.SQL) dialect.SQL { return noLocks{sql} }}, options, clock)
}

type (
	noLocks          struct{ dialect.SQL }
	autocommitDriver struct{ dialect.Driver }
	autocommitPool   struct{ dialect.Pool }
	autocommitConn   struct{ dialect.Conn }
)

func (noLocks) Lock(dialect.Lock) string { return "" }

func (d autocommitDriver) Pool(size int, lends bool) (dialect.Pool, error) {
	pool, err := d.Driver.Pool(size, lends)
	return autocommitPool{pool}, err
}

func (p autocommitPool) Acquire(ctx context.Context) (dialect.Conn, error) {
	conn, err := p.Pool.Acquire(ctx)
	return autocommitConn{conn}, err
}

func (c autocommitConn) Send(ctx context.Context, statements ...*dialect.Statement) error {
	return c.Conn.Send(ctx, slices.DeleteFunc(statements, func(s *dialect.Statement) bool { return s.Name == "begin" || s.Name == "commit" })...)
}

// slowToCommit is correct by itself. It leaves a peer time to claim the same rows, if nothing locks them.
type slowToCommit struct{ member }

func (m slowToCommit) Claim(ctx context.Context, request engine.ClaimRequest) (engine.Claim, error) {
	beforeCommit := request.BeforeCommit
	request.BeforeCommit = func(claim engine.Claim) error {
		time.Sleep(30 * time.Millisecond)
		return beforeCommit(claim)
	}
	return m.member.Claim(ctx, request)
}

func onOwnClock(ctx context.Context, driver dialect.Driver, options store.Options, clock engine.Clock) (engine.Store, error) {
	return node.PlainStore(ctx, rewrittenDriver{driver, func(sql dialect.SQL) dialect.SQL { return ownClock{sql, clock} }}, options, clock)
}

type ownClock struct {
	dialect.SQL
	clock engine.Clock
}

func (s ownClock) Now() string { return strconv.FormatInt(s.clock.Wall().UnixMilli(), 10) }

type neverRecovers struct{ member }

func (neverRecovers) Recover(context.Context) (map[string]int, error) { return nil, nil }

// inventsFires follows each fire of the victim with one for a time that is not in its schedule.
type inventsFires struct{ member }

func (m inventsFires) Claim(ctx context.Context, request engine.ClaimRequest) (engine.Claim, error) {
	claim, err := m.member.Claim(ctx, request)
	for _, fire := range claim.Fires {
		if fire.Trigger.Name == victim {
			invented := *fire
			invented.ID, invented.Scheduled = fire.ID+"x", fire.Scheduled.Add(-time.Millisecond)
			claim.Fires = append(claim.Fires, &invented)
		}
	}
	return claim, err
}

type ignoresUnschedule struct{ member }

func (ignoresUnschedule) RemoveTriggers(_ context.Context, keys []engine.Key) (int, error) {
	return len(keys), nil
}

// completesAtClaim frees a non-concurrent job's triggers before its run has begun.
type completesAtClaim struct{ member }

func (m completesAtClaim) Claim(ctx context.Context, request engine.ClaimRequest) (engine.Claim, error) {
	claim, err := m.member.Claim(ctx, request)
	for _, fire := range claim.Fires {
		if fire.Job.Nonconcurrent && err == nil {
			_, err = m.Settle(ctx, []engine.Settlement{{Fire: fire}})
		}
	}
	return claim, err
}

// forgetsCompletions leaves the victim's fired rows.
type forgetsCompletions struct{ member }

func (m forgetsCompletions) Settle(ctx context.Context, settlements []engine.Settlement) (engine.Settled, error) {
	var kept []engine.Settlement
	for _, s := range settlements {
		if s.Fire.Trigger.Name != victim {
			kept = append(kept, s)
		}
	}
	return m.member.Settle(ctx, kept)
}

// requeue settles as usual, except that it has the chosen ordinary runs recovered.
func (m member) requeue(ctx context.Context, settlements []engine.Settlement, chosen func(*engine.Fire) bool) (engine.Settled, error) {
	settlements = slices.Clone(settlements)
	for i, s := range settlements {
		settlements[i].Requeue = s.Requeue || s.Fire.RecoveredFrom == "" && chosen(s.Fire)
	}
	return m.Settle(ctx, settlements)
}

type requeuesEndedRuns struct{ member }

func (m requeuesEndedRuns) Settle(ctx context.Context, settlements []engine.Settlement) (engine.Settled, error) {
	return m.requeue(ctx, settlements, func(fire *engine.Fire) bool { return fire.Trigger.Name == victim })
}

// blamesItself has node 2 recover some fires of its own as soon as it finds a peer dead.
type blamesItself struct {
	member
	owed atomic.Int32
}

func (m *blamesItself) Evict(ctx context.Context, peer engine.Peer) (bool, error) {
	evicted, err := m.member.Evict(ctx, peer)
	if evicted && strings.Contains(m.instance, "node2") {
		m.owed.Store(bogusRecoveries)
	}
	return evicted, err
}

func (m *blamesItself) Settle(ctx context.Context, settlements []engine.Settlement) (engine.Settled, error) {
	return m.requeue(ctx, settlements, func(*engine.Fire) bool { return m.owed.Add(-1) >= 0 })
}

// repeatsWrites runs the transaction body of the ledger's victim any number of times.
type repeatsWrites struct {
	member
	times int
}

func (m repeatsWrites) SettleWith(ctx context.Context, fire *engine.Fire, body func(engine.Tx) (engine.Settlement, error)) (bool, error) {
	if fire.Trigger.Name != ledgerVictim {
		return m.member.SettleWith(ctx, fire, body)
	}
	return m.member.SettleWith(ctx, fire, func(tx engine.Tx) (engine.Settlement, error) {
		for range m.times {
			if _, err := body(tx); err != nil {
				return engine.Settlement{}, err
			}
		}
		return engine.Settlement{Fire: fire}, nil
	})
}

const crashMessage = "the store has given up"

// crashes ends the process at its first completion.
type crashes struct{ member }

func (crashes) Settle(context.Context, []engine.Settlement) (engine.Settled, error) {
	os.Stderr.WriteString(crashMessage + "\n")
	os.Exit(3)
	return engine.Settled{}, nil
}
