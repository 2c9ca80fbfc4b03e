// Package dialect declares what package store needs of a database: its SQL, how it binds many rows at
// once, and what its errors mean. Applications do not need it.
package dialect

import (
	"context"
	"database/sql"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
)

// Driver connects to one database.
type Driver interface {
	Dialect() schema.Dialect
	// DB serves creating and inspecting the tables.
	DB() *sql.DB
	SQL(live *schema.Live) SQL
	// Pool returns up to size connections, opened on demand. Only a pool that lends may be asked to.
	Pool(size int, lends bool) (Pool, error)
	// Borrow sends statements on a transaction of the application's.
	Borrow(tx engine.Tx) (Sender, error)
	Close()
}

// Pool hands out connections.
type Pool interface {
	Acquire(ctx context.Context) (Conn, error)
	Close()
}

// Sender runs statements in order, in as few round trips as it can, and stops at the first error.
type Sender interface {
	Send(ctx context.Context, statements ...*Statement) error
}

// Conn is a connection from a [Pool].
type Conn interface {
	Sender
	// Lend begins a transaction with the given statements, which have no arguments, for a job to use.
	// reclaim follows the job, and fails if that left the connection in the middle of a query.
	Lend(ctx context.Context, begin []*Statement) (tx engine.Tx, reclaim func() error, err error)
	// Tuned reports whether [SQL.Tune] holds for the life of the connection.
	Tuned() bool
	// Release returns the connection to its pool, or closes it.
	Release(discard bool)
}

// SQL is the text that differs between databases. In it, t is the table and u the bound rows.
type SQL interface {
	// Now is as [schema.Dialect.Now].
	Now() string
	// Begin starts a READ COMMITTED transaction that EndSessions can find by its tag.
	Begin(tag Tag) []*Statement
	// EndSessions ends the open transactions of a node, or with a number in the tag that one alone.
	EndSessions(ctx context.Context, via Sender, tag Tag) error
	// Tune bounds lock waits and steadies the planner, until the transaction ends.
	Tune() []*Statement
	// SaveTuning reads what Tune changes. Once those statements have run, restore gives those that put it back.
	SaveTuning() (save []*Statement, restore func() []*Statement)
	// Analyze refreshes the statistics of a table that has just grown by rows, if they matter.
	Analyze(table string, rows int) []*Statement

	// Lock is the clause that ends a SELECT.
	Lock(mode Lock) string
	// LocksAllItSorts is set where ORDER BY with LIMIT also locks rows that it does not return.
	LocksAllItSorts() bool
	// ByPrimaryKey follows a table's alias, where the server needs a hint to read it through its primary key.
	ByPrimaryKey() string
	// KeepExisting is the clause that makes an INSERT skip a row whose key exists.
	KeepExisting() string

	// Address is a column of t that finds a locked row, until that is changed, sooner than its key does; or else NULL.
	Address(table string) string
	// Source binds rows as a FROM item u, with the column n counting from 1, and c0, c1... for [Rows.Varying].
	Source(s *Statement, rows Rows) string
	// Blob turns a blob of Source into what the table stores.
	Blob(value string) string
	// Match is the WHERE clause, perhaps with an ORDER BY, that finds the rows of t for one row of u.
	Match(s *Statement, rows Rows, filter string) string
	// Find selects u.n and columns from the rows that match.
	Find(s *Statement, rows Rows, columns, filter, lock string) string
	// FindInSmall is Find on a table that is small, full of dead rows, and may have no index on the keys.
	// It may return further rows, and u.n means nothing.
	FindInSmall(s *Statement, rows Rows, columns string) string
	// Update applies assignments to rows by primary key. An earlier statement must have locked them.
	Update(s *Statement, rows Rows, assignments [][2]string) string
	// Delete removes rows by primary key. Unless locked, they must be rows that nothing updates.
	Delete(s *Statement, rows Rows) string

	Classify(err error) Failure
}

// Tag marks a transaction, so that it can be ended from another connection.
// Node has only letters, digits, dots, dashes and a colon.
type Tag struct {
	Node   string
	Number int64
}

// Lock is a way to lock selected rows.
type Lock int

// The ways to lock.
const (
	// Latest reads what is committed, also in a transaction of the application's that has an older snapshot.
	Latest Lock = iota
	// Snapshot reads whatever the transaction sees, and never locks.
	Snapshot
	// Share keeps others from Exclusive.
	Share
	// Exclusive allows deleting the rows.
	Exclusive
	// ExclusiveIfFree leaves out the rows that it would have to wait for.
	ExclusiveIfFree
	// SkipLocked does that too, for rows that are only to be updated.
	SkipLocked
)

// Failure is the meaning of a server's error.
type Failure int

// The kinds of failure.
const (
	// Permanent is any error that the others do not cover.
	Permanent Failure = iota
	// Conflict is a deadlock, a lock wait that timed out, or a failed serialization.
	Conflict
	Duplicate
	// ReadOnly means that the connection leads to a server that takes no writes.
	ReadOnly
	// Aborted means that an earlier error has doomed the transaction.
	Aborted
)
