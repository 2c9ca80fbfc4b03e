package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/mysql"
	"github.com/qbench/qbench/store/postgres"
	"github.com/qbench/qbench/store/sqlite"
)

// The job types. What a job does is in its data, so a node needs no copy of the plan.
const (
	workJob = "qbench.Work"
	// serialJob is workJob for a non-concurrent job, which Quartz knows by its class alone.
	serialJob = "qbench.SerialWork"
	ledgerJob = "qbench.Ledger"

	workKey       = "work_us"
	failKey       = "fail"
	connectionKey = "connection"
	payloadKey    = "payload"
)

// Ledger is the table, beside Quartz's, in which each transactional job writes its occurrence.
const Ledger schema.Table = "LEDGER"

// Definition returns a planned trigger and its job as the engine takes them.
func Definition(t loadgen.Trigger) (engine.Job, engine.Trigger) {
	// A repeating trigger ends only because the load does. Its job must not go with it, or Quartz could not recover an earlier run.
	repeats := !schedule.Equal(t.Cursor.Schedule, schedule.Once())
	job := engine.Job{
		Key: engine.Key{Name: t.Job, Group: t.Group}, Type: workJob, Data: engine.Data{},
		Durable: t.Siblings > 1 || repeats, Nonconcurrent: t.Nonconcurrent, NoRecovery: !t.Recover,
	}
	if t.Nonconcurrent {
		job.Type = serialJob
	}
	if t.Connection {
		job.Data[connectionKey] = "true"
	}
	if t.Transactional {
		job.Type = ledgerJob
	}
	if t.Work > 0 {
		job.Data[workKey] = strconv.FormatInt(t.Work.Microseconds(), 10)
	}
	if t.Fails {
		job.Data[failKey] = "true"
	}
	if t.DataSize > 0 {
		job.Data[payloadKey] = strings.Repeat("x", t.DataSize)
	}
	return job, engine.Trigger{
		Key: engine.Key{Name: t.Name, Group: t.Group}, Job: job.Key, Priority: t.Priority,
		Schedule: t.Cursor.Schedule, Start: t.Cursor.Start, End: t.Cursor.End, Misfire: t.Cursor.Misfire,
	}
}

var errPlanned = errors.New("this job is meant to fail")

func (n *node) work(ctx context.Context, fire *engine.Fire) error {
	if fire.Value(connectionKey) != "" {
		conn, err := n.driver.pool.Acquire(ctx)
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		defer conn.Release(false)
	}
	if micros, err := strconv.ParseInt(fire.Value(workKey), 10, 64); err == nil {
		select {
		case <-time.After(time.Duration(micros) * time.Microsecond):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if fire.Value(failKey) != "" {
		return errPlanned
	}
	return nil
}

// leaveBody marks the last moment at which a transactional job is sure to hold its fire: its end is written after COMMIT.
func (n *node) leaveBody(fire *engine.Fire) { n.record(about(fire, journal.Body)) }

// jobs returns the job types. A ledger job works before its transaction, so that its length
// neither drains the pool nor, on SQLite, holds the database.
func (n *node) jobs(layout schema.Layout) map[string]engine.JobFunc {
	insert := "INSERT INTO " + layout.Name(Ledger) + " (TRIGGER_NAME, SCHED_TIME) VALUES (%s, %s)"
	viaSQL := func(ctx context.Context, tx mysql.Querier, fire *engine.Fire) error {
		defer n.leaveBody(fire)
		_, err := tx.ExecContext(ctx, fmt.Sprintf(insert, "?", "?"), fire.Trigger.Name, fire.Scheduled.UnixMilli())
		return err
	}
	record := map[schema.Dialect]engine.JobFunc{
		schema.MySQL:  mysql.Transactional(viaSQL),
		schema.SQLite: sqlite.Transactional(viaSQL),
		schema.Postgres: postgres.Transactional(func(ctx context.Context, tx pgx.Tx, fire *engine.Fire) error {
			defer n.leaveBody(fire)
			_, err := tx.Exec(ctx, fmt.Sprintf(insert, "$1", "$2"), fire.Trigger.Name, fire.Scheduled.UnixMilli())
			return err
		}),
	}[layout.Dialect]
	return map[string]engine.JobFunc{
		workJob: n.work, serialJob: n.work,
		ledgerJob: func(ctx context.Context, fire *engine.Fire) error {
			err := n.work(ctx, fire)
			if err != nil && !errors.Is(err, errPlanned) {
				return err
			}
			// A job that is meant to fail still writes its row, so every occurrence that ended has one.
			return errors.Join(record(ctx, fire), err)
		},
	}
}
