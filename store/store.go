// Package store keeps a scheduler's state in the stock Quartz tables, with Quartz's meaning for every column.
// Open one with package postgres, mysql or sqlite.
//
// Transactions take their locks in one order: LOCKS rows, calendars, jobs, triggers, fired rows.
// A claim goes from triggers to jobs, but waits for neither.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Locking is how nodes keep out of each other's way.
type Locking string

// The locking modes. Nodes of one cluster may differ.
const (
	// SkipLocked lets nodes claim side by side.
	SkipLocked Locking = "skip-locked"
	// RowLock takes the TRIGGER_ACCESS row first, as Quartz does, so one node works at a time.
	RowLock Locking = "row-lock"
)

// Options set a [Store] up. The zero value uses existing tables under Quartz's default names.
type Options struct {
	// Cluster is Quartz's instanceName. Clusters with different names can share tables. Default "QuartzScheduler".
	Cluster string
	// Prefix is Quartz's tablePrefix. Default "QRTZ_".
	Prefix string
	// CreateTables makes missing tables, with the tuned indexes. Tables that all exist are left as they are.
	CreateTables bool
	// Locking defaults to SkipLocked.
	Locking Locking
	// Connections is the size of each of two pools, for API calls and for transactional jobs. Default 10.
	// Each running scheduler has up to seven more, which those cannot take from it.
	Connections int
	// JavaZone is the default time zone of the JVMs that wrote the tables. It serves triggers with no
	// stored zone, such as all of Quartz's daily-time-interval triggers. Default "UTC".
	JavaZone string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Store is to be given to [engine.New] or [engine.NewClient], and closed. Its other methods are for the engine,
// which checks their arguments and fills in defaults. It is safe for concurrent use.
type Store struct{ catalog }

// database is what all views of a store share.
type database struct {
	driver  dialect.Driver
	sql     dialect.SQL
	options Options
	layout  schema.Layout
	live    *schema.Live
	// calls serves the API, and lent the transactional jobs, which may be making API calls themselves.
	calls, lent dialect.Pool
}

// Open returns a store on driver, which it then owns. The Open of each database's package calls it.
func Open(ctx context.Context, driver dialect.Driver, options Options) (*Store, error) {
	db := &database{driver: driver, options: options.withDefaults()}
	db.layout = schema.Layout{Dialect: driver.Dialect(), Prefix: db.options.Prefix}
	if err := db.prepare(ctx); err != nil {
		driver.Close()
		return nil, err
	}
	s := &Store{catalog{database: db, sessions: newClientSessions()}}
	if err := s.createLockRows(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (o Options) withDefaults() Options {
	o.Cluster = cmp.Or(o.Cluster, "QuartzScheduler")
	o.Prefix = cmp.Or(o.Prefix, schema.DefaultPrefix)
	o.Locking = cmp.Or(o.Locking, SkipLocked)
	o.Connections = cmp.Or(o.Connections, 10)
	o.JavaZone = cmp.Or(o.JavaZone, "UTC")
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}

func (db *database) prepare(ctx context.Context) (err error) {
	if err := cmp.Or(db.options.check(), db.layout.Validate()); err != nil {
		return fmt.Errorf("%w store options: %w", engine.ErrInvalid, err)
	}
	db.live, err = db.layout.Inspect(ctx, db.driver.DB())
	if errors.Is(err, schema.ErrMissingTable) {
		if !db.options.CreateTables {
			return fmt.Errorf("%w; check Options.Prefix, or set Options.CreateTables", err)
		}
		if err := db.layout.Apply(ctx, db.driver.DB(), schema.Tuned.Indexes()); err != nil {
			return err
		}
		db.live, err = db.layout.Inspect(ctx, db.driver.DB())
	}
	if err != nil {
		return err
	}
	if _, dotNet := db.live.Columns[schema.SimpropTriggers]["TIME_ZONE_ID"]; dotNet {
		return fmt.Errorf("tables %s* are Quartz.NET's, whose times are not milliseconds", db.options.Prefix)
	}
	if err := db.checkText(schema.Triggers, "SCHED_NAME", db.options.Cluster); err != nil {
		return fmt.Errorf("%w store options: field Cluster: %w", engine.ErrInvalid, err)
	}
	db.sql = db.driver.SQL(db.live)
	var callsErr, lentErr error
	db.calls, callsErr = db.driver.Pool(db.options.Connections, false)
	db.lent, lentErr = db.driver.Pool(db.options.Connections, true)
	return cmp.Or(callsErr, lentErr)
}

func (o Options) check() error {
	switch {
	case o.Locking != SkipLocked && o.Locking != RowLock:
		return fmt.Errorf("field Locking is %q, not %q or %q", o.Locking, SkipLocked, RowLock)
	case o.Connections < 0:
		return errors.New("field Connections is negative")
	}
	return checkZone(o.JavaZone)
}

// Close ends the store's connections. Stop its schedulers first.
func (s *Store) Close() {
	s.calls.Close()
	s.lent.Close()
	s.driver.Close()
}

// catalog implements [engine.Catalog].
type catalog struct {
	*database
	sessions *sessions
	// borrowed is the application's transaction, if calls are to join one.
	borrowed engine.Tx
}

// In implements [engine.Catalog].
func (c catalog) In(tx engine.Tx) engine.Catalog {
	c.borrowed = tx
	return c
}
