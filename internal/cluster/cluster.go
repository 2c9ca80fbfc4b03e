// Package cluster starts, signals and watches the node processes of one run.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/outdir"
)

const (
	// startTimeout is long because many JVMs may be starting on few cores. After slowStart, the user is told what holds a node up.
	startTimeout = 30 * time.Second
	slowStart    = 5 * time.Second
	pollEvery    = 2 * time.Millisecond
)

// Launch is how to start one process that speaks the node protocol.
type Launch struct {
	Command []string
	// Env is added to qbench's own environment.
	Env []string
	// Configure is its first command.
	Configure node.Command
}

// Launcher is called for each life of a node.
type Launcher func() (Launch, error)

// Options say how to run the nodes.
type Options struct {
	// Launchers has one entry for each node.
	Launchers []Launcher
	// Journals and logs go into Folder of Out.
	Out    *outdir.Dir
	Folder string
	// Crashed is told of a process that ended by itself.
	Crashed func(error)
	// Slow is told of a process that is taking long to check in.
	Slow func(text string)
}

// Cluster implements chaos.Nodes. Nodes count from 1.
type Cluster struct {
	options Options

	mu    sync.Mutex
	slots []slot
	// firing is set once nodes may claim.
	firing bool
	// nextCaller spreads API calls over the nodes.
	nextCaller int
}

// slot is a node across its processes.
type slot struct {
	lives []*process
	// clock sets a new process's clock as a fault has left it.
	clock func() node.Command
}

// New returns a cluster in which nothing runs yet.
func New(options Options) *Cluster {
	return &Cluster{options: options, slots: make([]slot, len(options.Launchers))}
}

func (c *Cluster) dir() string { return filepath.Join(c.options.Out.Path(), c.options.Folder) }

// Count returns the number of nodes.
func (c *Cluster) Count() int { return len(c.slots) }

func (s *slot) latest() *process {
	if len(s.lives) == 0 {
		return nil
	}
	return s.lives[len(s.lives)-1]
}

// with calls do with a node's process, or fails if none runs.
func (c *Cluster) with(number int, do func(*process) error) error {
	c.mu.Lock()
	p := c.slots[number-1].latest()
	c.mu.Unlock()
	if !p.running() {
		return fmt.Errorf("node %d is not running", number)
	}
	return do(p)
}

// Start runs a new process unless one runs, and returns once it has checked in.
func (c *Cluster) Start(ctx context.Context, number int) error {
	p, err := c.launch(number)
	if err != nil {
		return err
	}
	defer time.AfterFunc(slowStart, func() {
		c.options.Slow(fmt.Sprintf("node %d has not checked in yet, and has %v in all; %s", number, startTimeout, p.whyNotStarted()))
	}).Stop()
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, fmt.Errorf("no check-in for %v", startTimeout))
	defer cancel()
	if err := p.await(ctx, func(t tally) bool { return t.Checkins > 0 }); err != nil {
		return fmt.Errorf("node %d did not start: %w; %s", number, err, p.whyNotStarted())
	}
	return nil
}

func (c *Cluster) launch(number int) (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &c.slots[number-1]
	if p := s.latest(); p.running() {
		return p, nil
	}
	launch, err := c.options.Launchers[number-1]()
	if err != nil {
		return nil, err
	}
	p, err := c.spawn(launch, number, len(s.lives)+1, func(p *process) {
		if p.exit() == journal.Crashed {
			c.options.Crashed(fmt.Errorf("node %d ended by itself (%v); %s", number, p.cmd.ProcessState, p.lastWords()))
		}
	})
	if err != nil {
		return nil, err
	}
	s.lives = append(s.lives, p)
	err = p.send(launch.Configure)
	if s.clock != nil {
		err = errors.Join(err, p.send(s.clock()))
	}
	if c.firing {
		err = errors.Join(err, p.send(node.NewCommand(node.Run)))
	}
	return p, err
}

