package node

import (
	"sync"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/journal"
)

// uncompleted holds the runs that have ended and that the database may not know of yet.
// From it the journal can say exactly which runs a kill might repeat, in one line for each commit.
type uncompleted struct {
	mu    sync.Mutex
	since map[string]time.Duration
}

// add must precede the run's end entry.
func (u *uncompleted) add(fire *engine.Fire) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.since == nil {
		u.since = map[string]time.Duration{}
	}
	u.since[fire.ID] = journal.Now()
}

// remove returns the moment before which every run that ended is completed.
func (u *uncompleted) remove(fires []*engine.Fire) time.Duration {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, fire := range fires {
		delete(u.since, fire.ID)
	}
	until := journal.Now()
	for _, since := range u.since {
		until = min(until, since)
	}
	return until
}

func (n *node) completed(fires []*engine.Fire) {
	n.record(journal.Entry{Kind: journal.Completed, Until: n.uncompleted.remove(fires)})
}
