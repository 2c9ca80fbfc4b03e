package server_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
)

func TestStepClock(t *testing.T) {
	withoutDocker(t)
	for _, kind := range serverKinds {
		t.Run(kind, func(t *testing.T) {
			s := start(t, server.Options{DB: kind, SteppableClock: true})
			testdb.Need(t, "libfaketime", s.CanStepClock())
			now, nap := "SELECT UNIX_TIMESTAMP(NOW(6))", "SELECT SLEEP(0.05)"
			if kind == server.Postgres {
				now, nap = "SELECT extract(epoch FROM clock_timestamp())::float8", "SELECT pg_sleep(0.05)"
			}
			db := open(t, s.URL())
			_, err := db.Exec("CREATE TABLE written (n INTEGER)")
			must(t, err)
			await := func(offset time.Duration) {
				t.Helper()
				testdb.Eventually(t, func() error {
					var seconds float64
					before := time.Now()
					err := db.QueryRow(now).Scan(&seconds)
					unshifted := time.UnixMicro(int64(seconds * 1e6)).Add(-offset)
					if err != nil || unshifted.Before(before.Add(-time.Millisecond)) || unshifted.After(time.Now().Add(time.Millisecond)) {
						return errors.Join(err, fmt.Errorf("the clock is %s away from %s", unshifted.Sub(before), offset))
					}
					return nil
				})
				// A timed wait on the wrong clock would last for minutes.
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				defer cancel()
				for _, statement := range []string{nap, "INSERT INTO written VALUES (1)"} {
					_, err := db.ExecContext(ctx, statement)
					must(t, err)
				}
			}
			for _, offset := range []time.Duration{8 * time.Minute, -8*time.Minute - 250*time.Millisecond} {
				must(t, s.StepClock(offset))
				await(offset)
			}
			first := footprintOf(t, s.URL())
			must(t, s.Crash(t.Context()))
			must(t, s.Restart(t.Context()))
			await(-8*time.Minute - 250*time.Millisecond)
			must(t, s.StepClock(0))
			await(0)
			last := footprintOf(t, s.URL())
			must(t, s.Close())
			must(t, errors.Join(first.remains(), last.remains()))
		})
	}
}

func TestAllConnectionsTakeAStepAtOnce(t *testing.T) {
	withoutDocker(t)
	s := start(t, server.Options{DB: server.Postgres, SteppableClock: true})
	testdb.Need(t, "libfaketime", s.CanStepClock())
	db := open(t, s.URL())
	for hours := range 5 {
		must(t, s.StepClock(time.Duration(hours)*time.Hour))
		var now time.Time
		must(t, db.QueryRow("SELECT clock_timestamp()").Scan(&now))
		if ahead := time.Until(now).Round(time.Hour); ahead != time.Duration(hours)*time.Hour {
			t.Fatalf("just after a step to %d hours, a busy connection is %v ahead", hours, ahead)
		}
	}
}
