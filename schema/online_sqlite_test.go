package schema_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/qbench/qbench/schema"
)

func TestSQLiteIndexWaitsForAWriterUntilItsContextEnds(t *testing.T) {
	t.Parallel()
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "jobs.db")+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=busy_timeout(7)")
	must(t, err)
	defer db.Close()
	layout := schema.Layout{Dialect: schema.SQLite, Prefix: schema.DefaultPrefix}
	must(t, layout.Apply(t.Context(), db, nil))
	index := schema.Tuned.Indexes()[0]
	writer, err := db.BeginTx(t.Context(), nil)
	must(t, err)

	brief, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := layout.CreateIndex(brief, db, index); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("behind a writer that stays, got %v", err)
	}

	time.AfterFunc(100*time.Millisecond, func() { _ = writer.Rollback() })
	must(t, layout.CreateIndex(t.Context(), db, index))
	for range db.Stats().OpenConnections {
		conn, err := db.Conn(t.Context())
		must(t, err)
		defer conn.Close()
		var timeout int
		must(t, conn.QueryRowContext(t.Context(), "PRAGMA busy_timeout").Scan(&timeout))
		if timeout != 7 {
			t.Errorf("a connection was left with a busy timeout of %d ms", timeout)
		}
	}
}
