package schema

import (
	"fmt"
	"slices"
)

// Table is a table's name without its prefix.
type Table string

// The tables of a Quartz job store.
const (
	JobDetails          Table = "JOB_DETAILS"
	Triggers            Table = "TRIGGERS"
	SimpleTriggers      Table = "SIMPLE_TRIGGERS"
	CronTriggers        Table = "CRON_TRIGGERS"
	SimpropTriggers     Table = "SIMPROP_TRIGGERS"
	BlobTriggers        Table = "BLOB_TRIGGERS"
	Calendars           Table = "CALENDARS"
	PausedTriggerGroups Table = "PAUSED_TRIGGER_GRPS"
	FiredTriggers       Table = "FIRED_TRIGGERS"
	SchedulerState      Table = "SCHEDULER_STATE"
	Locks               Table = "LOCKS"
)

// Tables returns the eleven tables, each before the tables that refer to it.
func Tables() []Table {
	tables := make([]Table, len(definitions))
	for i, d := range definitions {
		tables[i] = d.table
	}
	return tables
}

// columnType is how each dialect spells one type.
type columnType map[Dialect]string

func everywhere(name string) columnType {
	return columnType{Postgres: name, MySQL: name, SQLite: name}
}

func varchar(width int) columnType { return everywhere(fmt.Sprintf("VARCHAR(%d)", width)) }

var (
	nameType = columnType{Postgres: "VARCHAR(200)", MySQL: "VARCHAR(190)", SQLite: "VARCHAR(200)"}
	flagType = columnType{Postgres: "BOOLEAN", MySQL: "VARCHAR(1)", SQLite: "INTEGER"}
	blobType = columnType{Postgres: "BYTEA", MySQL: "BLOB", SQLite: "BLOB"}
	smallint = everywhere("SMALLINT")
	integer  = everywhere("INTEGER")
	bigint   = everywhere("BIGINT")
	decimal  = everywhere("NUMERIC(13,4)")
)

type columnDefinition struct {
	name     string
	sqlType  columnType
	nullable bool
}

func required(sqlType columnType, names ...string) []columnDefinition {
	columns := make([]columnDefinition, len(names))
	for i, name := range names {
		columns[i] = columnDefinition{name: name, sqlType: sqlType}
	}
	return columns
}

func optional(sqlType columnType, names ...string) []columnDefinition {
	columns := required(sqlType, names...)
	for i := range columns {
		columns[i].nullable = true
	}
	return columns
}

type tableDefinition struct {
	table Table
	// parent is the table whose primary key this one refers to, through columns of the same names.
	parent     Table
	primaryKey []string
	columns    []columnDefinition
}

// define describes a table whose primary key is SCHED_NAME followed by key.
func define(table, parent Table, key []columnDefinition, rest ...[]columnDefinition) tableDefinition {
	d := tableDefinition{table: table, parent: parent, columns: append(required(varchar(120), "SCHED_NAME"), key...)}
	for _, c := range d.columns {
		d.primaryKey = append(d.primaryKey, c.name)
	}
	d.columns = append(d.columns, slices.Concat(rest...)...)
	return d
}

func (t Table) definition() (tableDefinition, error) {
	for _, d := range definitions {
		if d.table == t {
			return d, nil
		}
	}
	return tableDefinition{}, fmt.Errorf("unknown table %q: use one of %v", t, Tables())
}

var (
	jobKey     = required(nameType, "JOB_NAME", "JOB_GROUP")
	triggerKey = required(nameType, "TRIGGER_NAME", "TRIGGER_GROUP")
)

var definitions = []tableDefinition{
	define(JobDetails, "", jobKey,
		optional(varchar(250), "DESCRIPTION"),
		required(varchar(250), "JOB_CLASS_NAME"),
		required(flagType, "IS_DURABLE", "IS_NONCONCURRENT", "IS_UPDATE_DATA", "REQUESTS_RECOVERY"),
		optional(blobType, "JOB_DATA")),
	define(Triggers, JobDetails, triggerKey,
		jobKey,
		optional(varchar(250), "DESCRIPTION"),
		optional(bigint, "NEXT_FIRE_TIME", "PREV_FIRE_TIME"),
		optional(integer, "PRIORITY"),
		required(varchar(16), "TRIGGER_STATE"),
		required(varchar(8), "TRIGGER_TYPE"),
		required(bigint, "START_TIME"),
		optional(bigint, "END_TIME"),
		optional(nameType, "CALENDAR_NAME"),
		optional(smallint, "MISFIRE_INSTR"),
		optional(blobType, "JOB_DATA")),
	define(SimpleTriggers, Triggers, triggerKey,
		required(bigint, "REPEAT_COUNT", "REPEAT_INTERVAL", "TIMES_TRIGGERED")),
	define(CronTriggers, Triggers, triggerKey,
		required(varchar(120), "CRON_EXPRESSION"),
		optional(varchar(80), "TIME_ZONE_ID")),
	define(SimpropTriggers, Triggers, triggerKey,
		optional(varchar(512), "STR_PROP_1", "STR_PROP_2", "STR_PROP_3"),
		optional(integer, "INT_PROP_1", "INT_PROP_2"),
		optional(bigint, "LONG_PROP_1", "LONG_PROP_2"),
		optional(decimal, "DEC_PROP_1", "DEC_PROP_2"),
		optional(flagType, "BOOL_PROP_1", "BOOL_PROP_2")),
	define(BlobTriggers, Triggers, triggerKey,
		optional(blobType, "BLOB_DATA")),
	define(Calendars, "", required(nameType, "CALENDAR_NAME"),
		required(blobType, "CALENDAR")),
	define(PausedTriggerGroups, "", required(nameType, "TRIGGER_GROUP")),
	define(FiredTriggers, "", required(varchar(95), "ENTRY_ID"),
		triggerKey,
		required(nameType, "INSTANCE_NAME"),
		required(bigint, "FIRED_TIME", "SCHED_TIME"),
		required(integer, "PRIORITY"),
		required(varchar(16), "STATE"),
		optional(nameType, "JOB_NAME", "JOB_GROUP"),
		optional(flagType, "IS_NONCONCURRENT", "REQUESTS_RECOVERY")),
	define(SchedulerState, "", required(nameType, "INSTANCE_NAME"),
		required(bigint, "LAST_CHECKIN_TIME", "CHECKIN_INTERVAL")),
	define(Locks, "", required(varchar(40), "LOCK_NAME")),
}
