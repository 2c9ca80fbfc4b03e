package runner

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/cluster"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

const clusterName = "qbench"

// run is one scenario on its way from set-up to saved evidence.
type run struct {
	*bench
	scenario *scenarios.Scenario
	engine   Engine
	folder   string
	record   journal.Record

	server  *server.Server
	db      *sql.DB
	tables  *scratch.Tables
	network *chaos.Network
	nodes   *cluster.Cluster
	clock   *clockSampler
	plan    *loadgen.Plan
	calls   int64
	// usage is measured unless it is nil.
	usage *result.Usage
	// unsaved has the problems of a run whose record could not be saved.
	unsaved []string
}

func (b *bench) newRun(s *scenarios.Scenario, position int, folder string) *run {
	engine := b.engineOf(s)
	return &run{bench: b, scenario: s, engine: engine, folder: folder, record: journal.Record{
		Position: position, Scenario: s.Name, Description: s.Description, Engine: engine.Profile().Name, Seed: s.Seed, Repeat: s.Repeat,
		Load: s.Load, Duration: s.Duration, Saturate: s.Saturate, Nodes: s.Cluster.Nodes, Lease: s.Cluster.Lease, MisfireThreshold: s.Cluster.MisfireThreshold,
		Limits: s.Limits, Accept: s.Accept,
		// This stands until the run has ended, whatever becomes of qbench.
		Problems: []string{"The suite ended before this scenario did."},
	}}
}

func (r *run) title() string {
	if r.record.Engine == GoEngine && len(r.Engines) == 1 {
		return r.scenario.Name
	}
	return r.scenario.Name + " on " + r.record.Engine
}

func (r *run) began() bool { return r.record.Began != 0 }

// announce saves what is known before the run.
func (r *run) announce() error {
	text, err := r.scenario.YAML()
	if err != nil {
		return err
	}
	return errors.Join(r.out.WriteFile(path.Join(r.folder, scenarios.SavedFile), text), r.save())
}

func (r *run) save() error {
	var text bytes.Buffer
	if err := journal.WriteRecord(&text, &r.record); err != nil {
		return err
	}
	return r.out.WriteFile(path.Join(r.folder, journal.RecordFile), text.Bytes())
}

// execute leaves the run's evidence in its folder. Whatever goes wrong is among its problems;
// it is also returned if the next scenario would fare no better.
func (r *run) execute(ctx context.Context) error {
	r.record.Problems = nil
	err := r.withDatabase(ctx)
	switch {
	case ctx.Err() != nil && !r.record.Audited():
		r.record.Problems, err = []string{"The run was interrupted."}, nil
	case err != nil:
		r.record.Problems = append(r.record.Problems, sentence(err))
		if r.began() && !errors.Is(err, ErrDatabaseGone) && !errors.Is(err, errDiskFull) {
			err = nil
		}
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", r.scenario.Name, err)
	}
	saveErr := r.save()
	if saveErr != nil {
		r.unsaved = slices.Concat(r.record.Problems, []string{sentence(saveErr)})
	}
	return cmp.Or(err, saveErr)
}

// check judges the saved evidence, also after an interruption.
func (r *run) check(ctx context.Context) result.Run {
	checked := checkFolder(context.WithoutCancel(ctx), r.out.Path(), r.folder)
	checked.Reasons = slices.Insert(checked.Reasons, 0, r.unsaved...)
	return checked
}

func (r *run) withDatabase(ctx context.Context) (err error) {
	var release func() error
	if r.server, release, err = r.serverFor(ctx, r.scenario); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	if r.record.Environment, err = r.environment(ctx); err != nil {
		return err
	}
	if r.db, err = r.server.URL().Open(); err != nil {
		return err
	}
	defer r.db.Close()
	r.db.SetMaxIdleConns(8)
	if reason := cmp.Or(r.unsupported(ctx), r.engine.Describe(r.scenario, &r.record)); reason != nil {
		r.record.Skipped = sentence(reason)
		r.Progress.Say("  skipped: " + reason.Error())
		return nil
	}

	if r.scenario.Adaptation != "" {
		r.record.Notes = append(r.record.Notes, r.scenario.Adaptation)
	}
	if err := r.createTables(ctx); err != nil {
		return err
	}
	defer func() {
		patience := scratch.DropTime
		if errors.Is(err, ErrDatabaseGone) {
			patience = lastDrop
		}
		// What ended the run may have cut the idle connections, which would then say only "conn closed".
		r.db.SetMaxIdleConns(0)
		r.db.SetMaxIdleConns(1)
		if dropErr := r.tables.DropWithin(ctx, patience); dropErr != nil && !r.server.Throwaway() {
			r.Progress.Say("  " + sentence(fmt.Errorf("could not %w", dropErr)))
		}
	}()
	if chaos.NeedsProxy(r.scenario.Faults) {
		_, address := r.server.URL().Address()
		if r.network, err = chaos.NewNetwork(address, r.scenario.Cluster.Nodes); err != nil {
			return err
		}
		defer r.network.Close()
	}
	folder, remove, err := reaper.TempDir("qbench-nodes-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	launchers, err := r.launchers(ctx, folder)
	if err != nil {
		return err
	}
	return r.withNodes(ctx, launchers)
}

func (r *run) withNodes(ctx context.Context, launchers []cluster.Launcher) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { abort(r.watchDatabase(ctx)) })
	watching.Go(func() { abort(r.watchDisks(ctx)) })
	defer watching.Wait()
	defer abort(nil)
	r.nodes = cluster.New(cluster.Options{
		Launchers: launchers, Out: r.out, Folder: r.folder, Crashed: abort, Slow: func(text string) { r.Progress.Say("  " + text) },
	})
	r.clock = r.sampleClock()
	defer func() {
		if cause := context.Cause(ctx); cause != nil && err != nil {
			err = cause
		}
		err = cmp.Or(r.fullDisk(), err) // What it does to a node or the server may have come first.
		var sealErr error
		r.record.Processes, sealErr = r.nodes.Close()
		r.record.Clock = r.clock.stop()
		err = errors.Join(err, sealErr)
	}()
	for _, stage := range []func(context.Context) error{r.recordIndexes, r.addLockRows, r.setUp, r.drive, r.stopNodes, r.audit} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) launchers(ctx context.Context, folder string) (launchers []cluster.Launcher, err error) {
	c := r.scenario.Cluster
	for number := 1; number <= c.Nodes; number++ {
		url := r.server.URL()
		if r.network != nil {
			url = url.Via(r.network.Address(number))
		}
		launcher, err := r.engine.Launcher(ctx, r.scenario, node.Config{
			Node: number, URL: url.Reveal(), Prefix: r.tables.Prefix, Cluster: clusterName,
			Workers: c.Workers, Batch: c.Batch, Locking: c.Locking, Lease: c.Lease, MisfireThreshold: c.MisfireThreshold,
		}, folder)
		if err != nil {
			return nil, err
		}
		launchers = append(launchers, launcher)
	}
	return launchers, nil
}
