package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// CreateIndex adds an index to a table that is in use, unless one with the same columns exists.
// PostgreSQL and MySQL go on serving writes meanwhile. It waits for older transactions until ctx ends.
func (l Layout) CreateIndex(ctx context.Context, db *sql.DB, ix Index) error {
	if err := l.validateWith(ix); err != nil {
		return err
	}
	_, existing, err := l.readTable(ctx, db, ix.Table)
	if err != nil || len(l.lacking(ix.Table, []Index{ix}, existing)) == 0 {
		return err
	}
	switch l.Dialect {
	case Postgres:
		if err := l.dropIfInvalid(ctx, db, ix); err != nil {
			return err
		}
		return execute(ctx, db, l.createIndex(ix, "CONCURRENTLY "))
	case MySQL:
		return l.alterOnline(ctx, db, ix.Table, "ADD "+l.indexClause(ix))
	default:
		return executeAmongWriters(ctx, db, l.createIndex(ix, ""))
	}
}

// DropIndex removes an index, as Inspect returned it, from a table that is in use. MySQL refuses to drop
// the last index that serves a foreign key.
func (l Layout) DropIndex(ctx context.Context, db *sql.DB, ix Index) error {
	if err := l.Validate(); err != nil {
		return err
	}
	if _, err := ix.Table.definition(); err != nil {
		return err
	}
	_, existing, err := l.readTable(ctx, db, ix.Table)
	if err != nil {
		return err
	}
	// Outside MySQL the statement names no table, so a wrong name could hit some other table's index.
	for _, have := range existing {
		if have.Name == ix.Name {
			return l.dropIndex(ctx, db, ix.Table, ix.Name)
		}
	}
	return fmt.Errorf("table %s has no index named %q", l.Name(ix.Table), ix.Name)
}

func (l Layout) dropIndex(ctx context.Context, db *sql.DB, table Table, name string) error {
	switch l.Dialect {
	case Postgres:
		return execute(ctx, db, "DROP INDEX CONCURRENTLY "+l.qualify(l.Quote(name)))
	case MySQL:
		return l.alterOnline(ctx, db, table, "DROP INDEX "+l.Quote(name))
	default:
		return executeAmongWriters(ctx, db, "DROP INDEX "+l.qualify(l.Quote(name)))
	}
}

// dropIfInvalid clears the unusable index that an interrupted CONCURRENTLY statement leaves under the name.
func (l Layout) dropIfInvalid(ctx context.Context, db *sql.DB, ix Index) error {
	const query = `SELECT 1 FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
		WHERE i.indrelid = to_regclass($1) AND c.relname = $2 AND NOT i.indisvalid`
	name := l.indexName(ix)
	err := db.QueryRowContext(ctx, query, l.Name(ix.Table), name).Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return l.dropIndex(ctx, db, ix.Table, name)
}

const (
	restoreLockWait = "SET SESSION lock_wait_timeout = @qbench_lock_wait"
	alterPause      = 200 * time.Millisecond
)

var shortLockWait = bracket{
	[]string{"SET @qbench_lock_wait = @@SESSION.lock_wait_timeout", "SET SESSION lock_wait_timeout = 1"},
	restoreLockWait, restoreLockWait,
}

// alterOnline runs MySQL DDL in short attempts. Even online DDL needs the table to itself for a moment, and
// everyone queues behind it while it waits. The server cannot see a cycle of that wait and row locks.
func (l Layout) alterOnline(ctx context.Context, db *sql.DB, table Table, change string) error {
	statement := "ALTER TABLE " + l.Name(table) + " " + change + ", ALGORITHM=INPLACE, LOCK=NONE"
	return shortLockWait.insist(ctx, db, statement, lostLockRace, alterPause)
}

// insist repeats a statement inside the bracket, for as long as it fails only for want of a lock.
func (b bracket) insist(ctx context.Context, db *sql.DB, statement string, lockedOut func(error) bool, pause time.Duration) error {
	return b.around(ctx, db, func(conn *sql.Conn) error {
		for {
			err := execute(ctx, conn, statement)
			if err == nil || !lockedOut(err) {
				return err
			}
			select {
			case <-ctx.Done():
				return errors.Join(ctx.Err(), err)
			case <-time.After(pause):
			}
		}
	})
}

// lostLockRace recognises MySQL's lock wait timeout and deadlock by their text, as no driver is imported.
func lostLockRace(err error) bool {
	return strings.Contains(err.Error(), "Error 1205") || strings.Contains(err.Error(), "Error 1213")
}

// executeAmongWriters asks for SQLite's write lock every millisecond, as nodes do. SQLite's own waiting
// backs off to 100 ms, and so can lose to busy nodes for many seconds.
func executeAmongWriters(ctx context.Context, db *sql.DB, statement string) error {
	var usual int
	if err := db.QueryRowContext(ctx, "PRAGMA busy_timeout").Scan(&usual); err != nil {
		return err
	}
	restore := fmt.Sprint("PRAGMA busy_timeout = ", usual)
	return bracket{[]string{"PRAGMA busy_timeout = 1"}, restore, restore}.insist(ctx, db, statement, isBusy, 0)
}

// sqliteError describes the SQLite driver's errors, as no driver is imported.
type sqliteError interface {
	error
	Code() int
}

func isBusy(err error) bool {
	const primaryCode, busy = 0xff, 5
	coded, ok := errors.AsType[sqliteError](err)
	return ok && coded.Code()&primaryCode == busy
}
