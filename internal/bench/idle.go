package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

const (
	idleSettling = time.Second
	idleWatch    = 4 * time.Second
	// Each probe waits one step longer than the last, so that one comes just after the node has looked.
	idleProbes    = 20
	idleProbeStep = 13 * time.Millisecond
	idleTimeout   = time.Minute
)

// idleNode watches the journal of a node that has nothing to do, and then stores triggers for it from this process.
func idleNode(ctx context.Context, l *lab) (figures, error) {
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	return l.withStore(ctx, func(opened *store.Store, tables schema.Layout) (figures, error) {
		entries, kill, err := l.startNode(ctx, tables)
		if err != nil {
			return nil, err
		}
		defer kill()
		statements, err := idleStatements(entries)
		if err != nil {
			return nil, fmt.Errorf("read the node's journal: %w", err)
		}
		var worst time.Duration
		for probe := range idleProbes {
			time.Sleep(time.Duration(probe) * idleProbeStep)
			delay, err := delayToStart(ctx, engine.NewClient(opened), entries, "probe-"+strconv.Itoa(probe))
			if err != nil {
				return nil, err
			}
			worst = max(worst, delay)
		}
		return figures{statementRate: float64(statements) / idleWatch.Seconds(), worstLateness: worst.Seconds() * 1000}, nil
	})
}

// startNode returns the journal of a node with the default settings. It ends when ctx does.
func (l *lab) startNode(ctx context.Context, tables schema.Layout) (entries *journal.Reader, kill func(), err error) {
	cmd := exec.CommandContext(ctx, l.qbench, "node")
	commands, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, nil, err
	}
	release, err := reaper.Start(cmd)
	if err != nil {
		return nil, nil, err
	}
	c := scenarios.DefaultCluster()
	config := node.Config{
		Node: 1, URL: l.server.URL().Reveal(), Prefix: tables.Prefix, Cluster: benchCluster,
		Workers: c.Workers, Batch: c.Batch, Locking: c.Locking, Lease: c.Lease, MisfireThreshold: c.MisfireThreshold,
	}
	_, _ = io.WriteString(commands, config.Command().Line()+node.NewCommand(node.Run).Line()) // A node that is gone shows in its journal.
	return journal.NewReader(out), func() { release(); _ = cmd.Wait() }, nil
}

func idleStatements(entries *journal.Reader) (statements int64, err error) {
	entry, err := entries.Next()
	for from := entry.At + idleSettling; err == nil && entry.At < from+idleWatch; entry, err = entries.Next() {
		if entry.Kind == journal.Statements && entry.At >= from {
			statements += entry.Count
		}
	}
	return statements, err
}

// delayToStart counts from before the call that stores a trigger which is due at once.
func delayToStart(ctx context.Context, client *engine.Client, entries *journal.Reader, name string) (time.Duration, error) {
	job, trigger := node.Definition(loadgen.Trigger{
		Name: name, Job: name, Recover: true, Cursor: schedule.Cursor{Schedule: schedule.Once(), Start: time.Now().Truncate(time.Millisecond)},
	})
	called := journal.Now()
	if err := client.Schedule(ctx, job, trigger); err != nil {
		return 0, err
	}
	for {
		switch entry, err := entries.Next(); {
		case err != nil:
			return 0, fmt.Errorf("%s never started: %w", name, err)
		case entry.Kind == journal.Start && entry.Subject == name:
			return entry.At - called, nil
		case entry.Kind == journal.Start:
			return 0, fmt.Errorf("%s started twice", entry.Subject)
		}
	}
}
