package chaos

import (
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

// A connection's bytes pass a shaper, toxiproxy's latency toxic and a gate. Neither of ours heeds
// ToxicStub.Interrupt, which is sent only when a chain changes.
const (
	shaperName = "qbench_shaper"
	gateName   = "qbench_gate"
)

func init() {
	toxics.Register(shaperName, new(shaper))
	toxics.Register(gateName, new(gate))
}

// shaper limits the rate of all a node's connections together, and dates each chunk ahead by the line's delay.
// The latency toxic, set to no delay of its own, keeps the chunk until that date.
type shaper struct {
	line      *line
	direction stream.Direction
}

// Pipe implements toxics.Toxic.
func (s *shaper) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		sent, delay, lifted := s.line.book(s.direction, len(chunk.Data))
		if lifted != nil {
			select {
			case <-time.After(time.Until(sent)):
			case <-lifted:
			}
		}
		chunk.Timestamp = time.Now().Add(delay)
		stub.Output <- chunk
	}
}

// connection is what the two gates of one connection share. The line's lock guards it.
type connection struct {
	resetsBefore int
	commits      commitWatch
}

// gate holds bytes back, cuts connections and loses replies. Toxiproxy's own timeout toxic is no partition:
// it passes a close on, and closes the connection when it is removed.
type gate struct {
	line      *line
	direction stream.Direction
}

// NewState implements toxics.StatefulToxic. A proxy sets up one connection at a time, upstream first.
func (g *gate) NewState() any {
	g.line.mu.Lock()
	defer g.line.mu.Unlock()
	if g.direction == stream.Upstream {
		g.line.accepted = &connection{resetsBefore: g.line.resets}
	}
	return g.line.accepted
}

// Pipe implements toxics.Toxic.
func (g *gate) Pipe(stub *toxics.ToxicStub) {
	g.relay(stub, stub.State.(*connection))
	stub.Close()
	for range stub.Input { // The toxics before this one end only if it drains them.
	}
}

// relay returns when the connection is to be closed.
func (g *gate) relay(stub *toxics.ToxicStub, conn *connection) {
	// While input is nil, chunk is waiting to be passed on. A nil chunk stands for the sender's close.
	input := stub.Input
	var chunk *stream.StreamChunk
	var counted bool
	for {
		blocked, cut, changed := g.look(conn)
		var output chan<- *stream.StreamChunk
		switch {
		case cut:
			return
		case input != nil:
		case blocked && chunk != nil && !counted:
			counted = true
			g.line.each(func(d *disturbance) { d.heldBytes += int64(len(chunk.Data)) })
		case blocked:
		case chunk == nil || !g.admit(conn, chunk.Data):
			return
		default:
			output, changed = stub.Output, nil
		}
		select {
		case chunk = <-input:
			input, counted = nil, false
		case output <- chunk:
			input = stub.Input
		case <-changed:
		case <-g.line.closed:
			return
		}
	}
}

// look says what the line now does to a connection, and gives a channel that tells when to look again.
func (g *gate) look(conn *connection) (blocked, cut bool, changed <-chan struct{}) {
	l := g.line
	l.mu.Lock()
	defer l.mu.Unlock()
	cut = conn.resetsBefore != l.resets
	for _, d := range l.disturbances {
		blocked = blocked || d.blocks
		cut = cut || d.resets
	}
	if cut && conn.resetsBefore >= 0 {
		conn.resetsBefore = -1 // Counted, though the other gate will find it cut too.
		for _, d := range l.disturbances {
			d.cut++
		}
	}
	return blocked, cut, l.changed
}

// admit reports whether bytes may pass, or are a reply to be lost.
func (g *gate) admit(conn *connection, data []byte) bool {
	admitted := true
	g.line.each(func(d *disturbance) {
		d.delivered[g.direction] += int64(len(data))
		switch {
		case d.loses == nil || !admitted:
		case g.direction == stream.Upstream:
			conn.commits.request(d.loses, data)
		case time.Now().After(d.nextLoss) && conn.commits.confirms(d.loses, data):
			d.nextLoss = time.Now().Add(d.loses.every)
			d.lost++
			d.loses.struck.Store(true)
			admitted = false
		}
	})
	return admitted
}
