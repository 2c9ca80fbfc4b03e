package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// Values of TRIGGER_STATE. Only Java writes ACQUIRED and PAUSED_BLOCKED.
const (
	waiting       = string(engine.Waiting)
	paused        = string(engine.Paused)
	blocked       = string(engine.Blocked)
	complete      = string(engine.Complete)
	broken        = string(engine.Broken)
	acquired      = "ACQUIRED"
	pausedBlocked = "PAUSED_BLOCKED"
)

// triggerRow is a row of TRIGGERS. Its cursor lacks a schedule and a misfire rule until findSchedules.
type triggerRow struct {
	key, job    engine.Key
	description string
	state, kind string
	priority    int64
	calendar    string
	misfireCode int64
	data        []byte
	cursor      schedule.Cursor
	// unreadable says why the cursor has no schedule.
	unreadable error
	// address is set from when the row is locked until it is changed. scheduleAddress is the same for
	// its row in a subtype table, which that lock covers.
	address, scheduleAddress string
}

const triggerColumns = "t.TRIGGER_NAME, t.TRIGGER_GROUP, t.JOB_NAME, t.JOB_GROUP, t.DESCRIPTION, t.TRIGGER_STATE, t.TRIGGER_TYPE, " +
	"t.PRIORITY, t.CALENDAR_NAME, t.MISFIRE_INSTR, t.JOB_DATA, t.START_TIME, t.END_TIME, t.NEXT_FIRE_TIME, t.PREV_FIRE_TIME"

func readTrigger(r *dialect.Row) *triggerRow {
	return &triggerRow{
		key: readKey(r), job: readKey(r), description: r.Text(), state: r.Text(), kind: r.Text(),
		priority: r.Int(), calendar: r.Text(), misfireCode: r.Int(), data: r.Bytes(),
		cursor: schedule.Cursor{
			Start: time.UnixMilli(r.Int()).UTC(), End: fromMillis(r.Int()), Next: fromMillis(r.Int()), Prev: fromMillis(r.Int()),
		},
	}
}

func (t *tx) lockedTriggerColumns() string {
	return triggerColumns + ", " + t.sql.Address(t.layout.Name(schema.Triggers))
}

func readLockedTrigger(r *dialect.Row) *triggerRow {
	trigger := readTrigger(r)
	trigger.address = r.Text()
	return trigger
}

// newTriggerRow returns a waiting trigger whose cursor has yet to begin.
func newTriggerRow(trigger engine.Trigger) *triggerRow {
	return &triggerRow{
		key: trigger.Key, job: trigger.Job, description: trigger.Description, state: waiting, kind: kindOf(trigger.Schedule),
		priority: int64(trigger.Priority), calendar: trigger.Calendar, data: encodeData(trigger.Data, trigger.RawData),
		misfireCode: int64(trigger.Misfire.Code(trigger.Schedule)),
		cursor:      schedule.Cursor{Schedule: trigger.Schedule, Start: trigger.Start, End: trigger.End, Misfire: trigger.Misfire},
	}
}

func (r *triggerRow) isPaused() bool { return r.state == paused || r.state == pausedBlocked }

// completeIfSpent marks a trigger that has no fire left.
func (r *triggerRow) completeIfSpent() {
	if r.cursor.Next.IsZero() {
		r.state = complete
	}
}

func triggerKeys(triggers []*triggerRow) []engine.Key {
	return each(triggers, func(r *triggerRow) engine.Key { return r.key })
}

func jobsOf(triggers []*triggerRow) []engine.Key {
	return each(triggers, func(r *triggerRow) engine.Key { return r.job })
}

// inKeyOrder lets a large write pass through the indexes once, instead of jumping about in them.
func inKeyOrder(triggers []*triggerRow) []*triggerRow {
	triggers = slices.Clone(triggers)
	slices.SortFunc(triggers, func(a, b *triggerRow) int { return a.key.Compare(b.key) })
	return triggers
}

// toChange finds the rows in a table of locked triggers for one update or delete, which uses up their addresses.
func toChange(table schema.Table, triggers []*triggerRow) rows {
	addresses := each(triggers, func(r *triggerRow) (address string) {
		held := &r.scheduleAddress
		if table == schema.Triggers {
			held = &r.address
		}
		address, *held = *held, ""
		return address
	})
	if slices.Contains(addresses, "") {
		return byTrigger(table, triggerKeys(triggers))
	}
	return rows{Table: table, Columns: []dialect.Column{texts("", addresses)}, Keys: 1, Addressed: true}
}

