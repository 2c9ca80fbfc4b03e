package journal_test

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/qbench/qbench/internal/journal"
)

func TestNowIsTheClockThatOtherProcessesRead(t *testing.T) {
	var system unix.Timespec
	before := journal.Now()
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &system); err != nil {
		t.Fatal(err)
	}
	if read, after := time.Duration(system.Nano()), journal.Now(); read < before || read > after {
		t.Errorf("CLOCK_MONOTONIC read %v, between %v and %v", read, before, after)
	}
}
