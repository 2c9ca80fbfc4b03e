package store

import (
	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// executing is the only STATE of a fired row that Go writes, since it claims and fires at once.
const executing = "EXECUTING"

// firedRow is a row of FIRED_TRIGGERS: a run that its instance owns. Such rows are never updated.
type firedRow struct {
	engine.RunningFire
	priority                int64
	state                   string
	nonconcurrent, recovers bool
}

const firedColumns = "t.ENTRY_ID, t.INSTANCE_NAME, t.TRIGGER_NAME, t.TRIGGER_GROUP, t.JOB_NAME, t.JOB_GROUP, " +
	"t.SCHED_TIME, t.FIRED_TIME, t.PRIORITY, t.STATE, t.IS_NONCONCURRENT, t.REQUESTS_RECOVERY"

func readFired(r *dialect.Row) *firedRow {
	return &firedRow{
		ID: r.Text(), Instance: r.Text(), Trigger: readKey(r), Job: readKey(r),
		Scheduled: fromMillis(r.Int()), Claimed: fromMillis(r.Int()),
		priority: r.Int(), state: r.Text(), nonconcurrent: r.Bool(), recovers: r.Bool(),
	}
}

func byEntry(ids []string) rows { return byName(schema.FiredTriggers, "ENTRY_ID", ids...) }

func (t *tx) insertFired(fired []*firedRow) {
	t.insert("insert-fired", byEntry(each(fired, func(f *firedRow) string { return f.ID })).
		with(keyColumns("TRIGGER", each(fired, func(f *firedRow) engine.Key { return f.Trigger }))...).
		with(keyColumns("JOB", each(fired, func(f *firedRow) engine.Key { return f.Job }))...).
		with(
			texts("INSTANCE_NAME", each(fired, func(f *firedRow) string { return f.Instance })),
			ints("SCHED_TIME", each(fired, func(f *firedRow) int64 { return f.Scheduled.UnixMilli() })),
			ints("FIRED_TIME", each(fired, func(f *firedRow) int64 { return f.Claimed.UnixMilli() })),
			ints("PRIORITY", each(fired, func(f *firedRow) int64 { return f.priority })),
			texts("STATE", each(fired, func(f *firedRow) string { return f.state })),
			bools("IS_NONCONCURRENT", each(fired, func(f *firedRow) bool { return f.nonconcurrent })),
			bools("REQUESTS_RECOVERY", each(fired, func(f *firedRow) bool { return f.recovers })),
		))
}

// running is the jobs and triggers that have a run in progress.
type running struct{ jobs, triggers map[engine.Key]bool }

// findRunning covers at least the given jobs.
func (t *tx) findRunning(jobs []engine.Key) running {
	found := running{map[engine.Key]bool{}, map[engine.Key]bool{}}
	read := func(_ int, r *dialect.Row) { found.jobs[readKey(r)], found.triggers[readKey(r)] = true, true }
	t.eachChunk("find-running", byJob(schema.FiredTriggers, lockOrder(jobs)), read, func(s statement, chunk dialect.Rows) string {
		return t.sql.FindInSmall(s.Statement, chunk, "t.JOB_NAME, t.JOB_GROUP, t.TRIGGER_NAME, t.TRIGGER_GROUP")
	})
	return found
}
