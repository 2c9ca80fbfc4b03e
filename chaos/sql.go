package chaos

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"time"

	"github.com/qbench/qbench/schema"
)

// queryEvery paces a wait that asks the database. MySQL refreshes its list of transactions only
// if nobody has read it for 100 ms.
const queryEvery = 150 * time.Millisecond

// querier is a pool, a connection or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// byDialect holds a statement in each of its spellings.
type byDialect map[schema.Dialect]string

var placeholder = regexp.MustCompile(`\{[A-Z_]+\}|\?`)

// sql fills in each {TABLE}, and numbers each ? for PostgreSQL.
func (r *run) sql(statement string) string {
	n := 0
	return placeholder.ReplaceAllStringFunc(statement, func(found string) string {
		switch {
		case found != "?":
			return r.Layout.Name(schema.Table(found[1 : len(found)-1]))
		case r.Layout.Dialect == schema.Postgres:
			n++
			return "$" + strconv.Itoa(n)
		default:
			return found
		}
	})
}

func (r *run) pick(statement byDialect) string { return r.sql(statement[r.Layout.Dialect]) }

// column returns the values of a query that has one column.
func column[T int64 | string](ctx context.Context, db querier, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// single returns the first value of a query that has one column.
func single[T int64 | string](ctx context.Context, db querier, query string, args ...any) (value T, err error) {
	values, err := column[T](ctx, db, query, args...)
	if err == nil && len(values) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return value, err
	}
	return values[0], nil
}

// databaseNow reads the server's clock, in epoch milliseconds.
func (r *run) databaseNow(ctx context.Context) (int64, error) {
	return single[int64](ctx, r.DB, "SELECT "+r.Layout.Dialect.Now())
}

func (r *run) connectionID(ctx context.Context, db querier) (int64, error) {
	return single[int64](ctx, db, r.pick(byDialect{schema.Postgres: "SELECT pg_backend_pid()", schema.MySQL: "SELECT CONNECTION_ID()"}))
}

// outsider is an open transaction that is none of the nodes'.
type outsider struct {
	*sql.Tx
	id int64
}

// asOutsider runs a function in a transaction, and rolls that back.
func (r *run) asOutsider(ctx context.Context, isolation sql.IsolationLevel, during func(outsider) error) error {
	conn, err := r.DB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	tx, err := conn.BeginTx(r.healing, &sql.TxOptions{Isolation: isolation})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails only if the connection has gone, and the transaction with it.
	id, err := r.connectionID(ctx, tx)
	if err != nil {
		return err
	}
	r.outsiders.Store(id, struct{}{})
	defer r.outsiders.Delete(id)
	return during(outsider{tx, id})
}

// isLocked reports whether a query for one row that exists is refused it, from another connection.
func (r *run) isLocked(ctx context.Context, query string, args ...any) (bool, error) {
	there, err := column[int64](ctx, r.DB, query, args...)
	if err != nil {
		return false, err
	}
	free, err := column[int64](ctx, r.DB, query+" FOR UPDATE SKIP LOCKED", args...)
	return len(there) == 1 && len(free) == 0, err
}

// inTransaction commits what write does, trying again if it loses a deadlock or its connection.
func (r *run) inTransaction(ctx context.Context, write func(*sql.Tx) error) error {
	options := &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	if r.Layout.Dialect == schema.SQLite {
		options = nil
	}
	return r.whenWritable(ctx, func() error {
		tx, err := r.DB.BeginTx(ctx, options)
		if err != nil {
			return err
		}
		if err := write(tx); err != nil {
			_ = tx.Rollback() // The first error says more.
			return err
		}
		return tx.Commit()
	})
}

func (r *run) undoInSQL(statement string, args ...any) error {
	return r.whenWritable(r.healing, func() error {
		_, err := r.DB.ExecContext(r.healing, r.sql(statement), args...)
		return err
	})
}
