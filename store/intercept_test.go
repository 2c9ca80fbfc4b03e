package store_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

// interceptor sees each round trip of a store on a real database. If it returns errCut, the connection
// is dead to the store from then on, though the server goes on holding its transaction.
type interceptor func(statements []string, send func() error) error

var errCut = errors.New("connection cut")

func (f *fixture) through(intercept interceptor) *store.Store {
	return f.open(func(driver dialect.Driver) dialect.Driver { return interceptedDriver{driver, intercept} })
}

// intercepting steps in once, at the first round trip that has the named statement.
func (f *fixture) intercepting(name string, around func(send func() error) error) *store.Store {
	var done atomic.Bool
	return f.through(func(statements []string, send func() error) error {
		if slices.Contains(statements, name) && !done.Swap(true) {
			return around(send)
		}
		return send()
	})
}

type interceptedDriver struct {
	dialect.Driver
	intercept interceptor
}

// Pool has room for the connections that stay cut.
func (d interceptedDriver) Pool(size int, lends bool) (dialect.Pool, error) {
	pool, err := d.Driver.Pool(size+2, lends)
	return &interceptedPool{Pool: pool, intercept: d.intercept, cut: make(chan dialect.Conn, 100)}, err
}

type interceptedPool struct {
	dialect.Pool
	intercept interceptor
	cut       chan dialect.Conn
}

func (p *interceptedPool) Acquire(ctx context.Context) (dialect.Conn, error) {
	conn, err := p.Pool.Acquire(ctx)
	return &interceptedConn{Conn: conn, pool: p}, err
}

func (p *interceptedPool) Close() {
	for len(p.cut) > 0 {
		(<-p.cut).Release(true)
	}
	p.Pool.Close()
}

type interceptedConn struct {
	dialect.Conn
	pool *interceptedPool
	cut  bool
}

func (c *interceptedConn) Send(ctx context.Context, statements ...*dialect.Statement) error {
	if c.cut {
		return errCut
	}
	list := make([]string, len(statements))
	for i, statement := range statements {
		list[i] = statement.Name
	}
	err := c.pool.intercept(list, func() error { return c.Conn.Send(ctx, statements...) })
	c.cut = errors.Is(err, errCut)
	return err
}

func (c *interceptedConn) Release(discard bool) {
	if c.cut {
		c.pool.cut <- c.Conn
	} else {
		c.Conn.Release(discard)
	}
}
