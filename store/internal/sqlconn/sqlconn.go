// Package sqlconn sends the store's statements through database/sql.
package sqlconn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Querier is a transaction that its user cannot end. *sql.Tx has the same methods.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Tx is a database/sql transaction as an [engine.Tx].
type Tx struct {
	Querier
	Dialect schema.Dialect
}

// Database implements [engine.Tx].
func (t Tx) Database() string { return string(t.Dialect) }

// Borrow returns a sender on tx, if that is a [Tx] of the dialect.
func Borrow(tx engine.Tx, own schema.Dialect) (dialect.Sender, error) {
	if tx, ok := tx.(Tx); ok && tx.Dialect == own {
		return sender{tx.Querier, Options{Dialect: own}}, nil
	}
	return nil, WrongDatabase(tx, own)
}

// WrongDatabase is the error for a transaction that is not on the store's kind of database.
func WrongDatabase(tx engine.Tx, own schema.Dialect) error {
	return fmt.Errorf("%w transaction: one is on %s, the other on %s", engine.ErrInvalid, tx.Database(), own)
}

// Transactional adapts a job body to [engine.Transactional].
func Transactional(own schema.Dialect, body func(context.Context, Querier, *engine.Fire) error) engine.JobFunc {
	return engine.Transactional(func(ctx context.Context, tx engine.Tx, fire *engine.Fire) error {
		lent, ok := tx.(Tx)
		if !ok || lent.Dialect != own {
			return WrongDatabase(tx, own)
		}
		return body(ctx, lent.Querier, fire)
	})
}

// Options describe the database behind a pool.
type Options struct {
	Dialect schema.Dialect
	// Joins sends several statements as one text, which the driver must allow.
	Joins bool
	// Again, if set, says whether a statement that failed did nothing and is to be sent again at once.
	Again func(error) bool
}

// longestInsistence bounds Options.Again, as other servers bound a wait for a lock.
const longestInsistence = 2 * time.Second

type pool struct {
	db *sql.DB
	Options
}

// NewPool takes db over.
func NewPool(db *sql.DB, size int, options Options) dialect.Pool {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return pool{db, options}
}

func (p pool) Acquire(ctx context.Context) (dialect.Conn, error) {
	var c *sql.Conn
	err := p.insist(ctx, func() (err error) { // Setting a new connection up reads the database too.
		c, err = p.db.Conn(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return conn{sender{c, p.Options}, c}, nil
}

func (p pool) Close() { _ = p.db.Close() } // Nothing is left to flush.

type conn struct {
	sender
	conn *sql.Conn
}

func (c conn) Lend(ctx context.Context, begin []*dialect.Statement) (engine.Tx, func() error, error) {
	lent := &loan{Querier: c.conn}
	return Tx{lent, c.Dialect}, lent.reclaim, c.Send(ctx, begin...)
}

func (conn) Tuned() bool { return false }

func (c conn) Release(discard bool) {
	if discard {
		_ = c.conn.Raw(func(any) error { return driver.ErrBadConn }) // This error is how database/sql is told to close it.
	}
	_ = c.conn.Close()
}

type sender struct {
	querier Querier
	Options
}

// largestJoin keeps joined statements well under the server's packet limit.
const largestJoin = 1 << 20

func (s sender) Send(ctx context.Context, statements ...*dialect.Statement) error {
	var next request
	for i, statement := range statements {
		next.add(statement, s.Dialect)
		if !s.Joins || next.size > largestJoin || i == len(statements)-1 {
			if err := s.insist(ctx, func() error { return next.run(ctx, s.querier) }); err != nil {
				return err
			}
			next = request{}
		}
	}
	return nil
}

func (o Options) insist(ctx context.Context, try func() error) error {
	err := try()
	if err == nil || o.Again == nil {
		return err
	}
	patience, cancel := context.WithTimeout(ctx, longestInsistence)
	defer cancel()
	for err != nil && o.Again(err) && patience.Err() == nil {
		err = try()
	}
	return err
}

// request is one round trip.
type request struct {
	texts   []string
	args    []any
	size    int
	readers []func(*dialect.Row)
}

var placeholder = regexp.MustCompile(`\$\d+`)

func (r *request) add(statement *dialect.Statement, own schema.Dialect) {
	if statement.Row != nil {
		r.readers = append(r.readers, statement.Row)
	}
	if own == schema.Postgres {
		r.texts, r.args = append(r.texts, statement.Text()), valuesOf(statement)
		return
	}
	r.texts = append(r.texts, placeholder.ReplaceAllStringFunc(statement.Text(), func(numbered string) string {
		number, _ := strconv.Atoi(numbered[1:]) // The pattern admits only digits.
		arg := statement.Args[number-1]
		if arg.Int != nil {
			return strconv.FormatInt(*arg.Int, 10)
		}
		r.args, r.size = append(r.args, arg.Text), r.size+len(arg.Text)
		return "?"
	}))
}

func (r *request) run(ctx context.Context, querier Querier) error {
	text := strings.Join(r.texts, ";\n")
	if len(r.readers) == 0 {
		_, err := querier.ExecContext(ctx, text, r.args...)
		return err
	}
	rows, err := querier.QueryContext(ctx, text, r.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	// The driver passes over the results of statements that return no rows, but reports their errors.
	for _, reader := range r.readers {
		if err := dialect.ReadRows(rows, reader); err != nil {
			return err
		}
		if len(r.texts) > 1 {
			rows.NextResultSet()
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}

// valuesOf returns a statement's arguments as strings and slices, for a driver that binds arrays.
func valuesOf(statement *dialect.Statement) []any {
	values := make([]any, len(statement.Args))
	for i, arg := range statement.Args {
		switch {
		case arg.Int != nil:
			values[i] = *arg.Int
		case arg.Column == nil:
			values[i] = arg.Text
		case arg.Column.Kind == dialect.Text:
			values[i] = arg.Column.Texts
		case arg.Column.Kind == dialect.Int:
			values[i] = arg.Column.Ints
		case arg.Column.Kind == dialect.Bool:
			values[i] = arg.Column.Bools
		default:
			values[i] = arg.Column.Blobs
		}
	}
	return values
}
