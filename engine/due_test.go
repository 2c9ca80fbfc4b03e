package engine_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/qbench/qbench/engine"
)

const ms = time.Millisecond

// queue stands for a database whose answers take fixed times, on synctest's clock. It notes when it is polled.
type queue struct {
	// unused has the calls that these tests never reach.
	unused
	// backlog makes every claim find more to do. Each takes 10 ms.
	backlog   bool
	pollTakes time.Duration

	origin   time.Time
	instance string
	mu       sync.Mutex
	polls    []time.Duration
}

type unused = engine.Member

func (q *queue) Member(config engine.MemberConfig) (engine.Member, error) {
	q.instance = config.Instance
	return q, nil
}

func (q *queue) CheckIn(context.Context) ([]engine.Peer, error) {
	return []engine.Peer{{Instance: q.instance}}, nil
}

func (q *queue) Peek(_ context.Context, floor time.Time) (outlook engine.Outlook, _ error) {
	if floor.IsZero() {
		q.mu.Lock()
		q.polls = append(q.polls, time.Since(q.origin))
		q.mu.Unlock()
		time.Sleep(q.pollTakes)
	}
	if outlook.Now = time.Now(); q.backlog {
		outlook.Earliest = q.origin
	}
	return outlook, nil
}

func (q *queue) Claim(context.Context, engine.ClaimRequest) (engine.Claim, error) {
	time.Sleep(10 * ms)
	return engine.Claim{Progressed: q.backlog, More: q.backlog}, nil
}

func (*queue) Put(context.Context, engine.Batch) error         { return nil }
func (*queue) Recover(context.Context) (map[string]int, error) { return nil, nil }
func (*queue) Sweep(context.Context) error                     { return nil }
func (*queue) Leave(context.Context) error                     { return nil }
func (*queue) Close()                                          {}

// pollsDuring runs a node for as long as script takes, and returns the times of its polls.
func (q *queue) pollsDuring(t *testing.T, interval time.Duration, script func(change func())) []time.Duration {
	synctest.Test(t, func(t *testing.T) {
		scheduler, err := engine.New(q, engine.Config{
			Jobs:         map[string]engine.JobFunc{"work": func(context.Context, *engine.Fire) error { return nil }},
			PollInterval: interval, Logger: slog.New(slog.DiscardHandler), Standby: true,
		})
		must(t, err)
		q.origin = time.Now()
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			defer stop()
			synctest.Wait() // The node has checked in, and rests.
			scheduler.Standby(false)
			script(func() {
				if err := scheduler.FireNow(ctx, engine.Key{Name: "j"}, nil); err != nil {
					t.Error(err)
				}
			})
		}()
		must(t, scheduler.Run(ctx))
	})
	return q.polls
}

func TestOwnChangeCallsForAPoll(t *testing.T) {
	for name, c := range map[string]struct {
		backlog bool
		want    []time.Duration
	}{
		"at once on an idle node": {false, []time.Duration{0, 1005 * ms, 1016 * ms, 1027 * ms, 1038 * ms}},
		// Claims have 50 ms to themselves after each poll, so that a stream of changes cannot crowd them out.
		"after the claim under way in a backlog": {true, []time.Duration{0, 1010 * ms, 1060 * ms}},
	} {
		polls := (&queue{backlog: c.backlog}).pollsDuring(t, time.Hour, func(change func()) {
			time.Sleep(1005 * ms)
			for range 4 {
				change()
				time.Sleep(11 * ms)
			}
			time.Sleep(time.Second)
		})
		if !slices.Equal(polls, c.want) {
			t.Errorf("%s: polled at %v, want %v", name, polls, c.want)
		}
	}
}

// Were the interval counted from a poll's start, polls that outlast it would leave no time for claims.
func TestSlowPollsAreAWholeIntervalApart(t *testing.T) {
	for _, backlog := range []bool{false, true} {
		polls := (&queue{backlog: backlog, pollTakes: 300 * ms}).pollsDuring(t, 200*ms, func(func()) { time.Sleep(1400 * ms) })
		if want := []time.Duration{0, 500 * ms, 1000 * ms}; !slices.Equal(polls, want) {
			t.Errorf("backlog %t: polled at %v, want %v", backlog, polls, want)
		}
	}
}
