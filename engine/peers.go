package engine

import (
	"math"
	"strings"
	"time"
)

// JavaSlack is what Quartz adds to a node's check-in interval before it gives the node up.
const JavaSlack = 7500 * time.Millisecond

// peerWatch finds dead peers: those whose check-in has not moved for their whole lease while this
// node was connected. It compares no clocks, so neither a clock step nor an outage kills anyone.
type peerWatch struct {
	self string
	// longestGap between two observations still counts as being connected.
	longestGap time.Duration
	lastSent   time.Duration
	unmoved    map[string]sighting
}

type sighting struct {
	checkIn int64
	since   time.Duration
}

type observation struct {
	dead []Peer
	// java names a member that is not a Go node, if there is one.
	java string
	// nextDeadline is when a peer that stays silent will be dead.
	nextDeadline time.Duration
}

func newPeerWatch(self string, interval time.Duration) *peerWatch {
	return &peerWatch{self: self, longestGap: interval * 5 / 2}
}

// observe takes the members that the database listed at some moment between sent and received.
func (w *peerWatch) observe(peers []Peer, sent, received time.Duration) observation {
	if sent-w.lastSent > w.longestGap || received-sent > w.longestGap {
		w.unmoved = nil
	}
	w.lastSent = sent

	seen := observation{nextDeadline: math.MaxInt64}
	unmoved := make(map[string]sighting, len(peers))
	for _, peer := range peers {
		if peer.Instance == w.self {
			continue
		}
		last, known := w.unmoved[peer.Instance]
		if !known || last.checkIn != peer.CheckIn {
			last = sighting{peer.CheckIn, received}
		}
		unmoved[peer.Instance] = last

		lease := peer.Interval * checkInsPerLease
		if !strings.HasPrefix(peer.Instance, InstanceMarker) {
			seen.java, lease = peer.Instance, peer.Interval+JavaSlack
		}
		if deadline := last.since + lease; sent >= deadline {
			seen.dead = append(seen.dead, peer)
		} else {
			seen.nextDeadline = min(seen.nextDeadline, deadline)
		}
	}
	w.unmoved = unmoved
	return seen
}
