package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

const (
	watchEvery   = 250 * time.Millisecond
	watchTimeout = 2 * time.Second
	// goneAfter is how long the database may be silent, beyond what a fault plans.
	goneAfter = 15 * time.Second
)

// ErrDatabaseGone ends a suite whose database, or whose tables in it, vanished under a run.
var ErrDatabaseGone = errors.New("the database stopped answering")

// watchDatabase returns when ctx ends, or with ErrDatabaseGone. It asks for the run's own tables,
// as a server goes on answering after they have been dropped.
func (r *run) watchDatabase(ctx context.Context) error {
	patience := goneAfter
	for _, fault := range r.scenario.Faults {
		if fault.Fault == "db-crash" {
			patience = max(patience, 2*goneAfter+cmp.Or(fault.For, r.scenario.Duration))
		}
	}
	for heard := journal.Now(); journal.SleepUntil(ctx, journal.Now()+watchEvery) == nil; {
		limited, cancel := context.WithTimeout(ctx, watchTimeout)
		err := r.tables.Ping(limited)
		cancel()
		if err == nil {
			heard = journal.Now()
		} else if journal.Now()-heard > patience {
			return fmt.Errorf("%w for %v: %w", ErrDatabaseGone, patience, err)
		}
	}
	return nil
}
