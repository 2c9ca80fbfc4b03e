package node

import (
	"context"
	"sync/atomic"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/store/dialect"
)

// countingDriver counts the statements that the store sends. A job's own SQL does not pass through it.
type countingDriver struct {
	dialect.Driver
	sent *atomic.Int64
}

func (d countingDriver) Pool(size int, lends bool) (dialect.Pool, error) {
	pool, err := d.Driver.Pool(size, lends)
	return countingPool{pool, d.sent}, err
}

type countingPool struct {
	dialect.Pool
	sent *atomic.Int64
}

func (p countingPool) Acquire(ctx context.Context) (dialect.Conn, error) {
	conn, err := p.Pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return countingConn{conn, p.sent}, nil
}

type countingConn struct {
	dialect.Conn
	sent *atomic.Int64
}

func (c countingConn) Send(ctx context.Context, statements ...*dialect.Statement) error {
	c.sent.Add(int64(len(statements)))
	return c.Conn.Send(ctx, statements...)
}

func (c countingConn) Lend(ctx context.Context, begin []*dialect.Statement) (engine.Tx, func() error, error) {
	c.sent.Add(int64(len(begin)))
	return c.Conn.Lend(ctx, begin)
}

// reportStatements journals those sent since it last did.
func (n *node) reportStatements() {
	if sent := n.statements.Swap(0); sent > 0 {
		n.record(journal.Entry{Kind: journal.Statements, Count: sent})
	}
}
