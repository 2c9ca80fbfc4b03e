package chaos

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

const (
	pollEvery = 10 * time.Millisecond
	// statusLag is how long a journal entry may take to show in a node's Status.
	statusLag = 100 * time.Millisecond
)

// injection is one fault under way.
type injection struct {
	*run
	Spec
	record journal.Fault
	// sequels are the faults that it brought about later. Run gives them its own end and outcome.
	sequels []journal.Fault
}

// conclude records whether the fault took effect, and the observation that says so.
func (in *injection) conclude(tookEffect bool, format string, args ...any) {
	in.record.TookEffect, in.record.Evidence = tookEffect, fmt.Sprintf(format, args...)
}

// until returns the moment at which the fault is to be undone.
func (in *injection) until() time.Duration {
	if in.For == 0 || in.For > in.end-in.record.From {
		return in.end
	}
	return in.record.From + in.For
}

// hold returns when the fault is to be undone.
func (in *injection) hold(ctx context.Context) { _ = journal.SleepUntil(ctx, in.until()) }

// watch is hold, calling look again and again meanwhile.
func (in *injection) watch(ctx context.Context, look func()) {
	await(ctx, in.until(), func() bool { look(); return false })
}

// await reports whether done became true before the deadline, a reading of journal.Now, and before ctx ended.
func await(ctx context.Context, deadline time.Duration, done func() bool) bool {
	return awaitEvery(ctx, pollEvery, deadline, done)
}

func awaitEvery(ctx context.Context, every, deadline time.Duration, done func() bool) bool {
	for !done() {
		if journal.Now() >= deadline || journal.SleepUntil(ctx, min(journal.Now()+every, deadline)) != nil {
			return false
		}
	}
	return true
}

// victims lists the nodes that the fault hits.
func (in *injection) victims() []int {
	if in.Node != AllNodes {
		return []int{int(in.Node)}
	}
	return in.everyNode()
}

func (r *run) everyNode() []int {
	all := make([]int, len(r.nodes))
	for i := range all {
		all[i] = i + 1
	}
	return all
}

// each acts on all the victims at once.
func (in *injection) each(act func(node int) error) error { return eachOf(in.victims(), act) }

func eachOf(nodes []int, act func(node int) error) error {
	errs := make([]error, len(nodes))
	var all sync.WaitGroup
	for i, node := range nodes {
		all.Go(func() {
			if err := act(node); err != nil {
				errs[i] = fmt.Errorf("node %d: %w", node, err)
			}
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

// tally sums the victims' status.
type tally struct {
	Status
	running, frozen int
}

func (in *injection) tally() tally {
	var t tally
	for _, node := range in.victims() {
		s := in.Nodes.Status(node)
		if s.Running {
			t.running++
		}
		if s.Running && s.Frozen {
			t.frozen++
		}
		t.Add(s)
	}
	return t
}

// catchBusy waits briefly for the victims to have jobs in flight, and moves the fault's start to then.
func (in *injection) catchBusy(ctx context.Context) tally {
	const patience = 500 * time.Millisecond
	var t tally
	await(ctx, journal.Now()+min(patience, (in.end-journal.Now())/2), func() bool {
		t = in.tally()
		return t.InFlight > 0 || t.running == 0
	})
	in.record.From = journal.Now()
	return t
}

// stillness measures for how long a counter has stood still.
type stillness struct {
	first, changed, last time.Duration
	count                int64
}

func (s *stillness) see(count int64) {
	s.last = journal.Now()
	if s.first == 0 {
		s.first, s.changed = s.last, s.last
	} else if count != s.count {
		s.changed = s.last
	}
	s.count = count
}

func (s *stillness) length() time.Duration { return (s.last - s.changed).Round(time.Millisecond) }

// settled allows for entries that were on their way: it wants stillness for the later half of the time watched.
func (s *stillness) settled() bool { return s.last > s.first && s.last-s.changed >= (s.last-s.first)/2 }
