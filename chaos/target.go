package chaos

import (
	"context"
	"database/sql"
	"time"

	"github.com/qbench/qbench/schema"
)

// Target is the cluster that faults act on.
type Target struct {
	Nodes Nodes
	// Network may be nil unless NeedsProxy.
	Network *Network
	// DB connects directly, not through Network. Each fault that holds locks keeps one of its connections.
	DB     *sql.DB
	Layout schema.Layout
	// Scheduler is the cluster's SCHED_NAME.
	Scheduler string
	// Server may be nil unless a fault crashes it or steps its clock.
	Server Server
	Lease  time.Duration
	// Announce, if set, is told as each fault begins and ends, from several goroutines.
	Announce func(text string)
}

// Server is a throwaway database server.
type Server interface {
	Crash(ctx context.Context) error
	Restart(ctx context.Context) error
	StepClock(offset time.Duration) error
}

// Nodes controls the node processes, which count from 1. Its methods are called concurrently.
type Nodes interface {
	Count() int
	// Start runs a new process and returns once it has checked in. It does nothing if one runs.
	Start(ctx context.Context, node int) error
	// Kill sends SIGKILL and waits for the exit.
	Kill(node int) error
	// Stop ends the process gracefully.
	Stop(ctx context.Context, node int) error
	// Freeze returns once the process is seen to be stopped.
	Freeze(node int) error
	Thaw(node int) error
	// SetClock puts the node's clock at the machine's plus offset, from when it gains drift seconds a second.
	// The setting survives restarts.
	SetClock(ctx context.Context, node int, offset time.Duration, drift float64) error
	// HoldConnections makes the node's jobs and API calls find their whole pool taken.
	HoldConnections(node int, hold bool) error
	Status(node int) Status
}

// Status is what a node's journals show so far. Counts and ClaimTime are sums over all its processes.
type Status struct {
	Running, Frozen bool
	Instance        string
	InFlight        int
	// Claims and Checkins count only those that succeeded.
	Starts, Claims, FailedClaims, Checkins, FailedCheckins, Lapses int64
	ClaimTime                                                      time.Duration
	// ClockOffset is the wall clock that the node last reported, minus the machine's at that time.
	// A node whose clock drifts must report it again from time to time.
	ClockOffset time.Duration
}

// Add takes in the counts and ClaimTime of another node or process, and its jobs in flight if it runs.
func (s *Status) Add(other Status) {
	if other.Running {
		s.InFlight += other.InFlight
	}
	s.Starts += other.Starts
	s.Claims += other.Claims
	s.FailedClaims += other.FailedClaims
	s.Checkins += other.Checkins
	s.FailedCheckins += other.FailedCheckins
	s.Lapses += other.Lapses
	s.ClaimTime += other.ClaimTime
}

// successes counts the node's exchanges with the database that it knows to have worked.
func (s Status) successes() int64 { return s.Claims + s.Checkins }

func (s Status) failures() int64 { return s.FailedClaims + s.FailedCheckins }
