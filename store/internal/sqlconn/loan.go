package sqlconn

import (
	"context"
	"database/sql"
	"sync"
)

// loan is a connection in a job's hands. As a real *sql.Tx would, it closes the rows that the job leaves open.
type loan struct {
	Querier

	mu      sync.Mutex
	closers []func() error
}

func (l *loan) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := l.Querier.QueryContext(ctx, query, args...) // The job reads them, and reclaim closes them.
	if err == nil {
		l.later(rows.Close)
	}
	return rows, err
}

func (l *loan) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	row := l.Querier.QueryRowContext(ctx, query, args...)
	l.later(func() error { return row.Scan() })
	return row
}

func (l *loan) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	statement, err := l.Querier.PrepareContext(ctx, query)
	if err == nil {
		l.later(statement.Close)
	}
	return statement, err
}

func (l *loan) later(closer func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closers = append(l.closers, closer)
}

func (l *loan) reclaim() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, closer := range l.closers {
		_ = closer() // Most are closed already. A broken connection shows in the next statement.
	}
	return nil
}
