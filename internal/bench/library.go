package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/postgres"
)

// The library row gives both sides the same work, and times each from its start until its stop has committed everything.
const (
	libraryFires   = 300_000
	libraryWorkers = 2000
	libraryTimeout = 2 * time.Minute

	libraryTriggers = 10_000
	libraryInterval = 100 * time.Millisecond
	benchCluster    = "bench"
)

var quiet = slog.New(slog.DiscardHandler)

// withStore calls use with a store on fresh tables that have the tuned indexes.
func (l *lab) withStore(ctx context.Context, use func(*store.Store, schema.Layout) (figures, error)) (_ figures, err error) {
	tables, err := scratch.Create(ctx, l.db, l.server, scratch.Indexes(schema.Tuned.Indexes()))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, tables.Drop(ctx)) }()
	opened, err := postgres.Open(ctx, l.server.URL().DSN(), store.Options{Cluster: benchCluster, Prefix: tables.Prefix, Logger: quiet})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return use(opened, tables.Layout)
}

// A tally notes which jobs ran, by their number, and says when enough have.
type tally struct {
	runs   []atomic.Int32
	total  atomic.Int64
	enough chan struct{}
}

func newTally(numbers int) *tally {
	return &tally{runs: make([]atomic.Int32, numbers), enough: make(chan struct{})}
}

// ran counts a number that is out of range only in the total, where verify finds it.
func (t *tally) ran(number int) {
	if number >= 0 && number < len(t.runs) {
		t.runs[number].Add(1)
	}
	if t.total.Add(1) == libraryFires {
		close(t.enough)
	}
}

func (t *tally) wait(ctx context.Context) error {
	select {
	case <-t.enough:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(libraryTimeout):
		return fmt.Errorf("only %d of %d jobs ran in %v", t.total.Load(), libraryFires, libraryTimeout)
	}
}

// verify demands one run of each job that the tables have moved past, and none of any other.
func (t *tally) verify(done func(number int) bool) error {
	var total int64
	for number := range t.runs {
		var want int32
		if done(number) {
			want = 1
		}
		if got := t.runs[number].Load(); got != want {
			return fmt.Errorf("job %d ran %d times, where the tables say %d", number, got, want)
		}
		total += int64(want)
	}
	if stray := t.total.Load() - total; stray != 0 {
		return fmt.Errorf("%d jobs ran that nobody asked for", stray)
	}
	return nil
}

func engineAlone(ctx context.Context, l *lab) (figures, error) {
	return l.withStore(ctx, func(opened *store.Store, tables schema.Layout) (figures, error) {
		// Each trigger owes several times its share of the fires from the outset.
		const owed = 4 * libraryFires / libraryTriggers
		first := time.Now().Add(-owed * libraryInterval).Truncate(time.Millisecond)
		ran := newTally(owed * libraryTriggers)
		scheduler, err := engine.New(opened, engine.Config{Workers: libraryWorkers, Logger: quiet, Jobs: map[string]engine.JobFunc{
			"empty": func(_ context.Context, fire *engine.Fire) error {
				trigger, err := strconv.Atoi(fire.Trigger.Name)
				ran.ran(int(fire.Scheduled.Sub(first)/libraryInterval)*libraryTriggers + trigger)
				return err
			},
		}})
		if err != nil {
			return nil, err
		}
		jobs, triggers := make([]engine.Job, libraryTriggers), make([]engine.Trigger, libraryTriggers)
		for i := range jobs {
			key := engine.Key{Name: strconv.Itoa(i)}
			jobs[i] = engine.Job{Key: key, Type: "empty"}
			offset := (libraryInterval * time.Duration(i) / libraryTriggers).Truncate(time.Millisecond)
			triggers[i] = engine.Trigger{Key: key, Job: key, Schedule: schedule.Every(libraryInterval), Start: first.Add(offset), Misfire: schedule.Ignore}
		}
		if err := scheduler.ScheduleAll(ctx, jobs, triggers); err != nil {
			return nil, err
		}

		running, stop := context.WithCancel(ctx)
		stopped, began := make(chan error), time.Now()
		go func() { stopped <- scheduler.Run(running) }()
		err = ran.wait(ctx)
		stop()
		if err := errors.Join(err, <-stopped); err != nil {
			return nil, err
		}
		measured := figures{rate: float64(ran.total.Load()) / time.Since(began).Seconds()}
		return measured, l.verifyFires(ctx, tables, ran)
	})
}

func (l *lab) verifyFires(ctx context.Context, tables schema.Layout, ran *tally) error {
	var unfinished int
	query := fmt.Sprintf("SELECT (SELECT COUNT(*) FROM %s) + (SELECT COUNT(*) FROM %s WHERE TRIGGER_STATE <> 'WAITING' OR TRIGGER_GROUP <> 'DEFAULT')",
		tables.Name(schema.FiredTriggers), tables.Name(schema.Triggers))
	if err := l.db.QueryRowContext(ctx, query).Scan(&unfinished); err != nil {
		return err
	}
	if unfinished > 0 {
		return fmt.Errorf("the stop left %d unfinished rows", unfinished)
	}
	rows, err := l.db.QueryContext(ctx, "SELECT TRIGGER_NAME::int, TIMES_TRIGGERED FROM "+tables.Name(schema.SimpleTriggers))
	if err != nil {
		return err
	}
	defer rows.Close()
	fired := map[int]int{}
	for rows.Next() {
		var trigger, times int
		if err := rows.Scan(&trigger, &times); err != nil {
			return err
		}
		fired[trigger] = times
	}
	return errors.Join(rows.Err(), ran.verify(func(number int) bool { return number/libraryTriggers < fired[number%libraryTriggers] }))
}
