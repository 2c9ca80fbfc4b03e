package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Scheduler is one node of a cluster: it claims due triggers and runs their jobs.
type Scheduler struct {
	*Client

	config   Config
	instance string
	log      *slog.Logger
	member   Member
	lease    *lease
	workers  *workers
	ended    *settlements

	started atomic.Bool
	standby atomic.Bool
	// besideJava is set while the cluster has a member that is not a Go node.
	besideJava atomic.Bool

	// due asks the claim loop to look again, and orphaned asks for a round of recovery.
	due, orphaned signal
	dead          chan Peer
}

// New returns a scheduler on store. Its [Client] works at once; jobs run during [Scheduler.Run].
func New(store Store, config Config) (*Scheduler, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Scheduler{
		config:   config,
		instance: newInstanceID(config.Name),
		workers:  newWorkers(config.Workers),
		ended:    newSettlements(),
		due:      newSignal(),
		orphaned: newSignal(),
		dead:     make(chan Peer, 64),
	}
	s.member, err = store.Member(MemberConfig{
		Instance:         s.instance,
		JobTypes:         slices.Sorted(maps.Keys(config.Jobs)),
		CheckInInterval:  config.checkInInterval(),
		MisfireThreshold: config.MisfireThreshold,
	})
	if err != nil {
		return nil, err
	}
	s.Client = &Client{catalog: s.member, changed: s.due}
	s.log = config.Logger.With("instance", s.instance)
	// Giving up one interval early leaves jobs time to stop before a peer takes over.
	s.lease = newLease(config.Clock, config.Lease-config.checkInInterval(), s.leaseLapsed)
	s.standby.Store(config.Standby)
	return s, nil
}

// Instance returns the id under which this node checks in.
func (s *Scheduler) Instance() string { return s.instance }

// Standby stops or restarts this node's claiming. Its running jobs go on, and it stays a member.
func (s *Scheduler) Standby(on bool) {
	s.standby.Store(on)
	s.due.raise()
}

// Interrupt cancels the context of each run of job on this node, and returns how many there were.
func (s *Scheduler) Interrupt(job Key) int {
	job = job.grouped()
	return s.workers.cancel(ErrInterrupted, func(r *run) bool { return r.job == job })
}

// Run joins the cluster and runs jobs until ctx ends, riding out any outage of the database.
// Then it stops gracefully: it claims no more, waits up to [Config.StopTimeout] for running jobs,
// requeues the rest, and leaves. An error means that peers will have to recover some of its fires.
// A scheduler runs once.
func (s *Scheduler) Run(ctx context.Context) error {
	if s.started.Swap(true) {
		return errors.New("scheduler has already run")
	}
	defer s.member.Close()
	defer s.lease.close()

	// Check-ins and settlements must outlast ctx, for as long as there are jobs to see out.
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	defer die()
	checkingIn, stopCheckingIn := context.WithCancel(alive)
	var claiming, membership, background sync.WaitGroup
	membership.Go(func() { s.checkInLoop(checkingIn) })
	background.Go(func() { s.evictLoop(ctx) })
	background.Go(func() { s.recoverLoop(ctx) })
	background.Go(func() { s.settleLoop(alive, s.ended.added, 1) })
	background.Go(func() { s.settleLoop(alive, s.ended.piled, largestSettlement) })
	claiming.Go(func() { s.claimLoops(ctx, alive) })

	<-ctx.Done()
	patient, cancel := context.WithTimeout(alive, s.config.StopTimeout)
	defer cancel()
	final, cancel := context.WithTimeout(alive, s.config.StopTimeout+s.config.Lease)
	defer cancel()
	context.AfterFunc(final, die)

	claiming.Wait()
	err := s.drain(patient, final)
	stopCheckingIn()
	membership.Wait()
	if err == nil {
		err = s.leave(final)
	}
	die()
	background.Wait()
	return err
}

// drain waits for running jobs, cancelling them when patient ends, and then for their settlements.
func (s *Scheduler) drain(patient, final context.Context) error {
	if !s.workers.awaitFree(patient, s.config.Workers) {
		s.workers.cancel(ErrStopped, func(*run) bool { return true })
	}
	if !s.workers.awaitFree(final, s.config.Workers) {
		return fmt.Errorf("stop: %d jobs ignored their cancelled context", s.config.Workers-s.workers.free())
	}
	if !s.ended.awaitAtMost(final, 0) {
		return errors.New("stop: could not record the end of all runs in the database")
	}
	return nil
}

func (s *Scheduler) leave(ctx context.Context) error {
	// The last node to stop leaves no finished trigger behind. If that fails, the next to start sweeps.
	if _, ok := s.active(); ok {
		_ = s.retrier("sweeping").try(ctx, s.member.Sweep)
	}
	var last error
	left := s.retrier("leaving the cluster").insist(ctx, func(ctx context.Context) error {
		last = s.member.Leave(ctx)
		return last
	})
	if !left {
		return fmt.Errorf("stop: could not leave the cluster: %w", last)
	}
	return nil
}
