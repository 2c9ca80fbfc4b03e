package survey

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

// Reasons why a trigger has no schedule, besides a value that cannot be read.
var (
	ErrNoSubtypeRow = errors.New("it has no row in the table of its type")
	ErrForeignType  = errors.New("only the program that wrote its type can read it")
)

// Trigger is a row of TRIGGERS with its schedule.
type Trigger struct {
	Scheduler string
	Key       engine.Key
	// State and Kind are TRIGGER_STATE and TRIGGER_TYPE.
	State, Kind string
	Priority    int
	// Calendar names the calendar, if there is one.
	Calendar string
	// DataSize is the length of the trigger's own JOB_DATA in bytes.
	DataSize int
	// Cursor has only its times if Unreadable is set.
	Cursor     schedule.Cursor
	Unreadable error
	// Job is zero unless the selection asks for it.
	Job Job
}

// Job is the part of a row of JOB_DETAILS that bears on load.
type Job struct {
	Nonconcurrent, Recovers bool
	DataSize                int
}

// Active reports whether the trigger will fire without anyone's help.
func (t *Trigger) Active() bool {
	return !t.Cursor.Next.IsZero() && (t.State == "WAITING" || t.State == "ACQUIRED" || t.State == "BLOCKED")
}

// Selection says what to read.
type Selection struct {
	// Scheduler is a SCHED_NAME, or empty for all.
	Scheduler string
	// Jobs also reads each trigger's job, which costs a join.
	Jobs bool
	// JavaZone is the JVMs' default zone, for triggers that store none. Default "UTC".
	JavaZone string
}

// Triggers calls each for every trigger, as of one instant and in no order. The value is reused for the next call.
func (s *Session) Triggers(ctx context.Context, tables Tables, selection Selection, each func(*Trigger)) error {
	d := decoder{Selection: selection, dotNet: tables.DotNet, subtypes: store.Subtypes(), crons: map[string]schedule.Cursor{}}
	d.JavaZone = cmp.Or(d.JavaZone, "UTC")
	var trigger Trigger
	err := s.joinWhole(ctx, d.query(tables), func(r *Row) {
		d.read(r, &trigger)
		each(&trigger)
	})
	if err != nil {
		return fmt.Errorf("read the triggers: %w", err)
	}
	return nil
}

// Length is the SQL for the number of bytes in a blob, which the server knows without reading it.
func Length(dialect schema.Dialect, column string) string {
	if dialect == schema.Postgres {
		return "octet_length(" + column + ")"
	}
	return "LENGTH(" + column + ")"
}

// Same is the SQL condition that rows a and b have the same scheduler and key. The kind is TRIGGER or JOB.
func Same(kind, a, b string) string {
	return fmt.Sprintf("%[2]s.SCHED_NAME = %[3]s.SCHED_NAME AND %[2]s.%[1]s_NAME = %[3]s.%[1]s_NAME AND %[2]s.%[1]s_GROUP = %[3]s.%[1]s_GROUP", kind, a, b)
}

type decoder struct {
	Selection
	dotNet   bool
	subtypes []store.Subtype
	// crons saves parsing one expression for each of its triggers.
	crons map[string]schedule.Cursor
}

const mostCachedCrons = 1 << 17

func (d decoder) query(tables Tables) string {
	columns := "t.SCHED_NAME, t.TRIGGER_NAME, t.TRIGGER_GROUP, t.TRIGGER_STATE, t.TRIGGER_TYPE, t.PRIORITY, t.CALENDAR_NAME, " +
		Length(tables.Dialect, "t.JOB_DATA") + ", t.START_TIME, t.END_TIME, t.NEXT_FIRE_TIME, t.PREV_FIRE_TIME, t.MISFIRE_INSTR"
	from := tables.SQL(schema.Triggers) + " t"
	if d.Jobs {
		columns += ", j.IS_NONCONCURRENT, j.REQUESTS_RECOVERY, " + Length(tables.Dialect, "j.JOB_DATA")
		from += " LEFT JOIN " + tables.SQL(schema.JobDetails) + " j ON " + Same("JOB", "j", "t")
	}
	for i, subtype := range d.subtypes {
		alias := fmt.Sprint("s", i)
		columns += fmt.Sprintf(", %[1]s.SCHED_NAME IS NOT NULL, %[1]s.%s", alias, strings.Join(subtype.Columns, ", "+alias+"."))
		from += fmt.Sprintf(" LEFT JOIN %s %s ON t.TRIGGER_TYPE IN ('%s') AND %s",
			tables.SQL(subtype.Table), alias, strings.Join(subtype.Kinds, "', '"), Same("TRIGGER", alias, "t"))
	}
	if d.Scheduler != "" {
		from += " WHERE t.SCHED_NAME = " + Literal(tables.Dialect, d.Scheduler)
	}
	return "SELECT " + columns + " FROM " + from
}

func (d decoder) read(r *Row, t *Trigger) {
	*t = Trigger{
		Scheduler: r.Text(), Key: engine.Key{Name: r.Text(), Group: r.Text()}, State: r.Text(), Kind: r.Text(),
		Priority: int(r.Int()), Calendar: r.Text(), DataSize: int(r.Int()),
	}
	start, end, next, prev, misfire := Time(r.Int()), Time(r.Int()), Time(r.Int()), Time(r.Int()), r.Int()
	if d.Jobs {
		t.Job = Job{Nonconcurrent: r.Bool(), Recovers: r.Bool(), DataSize: int(r.Int())}
	}
	t.Cursor, t.Unreadable = d.schedule(r, t.Kind, misfire)
	t.Cursor.Start, t.Cursor.End, t.Cursor.Next, t.Cursor.Prev = cmp.Or(start, time.UnixMilli(0).UTC()), end, next, prev
}

func (d decoder) schedule(r *Row, kind string, misfire int64) (schedule.Cursor, error) {
	for _, subtype := range d.subtypes {
		exists := r.Bool()
		switch {
		case !slices.Contains(subtype.Kinds, kind):
			r.Values = r.Values[len(subtype.Columns):]
			continue
		case !exists:
			return schedule.Cursor{}, ErrNoSubtypeRow
		case d.dotNet && subtype.Table == schema.SimpropTriggers:
			return schedule.Cursor{}, ErrForeignType // Quartz.NET fills these columns in its own way.
		case subtype.Table != schema.CronTriggers:
			return subtype.Decode(r, kind, misfire, d.JavaZone)
		}
		key := append(bytes.Join(r.Values[:len(subtype.Columns)], []byte{0}), byte(misfire), byte(misfire>>8))
		if cursor, cached := d.crons[string(key)]; cached {
			return cursor, nil
		}
		cursor, err := subtype.Decode(r, kind, misfire, d.JavaZone)
		if err == nil && len(d.crons) < mostCachedCrons {
			d.crons[string(key)] = cursor
		}
		return cursor, err
	}
	return schedule.Cursor{}, ErrForeignType
}
