package engine

import (
	"sync"
	"time"
)

// lease is the node's own, cautious view of its right to run jobs. A term is an unbroken stretch
// of holding it: a fire claimed in one term never starts in another, as a peer may have taken it between.
type lease struct {
	clock    Clock
	validity time.Duration
	lapsed   func()

	mu      sync.Mutex
	number  int64
	held    bool
	expires time.Duration
	timer   *time.Timer
}

func newLease(clock Clock, validity time.Duration, lapsed func()) *lease {
	l := &lease{clock: clock, validity: validity, lapsed: lapsed}
	l.timer = time.AfterFunc(validity, func() { l.endIf(l.expired) })
	l.timer.Stop()
	return l
}

// renew extends the lease from the moment at which a successful check-in was sent:
// no peer can have seen that check-in any earlier.
func (l *lease) renew(sent time.Duration) {
	for {
		l.endIf(l.expired)
		if l.extend(sent + l.validity) {
			return
		}
	}
}

// extend refuses a term that has run out but not been ended yet.
func (l *lease) extend(expires time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held && l.expired() {
		return false
	}
	if !l.held {
		l.number++
	}
	l.held, l.expires = true, expires
	l.timer.Reset(expires - l.clock.Monotonic())
	return true
}

// term returns the current term, and whether the lease holds. It reads the clock itself,
// because after a freeze the timer may not have run yet.
func (l *lease) term() (int64, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.number, l.held && !l.expired()
}

func (l *lease) holds(term int64) bool {
	current, held := l.term()
	return held && current == term
}

func (l *lease) revoke() { l.endIf(func() bool { return true }) }

func (l *lease) expired() bool { return l.clock.Monotonic() >= l.expires }

func (l *lease) endIf(over func() bool) {
	l.mu.Lock()
	ends := l.held && over()
	if ends {
		l.held = false
	}
	l.mu.Unlock()
	if ends {
		l.lapsed()
	}
}

func (l *lease) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = false
	l.timer.Stop()
}
