package progress

import (
	"strings"
	"testing"
	"time"
)

func TestLogGetsALineEveryFiveSeconds(t *testing.T) {
	var out strings.Builder
	display := New(&out)
	for range 2 {
		for elapsed := time.Duration(0); elapsed < 12*time.Second; elapsed += 250 * time.Millisecond {
			display.Advance(elapsed, 12*time.Second, "busy")
		}
		display.Done()
	}
	if want := strings.Repeat("    5s of 12s, busy\n   10s of 12s, busy\n", 2); out.String() != want {
		t.Errorf("want %q, got %q", want, out.String())
	}
}

func TestTextCannotSteerTheTerminal(t *testing.T) {
	var out strings.Builder
	New(&out).Say("é\x1b[2J\r\u009b\tb")
	if want := "é\uFFFD[2J\uFFFD\uFFFD\tb\n"; out.String() != want {
		t.Errorf("want %q, got %q", want, out.String())
	}
}
