package chaos

import (
	"cmp"
	"context"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

var latency = fault{
	kind: "latency", keys: []string{"node", "for", "delay", "jitter"}, needs: needProxy, impact: journal.Slows,
	validate: func(s Spec) error {
		return cmp.Or(field.Between("delay", s.Delay, 100*time.Microsecond, time.Minute), field.Between("jitter", s.Jitter, 0, s.Delay))
	},
	amount: func(s Spec) string { return s.Delay.String() },
	inject: func(ctx context.Context, in *injection) error {
		before := in.tally()
		var claims int64
		var took time.Duration
		seen := in.disturb(disturbance{delay: in.Delay, jitter: in.Jitter}, func() {
			// Any claim that ends later than this has waited for at least one reply.
			_ = journal.SleepUntil(ctx, min(journal.Now()+in.Delay+statusLag, in.until()))
			claims, took = in.timeClaims(ctx)
		})
		_ = journal.SleepUntil(ctx, journal.Now()+in.Delay+in.Jitter) // The last replies are still on their way.
		in.gradeWait(seen)
		switch {
		case seen.longestWait == 0:
			in.conclude(false, "no reply passed the proxy")
		case claims > 0:
			mean := took / time.Duration(claims)
			in.conclude(mean >= in.Delay-in.Jitter, "%s took %v on average", english.Count(claims, "claim"), brief(mean))
		default:
			after := in.tally()
			failed := after.failures() - before.failures() + after.Lapses - before.Lapses
			in.conclude(failed > 0, "replies waited up to %v; no claim succeeded, and nodes reported %s",
				brief(seen.longestWait), english.Count(failed, "failure"))
		}
		return nil
	},
}

// timeClaims holds the fault, and sums the victims' claims meanwhile. It leaves out those that it
// cannot tell from a failed one, which may have waited for nothing.
func (in *injection) timeClaims(ctx context.Context) (claims int64, took time.Duration) {
	previous := map[int]Status{}
	victims := in.victims()
	in.watch(ctx, func() {
		for _, node := range victims {
			now := in.Nodes.Status(node)
			if was, seen := previous[node]; seen && now.FailedClaims == was.FailedClaims {
				claims += now.Claims - was.Claims
				took += now.ClaimTime - was.ClaimTime
			}
			previous[node] = now
		}
	})
	return claims, took
}

// gradeWait raises a slow line's impact if it could end a lease. Renewing one takes several round trips
// where the node has to connect anew.
func (in *injection) gradeWait(seen traffic) {
	if seen.longestWait >= in.Lease/12 {
		in.record.Impact = journal.CutsOff
	}
}
