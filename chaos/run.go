package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// Undoing a fault may take this long after the load has ended, or after an interruption.
const (
	healTime          = 2 * time.Minute
	interruptHealTime = 5 * time.Second
)

// run is what the faults of one load share.
type run struct {
	Target
	// end is the moment at which the load ends.
	end time.Duration
	// healing outlives an interruption, so that faults can still be undone.
	healing context.Context
	// nodes has node 1 first.
	nodes []nodeState
	// outages counts the faults that have the server down or read-only.
	outages           atomic.Int32
	crashed, readOnly condition
	restarting        atomic.Bool
	serverClock       serverClock
	// outsiders has the ids of the connections on which faults hold a transaction open.
	outsiders sync.Map
	planted   atomic.Int32
}

// Run applies each fault at its time after began, a reading of journal.Now, and returns once all are undone.
// A fault lasts until the load ends at most, and is undone at once if ctx ends.
//
// It returns the faults that it began, in the order of specs, even along with an error. kill-recoverer is followed by its second kill.
// An error means that a fault could not be applied or undone, or that ctx ended.
func Run(ctx context.Context, target Target, specs []Spec, began, duration time.Duration) ([]journal.Fault, error) {
	if err := Validate(specs, target.Nodes.Count(), duration); err != nil {
		return nil, err
	}
	healing, giveUp := context.WithTimeout(context.WithoutCancel(ctx), began+duration+healTime-journal.Now())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptHealTime, giveUp) })()

	r := &run{Target: target, end: began + duration, healing: healing, nodes: make([]nodeState, target.Nodes.Count())}
	for _, node := range StartsLate(specs) {
		r.node(node).down.holders++
	}
	records := make([][]journal.Fault, len(specs))
	errs := make([]error, len(specs))
	var all sync.WaitGroup
	for i, spec := range specs {
		all.Go(func() {
			// No plan can know how long a crashed server takes to come back.
			if journal.SleepUntil(ctx, began+spec.At) == nil && await(ctx, r.end+healTime, func() bool { return !r.restarting.Load() }) {
				records[i], errs[i] = r.inject(ctx, spec)
			}
		})
	}
	all.Wait()
	return slices.Concat(records...), errors.Join(append(errs, ctx.Err())...)
}

func (r *run) inject(ctx context.Context, spec Spec) ([]journal.Fault, error) {
	f := spec.Fault.lookup()
	in := &injection{run: r, Spec: spec, record: journal.Fault{
		Kind: string(spec.Fault), Label: spec.label(), Impact: f.impact, From: journal.Now(),
	}}
	if spec.Node != AllNodes {
		in.record.Nodes = []int{int(spec.Node)}
	}
	r.announce(in.record.Label)
	err := f.inject(ctx, in)
	in.record.To = journal.Now()
	r.announce(in.record.Label + " is over")
	switch {
	case err == nil:
	case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		in.conclude(false, "the run was interrupted")
		err = nil
	default:
		in.conclude(false, "%v", err)
		err = fmt.Errorf("fault %s: %w", in.record.Label, err)
	}
	records := []journal.Fault{in.record}
	for _, sequel := range in.sequels {
		sequel.To, sequel.TookEffect, sequel.Evidence = in.record.To, in.record.TookEffect, in.record.Evidence
		records = append(records, sequel)
	}
	return records, err
}

func (r *run) announce(text string) {
	if r.Announce != nil {
		r.Announce(text)
	}
}
