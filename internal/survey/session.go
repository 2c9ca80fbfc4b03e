// Package survey reads the Quartz tables of a database that is in production. It writes nothing, locks no row,
// bounds every statement, and needs no privilege but SELECT.
package survey

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

const (
	statementLimit = 60 * time.Second
	// lockLimit bounds the wait for a table that DDL holds.
	lockLimit = 2 * time.Second
	// answerGrace lets the server's own limit strike first, as that also stops its work.
	answerGrace = 5 * time.Second
	connections = 3
)

// Row reads the columns of a result from left to right. NULL reads as the zero value.
type Row = dialect.Row

// Session reads one database. It is safe for concurrent use.
type Session struct {
	Dialect schema.Dialect
	// MariaDB tells that server from MySQL.
	MariaDB bool
	db      *sql.DB
	// limits is the statement that sets the time limits of a transaction.
	limits string
}

// Open connects to a database.
func Open(ctx context.Context, address dburl.URL) (*Session, error) {
	db, err := openPool(address)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s := &Session{Dialect: address.Dialect(), db: db}
	if err := s.greet(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("read %s: %w", address, err)
	}
	return s, nil
}

func openPool(address dburl.URL) (*sql.DB, error) {
	if address.Dialect() != schema.SQLite {
		return address.Open()
	}
	// The usual way creates a missing file, and changes the journal mode of one that exists.
	options := fmt.Sprintf("mode=ro&_pragma=busy_timeout(%d)", lockLimit.Milliseconds())
	return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: address.Database(), RawQuery: options}).String())
}

func (s *Session) greet(ctx context.Context) error {
	switch s.Dialect {
	case schema.Postgres:
		// The settings end with the transaction, so none stays behind in a pooler. Without row_security,
		// a policy that would hide rows gives an error instead. A merge join may compare the group alone, which is quadratic.
		s.limits = fmt.Sprintf("SELECT set_config('statement_timeout', '%[1]d', true), set_config('lock_timeout', '%[2]d', true), "+
			"set_config('idle_in_transaction_session_timeout', '%[1]d', true), set_config('row_security', 'off', true), set_config('jit', 'off', true), "+
			"set_config('enable_mergejoin', 'off', true)",
			statementLimit.Milliseconds(), lockLimit.Milliseconds())
	case schema.MySQL:
		err := s.Query(ctx, "SELECT VERSION()", func(r *Row) { s.MariaDB = strings.Contains(r.Text(), "MariaDB") })
		limit := fmt.Sprint("max_execution_time = ", statementLimit.Milliseconds())
		if s.MariaDB {
			limit = fmt.Sprint("max_statement_time = ", statementLimit.Seconds())
		}
		s.limits = fmt.Sprintf("SET SESSION %s, lock_wait_timeout = %.0f", limit, lockLimit.Seconds())
		return err
	case schema.SQLite:
		return s.Query(ctx, "SELECT count(*) FROM sqlite_schema", dialect.Discard)
	}
	return s.Query(ctx, "SELECT 1", dialect.Discard)
}

// Close ends the connections.
func (s *Session) Close() { _ = s.db.Close() } // Nothing was written.

// Query runs one statement in a read-only transaction of its own, and calls each for every row.
// Put names into it with Quote and texts with Literal.
func (s *Session) Query(ctx context.Context, query string, each func(*Row)) error {
	return s.queryWith(ctx, s.limits, query, each)
}

// joinWhole is Query for a join of whole tables. PostgreSQL is held to hash joins, which are linear
// whatever its statistics say.
func (s *Session) joinWhole(ctx context.Context, query string, each func(*Row)) error {
	settings := s.limits
	if s.Dialect == schema.Postgres {
		settings += ", set_config('enable_nestloop', 'off', true), set_config('enable_hashjoin', 'on', true)"
	}
	return s.queryWith(ctx, settings, query, each)
}

func (s *Session) queryWith(ctx context.Context, settings, query string, each func(*Row)) error {
	ctx, cancel := context.WithTimeout(ctx, statementLimit+answerGrace)
	defer cancel()
	// Where SERIALIZABLE is the server's default, InnoDB would lock every row that is read.
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // There is nothing to undo.
	if settings != "" {
		if _, err := tx.ExecContext(ctx, settings); err != nil {
			return err
		}
	}
	rows, err := tx.QueryContext(ctx, query) //nolint:rowserrcheck // ReadRows checks it.
	if err != nil {
		return err
	}
	defer rows.Close()
	return dialect.ReadRows(rows, each)
}

// Now returns the database's time.
func (s *Session) Now(ctx context.Context) (now time.Time, err error) {
	err = s.Query(ctx, "SELECT "+s.Dialect.Now(), func(r *Row) { now = Time(r.Int()) })
	return now, err
}

// Denied reports whether the server refused a statement for lack of a privilege.
func Denied(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code == "42501"
	}
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	// For a database, a table, a column and the server as a whole.
	return ok && slices.Contains([]uint16{1044, 1142, 1143, 1227}, failure.Number)
}
