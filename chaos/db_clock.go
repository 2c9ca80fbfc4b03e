package chaos

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

var dbClock = fault{
	kind: "db-clock", keys: []string{"for", "by"}, needs: needThrowaway | needClock, impact: journal.Harmless,
	validate: validateStep,
	amount:   func(s Spec) string { return signed(s.By) },
	inject: func(ctx context.Context, in *injection) error {
		offset, err := in.stepClock(ctx, in.By)
		if err == nil {
			in.conclude(true, "the server's clock read %s from the machine's", signed(offset))
			in.hold(ctx)
		}
		_, undoing := in.stepClock(in.healing, -in.By)
		return errors.Join(err, undoing)
	},
}

// serverClock is the sum of the steps now active.
type serverClock struct {
	mu     sync.Mutex
	offset time.Duration
}

// stepClock returns once a query shows the step, with the offset that it measured.
func (in *injection) stepClock(ctx context.Context, by time.Duration) (measured time.Duration, err error) {
	const patience = 5 * time.Second
	clock := &in.serverClock
	clock.mu.Lock()
	defer clock.mu.Unlock()
	clock.offset += by
	if err := in.Server.StepClock(clock.offset); err != nil {
		return 0, err
	}
	in.awaitNoOutage(ctx)
	shown := awaitEvery(ctx, queryEvery, journal.Now()+patience, func() bool {
		now, err := in.databaseNow(ctx)
		measured = time.Until(time.UnixMilli(now)).Round(10 * time.Millisecond)
		return err == nil && (measured-clock.offset).Abs() <= by.Abs()/10
	})
	if !shown {
		return 0, cmp.Or(ctx.Err(), errors.New("the server's clock did not show the step"))
	}
	return measured, nil
}
