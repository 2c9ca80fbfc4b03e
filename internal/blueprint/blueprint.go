// Package blueprint describes a user's Quartz tables as data, and builds them again. A blueprint may come from
// anyone and be built on a user's server, so it holds no SQL: each word in it is checked against a fixed form.
package blueprint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// Blueprint is one set of tables. The yaml tags define its form in a scenario file.
type Blueprint struct {
	// Server is postgres, mysql, mariadb or sqlite.
	Server string `yaml:"server"`
	// Tables may leave some out, which are then built as qbench's own.
	Tables []Table `yaml:"definitions"`
}

// Table is one of Quartz's eleven. Names of tables and columns may be in any case.
type Table struct {
	Name string `yaml:"table"`
	// Options are PostgreSQL's storage parameters and "unlogged", or MySQL's "engine".
	Options     map[string]string `yaml:"options,omitempty,flow"`
	Columns     []Column          `yaml:"columns"`
	PrimaryKey  []string          `yaml:"primary_key,omitempty,flow"`
	ForeignKeys []ForeignKey      `yaml:"foreign_keys,omitempty"`
	Indexes     []Index           `yaml:"indexes,omitempty"`
}

// Column has no default.
type Column struct {
	Name      string `yaml:"name"`
	Type      string `yaml:"type"`
	Collation string `yaml:"collation,omitempty"`
	Required  bool   `yaml:"required,omitempty"`
}

// ForeignKey refers to another of the tables.
type ForeignKey struct {
	Columns    []string `yaml:"columns"`
	Table      string   `yaml:"table"`
	References []string `yaml:"references"`
	// Cascade deletes a row with its parent.
	Cascade bool `yaml:"cascade,omitempty"`
}

// Index is a secondary index.
type Index struct {
	// Columns may each have MySQL's "(20)" or PostgreSQL's "::numeric", and then " desc".
	Columns []string `yaml:"columns"`
	Unique  bool     `yaml:"unique,omitempty"`
	// Using is PostgreSQL's hash or brin, or empty for a B-tree.
	Using   string   `yaml:"using,omitempty"`
	Include []string `yaml:"include,omitempty"`
	// Where holds conditions that must all be true of a row in a partial index.
	Where []Condition `yaml:"where,omitempty"`
}

// Condition compares a column with values, which are whole numbers or trigger states.
type Condition struct {
	Column string   `yaml:"column"`
	Is     string   `yaml:"is"`
	Values []string `yaml:"values,omitempty"`
}

// keyPart finds a column, a prefix length, a cast and a direction.
var keyPart = regexp.MustCompile(`^(?i)(\w+)(\(\d{1,4}\))?(::numeric)?( desc)?$`)

// Dialect is that of a valid blueprint's server.
func (b *Blueprint) Dialect() schema.Dialect {
	dialect, _ := schema.ParseDialect(b.Server)
	return dialect
}

// Keeping returns a copy with only the secondary indexes that keep accepts.
func (b *Blueprint) Keeping(keep func(schema.Index) bool) *Blueprint {
	kept := &Blueprint{Server: b.Server, Tables: slices.Clone(b.Tables)}
	for i := range kept.Tables {
		t := &kept.Tables[i]
		t.Indexes = slices.DeleteFunc(slices.Clone(t.Indexes), func(ix Index) bool { return !keep(t.plain(ix)) })
	}
	return kept
}

// Indexes returns the table and the columns of each secondary index.
func (b *Blueprint) Indexes() (all []schema.Index) {
	for _, t := range b.Tables {
		for _, ix := range t.Indexes {
			all = append(all, t.plain(ix))
		}
	}
	return all
}

func (t Table) plain(ix Index) schema.Index {
	plain := schema.Index{Table: tableNamed(t.Name)}
	for _, part := range ix.Columns {
		plain.Columns = append(plain.Columns, strings.ToUpper(part))
	}
	return plain
}

func tableNamed(name string) schema.Table { return schema.Table(strings.ToUpper(name)) }

func (t Table) has(column string) bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, column) })
}
