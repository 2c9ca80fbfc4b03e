package engine

import (
	"context"
	"time"
)

const (
	// longestRest caps the pause after a claim that took all that was due.
	longestRest = 10 * time.Millisecond
	// noticeableSkew is how far the node's clock may be off the database's before that is logged.
	noticeableSkew = 5 * time.Second
	// ownChangeDelay spaces out the polls that a node's own changes call for during a backlog.
	ownChangeDelay = 50 * time.Millisecond
	// floorSlack keeps a trigger that was stored for "now", and committed a moment later, above the floor.
	floorSlack = 250 * time.Millisecond
)

// watcher is the loop that waits for triggers to come due, and has them claimed.
type watcher struct {
	*claimer
	peeking, claiming *retrier

	// pollAt is when to look below the floor again. A change by this node calls for that at once.
	pollAt time.Duration
	// fruitless counts claims in a row that changed nothing, as when others hold all that is due.
	fruitless    int
	warnedOfSkew bool
}

func (c *claimer) watch(ctx context.Context) {
	w := &watcher{claimer: c, peeking: c.retrier("looking for due triggers"), claiming: c.retrier("claiming")}
	for ctx.Err() == nil {
		if _, ok := w.mayClaim(); !ok {
			sleep(ctx, w.config.PollInterval, w.due)
			w.pollAt = 0
			continue
		}
		if due, err := w.awaitDue(ctx); err != nil {
			w.peeking.pause(ctx)
		} else if due && w.claimDue(ctx) != nil {
			w.claiming.pause(ctx)
		}
	}
}

// awaitDue sleeps until a trigger is due, and reports false if it is time to look again first.
func (w *watcher) awaitDue(ctx context.Context) (bool, error) {
	outlook, err := w.peek(ctx)
	if err != nil {
		return false, err
	}
	wait, due := w.pollAt-w.config.Clock.Monotonic(), false
	if until := outlook.Upcoming.Sub(outlook.Now); !outlook.Upcoming.IsZero() && until <= wait {
		wait, due = until, true
	}
	if outlook.waiting() {
		backOff := time.Millisecond * (1<<min(w.fruitless, 16) - 1)
		wait = min(wait, backOff)
	} else {
		w.fruitless = 0
	}
	if !sleep(ctx, wait, w.due) {
		w.pollAt, due = 0, false
	}
	return due || outlook.waiting(), nil
}

func (o Outlook) waiting() bool { return !o.Earliest.IsZero() && !o.Earliest.After(o.Now) }

// peek moves the floor up to the earliest trigger. Only a poll, which is a peek without a floor, can move it down.
func (w *watcher) peek(ctx context.Context) (outlook Outlook, err error) {
	floor := w.head.Load().floor
	polls := w.due.take() || w.config.Clock.Monotonic() >= w.pollAt
	if polls {
		floor, w.pollAt = time.Time{}, 0
	}
	err = w.peeking.try(ctx, func(ctx context.Context) (err error) {
		outlook, err = w.member.Peek(ctx, floor)
		return err
	})
	if err != nil {
		return outlook, err
	}
	if polls { // Counted from its end, or polls that outlast the interval would leave no time for claims.
		w.pollAt = w.config.Clock.Monotonic() + w.config.PollInterval
	}
	w.warnOfSkew(outlook.Now)

	next := &head{floor: outlook.Now.Add(-floorSlack)}
	if outlook.waiting() && outlook.Earliest.Before(next.floor) {
		next.floor = outlook.Earliest
	}
	next.backlog = outlook.waiting() && outlook.Now.Sub(outlook.Earliest) > w.config.MisfireThreshold
	w.head.Store(next)
	return outlook, nil
}

func (w *watcher) warnOfSkew(databaseNow time.Time) {
	skew := w.config.Clock.Wall().Sub(databaseNow)
	if skew.Abs() > noticeableSkew && !w.warnedOfSkew {
		w.warnedOfSkew = true
		w.log.Warn("this node's clock differs from the database's, which decides what is due", "ahead_by", skew.Round(time.Second))
	}
}

// claimDue claims for as long as there is more, but returns in time for the next poll,
// and soon after this node has changed the schedule.
func (w *watcher) claimDue(ctx context.Context) error {
	began := w.config.Clock.Monotonic()
	for {
		last, err := w.round(ctx, w.claiming)
		if err != nil {
			return err
		}
		if !last.progressed {
			w.fruitless++
			return nil
		}
		w.fruitless = 0
		if !last.more {
			// Fires that come due meanwhile share one transaction, which spares the database.
			sleep(ctx, min(2*last.took, longestRest), nil)
			return nil
		}
		if now := w.config.Clock.Monotonic(); now >= w.pollAt || len(w.due) > 0 && now-began >= ownChangeDelay {
			return nil
		}
	}
}
