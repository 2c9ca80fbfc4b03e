package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
)

// Planting names a kind of bad row.
type Planting string

// planting is a job with one trigger that can never start it: the trigger is far off, or unusable.
type planting struct {
	name Planting
	// state is the trigger's when it is planted, and want what the scheduler must make of it.
	state, want string
	due         bool
	// subtype is the row that holds the trigger's schedule, if it has one.
	triggerType, subtype string
	orphan, unknownJob   bool
}

const (
	onceRow    = "INSERT INTO {SIMPLE_TRIGGERS} (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, REPEAT_COUNT, REPEAT_INTERVAL, TIMES_TRIGGERED) VALUES (?, ?, ?, 0, 0, 0)"
	badCronRow = "INSERT INTO {CRON_TRIGGERS} (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, CRON_EXPRESSION, TIME_ZONE_ID) VALUES (?, ?, ?, 'NOT CRON', 'UTC')"
)

var plantings = []planting{
	{name: "orphan-fired", state: "BLOCKED", want: "WAITING", triggerType: "SIMPLE", subtype: onceRow, orphan: true},
	{name: "acquired", state: "ACQUIRED", want: "WAITING", triggerType: "SIMPLE", subtype: onceRow},
	{name: "blocked", state: "BLOCKED", want: "WAITING", triggerType: "SIMPLE", subtype: onceRow},
	{name: "no-subtype", state: "WAITING", want: "ERROR", due: true, triggerType: "SIMPLE"},
	{name: "bad-cron", state: "WAITING", want: "ERROR", due: true, triggerType: "CRON", subtype: badCronRow},
	{name: "unknown-job", state: "WAITING", want: "WAITING", due: true, triggerType: "SIMPLE", subtype: onceRow, unknownJob: true},
}

// Plantings lists the kinds of bad row.
func Plantings() []Planting {
	var names []Planting
	for _, p := range plantings {
		names = append(names, p.name)
	}
	return names
}

var plant = fault{
	kind: "plant", keys: []string{"for", "rows"}, impact: journal.Harmless,
	validate: func(s Spec) error {
		for i, name := range s.Rows {
			if err := field.OneOf(field.Item("rows", i), name, Plantings()...); err != nil {
				return err
			}
		}
		return nil
	},
	inject: func(ctx context.Context, in *injection) error {
		chosen := slices.DeleteFunc(slices.Clone(plantings), func(p planting) bool {
			return len(in.Rows) > 0 && !slices.Contains(in.Rows, p.name)
		})
		group := fmt.Sprint("planted-", in.planted.Add(1))
		err := in.plant(ctx, group, chosen)
		if err == nil {
			err = in.judgePlanted(ctx, group, chosen)
		}
		return errors.Join(err, in.uproot(group))
	},
}

func (p planting) key() string { return "planted-" + string(p.name) }

func (in *injection) plant(ctx context.Context, group string, chosen []planting) error {
	const farOff = 365 * 24 * time.Hour
	// Nodes look only at the triggers of job types that they know.
	knownJob, err := single[string](ctx, in.DB,
		in.sql("SELECT JOB_CLASS_NAME FROM {JOB_DETAILS} WHERE SCHED_NAME = ? AND JOB_GROUP NOT LIKE 'planted%' LIMIT 1"), in.Scheduler)
	if err != nil {
		return fmt.Errorf("find a job type that the nodes know: %w", err)
	}
	now, err := in.databaseNow(ctx)
	if err != nil {
		return err
	}
	return in.inTransaction(ctx, func(tx *sql.Tx) (err error) {
		for _, p := range chosen {
			// Each statement begins with the scheduler, the name and the group.
			insert := func(statement string, args ...any) {
				if err == nil && statement != "" {
					_, err = tx.ExecContext(ctx, in.sql(statement), append([]any{in.Scheduler, p.key(), group}, args...)...)
				}
			}
			jobType, due := knownJob, now
			if p.unknownJob {
				jobType = "planted.UnknownJob"
			}
			if !p.due {
				due += farOff.Milliseconds()
			}
			insert(`INSERT INTO {JOB_DETAILS} (SCHED_NAME, JOB_NAME, JOB_GROUP, JOB_CLASS_NAME, IS_DURABLE, IS_NONCONCURRENT, IS_UPDATE_DATA, REQUESTS_RECOVERY)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?)`, jobType, true, p.state == "BLOCKED", false, false)
			insert(`INSERT INTO {TRIGGERS} (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, JOB_NAME, JOB_GROUP, NEXT_FIRE_TIME, START_TIME,
				TRIGGER_STATE, TRIGGER_TYPE, PREV_FIRE_TIME, END_TIME, PRIORITY, MISFIRE_INSTR)
				VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, -1, 0, 5, -1)`, p.key(), group, due, due, p.state, p.triggerType)
			insert(p.subtype)
			if p.orphan {
				insert(`INSERT INTO {FIRED_TRIGGERS} (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, JOB_NAME, JOB_GROUP, ENTRY_ID, FIRED_TIME, SCHED_TIME,
					IS_NONCONCURRENT, REQUESTS_RECOVERY, INSTANCE_NAME, PRIORITY, STATE)
					VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'planted-node', 5, 'EXECUTING')`, p.key(), group, group, now, now, true, false)
			}
		}
		return err
	})
}

