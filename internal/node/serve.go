package node

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/dialect"
)

// OpenStore makes a node's store from its parts.
type OpenStore func(ctx context.Context, driver dialect.Driver, options store.Options, clock engine.Clock) (engine.Store, error)

// PlainStore is the store as users get it.
func PlainStore(ctx context.Context, driver dialect.Driver, options store.Options, _ engine.Clock) (engine.Store, error) {
	return store.Open(ctx, driver, options)
}

const (
	// reconnectFor lets a node that starts during an outage wait it out.
	reconnectFor = time.Minute
	// reportEvery bounds how stale the journal is on a drifting clock, and on the count of statements.
	reportEvery = 100 * time.Millisecond
	// stopTimeout leaves it to the harness to give up on a stop.
	stopTimeout = 24 * time.Hour
)

type node struct {
	journal     *journal.Writer
	log         *slog.Logger
	clock       clock
	driver      *starvable
	scheduler   *engine.Scheduler
	calls       sync.WaitGroup
	uncompleted uncompleted
	statements  atomic.Int64
	// broken gets the first failure to write the journal. Without one the node must not go on.
	broken chan error
}

// Serve runs a node until it is told to stop. The process must exit when it returns.
func Serve(commands io.Reader, journalOut, logOut io.Writer, open OpenStore) error {
	n := &node{journal: journal.NewWriter(journalOut), log: slog.New(slog.NewTextHandler(logOut, nil)), broken: make(chan error, 1)}
	done := make(chan error, 1)
	go func() { done <- n.serve(bufio.NewScanner(commands), open) }()
	select {
	case err := <-done:
		return err
	case err := <-n.broken:
		return fmt.Errorf("write the journal: %w", err)
	}
}

func (n *node) record(entries ...journal.Entry) { n.haltOn(n.journal.Write(entries...)) }

// recordRun is record for the start or the end of a run.
func (n *node) recordRun(entry journal.Entry) { n.haltOn(n.journal.WriteShared(entry)) }

// haltOn does not return after a failure to write, so that nothing happens unrecorded.
func (n *node) haltOn(err error) {
	if err != nil {
		n.broken <- err
		select {}
	}
}

func (n *node) serve(lines *bufio.Scanner, open OpenStore) error {
	first, err := nextCommand(lines)
	if err != nil {
		return err
	}
	config := readConfig(first)
	if first.Verb != Configure || first.err != nil {
		return errors.Join(errors.New("the first command must be a whole "+Configure), first.err)
	}
	if err := n.configure(config, open); err != nil {
		return err
	}
	n.record(journal.Entry{Kind: journal.Ready, Instance: n.scheduler.Instance()})

	running, stop := context.WithCancel(context.Background())
	defer stop()
	var stopErr error
	var background sync.WaitGroup
	background.Go(func() { stopErr = n.scheduler.Run(running) })
	background.Go(func() { n.keepReporting(running) })
	if err := n.obey(lines); err != nil {
		return err
	}
	n.driver.hold(false)
	n.calls.Wait()
	stop()
	background.Wait()
	n.reportStatements()
	if stopErr == nil {
		n.record(journal.Entry{Kind: journal.Stopped})
	}
	return stopErr
}

func nextCommand(lines *bufio.Scanner) (*arguments, error) {
	if !lines.Scan() {
		return nil, errors.Join(errors.New("standard input ended before "+Stop), lines.Err())
	}
	command, err := parseCommand(lines.Text())
	return &arguments{Command: command}, err
}

func (n *node) configure(config Config, open OpenStore) error {
	url, err := dburl.Parse(config.URL)
	if err != nil {
		return err
	}
	options := store.Options{Cluster: config.Cluster, Prefix: config.Prefix, Locking: store.Locking(config.Locking), Logger: n.log}
	var opened engine.Store
	for deadline := time.Now().Add(reconnectFor); ; time.Sleep(100 * time.Millisecond) {
		driver, err := NewDriver(url)
		if err != nil {
			return err
		}
		n.driver = &starvable{Driver: countingDriver{driver, &n.statements}}
		if opened, err = open(context.Background(), n.driver, options, &n.clock); err == nil {
			break
		}
		if time.Now().After(deadline) || errors.Is(err, engine.ErrInvalid) || errors.Is(err, schema.ErrMissingTable) {
			return err
		}
		n.log.Warn("cannot open the store yet", "error", err)
	}
	n.scheduler, err = engine.New(opened, engine.Config{
		Jobs: n.jobs(schema.Layout{Dialect: url.Dialect(), Prefix: config.Prefix}), Name: "node" + strconv.Itoa(config.Node),
		Workers: config.Workers, Batch: config.Batch, Lease: config.Lease, MisfireThreshold: config.MisfireThreshold,
		StopTimeout: stopTimeout, Standby: true, Listeners: []engine.Listener{n.listener()}, Logger: n.log, Clock: &n.clock,
	})
	return err
}

// obey carries out commands until the one to stop.
func (n *node) obey(lines *bufio.Scanner) error {
	for {
		a, err := nextCommand(lines)
		if err != nil {
			return err
		}
		switch a.Verb {
		case Stop:
			return nil
		case Run:
			n.scheduler.Standby(false)
		case SetClock:
			n.clock.set(a.millis("offset_ms"), a.number("drift"))
			n.reportClock()
		case Hold:
			n.driver.hold(a.flag("on"))
		default:
			n.call(a)
		}
		if a.err != nil {
			return a.err
		}
	}
}

func (n *node) reportClock() {
	n.record(journal.Entry{Kind: journal.Clock, NowMS: n.clock.Wall().UnixMilli()})
}

func (n *node) keepReporting(ctx context.Context) {
	for ticks := time.Tick(reportEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			n.reportStatements()
			if n.clock.drifts() {
				n.reportClock()
			}
		}
	}
}
