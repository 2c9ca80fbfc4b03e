package schema

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Apply creates the tables and indexes that are missing, and drops nothing. An existing index counts if
// it has the same columns, whatever its name. Several processes may call Apply at once.
//
// When nothing is missing, Apply only reads the catalog. Adding an index to an existing table can block
// writes to it meanwhile; CreateIndex avoids that.
func (l Layout) Apply(ctx context.Context, db *sql.DB, indexes []Index) error {
	if err := l.validateWith(indexes...); err != nil {
		return err
	}
	// A step for each table: holding locks on two at once could deadlock with a running scheduler.
	for _, d := range definitions {
		statements, err := l.plan(ctx, db, d, indexes)
		if err == nil && len(statements) > 0 {
			err = schemaLocks[l.Dialect].around(ctx, db, func(conn *sql.Conn) error {
				// Another process may have done the work while this one waited for the lock.
				statements, err := l.plan(ctx, conn, d, indexes)
				if err != nil {
					return err
				}
				return execute(ctx, conn, statements...)
			})
		}
		if err != nil {
			return fmt.Errorf("set up table %s: %w", l.Name(d.table), err)
		}
	}
	return nil
}

func (l Layout) validateWith(indexes ...Index) error {
	if err := l.Validate(); err != nil {
		return err
	}
	for _, ix := range indexes {
		if err := ix.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// plan returns the statements that one table still needs.
func (l Layout) plan(ctx context.Context, db session, d tableDefinition, indexes []Index) ([]string, error) {
	_, existing, err := l.readTable(ctx, db, d.table)
	if errors.Is(err, ErrMissingTable) {
		return l.createTable(d, indexes, ""), nil
	}
	if err != nil {
		return nil, err
	}
	var statements []string
	for _, ix := range l.lacking(d.table, indexes, existing) {
		statements = append(statements, l.createIndex(ix, ""))
	}
	return statements, nil
}

// session is a *sql.DB or a *sql.Conn.
type session interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func execute(ctx context.Context, db session, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			firstLine, _, _ := strings.Cut(statement, " (\n")
			return fmt.Errorf("%s: %w", firstLine, err)
		}
	}
	return nil
}

// bracket is the statements that put a connection into some state and take it out again.
type bracket struct {
	enter            []string
	succeed, abandon string
}

const (
	mysqlUnlock  = "DO RELEASE_LOCK('qbench.schema')"
	leaveTimeout = 5 * time.Second
)

// schemaLocks serialize Apply across processes. PostgreSQL's lock belongs to a transaction, so that it also
// works through a transaction pooler; its key is "qbench" in ASCII.
var schemaLocks = map[Dialect]bracket{
	Postgres: {[]string{"BEGIN ISOLATION LEVEL READ COMMITTED", "SELECT pg_advisory_xact_lock(x'7162656e6368'::bigint)"}, "COMMIT", "ROLLBACK"},
	MySQL:    {[]string{"DO GET_LOCK('qbench.schema', 31536000)"}, mysqlUnlock, mysqlUnlock},
	SQLite:   {[]string{"BEGIN IMMEDIATE"}, "COMMIT", "ROLLBACK"},
}

func (b bracket) around(ctx context.Context, db *sql.DB, work func(*sql.Conn) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()

	if err = execute(ctx, conn, b.enter...); err == nil {
		err = work(conn)
	}
	if err == nil {
		err = execute(ctx, conn, b.succeed)
	}
	if err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		defer cancel()
		if execute(cleanup, conn, b.abandon) != nil {
			// The connection may still hold a lock, so it must not go back to the pool.
			_ = conn.Raw(func(any) error { return driver.ErrBadConn })
		}
	}
	return err
}
