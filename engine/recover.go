package engine

import (
	"context"
	"errors"
)

// evictLoop removes dead peers. It is apart from recovery, which may be waiting for a dead peer's locks.
func (s *Scheduler) evictLoop(ctx context.Context) {
	retry := s.retrier("evicting a dead node")
	for {
		select {
		case <-ctx.Done():
			return
		case peer := <-s.dead:
			// After a failure, the next check-in names the peer again.
			_ = retry.try(ctx, func(ctx context.Context) error {
				evicted, err := s.member.Evict(ctx, peer)
				if evicted {
					s.log.Warn("evicted a node that stopped checking in", "member", peer.Instance)
				}
				return err
			})
			s.orphaned.raise()
		}
	}
}

// recoverLoop requeues what evicted nodes left, at once after an eviction and again in every lease,
// since the node that evicted them may itself die.
func (s *Scheduler) recoverLoop(ctx context.Context) {
	retry := s.retrier("recovery")
	for ctx.Err() == nil {
		sleep(ctx, s.config.Lease, s.orphaned)
		retry.insist(ctx, s.recoverOrphans)
	}
}

func (s *Scheduler) recoverOrphans(ctx context.Context) error {
	for {
		if _, ok := s.active(); !ok {
			return nil
		}
		requeued, err := s.member.Recover(ctx)
		if err != nil || requeued == nil {
			return errors.Join(err, s.member.Sweep(ctx))
		}
		for instance, fires := range requeued {
			s.notifyRequeued(instance, fires)
		}
	}
}
