package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/schema"
)

const (
	progressEvery = 250 * time.Millisecond
	drainPoll     = 50 * time.Millisecond
	// stopSlack is what a stop may take beyond the drain time, which covers the jobs still running.
	stopSlack = 15 * time.Second
)

// drive applies load and faults, and then waits for the cluster to catch up.
func (r *run) drive(ctx context.Context) error {
	showing, stopShowing := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() { r.showProgress(showing) })
	if r.usage != nil {
		shown.Go(func() { *r.usage = r.sampleUsage(showing) })
	}
	defer func() {
		r.record.Ended = max(journal.Now(), r.record.Began)
		stopShowing()
		shown.Wait()
	}()

	group, loading := errgroup.WithContext(ctx)
	group.Go(func() error { return r.makeCalls(loading) })
	group.Go(func() (err error) {
		r.record.Faults, err = chaos.Run(loading, chaos.Target{
			Nodes: r.nodes, Network: r.network, DB: r.db, Layout: r.tables.Layout, Scheduler: clusterName, Server: r.server,
			Lease: r.scenario.Cluster.Lease, Announce: func(text string) {
				r.Progress.Say(fmt.Sprintf("  %4.1fs %s", (journal.Now() - r.record.Began).Seconds(), text))
			},
		}, r.scenario.Faults, r.record.Began, r.scenario.Duration)
		return err
	})
	group.Go(func() error { return r.sampleResources(loading) })
	if err := group.Wait(); err != nil {
		return err
	}
	return r.drain(ctx)
}

// makeCalls sends each API call at its time, however the earlier ones fare.
func (r *run) makeCalls(ctx context.Context) error {
	for call := range r.plan.Calls() {
		if err := journal.SleepUntil(ctx, r.record.Began+call.At); err != nil {
			return err
		}
		if err := r.call(ctx, call); err != nil {
			return err
		}
	}
	return nil
}

// call waits while every node is down.
func (r *run) call(ctx context.Context, call loadgen.Call) error {
	r.calls++
	command := node.CallCommand(r.calls, call, r.plan)
	for !r.nodes.Call(command) {
		if err := journal.SleepUntil(ctx, journal.Now()+drainPoll); err != nil {
			return err
		}
	}
	return nil
}

// drain waits until the tables owe nothing. What they still owe when the time is up is pending.
func (r *run) drain(ctx context.Context) error {
	patience := r.scenario.Drain
	if r.scenario.Saturate {
		patience = 0
	}
	if slices.ContainsFunc(r.record.Faults, func(f journal.Fault) bool { return f.Kind != "latency" || f.Impact != journal.Slows }) {
		// Rows of a dead node are stuck only if its peers have had time to find it dead.
		patience = max(patience, 3*r.scenario.Cluster.Lease)
	}
	for deadline := journal.Now() + patience; journal.Now() < deadline; {
		if !r.nodes.CallsPending() {
			if done, err := r.caughtUp(ctx); done || err != nil {
				return err
			}
		}
		if err := journal.SleepUntil(ctx, journal.Now()+drainPoll); err != nil {
			return err
		}
	}
	return nil
}

// caughtUp also resumes a group whose planned resume was lost to a fault.
func (r *run) caughtUp(ctx context.Context) (bool, error) {
	// One statement, so that a fire on its way from one table to the other is seen in either.
	// Idle triggers are decades away; complete ones go when the nodes stop.
	query := fmt.Sprintf(`SELECT (SELECT MIN(TRIGGER_GROUP) FROM %s), EXISTS (SELECT 1 FROM %s) OR EXISTS (SELECT 1 FROM %s
		WHERE SCHED_NAME = '%s' AND TRIGGER_STATE IN ('WAITING', 'ACQUIRED', 'BLOCKED') AND NEXT_FIRE_TIME < %d)`,
		r.tables.Name(schema.PausedTriggerGroups), r.tables.Name(schema.FiredTriggers), r.tables.Name(schema.Triggers),
		clusterName, r.record.Start.AddDate(1, 0, 0).UnixMilli())
	var paused *string
	var owing bool
	// After a fault the pool may hold dead connections. watchDatabase ends the run if the database is gone.
	if r.db.QueryRowContext(ctx, query).Scan(&paused, &owing) != nil {
		return false, context.Cause(ctx)
	}
	if paused != nil {
		return false, r.call(ctx, loadgen.Call{Op: loadgen.Resume, Group: *paused})
	}
	return !owing, nil
}

func (r *run) stopNodes(ctx context.Context) error {
	patience := r.scenario.Drain + stopSlack
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("still busy after %v", patience))
	defer cancel()
	err := r.eachNode(func(number int) error {
		if !r.nodes.Status(number).Running {
			return nil
		}
		return r.nodes.Stop(ctx, number)
	})
	return errors.Join(err, ctx.Err())
}

func (r *run) showProgress(ctx context.Context) {
	defer r.Progress.Done()
	for journal.SleepUntil(ctx, max(journal.Now(), r.record.Began)+progressEvery) == nil {
		var starts int64
		up := 0
		for number := 1; number <= r.nodes.Count(); number++ {
			status := r.nodes.Status(number)
			starts += status.Starts
			if status.Running && !status.Frozen {
				up++
			}
		}
		elapsed := journal.Now() - r.record.Began
		detail := fmt.Sprintf("%d fires, %.0f a second, %d of %d nodes up", starts, float64(starts)/elapsed.Seconds(), up, r.nodes.Count())
		if elapsed > r.scenario.Duration {
			detail += ", draining"
		}
		r.Progress.Advance(elapsed, r.scenario.Duration, detail)
	}
}
