package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

const (
	loadBatch      = 10_000
	loadBatchBytes = 32 << 20
	// warmUp is left between the last trigger being stored and the first being due.
	warmUp = 300 * time.Millisecond
	// loadGuess is the time that storing one trigger is expected to take at most.
	loadGuess = 120 * time.Microsecond
)

// setUp stores the load and has the nodes checked in and waiting for its first fire.
func (r *run) setUp(ctx context.Context) error {
	driver, err := node.NewDriver(r.server.URL())
	if err != nil {
		return err
	}
	loader, err := store.Open(ctx, driver, store.Options{Cluster: clusterName, Prefix: r.tables.Prefix})
	if err != nil {
		return err
	}
	defer loader.Close()
	client := engine.NewClient(loader)

	if err := r.replan(r.align(time.Now())); err != nil {
		return err
	}
	if fillers := r.count(isFiller); fillers > 0 {
		r.Progress.Say(fmt.Sprintf("  loading %d idle triggers", fillers))
		began := journal.Now()
		if err := r.load(ctx, client, isFiller); err != nil {
			return err
		}
		r.record.Resources.LoadingMS = result.Millis(journal.Now() - began)
		if err := r.settleTables(ctx); err != nil {
			return err
		}
	}
	if err := r.server.FlushDisk(); err != nil {
		return err
	}
	late := chaos.StartsLate(r.scenario.Faults)
	if err := r.eachNode(func(number int) error {
		if slices.Contains(late, number) {
			return nil
		}
		return r.nodes.Start(ctx, number)
	}); err != nil {
		return err
	}
	if err := r.loadAhead(ctx, client); err != nil {
		return err
	}
	return r.nodes.Fire()
}

func isFiller(t loadgen.Trigger) bool    { return t.Filler }
func isPreloaded(t loadgen.Trigger) bool { return !t.Filler && !t.Live }

// loadAhead picks the start and stores the triggers that depend on it. If that took so long that
// the run would begin with a backlog, it does it again with a later start.
func (r *run) loadAhead(ctx context.Context, client *engine.Client) error {
	lead := 2*warmUp + time.Duration(r.count(isPreloaded))*loadGuess
	for {
		sample, err := r.clock.read(ctx)
		if err != nil {
			return err
		}
		now := time.UnixMicro(sample.Database)
		start := r.align(now.Add(lead).Truncate(time.Millisecond).UTC())
		began := (sample.Before+sample.After)/2 + start.Sub(now)
		if err := r.replan(start); err != nil {
			return err
		}
		if err := r.load(ctx, client, isPreloaded); err != nil {
			return err
		}
		if journal.Now()+warmUp <= began {
			r.record.Start, r.record.Began = start, began
			r.record.Resources.LoadingMS += result.Millis(journal.Now() - sample.After)
			return nil
		}
		lead = 2*warmUp + (journal.Now()-sample.Before)*3/2
		err = r.inBatches(isPreloaded, func(jobs []engine.Job, _ []engine.Trigger) error {
			keys := make([]engine.Key, len(jobs))
			for i, job := range jobs {
				keys[i] = job.Key
			}
			_, err := client.Delete(ctx, keys...)
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (r *run) align(earliest time.Time) time.Time {
	return loadgen.Align(r.scenario.Load, earliest, r.scenario.Duration)
}

func (r *run) replan(start time.Time) (err error) {
	r.plan, err = loadgen.NewPlan(r.scenario.Load, r.scenario.Seed, start, r.scenario.Duration)
	return err
}

func (r *run) count(wanted func(loadgen.Trigger) bool) (count int) {
	for id := range r.plan.Len() {
		if wanted(r.plan.Trigger(id)) {
			count++
		}
	}
	return count
}

func (r *run) load(ctx context.Context, client *engine.Client, wanted func(loadgen.Trigger) bool) error {
	err := r.inBatches(wanted, func(jobs []engine.Job, triggers []engine.Trigger) error {
		return client.ScheduleAll(ctx, jobs, triggers)
	})
	if err != nil {
		return fmt.Errorf("load the triggers: %w", err)
	}
	return nil
}

// inBatches walks the wanted triggers of the plan. A job comes with the first of its triggers.
func (r *run) inBatches(wanted func(loadgen.Trigger) bool, handle func([]engine.Job, []engine.Trigger) error) error {
	var jobs []engine.Job
	var triggers []engine.Trigger
	size := 0
	for id := range r.plan.Len() {
		if planned := r.plan.Trigger(id); wanted(planned) {
			job, trigger := node.Definition(planned)
			triggers = append(triggers, trigger)
			if id == planned.FirstSibling {
				jobs, size = append(jobs, job), size+planned.DataSize
			}
		}
		if len(triggers) >= loadBatch || size >= loadBatchBytes || id == r.plan.Len()-1 && len(triggers) > 0 {
			if err := handle(jobs, triggers); err != nil {
				return err
			}
			jobs, triggers, size = jobs[:0], triggers[:0], 0
		}
	}
	return nil
}

// settleTables does now what the server would otherwise do to freshly filled tables during the run.
func (r *run) settleTables(ctx context.Context) error {
	verb := map[schema.Dialect]string{schema.Postgres: "VACUUM (ANALYZE) ", schema.MySQL: "ANALYZE TABLE "}[r.tables.Dialect]
	if verb == "" {
		return nil
	}
	for _, table := range []schema.Table{schema.JobDetails, schema.Triggers, schema.SimpleTriggers, schema.CronTriggers, schema.SimpropTriggers} {
		if _, err := r.db.ExecContext(ctx, verb+r.tables.Name(table)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) eachNode(do func(number int) error) error {
	var group errgroup.Group
	for number := 1; number <= r.nodes.Count(); number++ {
		group.Go(func() error { return do(number) })
	}
	return group.Wait()
}
