package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/mysql"
	"github.com/qbench/qbench/store/postgres"
	"github.com/qbench/qbench/store/sqlite"
)

const (
	nodeVariable = "QBENCH_CHAOS_TEST_NODE"
	testLease    = time.Second
	testJobType  = "sleep"
)

func TestMain(m *testing.M) {
	if os.Getenv(nodeVariable) == "" {
		testdb.Main(m)
	} else if err := runNode(); err != nil {
		fmt.Fprintln(os.Stderr, "test node:", err)
		os.Exit(1)
	}
}

func openStore(ctx context.Context, url dburl.URL) (*store.Store, error) {
	open := map[schema.Dialect]func(context.Context, string, store.Options) (*store.Store, error){
		schema.Postgres: postgres.Open, schema.MySQL: mysql.Open, schema.SQLite: sqlite.Open,
	}[url.Dialect()]
	return open(ctx, url.DSN(), store.Options{Cluster: "test", Logger: slog.New(slog.DiscardHandler)})
}

// orders is all that a test node is told. Each line of its input replaces the last.
type orders struct {
	URL    string
	Offset time.Duration
	Drift  float64
	Since  time.Time
	Hold   bool
}

// runNode runs the real engine until its input ends, printing its Status again and again.
func runNode() error {
	var mu sync.Mutex
	var status Status
	var told orders
	locked := func(change func()) { mu.Lock(); defer mu.Unlock(); change() }
	input := json.NewDecoder(os.Stdin)
	if err := input.Decode(&told); err != nil {
		return err
	}
	url, err := dburl.Parse(told.URL)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		for next := (orders{}); input.Decode(&next) == nil; {
			locked(func() { told = next })
		}
		stop()
	}()
	tables, err := openStore(ctx, url)
	if err != nil {
		return err
	}
	tick := func(err error, ok, failed *int64) {
		if err != nil {
			ok = failed
		}
		*ok++
	}
	scheduler, err := engine.New(tables, engine.Config{
		Lease: testLease, Workers: 200, Logger: slog.New(slog.DiscardHandler),
		Jobs: map[string]engine.JobFunc{testJobType: func(ctx context.Context, _ *engine.Fire) error {
			for held := true; held && ctx.Err() == nil; locked(func() { held = told.Hold }) {
				time.Sleep(150 * time.Millisecond)
			}
			return nil
		}},
		Listeners: []engine.Listener{{
			Started:     func(*engine.Fire, time.Duration) { locked(func() { status.Starts++; status.InFlight++ }) },
			Ended:       func(*engine.Fire, engine.Result) { locked(func() { status.InFlight-- }) },
			CheckedIn:   func(err error) { locked(func() { tick(err, &status.Checkins, &status.FailedCheckins) }) },
			LeaseLapsed: func() { locked(func() { status.Lapses++ }) },
			Acquired: func(took time.Duration, _ int, err error) {
				locked(func() { tick(err, &status.Claims, &status.FailedClaims); status.ClaimTime += took })
			},
		}},
	})
	if err != nil {
		return err
	}
	go func() {
		for range time.Tick(10 * time.Millisecond) {
			locked(func() {
				status.Instance = scheduler.Instance()
				status.ClockOffset = told.Offset + time.Duration(told.Drift*float64(time.Since(told.Since)))
				_ = json.NewEncoder(os.Stdout).Encode(status)
			})
		}
	}()
	return scheduler.Run(ctx)
}
