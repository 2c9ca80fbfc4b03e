package engine

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

func TestPeerIsDeadAfterAWholeLeaseOfWatching(t *testing.T) {
	const never = -1
	steadily := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	for name, c := range map[string]struct {
		peer Peer
		// looks are the seconds at which the observer checks in.
		looks []int
		// moves gives the peer's check-in at each second.
		moves  func(second int) int64
		deadAt int
	}{
		"silent":                  {Peer{"go:a", 0, time.Second}, steadily, func(int) int64 { return 7 }, 5},
		"falls silent":            {Peer{"go:a", 0, time.Second}, steadily, func(s int) int64 { return int64(min(s, 3)) }, 8},
		"clock stepping back":     {Peer{"go:a", 0, time.Second}, steadily, func(s int) int64 { return int64(-s * 480_000) }, never},
		"longer lease of its own": {Peer{"go:a", 0, 2 * time.Second}, steadily, func(int) int64 { return 7 }, 10},
		"Java":                    {Peer{"host1", 0, 7500 * time.Millisecond}, steadily, func(int) int64 { return 7 }, 15},
		"observer was away":       {Peer{"go:a", 0, time.Second}, []int{0, 1, 9, 10, 11, 12, 13, 14, 15}, func(int) int64 { return 7 }, 14},
	} {
		watch, deadAt := newPeerWatch("go:self", time.Second), never
		for _, second := range c.looks {
			c.peer.CheckIn = c.moves(second)
			at := time.Duration(second) * time.Second
			seen := watch.observe([]Peer{{Instance: "go:self"}, c.peer}, at, at)
			if (seen.java != "") != (name == "Java") {
				t.Errorf("%s: Java member %q", name, seen.java)
			}
			if slices.Equal(seen.dead, []Peer{c.peer}) && deadAt == never {
				deadAt = second
			}
		}
		if deadAt != c.deadAt {
			t.Errorf("%s: dead at %d s, want %d", name, deadAt, c.deadAt)
		}
	}
}

// The answer may show a check-in from just before it was received, and only a later question proves silence.
func TestSlowAnswersDoNotShortenAPeersLease(t *testing.T) {
	watch, peers := newPeerWatch("go:self", time.Second), []Peer{{"go:a", 7, time.Second}}
	for sent := time.Duration(0); sent <= 6*time.Second; sent += 2 * time.Second {
		if seen := watch.observe(peers, sent, sent+2*time.Second); len(seen.dead) > 0 || seen.nextDeadline != 7*time.Second {
			t.Fatalf("asked at %v: %+v", sent, seen)
		}
	}
}

type manualClock struct{ now atomic.Int64 }

func (*manualClock) Wall() time.Time            { return time.Time{} }
func (c *manualClock) Monotonic() time.Duration { return time.Duration(c.now.Load()) }

// The timer stands for hours here, as it would stand still in a frozen process.
func TestLeaseThatRanOutUnseenStartsANewTerm(t *testing.T) {
	clock, lapses := &manualClock{}, 0
	l := newLease(clock, 4*time.Hour, func() { lapses++ })
	defer l.close()
	at := func(hours int64) time.Duration {
		clock.now.Store(hours * int64(time.Hour))
		return clock.Monotonic()
	}
	l.renew(at(0))
	term, _ := l.term()
	l.renew(at(3))
	if at(6); !l.holds(term) {
		t.Error("a renewed lease does not hold")
	}
	if at(7); l.holds(term) {
		t.Error("the lease holds past its end")
	}
	l.renew(at(8))
	if _, held := l.term(); !held || l.holds(term) || lapses != 1 {
		t.Errorf("held %t, old term held %t, %d lapses", held, l.holds(term), lapses)
	}
}