// await polls the journal until done. A process that a fault ends meanwhile is no failure.
func (p *process) await(ctx context.Context, done func(tally) bool) error {
	for !done(p.follower.current()) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.exited:
			if p.exit() == journal.Crashed {
				return errors.New("its process ended")
			}
			return nil
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// Fire lets the nodes claim, now and after any restart.
func (c *Cluster) Fire() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.firing = true
	for i := range c.slots {
		if p := c.slots[i].latest(); p.running() {
			err = errors.Join(err, p.send(node.NewCommand(node.Run)))
		}
	}
	return err
}

// Kill sends SIGKILL and waits for the exit.
func (c *Cluster) Kill(number int) error {
	return c.with(number, func(p *process) error { p.kill(journal.Killed); return nil })
}

// Stop ends a node gracefully, or abandons it when ctx ends.
func (c *Cluster) Stop(ctx context.Context, number int) error {
	return c.with(number, func(p *process) error {
		c.mu.Lock() // No call may be queued behind the stop.
		p.expect(journal.Graceful)
		err := p.send(node.NewCommand(node.Stop))
		c.mu.Unlock()
		if err != nil {
			return err
		}
		select {
		case <-p.exited:
			return nil
		case <-ctx.Done():
			p.kill(journal.Abandoned)
			return fmt.Errorf("node %d did not stop: %w; %s", number, context.Cause(ctx), p.lastWords())
		}
	})
}

// Freeze sends SIGSTOP, and returns once the process has stopped.
func (c *Cluster) Freeze(number int) error { return c.with(number, (*process).freeze) }

// Thaw sends SIGCONT.
func (c *Cluster) Thaw(number int) error {
	return c.with(number, func(p *process) error {
		p.frozen.Store(false)
		return p.cmd.Process.Signal(syscall.SIGCONT)
	})
}

// SetClock moves a node's wall clock, also for its later processes. The node's journal shows when it has.
func (c *Cluster) SetClock(_ context.Context, number int, offset time.Duration, drift float64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, since := &c.slots[number-1], journal.Now()
	s.clock = func() node.Command {
		return node.ClockCommand(offset+time.Duration(drift*float64(journal.Now()-since)), drift)
	}
	if p := s.latest(); p.running() {
		return p.send(s.clock())
	}
	return nil
}

// HoldConnections takes or returns the pool of a node's jobs and API calls.
func (c *Cluster) HoldConnections(number int, hold bool) error {
	return c.with(number, func(p *process) error { return p.send(node.HoldCommand(hold)) })
}

// Status sums up a node's journals so far.
func (c *Cluster) Status(number int) (status chaos.Status) {
	c.mu.Lock()
	lives := c.slots[number-1].lives
	c.mu.Unlock()
	for _, p := range lives {
		t := p.follower.current()
		t.Running = p.running()
		status.Add(t.Status)
		status.Running, status.Frozen, status.Instance, status.ClockOffset = t.Running, t.Running && p.frozen.Load(), t.Instance, t.ClockOffset
	}
	return status
}

// LastWords quotes the end of a node's latest log.
func (c *Cluster) LastWords(number int) string {
	c.mu.Lock()
	p := c.slots[number-1].latest()
	c.mu.Unlock()
	if p == nil {
		return "it has no process"
	}
	return p.lastWords()
}

// MostMemory returns the resident bytes of the largest node that runs.
func (c *Cluster) MostMemory() (most uint64) {
	for number := 1; number <= c.Count(); number++ {
		// It fails only for a node that is down.
		_ = c.with(number, func(p *process) error {
			memory, err := p.inspect().MemoryInfo()
			if err == nil {
				most = max(most, memory.RSS)
			}
			return err
		})
	}
	return most
}

// Close kills what still runs, and returns every process with its journal sealed.
func (c *Cluster) Close() (processes []journal.Process, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.slots {
		for _, p := range s.lives {
			p.kill(journal.Abandoned)
			record := p.record
			sealed, sealErr := journal.Seal(c.dir(), record.Journal.Name)
			if sealErr == nil {
				record.Journal = sealed
			}
			processes, err = append(processes, record), errors.Join(err, sealErr)
		}
	}
	return processes, err
}
