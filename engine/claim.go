package engine

import (
	"context"
	"errors"
	"time"
)

const (
	// workerLinger is how long a claim waits for more workers to come free, to fill its batch.
	workerLinger = 2 * time.Millisecond
	// longestRest caps the pause after a claim that took all that was due.
	longestRest = 10 * time.Millisecond
	// noticeableSkew is how far the node's clock may be off the database's before that is logged.
	noticeableSkew = 5 * time.Second
)

// claimer is the loop that turns due triggers into running jobs.
type claimer struct {
	*Scheduler
	// alive outlasts a stop: abandoning a claim half way would leave its fires to the peers.
	alive             context.Context
	peeking, claiming *retrier

	// backlog is set while triggers are past the misfire threshold. They are claimed in turns with
	// those on time, which therefore never queue behind them.
	backlog bool
	// fruitless counts claims in a row that changed nothing, as when others hold all that is due.
	fruitless    int
	warnedOfSkew bool
}

func (s *Scheduler) newClaimer(alive context.Context) *claimer {
	return &claimer{Scheduler: s, alive: alive, peeking: s.retrier("looking for due triggers"), claiming: s.retrier("claiming")}
}

func (c *claimer) loop(ctx context.Context) {
	for ctx.Err() == nil {
		if _, ok := c.mayClaim(); !ok {
			sleep(ctx, c.config.PollInterval, c.due)
			continue
		}
		if due, err := c.awaitDue(ctx); err != nil {
			c.peeking.pause(ctx)
		} else if due && c.claimDue(ctx) != nil {
			c.claiming.pause(ctx)
		}
	}
}

func (c *claimer) mayClaim() (term int64, ok bool) {
	term, ok = c.active()
	return term, ok && !c.standby.Load()
}

// awaitDue sleeps until a trigger is due, and reports false if it is time to look again first.
func (c *claimer) awaitDue(ctx context.Context) (bool, error) {
	var outlook Outlook
	err := c.peeking.try(ctx, func(ctx context.Context) (err error) {
		outlook, err = c.member.Peek(ctx)
		return err
	})
	if err != nil {
		return false, err
	}
	c.warnOfSkew(outlook.Now)

	wait, due := c.config.PollInterval, false
	if until := outlook.Upcoming.Sub(outlook.Now); !outlook.Upcoming.IsZero() && until <= wait {
		wait, due = until, true
	}
	waiting := !outlook.Earliest.IsZero() && !outlook.Earliest.After(outlook.Now)
	if waiting {
		backOff := time.Millisecond * (1<<min(c.fruitless, 16) - 1)
		wait, due = min(wait, backOff), true
	} else {
		c.fruitless = 0
	}
	c.backlog = waiting && outlook.Now.Sub(outlook.Earliest) > c.config.MisfireThreshold
	slept := sleep(ctx, wait, c.due)
	return waiting || slept && due, nil
}

func (c *claimer) warnOfSkew(databaseNow time.Time) {
	skew := c.config.Clock.Wall().Sub(databaseNow)
	if skew.Abs() > noticeableSkew && !c.warnedOfSkew {
		c.warnedOfSkew = true
		c.log.Warn("this node's clock differs from the database's, which decides what is due", "ahead_by", skew.Round(time.Second))
	}
}

// claimDue claims for as long as there is more, but returns in time for the next poll.
func (c *claimer) claimDue(ctx context.Context) error {
	pollAt := c.config.Clock.Monotonic() + c.config.PollInterval
	for {
		onTime, took, err := c.claim(ctx, false)
		var overdue Claim
		if err == nil && c.backlog {
			overdue, _, err = c.claim(ctx, true)
		}
		if err != nil {
			return err
		}
		if !onTime.Progressed && !overdue.Progressed {
			c.fruitless++
			return nil
		}
		c.fruitless = 0
		if !onTime.More && !overdue.More {
			// Fires that come due meanwhile share one transaction, which spares the database.
			sleep(ctx, min(2*took, longestRest), nil)
			return nil
		}
		if c.config.Clock.Monotonic() >= pollAt {
			return nil
		}
	}
}

// claim runs one claim transaction and starts its fires.
func (c *claimer) claim(ctx context.Context, overdue bool) (claim Claim, took time.Duration, err error) {
	limit := c.awaitCapacity(ctx, overdue)
	term, ok := c.mayClaim()
	if limit <= 0 || !ok || ctx.Err() != nil {
		return Claim{}, 0, nil
	}

	began := c.config.Clock.Monotonic()
	var claimedAt time.Duration
	request := ClaimRequest{Limit: limit, Overdue: overdue, BeforeCommit: func(claim Claim) error {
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
	}}
	err = c.claiming.try(c.alive, func(ctx context.Context) (err error) {
		claim, err = c.member.Claim(ctx, request)
		return err
	})
	if errors.Is(err, ErrOutcomeUnknown) {
		claim.Fires, claim.Misfires = c.confirm(claim), nil
	}
	took = c.config.Clock.Monotonic() - began

	c.start(context.WithoutCancel(ctx), claim.Fires, term, claimedAt)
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

// awaitCapacity returns how many fires the node can start now.
func (c *claimer) awaitCapacity(ctx context.Context, overdue bool) int {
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
	return min(free, c.config.Batch)
}

// confirm returns the fires that a commit of unknown outcome did give this node.
func (c *claimer) confirm(claim Claim) (owned []*Fire) {
	c.retrier("confirming a claim").insist(c.alive, func(ctx context.Context) (err error) {
		owned, err = claim.Confirm(ctx)
		return err
	})
	return owned
}
