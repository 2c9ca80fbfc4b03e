package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/qbench/qbench/internal/ramp"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	cronBurstSize = 10_000
	// warmUpBurst takes a JVM through the code of a burst before the one that counts.
	warmUpBurst = 2000
	oneShots    = 200_000
	// latenessGoal is in milliseconds.
	latenessGoal = 100
)

func saturate(ctx context.Context, l *lab, s subject) (figures, error) {
	run, err := l.checkedRun(ctx, s, l.load)
	if err != nil {
		return nil, err
	}
	if run.StatementsPerFire == 0 {
		return nil, errors.New("the nodes counted no statements")
	}
	return figures{
		rate:              windowOf(run, l.warmUp, l.load).rate(),
		statementsPerFire: run.StatementsPerFire, harnessCPU: 100 * run.Resources.HarnessCPU,
	}, nil
}

func endure(ctx context.Context, l *lab, s subject) (figures, error) {
	run, err := l.checkedRun(ctx, s, l.long)
	if err != nil {
		return nil, err
	}
	memory := run.Resources.NodeMemoryByTenthMB
	return figures{
		firstTenthRate: windowOf(run, 0, l.long/10).rate(), lastTenthRate: windowOf(run, l.long-l.long/10, l.long).rate(),
		firstTenthMemory: memory[0], lastTenthMemory: memory[len(memory)-1], peakMemory: run.Resources.NodeMemoryMB,
	}, nil
}

// cronBurst has cron triggers come due together, and move on to a later time as real ones do.
func cronBurst(ctx context.Context, l *lab, s subject) (figures, error) {
	const workload = `{type: cron, triggers: %d, cron: "%d %d 0 * * ?", replay: {from: "2030-01-01T00:00:00Z"}}`
	at := l.warmUp + 2*time.Second
	s = s.offered(fmt.Sprintf(workload, warmUpBurst, 0, 0), fmt.Sprintf(workload, cronBurstSize, int(at.Seconds())%60, int(at.Minutes())))
	run, err := l.checkedRun(ctx, s, at+time.Second)
	if err != nil {
		return nil, err
	}
	// Quartz starts up to 2 ms early, so the window begins before the burst.
	burst := windowOf(run, at-time.Second/2, math.MaxInt64)
	if burst.Started != cronBurstSize {
		return nil, fmt.Errorf("%d jobs started in a burst of %d: the warm-up needs a longer -warm-up", burst.Started, cronBurstSize)
	}
	return figures{worstLateness: result.PercentilesOf(burst.Lateness).Max}, nil
}

func oneShotBurst(ctx context.Context, l *lab, s subject) (figures, error) {
	run, err := l.checkedRun(ctx, s.offered(fmt.Sprintf("{type: burst, triggers: %d}", oneShots)), time.Second)
	if err != nil {
		return nil, err
	}
	return figures{rate: float64(run.Counts.Fired) / (run.LatenessMS.Max / 1000)}, nil
}

// steadyRun leaves out the last second too, in which each trigger fires for the last time and is deleted.
func (l *lab) steadyRun(ctx context.Context, s subject, perSecond int, more ...string) (result.Run, window, error) {
	workloads := append([]string{fmt.Sprintf("{type: simple, triggers: %d, every: 1s}", perSecond)}, more...)
	run, err := l.checkedRun(ctx, s.offered(workloads...), l.load)
	w := windowOf(run, l.warmUp, l.load-time.Second)
	return run, w, err
}

// latenessOf counts the run's worst lateness if the window ended with a backlog, which its own starts do not show.
func latenessOf(run result.Run, w window) float64 {
	if w.Started*100 < w.Offered*97 {
		return run.LatenessMS.Max
	}
	return result.PercentilesOf(w.Lateness).P99
}

func steady(perSecond int, more ...string) func(context.Context, *lab, subject) (figures, error) {
	return func(ctx context.Context, l *lab, s subject) (figures, error) {
		run, w, err := l.steadyRun(ctx, s, perSecond, more...)
		if err != nil {
			return nil, err
		}
		if w.Acquire.TotalCount() == 0 {
			return nil, errors.New("no claim was made after the warm-up")
		}
		return figures{
			latenessP99: latenessOf(run, w), acquireP99: result.PercentilesOf(w.Acquire).P99, loadingTime: run.Resources.LoadingMS / 1000,
		}, nil
	}
}

// highestRate begins each round's search at the result of the one before, in smaller steps.
func highestRate(guess float64) func(context.Context, *lab, subject) (figures, error) {
	plan, bounds := ramp.Plan{Step: 1.3, Growth: 1.5, Tolerance: 1.15}, ramp.Bounds{Floor: 20, Ceiling: math.Inf(1)}
	return func(ctx context.Context, l *lab, s subject) (_ figures, err error) {
		guess, err = plan.Search(guess, bounds, func(perSecond float64) (ramp.Outcome, error) {
			run, w, err := l.steadyRun(ctx, s, int(perSecond))
			if err != nil {
				return ramp.Outcome{}, err
			}
			l.progress.Say(fmt.Sprintf("    %s at %d a second: lateness p99 %s ms", run.Engine, int(perSecond), number(latenessOf(run, w))))
			return ramp.Outcome{Holds: latenessOf(run, w) < latenessGoal}, nil
		})
		if guess == 0 && err == nil {
			err = fmt.Errorf("no rate held, down to %.0f a second", bounds.Floor)
		}
		plan.Step = 1.14 // Within the tolerance, so that two runs can end the search.
		return figures{rate: math.Floor(guess)}, err
	}
}
