package store_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const (
	jobType  = "test.Job"
	patience = 30 * time.Second
)

var future = time.Date(2090, time.March, 1, 0, 0, 0, 0, time.UTC)

// ago is a past time. The servers of these tests share the machine's clock.
func ago(d time.Duration) time.Time { return time.Now().Add(-d).Truncate(time.Millisecond).UTC() }

func key(name string) engine.Key { return engine.Key{Name: name, Group: engine.DefaultGroup} }
func job(name string) engine.Job { return engine.Job{Key: key(name), Type: jobType} }

// fixture is a store on real tables, with direct access to them.
type fixture struct {
	testing.TB
	ctx     context.Context
	url     dburl.URL
	options store.Options
	db      *sql.DB
	store   *store.Store
	client  *engine.Client
	log     *logBuffer
}

func newFixture(t testing.TB, url dburl.URL, indexes []schema.Index, options store.Options) *fixture {
	f := &fixture{TB: t, ctx: context.WithoutCancel(t.Context()), url: url, options: options, log: &logBuffer{}}
	var err error
	f.db, err = url.Open()
	f.must(err)
	t.Cleanup(func() { f.db.Close() })
	f.must(schema.Layout{Dialect: url.Dialect(), Prefix: schema.DefaultPrefix}.Apply(f.ctx, f.db, indexes))
	f.options.Logger = slog.New(slog.NewTextHandler(f.log, nil))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.log.String())
		}
	})
	f.store = f.open(func(driver dialect.Driver) dialect.Driver { return driver })
	f.client = engine.NewClient(f.store)
	return f
}

// open returns another store on the same tables.
func (f *fixture) open(wrap func(dialect.Driver) dialect.Driver) *store.Store {
	driver, err := node.NewDriver(f.url)
	f.must(err)
	opened, err := store.Open(f.ctx, wrap(driver), f.options)
	f.must(err)
	f.Cleanup(opened.Close)
	return opened
}

// everywhere runs a test on every database, table source and locking mode that the store supports.
func everywhere(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for _, place := range []struct {
		kind         string
		quartzScript bool
		locking      store.Locking
	}{
		{kind: "postgres"}, {kind: "postgres", quartzScript: true, locking: store.RowLock}, {kind: testdb.PgBouncer},
		{kind: "postgres", quartzScript: true},
		{kind: "mysql"}, {kind: "mysql", quartzScript: true}, {kind: "mysql", locking: store.RowLock},
		{kind: "mariadb"}, {kind: "mariadb", quartzScript: true, locking: store.RowLock},
		{kind: "sqlite"},
	} {
		name := place.kind + "," + string(cmp.Or(place.locking, store.SkipLocked))
		if place.quartzScript {
			name += ",quartz-script"
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, indexes := testdb.Get(t, place.kind), schema.Tuned.Indexes()
			if place.quartzScript {
				testdb.ApplyQuartzScript(t, url)
				indexes = nil
			}
			test(newFixture(t, url, indexes, store.Options{Locking: place.locking}))
		})
	}
}

// on runs a test on some kinds of database.
func on(t *testing.T, kinds []string, test func(*fixture)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, testdb.Get(t, kind), schema.Tuned.Indexes(), store.Options{}))
		})
	}
}

var (
	servers   = []string{"postgres", "mysql", "mariadb"}
	databases = []string{"postgres", "mysql", "mariadb", "sqlite"}
)

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) fails(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got error %v, want %v", err, want)
	}
}

func same[T any](f testing.TB, what string, got, want T) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f *fixture) exec(statement string) {
	f.Helper()
	_, err := f.db.ExecContext(f.ctx, statement)
	f.must(err)
}

// column returns the one column of a query, joined by spaces.
func (f *fixture) column(query string) string {
	f.Helper()
	rows, err := f.db.QueryContext(f.ctx, query)
	f.must(err)
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value sql.NullString
		f.must(rows.Scan(&value))
		values = append(values, value.String)
	}
	f.must(rows.Err())
	return strings.Join(values, " ")
}

func (f *fixture) rows(table schema.Table) string {
	f.Helper()
	return f.column("SELECT COUNT(*) FROM QRTZ_" + string(table))
}

