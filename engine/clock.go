package engine

import "time"

// Clock is a node's own time. What is due is decided by the database's clock, never by this one.
type Clock interface {
	// Wall is used only to warn that the node's clock is off.
	Wall() time.Time
	// Monotonic times leases and durations. It must keep pace with real time.
	Monotonic() time.Duration
}

type systemClock struct{ origin time.Time }

func newSystemClock() Clock { return systemClock{origin: time.Now()} }

func (systemClock) Wall() time.Time { return time.Now() }

func (c systemClock) Monotonic() time.Duration { return time.Since(c.origin) }
