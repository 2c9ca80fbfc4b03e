package engine

import (
	"context"
	"log/slog"
	"math/bits"
	"math/rand/v2"
	"time"
)

// signal wakes one goroutine. Raising it never blocks, and a nil signal wakes no one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// take lowers s, and reports whether it was raised.
func (s signal) take() bool {
	select {
	case <-s:
		return true
	default:
		return false
	}
}

// await waits until done, which it tests whenever s is raised. It reports false if ctx ended first.
func (s signal) await(ctx context.Context, done func() bool) bool {
	for !done() {
		select {
		case <-s:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// sleep waits for d, and reports false if wake or the end of ctx came first.
func sleep(ctx context.Context, d time.Duration, wake signal) bool {
	if d <= 0 {
		return ctx.Err() == nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-wake:
	case <-ctx.Done():
	}
	return false
}

// retrier paces an operation that may fail for a long time, and keeps its log short.
type retrier struct {
	log  *slog.Logger
	what string
	// patience limits the first attempt, which a vanished server would never answer.
	// It grows with each failure, so that work that is merely slow gets through.
	patience     time.Duration
	longestPause time.Duration
	failures     uint
}

func (s *Scheduler) retrier(what string) *retrier {
	return &retrier{log: s.log, what: what, patience: max(2*s.config.Lease, 2*time.Second), longestPause: s.config.checkInInterval() / 2}
}

// try makes one attempt.
func (r *retrier) try(ctx context.Context, attempt func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, r.patience<<min(r.failures, 2))
	defer cancel()
	err := attempt(limited)
	switch {
	case err == nil && r.failures > 0:
		r.log.Info(r.what+" works again", "failures", r.failures)
		r.failures = 0
	case err != nil && ctx.Err() == nil:
		r.failures++
		if bits.OnesCount(r.failures) == 1 {
			r.log.Warn(r.what+" failed", "failures", r.failures, "error", err)
		}
	}
	return err
}

// pause waits after a failure, for longer each time and out of step with other nodes.
func (r *retrier) pause(ctx context.Context) bool {
	longest := min(10*time.Millisecond<<min(r.failures, 16), r.longestPause)
	return sleep(ctx, longest/2+rand.N(longest/2), nil)
}

// insist repeats attempt until it succeeds, and reports false if ctx ended first.
func (r *retrier) insist(ctx context.Context, attempt func(context.Context) error) bool {
	for r.try(ctx, attempt) != nil {
		if !r.pause(ctx) {
			return false
		}
	}
	return true
}