// judgePlanted gives the scheduler three leases to deal with the rows, whatever the fault's length,
// and looks again at the end.
func (in *injection) judgePlanted(ctx context.Context, group string, chosen []planting) error {
	awaitEvery(ctx, queryEvery, journal.Now()+3*in.Lease, func() bool {
		wrong, err := in.misplaced(ctx, group, chosen)
		return err == nil && len(wrong) == 0
	})
	took := (journal.Now() - in.record.From).Round(time.Millisecond)
	in.hold(ctx)
	var wrong []string
	err := in.whenWritable(ctx, func() (err error) {
		wrong, err = in.misplaced(ctx, group, chosen)
		return err
	})
	if len(wrong) > 0 {
		in.conclude(false, "the scheduler did not deal with the planted rows: %s", strings.Join(wrong, "; "))
		return err
	}
	states := make([]string, len(chosen))
	for i, p := range chosen {
		states[i] = fmt.Sprint(p.name, " ", p.want)
	}
	in.conclude(true, "within %v each planted trigger was in its right state: %s", took, strings.Join(states, ", "))
	return err
}

// misplaced describes each planted row that is not as the scheduler should leave it.
func (in *injection) misplaced(ctx context.Context, group string, chosen []planting) ([]string, error) {
	const where = " WHERE SCHED_NAME = ? AND TRIGGER_NAME = ? AND TRIGGER_GROUP = ?"
	var wrong []string
	for _, p := range chosen {
		state, err := column[string](ctx, in.DB, in.sql("SELECT TRIGGER_STATE FROM {TRIGGERS}"+where), in.Scheduler, p.key(), group)
		if err != nil {
			return nil, err
		}
		fired, err := single[int64](ctx, in.DB, in.sql("SELECT COUNT(*) FROM {FIRED_TRIGGERS}"+where), in.Scheduler, p.key(), group)
		switch {
		case err != nil:
			return nil, err
		case len(state) == 0:
			wrong = append(wrong, fmt.Sprint(p.name, " is gone"))
		case fired > 0:
			wrong = append(wrong, fmt.Sprint(p.name, " has a fired row"))
		case state[0] != p.want:
			wrong = append(wrong, fmt.Sprintf("%s is %s, not %s", p.name, state[0], p.want))
		}
	}
	return wrong, nil
}

// uproot deletes by whole keys, so that it waits for no row of the nodes'.
func (in *injection) uproot(group string) error {
	const trigger = " WHERE SCHED_NAME = ? AND TRIGGER_NAME = ? AND TRIGGER_GROUP = ?"
	return in.inTransaction(in.healing, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(in.healing, in.sql("DELETE FROM {FIRED_TRIGGERS} WHERE SCHED_NAME = ? AND ENTRY_ID = ?"), in.Scheduler, group)
		for _, p := range plantings {
			for _, rows := range []string{
				"{SIMPLE_TRIGGERS}" + trigger, "{CRON_TRIGGERS}" + trigger, "{TRIGGERS}" + trigger,
				"{JOB_DETAILS} WHERE SCHED_NAME = ? AND JOB_NAME = ? AND JOB_GROUP = ?",
			} {
				if err == nil {
					_, err = tx.ExecContext(in.healing, in.sql("DELETE FROM "+rows), in.Scheduler, p.key(), group)
				}
			}
		}
		return err
	})
}
