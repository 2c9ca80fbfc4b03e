package runner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

// audit saves what the tables hold, now that no node runs.
func (r *run) audit(ctx context.Context) error {
	file, err := r.out.Create(path.Join(r.folder, journal.TablesFile))
	if err != nil {
		return err
	}
	out := journal.NewTablesWriter(file)
	triggers, fired := r.tables.Name(schema.Triggers), r.tables.Name(schema.FiredTriggers)
	const recoveryData = "CASE WHEN t.TRIGGER_GROUP = '" + store.RecoveryGroup + "' THEN t.JOB_DATA END"
	err = errors.Join(
		r.dump(ctx, out, journal.TriggerRow,
			"SELECT TRIGGER_NAME, TRIGGER_GROUP, NEXT_FIRE_TIME, TRIGGER_STATE, '', "+recoveryData+" FROM "+triggers+" t"),
		r.dump(ctx, out, journal.FiredRow,
			"SELECT f.TRIGGER_NAME, f.TRIGGER_GROUP, f.SCHED_TIME, f.STATE, f.INSTANCE_NAME, "+recoveryData+" FROM "+fired+" f LEFT JOIN "+triggers+
				" t ON t.SCHED_NAME = f.SCHED_NAME AND t.TRIGGER_NAME = f.TRIGGER_NAME AND t.TRIGGER_GROUP = f.TRIGGER_GROUP"),
		r.dump(ctx, out, journal.LedgerRow, "SELECT TRIGGER_NAME, '', SCHED_TIME, '', '', NULL FROM "+r.tables.Name(node.Ledger)),
		out.Close(), file.Close(),
	)
	if err == nil {
		r.record.Tables, err = journal.Seal(r.dir(r.folder), journal.TablesFile)
	}
	if err != nil {
		return fmt.Errorf("audit the tables: %w", err)
	}
	return nil
}

func (r *run) dump(ctx context.Context, out *journal.TablesWriter, kind journal.RowKind, query string) error {
	rows, err := r.db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row := journal.Row{Table: kind}
		var stored engine.Key
		var scheduled sql.NullInt64
		var data []byte
		if err := rows.Scan(&stored.Name, &stored.Group, &scheduled, &row.State, &row.Instance, &data); err != nil {
			return err
		}
		trigger, recovery := store.Occurrence(stored, data)
		row.Trigger, row.Recovery, row.Scheduled = trigger.Name, recovery, scheduled.Int64
		if err := out.Write(row); err != nil {
			return err
		}
	}
	return rows.Err()
}
