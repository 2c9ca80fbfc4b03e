package journal

import (
	"context"
	"time"
	_ "unsafe" // For go:linkname.
)

// Now reads the machine's monotonic clock, which every process shares: CLOCK_MONOTONIC on Linux.
func Now() time.Duration { return time.Duration(nanotime()) }

// SleepUntil waits for a reading of Now. It returns the cause if ctx has ended.
func SleepUntil(ctx context.Context, moment time.Duration) error {
	select {
	case <-time.After(moment - Now()):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Package time hides the clock's origin, and estimating it would give each process its own error.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64