func (t *tx) saveStates(name string, triggers []*triggerRow) {
	t.update(name, toChange(schema.Triggers, triggers).with(stateColumn(triggers)))
}

func stateColumn(triggers []*triggerRow) dialect.Column {
	return texts("TRIGGER_STATE", each(triggers, func(r *triggerRow) string { return r.state }))
}

func positionColumns(triggers []*triggerRow) []dialect.Column {
	return []dialect.Column{
		stateColumn(triggers),
		ints("START_TIME", each(triggers, func(r *triggerRow) int64 { return r.cursor.Start.UnixMilli() })),
		ints("NEXT_FIRE_TIME", each(triggers, func(r *triggerRow) int64 { return toMillis(r.cursor.Next, -1) })),
		ints("PREV_FIRE_TIME", each(triggers, func(r *triggerRow) int64 { return toMillis(r.cursor.Prev, -1) })),
	}
}

func triggerRows(triggers []*triggerRow) rows {
	return byTrigger(schema.Triggers, triggerKeys(triggers)).with(positionColumns(triggers)...).with(keyColumns("JOB", jobsOf(triggers))...).with(
		optionalTexts("DESCRIPTION", each(triggers, func(r *triggerRow) string { return r.description })),
		texts("TRIGGER_TYPE", each(triggers, func(r *triggerRow) string { return r.kind })),
		ints("PRIORITY", each(triggers, func(r *triggerRow) int64 { return r.priority })),
		ints("END_TIME", each(triggers, func(r *triggerRow) int64 { return toMillis(r.cursor.End, 0) })),
		optionalTexts("CALENDAR_NAME", each(triggers, func(r *triggerRow) string { return r.calendar })),
		ints("MISFIRE_INSTR", each(triggers, func(r *triggerRow) int64 { return r.misfireCode })),
		blobs("JOB_DATA", each(triggers, func(r *triggerRow) []byte { return r.data })),
	)
}

// findTriggers is like findJobs.
func (t *tx) findTriggers(name string, keys []engine.Key, lock dialect.Lock, into map[engine.Key]*triggerRow) {
	keys = lockOrder(keys)
	columns, read := t.lockedTriggerColumns(), readLockedTrigger
	if lock < dialect.Exclusive {
		columns, read = triggerColumns, readTrigger
	}
	t.find(lookup{name: name, keys: byTrigger(schema.Triggers, keys), columns: columns, lock: lock},
		func(i int, r *dialect.Row) { into[keys[i]] = read(r) })
}

// findTriggersOf lists the triggers of jobs. It locks nothing, since a locking read
// through a secondary index may take rows that it only passes.
func (t *tx) findTriggersOf(name string, jobs []engine.Key, filter string, found func(job, trigger engine.Key)) {
	jobs = lockOrder(jobs)
	t.find(lookup{name: name, keys: byJob(schema.Triggers, jobs), columns: "t.TRIGGER_NAME, t.TRIGGER_GROUP", filter: filter},
		func(i int, r *dialect.Row) { found(jobs[i], readKey(r)) })
}

func (t *tx) insertTriggers(triggers []*triggerRow) error {
	if err := stream(t, triggers, func(some []*triggerRow) { t.insert("insert-triggers", triggerRows(some)) }); err != nil {
		return err
	}
	t.analyze(schema.Triggers, len(triggers))
	return stream(t, triggers, t.insertSchedules)
}

// recoveryDataRoom is kept free in a trigger's data, for the keys that a recovery adds to a copy of it.
const recoveryDataRoom = 6 << 10

func (db *database) checkTrigger(row *triggerRow, data engine.Data) error {
	return cmp.Or(
		db.checkKey(schema.Triggers, "TRIGGER", row.key),
		db.checkKey(schema.Triggers, "JOB", row.job),
		db.checkText(schema.Triggers, "DESCRIPTION", row.description),
		db.checkText(schema.Triggers, "CALENDAR_NAME", row.calendar),
		db.checkData(schema.Triggers, data, len(row.data)+recoveryDataRoom),
		db.checkSchedule(row),
	)
}
