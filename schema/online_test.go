package schema_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

var stateIndex = index(schema.SchedulerState, "SCHED_NAME", "LAST_CHECKIN_TIME DESC")

// write changes two tables in one transaction, as a scheduler does.
func write(ctx context.Context, db *sql.DB, name string) (*sql.Tx, error) {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, format := range []string{"INSERT INTO QRTZ_LOCKS VALUES ('s', '%s')", "INSERT INTO QRTZ_SCHEDULER_STATE VALUES ('s', '%s', 1, 1)"} {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf(format, name)); err != nil {
			_ = tx.Rollback()
			return nil, err
		}
	}
	return tx, nil
}

func TestIndexesChangeUnderLoad(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		f.apply(nil)
		loading, stop := context.WithCancel(t.Context())
		defer stop()
		var writers errgroup.Group
		for writer := range 3 {
			writers.Go(func() error {
				pace := time.Tick(5 * time.Millisecond)
				for n := 0; loading.Err() == nil; n++ {
					tx, err := write(t.Context(), f.db, fmt.Sprint(writer, "-", n))
					if err == nil {
						err = tx.Commit()
					}
					if err != nil {
						return err
					}
					<-pace
				}
				return nil
			})
		}
		for _, name := range []string{"", "Odd \"name` 1", ""} {
			ix := stateIndex
			ix.Name = name
			must(t, f.CreateIndex(t.Context(), f.db, ix))
			must(t, f.CreateIndex(t.Context(), f.db, ix))
			created, exists := f.find(ix)
			if !exists || name != "" && created.Name != name {
				t.Fatalf("created %q, found %q", name, created.Name)
			}
			must(t, f.DropIndex(t.Context(), f.db, created))
			if _, exists := f.find(ix); exists {
				t.Fatal("the index is still there")
			}
		}
		stop()
		must(t, writers.Wait())
	})
}

func TestWaitingForAnOpenTransactionBlocksNoWriter(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			f := open(t, testdb.Get(t, kind))
			f.apply(nil)
			held, err := write(t.Context(), f.db, "held")
			must(t, err)

			waiting, giveUp := context.WithTimeout(t.Context(), 1500*time.Millisecond)
			defer giveUp()
			var creation errgroup.Group
			creation.Go(func() error { return f.CreateIndex(waiting, f.db, stateIndex) })
			lateWrites := 0
			for n := 0; waiting.Err() == nil; n++ {
				tx, err := write(t.Context(), f.db, fmt.Sprint(n))
				must(t, err)
				must(t, tx.Commit())
				if deadline, _ := waiting.Deadline(); waiting.Err() == nil && time.Until(deadline) < time.Second {
					lateWrites++
				}
			}
			if err := creation.Wait(); err == nil || lateWrites == 0 {
				t.Fatalf("CreateIndex returned %v, and %d writes got past it", err, lateWrites)
			}

			// On PostgreSQL the interrupted attempt has left an invalid index under the same name.
			must(t, held.Commit())
			must(t, f.CreateIndex(t.Context(), f.db, stateIndex))
			if _, exists := f.find(stateIndex); !exists {
				t.Fatal("the index is missing")
			}
		})
	}
}

func TestDropIndexStaysOnItsTable(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		f := open(t, url)
		f.apply(schema.Tuned.Indexes())
		misplaced := f.live().Indexes[0]
		misplaced.Table = schema.Locks
		if f.DropIndex(t.Context(), f.db, misplaced) == nil {
			t.Error("dropped another table's index")
		}
		f.wantIndexes(schema.Tuned.Indexes())
	})
}
