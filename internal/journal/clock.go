package journal

import (
	"time"
	_ "unsafe" // For go:linkname.
)

// Now reads the machine's monotonic clock, which every process shares: CLOCK_MONOTONIC on Linux.
func Now() time.Duration { return time.Duration(nanotime()) }

// Package time hides the clock's origin, and estimating it would give each process its own error.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64
