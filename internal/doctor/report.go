// Package doctor holds what the checks of a Quartz configuration and of a Quartz database report.
package doctor

import (
	"github.com/qbench/qbench/schema"
)

// Severity says how soon a finding needs attention.
type Severity string

const (
	// Error means that Quartz does not start, or loses, doubles or stops fires.
	Error Severity = "error"
	// Warning means that it works now, but is slow or fails under load or a fault.
	Warning Severity = "warning"
	// Info needs no action.
	Info Severity = "info"
)

// Rule describes one check.
type Rule struct {
	// ID is in lower case with dashes. Users name it in --ignore.
	ID string
	// Worst is the highest severity that the rule can report.
	Worst Severity
}

// Finding is one thing that a rule found. It holds no secret. Names in it are raw: whoever shows it escapes them.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Subject is the full property key, table or trigger.
	Subject string `json:"subject"`
	// Message gives the evidence and the consequence.
	Message string `json:"message"`
	// Fix is the SQL or the line to write.
	Fix string `json:"fix"`
	// FixIsSQL marks a fix that is whole statements, each ending in a semicolon, which --fix-sql may write as they are.
	FixIsSQL bool `json:"fix_is_sql,omitempty"`
	// Where is the file and line of a key.
	Where string `json:"where,omitempty"`
	// Index is set if the fix adds an index.
	Index *IndexFix `json:"index,omitempty"`
}

// IndexFix is an index to add, as data, so that it can be built on a copy of the tables.
type IndexFix struct {
	// Prefix is the tables' prefix, as Quartz's tablePrefix has it.
	Prefix string       `json:"prefix"`
	Table  schema.Table `json:"table"`
	// Columns are as in schema.Index.
	Columns []string `json:"columns"`
	// Numeric names those of the columns that are indexed as (column::numeric), on PostgreSQL.
	Numeric []string `json:"numeric,omitempty"`
}

// Unchecked is a rule that could not be decided.
type Unchecked struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	// Reason says what blocked it, and what would let it run.
	Reason       string `json:"reason"`
	CouldBeError bool   `json:"could_be_error"`
}

// Figure is one sample of a Prometheus gauge that describes the live state.
type Figure struct {
	// Name is the whole metric name, such as quartz_triggers. Figures of one name share Help and label names.
	Name   string            `json:"name"`
	Help   string            `json:"-"`
	Labels map[string]string `json:"labels,omitempty"`
	Value  float64           `json:"value"`
}

// Database is what the checks that also need the configuration must know of the server.
type Database struct {
	Dialect schema.Dialect `json:"dialect"`
	// Server is the product and version, such as "PostgreSQL 17.2".
	Server string `json:"server"`
	// CaseSensitiveNames tells that table names differ by case, as on MySQL with lower_case_table_names=0.
	CaseSensitiveNames bool `json:"case_sensitive_names"`
	// Tables has each set of Quartz tables that was examined.
	Tables []TableSet `json:"tables"`
}

// TableSet is the Quartz tables of one prefix.
type TableSet struct {
	// Prefix is as Quartz's tablePrefix would have it on this connection: with "schema." only if that is needed.
	Prefix string `json:"prefix"`
	// Schema is the schema, or MySQL's database, that holds the tables.
	Schema string `json:"schema"`
	// DotNet marks tables of Quartz.NET.
	DotNet bool `json:"dotnet,omitempty"`
	// SchedulersIgnoreCase tells that SCHED_NAME has a collation that ignores case.
	SchedulersIgnoreCase bool        `json:"-"`
	Schedulers           []Scheduler `json:"schedulers"`
}

// Scheduler is one SCHED_NAME.
type Scheduler struct {
	Name     string `json:"name"`
	Triggers int    `json:"triggers"`
	// Nodes counts those that are checking in.
	Nodes int `json:"nodes"`
}

// Report is the outcome of an examination.
type Report struct {
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked"`
	Figures   []Figure    `json:"figures,omitempty"`
	// Notes say what was read or assumed.
	Notes []string `json:"notes,omitempty"`
	// Database is nil if none was examined.
	Database *Database `json:"database,omitempty"`
}
