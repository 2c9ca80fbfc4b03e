package checker

import (
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// noticeGrace is how long a running process may take to act on what has happened, and to write it down.
const noticeGrace = time.Second

// noticedBy returns the moment by which the process has had its noticeGrace since an event. A freeze renews it.
func (p *process) noticedBy(event time.Duration) time.Duration {
	by := event + noticeGrace
	for _, d := range p.disturbances {
		if d.Impact == journal.Freezes && d.From <= by {
			by = max(by, d.over+noticeGrace)
		}
	}
	return by
}

// lostLeaseTo reports whether a fault can have ended the lease under which the attempt was claimed, by a given moment.
func (a *attempt) lostLeaseTo(d *disturbance, by time.Duration) bool {
	p := a.process
	switch {
	case !d.endsLease():
		return false
	case d.Impact == journal.Kills || !p.tellsLapses:
		return true
	}
	latest := p.noticedBy(min(by, d.lingers))
	if p.Exit != journal.Graceful && p.Exited <= latest {
		return true
	}
	// A claim checks the lease before it writes its entry, so the lapse may be written first.
	return slices.ContainsFunc(p.lapses, func(lapse time.Duration) bool {
		return d.From <= lapse && lapse <= latest && a.began() <= p.noticedBy(lapse)
	})
}
