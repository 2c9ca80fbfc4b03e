package journal

import "time"

// Habits are what an engine does by design, and the go engine never does. The zero value excuses nothing.
type Habits struct {
	// OwnClock is set if nodes go by their machine's clock. The record's clock samples are then of that clock.
	OwnClock bool `json:"own_clock,omitempty"`
	// RetryPause is how long a node may wait before it repeats a check-in that failed.
	RetryPause time.Duration `json:"retry_pause_ns,omitempty"`
	// KeepsCompleted is set if a trigger that a misfire leaves with no next time keeps its row, in COMPLETE.
	KeepsCompleted bool `json:"keeps_completed,omitempty"`
	// LeavesAcquired is set if a graceful stop leaves what the node had acquired, but not fired, for a peer to free.
	LeavesAcquired bool `json:"leaves_acquired,omitempty"`
	// RecoveryIsOptIn is set if real jobs are recovered only when they ask, unlike those of a workload.
	RecoveryIsOptIn bool `json:"recovery_is_opt_in,omitempty"`
}

// Advice holds sentences for the verdict's notes, each shown only if the run has that finding.
type Advice struct {
	// StartedTwice is for two ordinary starts, and TakenForDead for a recovery that no fault explains.
	StartedTwice string `json:"started_twice,omitempty"`
	TakenForDead string `json:"taken_for_dead,omitempty"`
	Early        string `json:"early,omitempty"`
	Overlapped   string `json:"overlapped,omitempty"`
}