func (f *fixture) trigger(name string) engine.TriggerStatus {
	f.Helper()
	status, err := f.client.Trigger(f.ctx, key(name))
	f.must(err)
	return status
}

func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}

func receive[T any](f *fixture, what string, from <-chan T) T {
	f.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		f.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// running is a scheduler in a goroutine.
type running struct {
	*engine.Scheduler
	// stop returns what Run did.
	stop func() error
}

func (f *fixture) run(config engine.Config, body engine.JobFunc) running {
	return f.runOn(f.store, config, body)
}

func (f *fixture) runOn(on engine.Store, config engine.Config, body engine.JobFunc) running {
	f.Helper()
	config.Jobs, config.Logger = map[string]engine.JobFunc{jobType: body}, f.options.Logger
	config.PollInterval = cmp.Or(config.PollInterval, 20*time.Millisecond)
	scheduler, err := engine.New(on, config)
	f.must(err)
	ctx, cancel := context.WithCancel(f.ctx)
	result := make(chan error, 1)
	go func() { result <- scheduler.Run(ctx) }()
	stop := sync.OnceValue(func() error { cancel(); return <-result })
	f.Cleanup(func() { _ = stop() })
	return running{scheduler, stop}
}

// member is a node that a test drives step by step.
type member struct {
	engine.Member
	f        *fixture
	instance string
}

func (f *fixture) join(name string) member { return f.joinOn(f.store, name) }

func (f *fixture) joinOn(on engine.Store, name string) member {
	f.Helper()
	// Evicting an instance ends its sessions on the whole server, which tests share.
	instance := engine.InstanceMarker + name + "-" + rand.Text()[:10]
	m, err := on.Member(engine.MemberConfig{Instance: instance, JobTypes: []string{jobType}, CheckInInterval: time.Second, MisfireThreshold: time.Minute})
	f.must(err)
	f.Cleanup(m.Close)
	f.must(m.Join(f.ctx))
	return member{m, f, instance}
}

func (m member) claim(limit int) []*engine.Fire {
	m.f.Helper()
	claim, err := m.Claim(m.f.ctx, engine.ClaimRequest{Limit: limit})
	m.f.must(err)
	return claim.Fires
}

func (m member) claimOverdue(limit int) engine.Claim {
	m.f.Helper()
	claim, err := m.Claim(m.f.ctx, engine.ClaimRequest{Limit: limit, Overdue: true})
	m.f.must(err)
	return claim
}

func (m member) complete(fires ...*engine.Fire) {
	m.f.Helper()
	settlements := make([]engine.Settlement, len(fires))
	for i, fire := range fires {
		settlements[i].Fire = fire
	}
	settled, err := m.Settle(m.f.ctx, settlements)
	m.f.must(err)
	same(m.f, "deferred", len(settled.Deferred), 0)
}

func (m member) sees(instance string) engine.Peer {
	m.f.Helper()
	peers, err := m.CheckIn(m.f.ctx)
	m.f.must(err)
	for _, peer := range peers {
		if peer.Instance == instance {
			return peer
		}
	}
	m.f.Fatalf("%s is not among the members %v", instance, peers)
	return engine.Peer{}
}

// takeOver evicts an instance and recovers its fires, and returns how many were requeued.
func (m member) takeOver(instance string) int {
	m.f.Helper()
	evicted, err := m.Evict(m.f.ctx, m.sees(instance))
	m.f.must(err)
	same(m.f, "evicted", evicted, true)
	requeued, err := m.Recover(m.f.ctx)
	m.f.must(err)
	return requeued[instance]
}

// names lists the triggers that fired, joined by spaces.
func names(fires []*engine.Fire) string {
	list := make([]string, len(fires))
	for i, fire := range fires {
		list[i] = fire.Trigger.Name
	}
	return strings.Join(list, " ")
}

type logBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(line)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// deliver is a job that hands its fire to the test.
func deliver(to chan<- *engine.Fire) engine.JobFunc {
	return func(_ context.Context, fire *engine.Fire) error {
		to <- fire
		return nil
	}
}

// offer is a listener that never blocks.
func offer[T any](to chan<- T) func(T) {
	return func(value T) {
		select {
		case to <- value:
		default:
		}
	}
}
