package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/store/dialect"
)

const (
	attempts = 6
	// cleanupTime bounds a rollback, which must be tried even when the caller's context has ended.
	cleanupTime = 2 * time.Second
)

// transientError is a failure that left nothing behind, and may not happen again.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func isTransient(err error) bool { return errors.As(err, &transientError{}) }

// write runs an API call that changes something.
func (c catalog) write(ctx context.Context, body func(*tx) error) error {
	return c.read(ctx, func(t *tx) error {
		t.beginWrite()
		return body(t)
	})
}

// read runs an API call, on the application's transaction if there is one.
func (c catalog) read(ctx context.Context, body func(*tx) error) error {
	if c.borrowed != nil {
		return c.inBorrowed(ctx, body)
	}
	return c.transact(ctx, c.calls, body)
}

// transact runs body in a transaction, and again from the top after a transient failure.
// What body leaves queued travels with the COMMIT.
func (c catalog) transact(ctx context.Context, pool dialect.Pool, body func(*tx) error) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, pool, func(t *tx) error {
			t.queue(c.sql.Begin(t.tag)...)
			t.tune()
			return body(t)
		})
		// A duplicate key is a race with another writer, which the next attempt sees and reports properly.
		duplicate := c.sql.Classify(err) == dialect.Duplicate
		if !isTransient(err) && !duplicate {
			return err
		}
		if attempt == attempts || !backOff(ctx, attempt) {
			if duplicate {
				return fmt.Errorf("%w: %w", engine.ErrKeyCollision, err)
			}
			return err
		}
	}
}

// attempt gives body a connection, and commits or rolls back the transaction that body begins on it.
func (c catalog) attempt(ctx context.Context, pool dialect.Pool, body func(*tx) error) (err error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return transientError{err}
	}
	// A panic in a transactional job closes the connection, and with it the transaction.
	discard := true
	defer func() { conn.Release(discard) }()
	if err := c.sessions.endAbandoned(ctx, c.sql, conn); err != nil {
		return transientError{err}
	}

	t := &tx{database: c.database, ctx: ctx, sender: conn, conn: conn, tag: c.sessions.nextTag()}
	committing := false
	if err = body(t); err == nil {
		t.queue(&dialect.Statement{Name: "commit", SQL: "COMMIT"})
		committing = t.writes
		if err = t.flush(); err == nil {
			discard = false
			return nil
		}
	}

	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	rolledBack := conn.Send(cleanup, &dialect.Statement{Name: "rollback", SQL: "ROLLBACK"}) == nil
	connected := rolledBack || answers(cleanup, conn)
	if !connected {
		c.sessions.abandon(t.tag)
	}
	failure := c.sql.Classify(err)
	discard = !connected || failure == dialect.ReadOnly
	switch {
	case failure == dialect.Conflict || failure == dialect.ReadOnly:
		return transientError{err}
	// Only an error that the server gave, on a connection that still works, proves that nothing was committed.
	case committing && (!rolledBack || ctx.Err() != nil):
		return fmt.Errorf("%w: %w", engine.ErrOutcomeUnknown, err)
	case !connected:
		return transientError{err}
	}
	return err
}

// inBorrowed runs body once, inside a savepoint: only the application can repeat its transaction.
func (c catalog) inBorrowed(ctx context.Context, body func(*tx) error) error {
	sender, err := c.driver.Borrow(c.borrowed)
	if err != nil {
		return err
	}
	savepoint := func(verb string) *dialect.Statement {
		return &dialect.Statement{Name: "savepoint", SQL: verb + "SAVEPOINT qbench"}
	}
	save, restore := c.sql.SaveTuning()
	if err := sender.Send(ctx, slices.Concat(save, []*dialect.Statement{savepoint("")})...); err != nil {
		return err
	}
	t := &tx{database: c.database, ctx: ctx, sender: sender, borrowed: true}
	t.tune()
	if err = body(t); err == nil {
		t.queue(restore()...)
		t.queue(savepoint("RELEASE "))
		if err = t.flush(); err == nil {
			return nil
		}
	}
	cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
	defer cancel()
	if c.sql.Classify(err) == dialect.Duplicate {
		err = fmt.Errorf("%w: %w", engine.ErrExists, err)
	}
	return errors.Join(err, sender.Send(cleanup, savepoint("ROLLBACK TO "), savepoint("RELEASE ")))
}

// autocommit sends statements outside a transaction, so that no lock outlasts the round trip.
func (c catalog) autocommit(ctx context.Context, pool dialect.Pool, body func(*tx) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	t := &tx{database: c.database, ctx: ctx, sender: conn, conn: conn}
	if err = body(t); err == nil {
		err = t.flush()
	}
	conn.Release(err != nil)
	return err
}

// backOff waits before another attempt, and reports false if ctx ended first.
func backOff(ctx context.Context, attempt int) bool {
	longest := 2 * time.Millisecond << min(attempt, 8)
	select {
	case <-time.After(longest/2 + rand.N(longest/2)):
		return true
	case <-ctx.Done():
		return false
	}
}
