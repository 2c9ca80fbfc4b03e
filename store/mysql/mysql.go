// Package mysql opens a scheduler's store on MySQL 8.0 or later, or MariaDB 10.6 or later.
package mysql

import (
	"context"
	"database/sql"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

// Open connects to dsn, in go-sql-driver's form: user:password@tcp(host:3306)/database.
func Open(ctx context.Context, dsn string, options store.Options) (*store.Store, error) {
	driver, err := NewDriver(dsn)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, driver, options)
}

// Tx wraps a transaction for [engine.Client.In]. Its connection must use utf8mb4, as it does by default.
func Tx(tx *sql.Tx) engine.Tx { return sqlconn.Tx{Querier: tx, Dialect: schema.MySQL} }

// Querier has ExecContext, PrepareContext, QueryContext and QueryRowContext, as [sql.Tx] does.
type Querier = sqlconn.Querier

// Transactional makes a job whose writes to tx happen exactly once, as [engine.Transactional] explains.
// The scheduler commits tx, so body must run no statement that commits by itself, as DDL does.
func Transactional(body func(ctx context.Context, tx Querier, fire *engine.Fire) error) engine.JobFunc {
	return sqlconn.Transactional(schema.MySQL, body)
}
