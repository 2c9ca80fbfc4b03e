package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	riverSchema      = "bench_river"
	riverConnections = 50
)

type emptyJob struct{}

func (emptyJob) Kind() string { return "empty" }

// riverAlone has River work off a backlog, with its fetches set for throughput.
func riverAlone(ctx context.Context, l *lab) (_ figures, err error) {
	if _, err := l.db.ExecContext(ctx, "CREATE SCHEMA "+riverSchema); err != nil {
		return nil, err
	}
	defer func() {
		_, dropErr := l.db.ExecContext(ctx, "DROP SCHEMA "+riverSchema+" CASCADE")
		err = errors.Join(err, dropErr)
	}()
	config, err := pgxpool.ParseConfig(l.server.URL().DSN())
	if err != nil {
		return nil, err
	}
	config.MaxConns = riverConnections
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	driver := riverpgxv5.New(pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Schema: riverSchema, Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}

	ran, workers := newTally(libraryFires), river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[emptyJob]) error {
		ran.ran(int(job.ID) - 1)
		return nil
	}))
	client, err := river.NewClient(driver, &river.Config{
		Schema: riverSchema, Logger: quiet, Workers: workers,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: libraryWorkers}},
		FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
	})
	if err != nil {
		return nil, err
	}
	if _, err := client.InsertManyFast(ctx, slices.Repeat([]river.InsertManyParams{{Args: emptyJob{}}}, libraryFires)); err != nil {
		return nil, err
	}
	if _, err := l.db.ExecContext(ctx, "ANALYZE "+riverSchema+".river_job"); err != nil {
		return nil, err
	}

	began := time.Now()
	if err := client.Start(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(ran.wait(ctx), client.Stop(ctx)); err != nil {
		return nil, err
	}
	measured := figures{rate: libraryFires / time.Since(began).Seconds()}
	var completed int
	if err := l.db.QueryRowContext(ctx, "SELECT COUNT(*) FROM "+riverSchema+".river_job WHERE state = 'completed'").Scan(&completed); err != nil {
		return nil, err
	}
	if completed != libraryFires {
		return nil, fmt.Errorf("only %d of %d jobs were completed", completed, libraryFires)
	}
	return measured, ran.verify(func(int) bool { return true })
}
