package runner

import (
	"context"
	"fmt"

	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// Tables are a user's own, of which each run gets empty copies.
type Tables struct {
	scratch.Source
	// Origin completes "copies of": "the tables QRTZ_*".
	Origin string
	// Alter, if it is set, gives the statements that change a scenario's copies before anything is stored in them.
	Alter func(*scenarios.Scenario, schema.Layout) []string
}

// createTables makes the tables of the run, and records where their shape comes from.
func (r *run) createTables(ctx context.Context) (err error) {
	source, profile := scratch.Indexes(r.scenario.Indexes.List()), r.scenario.Indexes.String()
	if r.Tables != nil {
		source, profile = r.Tables.Source, "those of "+r.Tables.Origin
		if alter := r.Tables.Alter; alter != nil {
			source = source.Then(func(copies schema.Layout) []string { return alter(r.scenario, copies) })
		}
		r.record.Notes = append(r.record.Notes, "The run is on empty copies of "+r.Tables.Origin+", with their indexes in place of the scenario's.")
	} else if r.scenario.Tables != nil {
		source = scratch.Recorded(r.scenario.OwnTables(), r.scenario.Indexes.List())
		r.record.Notes = append(r.record.Notes, "The run is on tables built from the definitions in the scenario.")
	}
	env := &r.record.Environment
	env.Settings = append(env.Settings, result.Setting{Name: "indexes", Value: profile})
	r.tables, err = scratch.Create(ctx, r.db, r.server, source)
	return err
}

// addLockRows makes the rows that a cluster in service has. Quartz nodes that start together fail over inserting them.
func (r *run) addLockRows(ctx context.Context) error {
	_, err := r.db.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (SCHED_NAME, LOCK_NAME) VALUES ('%s', 'TRIGGER_ACCESS'), ('%[2]s', 'STATE_ACCESS')",
		r.tables.Name(schema.Locks), clusterName))
	return err
}

func (r *run) recordIndexes(ctx context.Context) (err error) {
	r.record.Environment.Indexes, err = r.tables.DescribeIndexes(ctx)
	return err
}
