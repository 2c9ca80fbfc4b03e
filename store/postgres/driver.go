package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

type driver struct {
	config *pgxpool.Config
	db     *sql.DB
}

// NewDriver returns the driver that [Open] uses. It does not connect.
func NewDriver(url string) (dialect.Driver, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		if unparsed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			unparsed.ConnString = "url" // pgx hides only some spellings of a password.
		}
		return nil, err
	}
	return NewDriverWithConfig(config), nil
}

// NewDriverWithConfig is [NewDriver] for settings that a URL cannot hold, such as a TLS server name.
// The store sets the pool's size and its AfterConnect itself.
func NewDriverWithConfig(config *pgxpool.Config) dialect.Driver {
	config = config.Copy()
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 10*time.Second)
	if conn.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // A pooler would lose named statements.
	}
	db := stdlib.OpenDB(*conn)
	db.SetMaxIdleConns(0)
	return driver{config, db}
}

func (driver) Dialect() schema.Dialect           { return schema.Postgres }
func (d driver) DB() *sql.DB                     { return d.db }
func (driver) SQL(live *schema.Live) dialect.SQL { return text{live} }
func (d driver) Close()                          { _ = d.db.Close() } // It holds no connection by now.

func (d driver) Pool(size int, lends bool) (dialect.Pool, error) {
	config := d.config.Copy()
	config.MaxConns, config.MinConns = int32(min(size, math.MaxInt32)), 0
	// A dead connection fails its first statement just as well, and that is retried.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// A job's own SQL must not meet the tuning, and neither must the next client of a pooler's connection.
		if err := allowPreparing(ctx, conn); err != nil || lends || preparedOn(conn.PgConn()) == nil {
			return err
		}
		return send(ctx, conn, setAll(false, tuned))
	}
	p, err := pgxpool.NewWithConfig(context.Background(), config)
	return pool{p, lends}, err
}

func (driver) Borrow(tx engine.Tx) (dialect.Sender, error) {
	if tx, ok := tx.(pgxTx); ok {
		return borrowed{tx.Tx}, nil
	}
	return sqlconn.Borrow(tx, schema.Postgres)
}

type pool struct {
	*pgxpool.Pool
	lends bool
}

func (p pool) Acquire(ctx context.Context) (dialect.Conn, error) {
	c, err := p.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return conn{c, p}, nil
}

type conn struct {
	conn *pgxpool.Conn
	pool pool
}

func (c conn) Send(ctx context.Context, statements ...*dialect.Statement) error {
	return send(ctx, c.conn.Conn(), statements)
}

func (c conn) Tuned() bool { return !c.pool.lends && preparedOn(c.conn.Conn().PgConn()) != nil }

func (c conn) Lend(ctx context.Context, begin []*dialect.Statement) (engine.Tx, func() error, error) {
	query := ""
	for _, statement := range begin {
		query += statement.Text() + ";"
	}
	tx, err := c.conn.Conn().BeginTx(ctx, pgx.TxOptions{BeginQuery: query})
	return pgxTx{tx}, func() error {
		if c.conn.Conn().PgConn().IsBusy() {
			return errors.New("the job left rows or a batch open")
		}
		return nil
	}, err
}

// Release takes the idle connections along with a discarded one, since what ended it has most likely ended them.
func (c conn) Release(discard bool) {
	if discard {
		c.pool.Reset()
	}
	c.conn.Release()
}

type borrowed struct{ tx pgx.Tx }

func (b borrowed) Send(ctx context.Context, statements ...*dialect.Statement) error {
	// Only the transaction knows whether it has ended, and its connection may be someone else's if it has.
	if err := b.tx.SendBatch(ctx, &pgx.Batch{}).Close(); err != nil {
		return err
	}
	return send(ctx, b.tx.Conn(), statements)
}
