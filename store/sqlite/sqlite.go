// Package sqlite opens a scheduler's store on an embedded SQLite database.
// Processes on one machine can share a file. SQLite has one writer at a time, so a transaction that
// stays open, such as a long transactional job's, holds up every node's check-in.
package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

// Open opens or creates the database file at path, with a write-ahead log and durable commits.
func Open(ctx context.Context, path string, options store.Options) (*store.Store, error) {
	driver, err := NewDriver(path)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, driver, options)
}

// InMemory returns an empty store that lasts until it is closed, for unit tests.
func InMemory(ctx context.Context, options store.Options) (*store.Store, error) {
	driver, err := newDriver("/"+rand.Text(), "&vfs=memdb", "")
	if err != nil {
		return nil, err
	}
	options.CreateTables = true
	return store.Open(ctx, driver, options)
}

// Tx wraps a transaction on the same file for [engine.Client.In].
func Tx(tx *sql.Tx) engine.Tx { return sqlconn.Tx{Querier: tx, Dialect: schema.SQLite} }

// Querier has ExecContext, PrepareContext, QueryContext and QueryRowContext, as [sql.Tx] does.
type Querier = sqlconn.Querier

// Transactional makes a job whose writes to tx happen exactly once, as [engine.Transactional] explains.
// The scheduler commits tx.
func Transactional(body func(ctx context.Context, tx Querier, fire *engine.Fire) error) engine.JobFunc {
	return sqlconn.Transactional(schema.SQLite, body)
}
