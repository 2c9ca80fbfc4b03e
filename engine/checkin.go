package engine

import (
	"context"
	"slices"
	"time"
)

// checkInLoop keeps the node's lease and watches its peers.
func (s *Scheduler) checkInLoop(ctx context.Context) {
	interval := s.config.checkInInterval()
	retry := s.retrier("check-in")
	retry.patience = 2 * interval // Leaves time for a second try on a new connection.
	watch := newPeerWatch(s.instance, interval)
	for ctx.Err() == nil {
		var peers []Peer
		var sent time.Duration
		err := retry.try(ctx, func(ctx context.Context) (err error) {
			sent = s.config.Clock.Monotonic()
			peers, err = s.checkIn(ctx)
			return err
		})
		if ctx.Err() != nil {
			return
		}
		s.notify(func(l *Listener) {
			if l.CheckedIn != nil {
				l.CheckedIn(err)
			}
		})
		if err != nil {
			retry.pause(ctx)
			continue
		}
		seen := watch.observe(peers, sent, s.config.Clock.Monotonic())
		s.actOn(seen, sent)
		sleep(ctx, min(sent+interval, seen.nextDeadline)-s.config.Clock.Monotonic(), nil)
	}
}

// checkIn joins if the node is not a member: at its start, or after peers took it for dead.
func (s *Scheduler) checkIn(ctx context.Context) ([]Peer, error) {
	for {
		peers, err := s.member.CheckIn(ctx)
		if err != nil || slices.ContainsFunc(peers, func(p Peer) bool { return p.Instance == s.instance }) {
			return peers, err
		}
		if term, _ := s.lease.term(); term > 0 {
			s.lease.revoke()
			cancelled := s.workers.cancel(ErrLeaseLost, func(*run) bool { return true })
			s.log.Warn("peers took this node for dead; joining again", "cancelled_jobs", cancelled)
		}
		if err := s.member.Join(ctx); err != nil {
			return nil, err
		}
	}
}

func (s *Scheduler) actOn(seen observation, sent time.Duration) {
	besideJava := seen.java != ""
	wasBesideJava := s.besideJava.Swap(besideJava)
	if besideJava && !wasBesideJava {
		s.log.Warn("claiming nothing while a Java node is a member: stop the Java nodes, or give this cluster another name",
			"member", seen.java)
	}
	_, held := s.lease.term()
	s.lease.renew(sent)
	if !held || wasBesideJava && !besideJava {
		s.due.raise()
		s.orphaned.raise()
	}
	for _, peer := range seen.dead {
		select {
		case s.dead <- peer:
		default: // The next check-in names it again.
		}
	}
}

// leaseLapsed stops the jobs that must not overlap a takeover. The others may as well finish.
func (s *Scheduler) leaseLapsed() {
	cancelled := s.workers.cancel(ErrLeaseLost, func(r *run) bool { return r.nonconcurrent && !s.lease.holds(r.term) })
	s.log.Warn("lease lapsed; claiming nothing until the next check-in", "cancelled_jobs", cancelled)
	s.notify(func(l *Listener) {
		if l.LeaseLapsed != nil {
			l.LeaseLapsed()
		}
	})
}

// active reports whether the node may change the cluster's triggers, and in which term.
func (s *Scheduler) active() (term int64, ok bool) {
	term, held := s.lease.term()
	return term, held && !s.besideJava.Load()
}
