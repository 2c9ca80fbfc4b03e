package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/journal"
)

// watchRefusals lasts as long as the load. It fails if the database answers but refuses the nodes' writes,
// as it does when it is read-only or its own disk is full.
func (r *run) watchRefusals(ctx context.Context) error {
	claims := refusals{faults: r.scenario.Faults, duration: r.scenario.Duration, patience: r.patience()}
	checkins := claims // A node whose lease has lapsed no longer tries to claim.
	for journal.Now()+watchEvery < r.record.Began+r.scenario.Duration && journal.SleepUntil(ctx, journal.Now()+watchEvery) == nil {
		total, witness := r.tally()
		now := journal.Now() - r.record.Began
		noClaim, noCheckin := claims.tooLong(now, total.Claims, total.FailedClaims), checkins.tooLong(now, total.Checkins, total.FailedCheckins)
		// Jobs that hold every connection do the same, and what follows from that is worth seeing.
		if (noClaim || noCheckin) && total.InFlight == 0 {
			return fmt.Errorf("every claim or every check-in has failed for %v, with no fault active; %s", claims.patience, r.nodes.LastWords(witness))
		}
	}
	return nil
}

// tally sums up the nodes, and picks one whose log should say why writes fail.
func (r *run) tally() (total chaos.Status, witness int) {
	witness = 1
	for number := 1; number <= r.nodes.Count(); number++ {
		status := r.nodes.Status(number)
		total.Add(status)
		if status.Running && status.FailedClaims+status.FailedCheckins > 0 {
			witness = number
		}
	}
	return total, witness
}

// refusals times a stretch in which attempts fail, none succeeds, and no fault is planned.
type refusals struct {
	faults             []chaos.Spec
	duration, patience time.Duration

	good, failed int64
	failing      bool
	since        time.Duration
}

// tooLong is given the time since the load began, and the cluster's totals so far.
func (s *refusals) tooLong(now time.Duration, good, failed int64) bool {
	anyGood, anyFailed := good > s.good, failed > s.failed
	s.good, s.failed = good, failed
	switch {
	case anyGood, slices.ContainsFunc(s.faults, func(f chaos.Spec) bool { return f.At <= now && now <= f.At+cmp.Or(f.For, s.duration) }):
		s.failing = false
	case anyFailed && !s.failing:
		s.failing, s.since = true, now
	}
	return s.failing && anyFailed && now-s.since >= s.patience
}
