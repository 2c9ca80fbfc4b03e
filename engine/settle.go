package engine

import (
	"context"
	"sync"
	"time"
)

const (
	// settleLinger is how long an ended run waits for others to share its transaction.
	settleLinger      = 10 * time.Millisecond
	largestSettlement = 1000
)

// settlements queues runs that have ended until the database knows of it.
type settlements struct {
	added, shrank signal

	mu    sync.Mutex
	queue []Settlement
}

func newSettlements() *settlements { return &settlements{added: newSignal(), shrank: newSignal()} }

func (q *settlements) add(ended ...Settlement) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue = append(q.queue, ended...)
	q.added.raise()
}

func (q *settlements) size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queue)
}

// head returns the oldest settlements, which stay queued until drop.
func (q *settlements) head() []Settlement {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.queue[:min(len(q.queue), largestSettlement)]
}

func (q *settlements) drop(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	clear(q.queue[:n])
	q.queue = q.queue[n:]
	q.shrank.raise()
}

// awaitAtMost waits until at most n are queued, and reports false if ctx ended first.
func (q *settlements) awaitAtMost(ctx context.Context, n int) bool {
	return q.shrank.await(ctx, func() bool { return q.size() <= n })
}

// settleLoop records the ends of runs in batches, and insists until each is recorded.
func (s *Scheduler) settleLoop(ctx context.Context) {
	retry := s.retrier("completing fires")
	var result Settled
	for s.ended.added.await(ctx, func() bool { return s.ended.size() > 0 }) {
		if s.ended.size() < largestSettlement || len(result.Deferred) > 0 {
			sleep(ctx, settleLinger, nil)
		}
		batch := s.ended.head()
		settled := retry.insist(ctx, func(ctx context.Context) (err error) {
			result, err = s.member.Settle(ctx, batch)
			return err
		})
		if !settled {
			return
		}
		s.notifyRequeued(s.instance, result.Requeued)
		s.completed(batch, result.Deferred)
		s.ended.add(result.Deferred...)
		s.ended.drop(len(batch))
	}
}

func (s *Scheduler) completed(batch, deferred []Settlement) {
	pending := make(map[*Fire]bool, len(deferred))
	for _, settlement := range deferred {
		pending[settlement.Fire] = true
	}
	fires := make([]*Fire, 0, len(batch))
	for _, settlement := range batch {
		if !pending[settlement.Fire] {
			fires = append(fires, settlement.Fire)
			s.wakeFor(settlement.Fire)
		}
	}
	s.notify(func(l *Listener) {
		if l.Completed != nil && len(fires) > 0 {
			l.Completed(fires)
		}
	})
}

// wakeFor tells the claim loop of a settled fire that may have unblocked triggers.
func (s *Scheduler) wakeFor(settled *Fire) {
	if settled.Job.Nonconcurrent {
		s.due.raise()
	}
}
