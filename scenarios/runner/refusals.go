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

// watchClaims lasts as long as the load. It fails if the database answers but refuses every claim, as it does when its own disk is full.
func (r *run) watchClaims(ctx context.Context) error {
	streak := refusals{faults: r.scenario.Faults, duration: r.scenario.Duration, patience: r.patience()}
	for journal.Now()+watchEvery < r.record.Began+r.scenario.Duration && journal.SleepUntil(ctx, journal.Now()+watchEvery) == nil {
		var good, failed int64
		witness := 1
		for number := 1; number <= r.nodes.Count(); number++ {
			status := r.nodes.Status(number)
			if good, failed = good+status.Claims, failed+status.FailedClaims; status.Running && status.FailedClaims > 0 {
				witness = number
			}
		}
		if streak.tooLong(journal.Now()-r.record.Began, good, failed) {
			return fmt.Errorf("every claim has failed for %v, with no fault active; %s", streak.patience, r.nodes.LastWords(witness))
		}
	}
	return nil
}

// refusals times a stretch in which claims fail, none succeeds, and no fault is planned.
type refusals struct {
	faults             []chaos.Spec
	duration, patience time.Duration

	good, failed int64
	failing      bool
	since        time.Duration
}

// tooLong is given the time since the load began, and the cluster's totals of claims.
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
