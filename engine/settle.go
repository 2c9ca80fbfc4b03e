package engine

import (
	"context"
	"slices"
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
	// piled is raised while a whole batch is queued.
	added, piled, shrank signal

	mu    sync.Mutex
	queue []Settlement
	// taken is how many are on their way to the database.
	taken int
}

func newSettlements() *settlements {
	return &settlements{added: newSignal(), piled: newSignal(), shrank: newSignal()}
}

func (q *settlements) add(ended ...Settlement) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.queue = append(q.queue, ended...)
	q.added.raise()
	if len(q.queue) >= largestSettlement {
		q.piled.raise()
	}
}

func (q *settlements) queued() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queue)
}

// take returns the oldest settlements, which count as unsettled until done.
func (q *settlements) take() []Settlement {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := slices.Clone(q.queue[:min(len(q.queue), largestSettlement)])
	q.queue = slices.Delete(q.queue, 0, len(batch))
	q.taken += len(batch)
	return batch
}

func (q *settlements) done(batch []Settlement) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.taken -= len(batch)
	q.shrank.raise()
}

// awaitAtMost waits until at most n are unsettled, and reports false if ctx ended first.
func (q *settlements) awaitAtMost(ctx context.Context, n int) bool {
	return q.shrank.await(ctx, func() bool {
		q.mu.Lock()
		defer q.mu.Unlock()
		return len(q.queue)+q.taken <= n
	})
}

// settleLoop records the ends of runs in batches, whenever wake finds at least so many queued.
// A second loop, for whole batches only, keeps completions that cost more than claims from holding the node back.
func (s *Scheduler) settleLoop(ctx context.Context, wake signal, atLeast int) {
	retry := s.retrier("completing fires")
	var deferred bool
	for wake.await(ctx, func() bool { return s.ended.queued() >= atLeast }) && ctx.Err() == nil {
		if s.ended.queued() < largestSettlement || deferred {
			sleep(ctx, settleLinger, nil)
		}
		if batch := s.ended.take(); len(batch) > 0 {
			deferred = s.settle(ctx, retry, batch)
		}
	}
}

// settle insists until a batch is recorded, and reports whether some of it had to be queued again.
func (s *Scheduler) settle(ctx context.Context, retry *retrier, batch []Settlement) bool {
	var result Settled
	settled := retry.insist(ctx, func(ctx context.Context) (err error) {
		result, err = s.member.Settle(ctx, batch)
		return err
	})
	if !settled {
		return false
	}
	s.notifyRequeued(s.instance, result.Requeued)
	s.completed(batch, result.Deferred)
	s.ended.add(result.Deferred...)
	s.ended.done(batch)
	return len(result.Deferred) > 0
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
