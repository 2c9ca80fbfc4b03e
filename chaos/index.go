package chaos

import (
	"cmp"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// Index is how a scenario names an index: by its columns, in any case, as names differ between schemas.
type Index struct {
	// Table is TRIGGERS if empty.
	Table string `yaml:"table,omitempty"`
	// Columns follow SCHED_NAME, unless they list it.
	Columns []string `yaml:"columns"`
}

// Schema returns the index as package schema spells it.
func (ix Index) Schema() schema.Index {
	table := strings.TrimPrefix(strings.ToUpper(cmp.Or(ix.Table, string(schema.Triggers))), schema.DefaultPrefix)
	columns := make([]string, len(ix.Columns))
	for i, column := range ix.Columns {
		columns[i] = strings.TrimSuffix(strings.Join(strings.Fields(strings.ToUpper(column)), " "), " ASC")
	}
	if len(columns) > 0 && !slices.Contains(columns, "SCHED_NAME") {
		columns = slices.Insert(columns, 0, "SCHED_NAME")
	}
	return schema.Index{Table: schema.Table(table), Columns: columns}
}
