// Package scratch keeps qbench's own tables apart from a user's: it makes them under a fresh prefix,
// marks them, and drops only what is marked.
package scratch

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/schema"
)

const (
	// mark is made first and dropped last. It has qbench's process id, and a value that moves for as long as the run lives.
	mark       schema.Table = "RUN"
	markColumn              = "QBENCH_HEARTBEAT"
	beatEvery               = 500 * time.Millisecond
)

// Tables is one run's set of tables.
type Tables struct {
	schema.Layout
	db          *sql.DB
	stopBeating func()
}

// Create makes Quartz's tables and the ledger. If it fails or is interrupted, it leaves nothing.
func Create(ctx context.Context, db *sql.DB, on Server, source Source) (*Tables, error) {
	t := &Tables{Dialect: on.URL().Dialect(), Prefix: "qbench_" + strings.ToLower(rand.Text()[:8]) + "_", db: db, stopBeating: func() {}}
	copies, err := source.plan(ctx, db, on, t.Layout)
	if err != nil {
		return nil, fmt.Errorf("create the tables: %w", err)
	}
	// A statement that is given up may still finish on the server, after the clean-up has looked for its table.
	if err := errors.Join(t.create(context.WithoutCancel(ctx), copies, source.indexes), ctx.Err()); err != nil {
		return nil, errors.Join(fmt.Errorf("create the tables: %w", err), t.Drop(ctx))
	}
	return t, nil
}

func (t *Tables) create(ctx context.Context, copies []string, indexes []schema.Index) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, statement := range []string{
		"CREATE TABLE " + t.Name(mark) + " (" + markColumn + " BIGINT NOT NULL PRIMARY KEY, PID INT NOT NULL)",
		fmt.Sprintf("INSERT INTO %s VALUES (0, %d)", t.Name(mark), os.Getpid()),
		// It has no key, so that a second row for an occurrence is kept as evidence.
		"CREATE TABLE " + t.Name(node.Ledger) + " (TRIGGER_NAME VARCHAR(190) NOT NULL, SCHED_TIME BIGINT NOT NULL)",
	} {
		if _, err := t.db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	t.beat()
	for _, statement := range copies {
		if _, err := t.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%q: %w", statement, err)
		}
	}
	return t.Apply(ctx, t.db, indexes)
}

func (t *Tables) beat() {
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() {
		for ticks := time.Tick(beatEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				// A fault may refuse it; the run learns of a lost database by other means.
				_, _ = t.db.ExecContext(ctx, "UPDATE "+t.Name(mark)+" SET "+markColumn+" = "+markColumn+" + 1")
			}
		}
	})
	t.stopBeating = func() { cancel(); beating.Wait() }
}

// Ping fails unless the database answers and still has the tables.
func (t *Tables) Ping(ctx context.Context) error {
	_, err := readBeat(ctx, t.db, t.Layout)
	return err
}

func readBeat(ctx context.Context, db *sql.DB, run schema.Layout) (beat int64, err error) {
	err = db.QueryRowContext(ctx, "SELECT COALESCE(MAX("+markColumn+"), 0) FROM "+run.Name(mark)).Scan(&beat)
	return beat, err
}

// DropTime is how long Drop waits for the database.
const DropTime = 20 * time.Second

// Drop removes the tables, even when ctx has ended.
func (t *Tables) Drop(ctx context.Context) error { return t.DropWithin(ctx, DropTime) }

// DropWithin is Drop with another time limit.
func (t *Tables) DropWithin(ctx context.Context, limit time.Duration) error {
	t.stopBeating()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	if err := drop(ctx, t.db, t.Layout); err != nil {
		return fmt.Errorf("drop the tables %s* (qbench clean can, later): %w", t.Prefix, err)
	}
	return nil
}

// drop puts a table off for as long as others can go: a copy may have foreign keys that Quartz's tables lack.
func drop(ctx context.Context, db *sql.DB, layout schema.Layout) (err error) {
	fails := func(table schema.Table) bool {
		_, failure := db.ExecContext(ctx, "DROP TABLE IF EXISTS "+layout.Name(table))
		err = cmp.Or(err, failure)
		return failure != nil
	}
	left := append(schema.Tables(), node.Ledger)
	slices.Reverse(left)
	for len(left) > 0 {
		before := len(left)
		err = nil
		if left = slices.DeleteFunc(left, func(table schema.Table) bool { return !fails(table) }); len(left) == before {
			return err
		}
	}
	fails(mark)
	return err
}
