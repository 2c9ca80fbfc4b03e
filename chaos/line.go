package chaos

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
)

// line is one node's way to the database, and the disturbances now on it.
type line struct {
	mu           sync.Mutex
	disturbances []*disturbance
	// changed is closed and replaced whenever a disturbance comes or goes.
	changed chan struct{}
	// resets counts the resets so far, so that a connection can tell that it lived through one.
	resets int
	// accepted is the connection that the proxy is now setting up.
	accepted *connection

	closed chan struct{}
	close  func()
}

// disturbance is one fault's hold on one line.
type disturbance struct {
	delay, jitter time.Duration
	// rate is in bytes a second, and busyUntil is when each direction will have sent what it has queued.
	rate      int
	busyUntil [stream.NumDirections]time.Time

	blocks, resets bool
	loses          *commitLoss
	nextLoss       time.Time

	lifted chan struct{}
	traffic
}

// traffic is what happened on a line under a disturbance.
type traffic struct {
	delivered   [stream.NumDirections]int64
	longestWait time.Duration
	heldBytes   int64
	cut, lost   int64
}

func (t *traffic) add(other traffic) {
	for direction, bytes := range other.delivered {
		t.delivered[direction] += bytes
	}
	t.longestWait = max(t.longestWait, other.longestWait)
	t.heldBytes += other.heldBytes
	t.cut += other.cut
	t.lost += other.lost
}

func newLine() *line {
	closed := make(chan struct{})
	return &line{changed: make(chan struct{}), closed: closed, close: sync.OnceFunc(func() { close(closed) })}
}

func (l *line) add(d *disturbance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	d.lifted = make(chan struct{})
	l.disturbances = append(l.disturbances, d)
	if d.resets {
		l.resets++
	}
	l.wake()
}

func (l *line) remove(d *disturbance) traffic {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.disturbances = slices.DeleteFunc(l.disturbances, func(other *disturbance) bool { return other == d })
	close(d.lifted)
	l.wake()
	return d.traffic
}

func (l *line) wake() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// each calls visit on every disturbance, under the lock.
func (l *line) each(visit func(*disturbance)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.disturbances {
		visit(d)
	}
}

// book reserves the line for some bytes. It returns when they will have been sent and the delay that then follows,
// with a channel that tells when the limit that holds them up is lifted.
func (l *line) book(direction stream.Direction, bytes int) (sent time.Time, delay time.Duration, lifted <-chan struct{}) {
	now := time.Now()
	sent = now
	l.each(func(d *disturbance) {
		if d.rate > 0 {
			if busy := d.busyUntil[direction]; busy.After(sent) {
				sent = busy
			}
			sent = sent.Add(time.Duration(bytes) * time.Second / time.Duration(d.rate))
			d.busyUntil[direction], lifted = sent, d.lifted
		}
		if direction == stream.Downstream {
			delay += d.delay - d.jitter + rand.N(2*d.jitter+1)
		}
	})
	l.each(func(d *disturbance) { d.longestWait = max(d.longestWait, sent.Sub(now)+delay) })
	return sent, delay, lifted
}
