package node

import (
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// clock is the engine's clock, whose wall time a fault can move.
type clock struct{ skew atomic.Pointer[skew] }

type skew struct {
	offset, since time.Duration
	drift         float64
}

func (c *clock) set(offset time.Duration, drift float64) {
	c.skew.Store(&skew{offset: offset, since: journal.Now(), drift: drift})
}

func (c *clock) drifts() bool {
	s := c.skew.Load()
	return s != nil && s.drift != 0
}

func (c *clock) Wall() time.Time {
	now := time.Now().Round(0)
	if s := c.skew.Load(); s != nil {
		return now.Add(s.offset + time.Duration(s.drift*float64(journal.Now()-s.since)))
	}
	return now
}

func (*clock) Monotonic() time.Duration { return journal.Now() }
