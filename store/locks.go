package store

import (
	"context"
	"fmt"

	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Rows of the LOCKS table.
const (
	triggerAccess = "TRIGGER_ACCESS"
	// pauseAccess is shared by whoever adds a trigger and taken by whoever pauses or resumes a group,
	// so that no trigger slips in between the group's triggers being changed and its mark.
	pauseAccess = "PAUSE_ACCESS"
)

// createLockRows only reads when the rows exist, so it never waits for a node that holds one.
func (c catalog) createLockRows(ctx context.Context) error {
	names := []string{triggerAccess, pauseAccess}
	return c.autocommit(ctx, c.calls, func(t *tx) error {
		exists := make([]bool, len(names))
		t.findAny("find-lock-rows", byName(schema.Locks, "LOCK_NAME", names...), func(i int) { exists[i] = true })
		if err := t.flush(); err != nil {
			return err
		}
		for i, name := range names {
			if !exists[i] {
				t.insertName("create-lock-row", schema.Locks, "LOCK_NAME", name)
			}
		}
		return nil
	})
}

// insertName adds a row that is only a key, unless it exists.
func (t *tx) insertName(statementName string, table schema.Table, column, name string) {
	t.add(statementName, nil, func(s statement) string {
		return fmt.Sprintf("INSERT INTO %s (SCHED_NAME, %s) VALUES (%s, %s)%s",
			t.layout.Name(table), column, s.Bind(t.options.Cluster), s.Bind(name), t.sql.KeepExisting())
	})
}

// beginWrite holds all that row-lock mode adds. The row locks that follow are the same in both modes,
// so nothing rests on this one.
func (t *tx) beginWrite() {
	t.writes = true
	if t.options.Locking == RowLock {
		t.takeLock(triggerAccess, dialect.Exclusive)
	}
}

func (t *tx) takeLock(name string, mode dialect.Lock) {
	t.add("take-lock", dialect.Discard, func(s statement) string {
		return "SELECT 1 " + s.from(schema.Locks, "t") + " AND t.LOCK_NAME = " + s.Bind(name) + t.lockClause(mode)
	})
}

func (t *tx) lockClause(mode dialect.Lock) string {
	switch {
	case mode == dialect.Latest && (!t.borrowed || !t.writes):
		mode = dialect.Snapshot // At READ COMMITTED, each statement has a new one.
	case (mode == dialect.SkipLocked || mode == dialect.ExclusiveIfFree) && t.options.Locking == RowLock:
		mode = dialect.Exclusive
	}
	return t.sql.Lock(mode)
}
