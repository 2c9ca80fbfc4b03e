package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// workerLinger is how long a claim waits for more workers to come free, to fill its batch.
const workerLinger = 2 * time.Millisecond

// claimer turns due triggers into running jobs.
type claimer struct {
	*Scheduler
	// alive outlasts a stop: abandoning a claim half way would leave its fires to the peers.
	alive context.Context
	head  atomic.Pointer[head]
	// swamped is raised by a claim that filled its batch.
	swamped signal
	// turn is held by the one claim that is waiting for workers.
	turn sync.Mutex
}

// head is what the last peek saw of the start of the queue.
type head struct {
	// floor is a time before which no trigger was waiting. Starting there spares the database
	// a walk over the dead index entries that each earlier fire has left.
	floor time.Time
	// backlog is set while triggers are past the misfire threshold. They are claimed in turns with
	// those on time, which therefore never queue behind them.
	backlog bool
}

// claimLoops claims until ctx ends.
func (s *Scheduler) claimLoops(ctx, alive context.Context) {
	c := &claimer{Scheduler: s, alive: alive, swamped: newSignal()}
	c.head.Store(&head{})
	var assistant sync.WaitGroup
	if s.config.Workers >= 2*s.config.Batch {
		assistant.Go(func() { c.assist(ctx) })
	}
	c.watch(ctx)
	assistant.Wait()
}

// assist claims beside the watcher while batches are full. One claim at a time leaves the database
// idle whenever the node thinks, or a commit waits for the disk.
func (c *claimer) assist(ctx context.Context) {
	retry := c.retrier("claiming")
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.swamped:
			if _, err := c.round(ctx, retry); err != nil {
				retry.pause(ctx)
			}
		}
	}
}

func (c *claimer) mayClaim() (term int64, ok bool) {
	term, ok = c.active()
	return term, ok && !c.standby.Load()
}

// round is what came of a claim of triggers that are on time and, during a backlog, one of those that are overdue.
type round struct {
	progressed, more bool
	took             time.Duration
}

func (c *claimer) round(ctx context.Context, retry *retrier) (round, error) {
	head := c.head.Load()
	onTime, took, err := c.claim(ctx, retry, ClaimRequest{Floor: head.floor})
	var overdue Claim
	if err == nil && head.backlog {
		overdue, _, err = c.claim(ctx, retry, ClaimRequest{Floor: head.floor, Overdue: true})
	}
	if max(len(onTime.Fires), len(overdue.Fires)) == c.config.Batch {
		c.swamped.raise()
	}
	return round{onTime.Progressed || overdue.Progressed, onTime.More || overdue.More, took}, err
}

// claim runs one claim transaction and starts its fires.
func (c *claimer) claim(ctx context.Context, retry *retrier, request ClaimRequest) (claim Claim, took time.Duration, err error) {
	request.Limit = c.reserveWorkers(ctx, request.Overdue)
	term, ok := c.mayClaim()
	if request.Limit == 0 || !ok || ctx.Err() != nil {
		c.workers.assign(request.Limit, nil)
		return Claim{}, 0, nil
	}

	began := c.config.Clock.Monotonic()
	var claimedAt time.Duration
	request.BeforeCommit = func(claim Claim) error {
		if !c.lease.holds(term) {
			return ErrLeaseLost
		}
		claimedAt = c.config.Clock.Monotonic()
		c.notify(func(l *Listener) {
			if l.Claiming != nil {
				l.Claiming(claim)
			}
		})
		return nil
	}
	err = retry.try(c.alive, func(ctx context.Context) (err error) {
		claim, err = c.member.Claim(ctx, request)
		return err
	})
	if errors.Is(err, ErrOutcomeUnknown) {
		claim.Fires, claim.Misfires = c.confirm(claim), nil
	}
	took = c.config.Clock.Monotonic() - began

	c.start(context.WithoutCancel(ctx), claim.Fires, request.Limit, term, claimedAt)
	c.notify(func(l *Listener) {
		if l.Acquired != nil {
			l.Acquired(took, len(claim.Fires), err)
		}
		if l.Misfired != nil {
			for _, misfire := range claim.Misfires {
				l.Misfired(misfire)
			}
		}
	})
	return claim, took, err
}

// reserveWorkers sets aside as many as one claim may use, and counts them.
func (c *claimer) reserveWorkers(ctx context.Context, overdue bool) int {
	c.turn.Lock()
	defer c.turn.Unlock()
	// Runs that have ended but are not settled would all be repeated after a crash, so bound them.
	if !c.ended.awaitAtMost(ctx, 2*c.config.Workers+largestSettlement) || !c.workers.awaitFree(ctx, 1) {
		return 0
	}
	if c.workers.free() < c.config.Batch {
		linger, cancel := context.WithTimeout(ctx, workerLinger)
		c.workers.awaitFree(linger, c.config.Batch)
		cancel()
	}
	free := c.workers.free()
	if overdue {
		free = max(free-c.config.Workers/8, 1) // The rest is kept for fires that are on time.
	}
	reserved := min(free, c.config.Batch)
	c.workers.reserve(reserved)
	return reserved
}

// confirm returns the fires that a commit of unknown outcome did give this node.
func (c *claimer) confirm(claim Claim) (owned []*Fire) {
	c.retrier("confirming a claim").insist(c.alive, func(ctx context.Context) (err error) {
		owned, err = claim.Confirm(ctx)
		return err
	})
	return owned
}
