// Package postgres opens a scheduler's store on PostgreSQL 15 or later, directly or through a
// transaction pooler such as PgBouncer.
package postgres

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

// Open connects to url, which is anything that pgx accepts.
func Open(ctx context.Context, url string, options store.Options) (*store.Store, error) {
	driver, err := NewDriver(url)
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, driver, options)
}

// Tx wraps a pgx transaction for [engine.Client.In].
func Tx(tx pgx.Tx) engine.Tx { return pgxTx{tx} }

// SQLTx wraps a database/sql transaction on pgx's driver for [engine.Client.In].
func SQLTx(tx *sql.Tx) engine.Tx { return sqlconn.Tx{Querier: tx, Dialect: schema.Postgres} }

// Transactional makes a job whose writes to tx happen exactly once, as [engine.Transactional] explains.
// The scheduler commits tx.
func Transactional(body func(ctx context.Context, tx pgx.Tx, fire *engine.Fire) error) engine.JobFunc {
	return engine.Transactional(func(ctx context.Context, tx engine.Tx, fire *engine.Fire) error {
		lent, ok := tx.(pgxTx)
		if !ok {
			return sqlconn.WrongDatabase(tx, schema.Postgres)
		}
		return body(ctx, lentTx(lent), fire)
	})
}

type pgxTx struct{ pgx.Tx }

func (pgxTx) Database() string { return string(schema.Postgres) }

// lentTx keeps a job from ending the transaction that has yet to complete its fire.
type lentTx struct{ pgx.Tx }

var errLent = errors.New("the scheduler ends a job's transaction: return nil to commit, or an error to roll back")

func (lentTx) Commit(context.Context) error   { return errLent }
func (lentTx) Rollback(context.Context) error { return errLent }
