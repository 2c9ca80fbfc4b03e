package scenarios

import (
	"os"
	"reflect"

	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/schema"
)

// Recorded is the profile of the indexes that a scenario's own tables list.
const Recorded schema.Profile = "recorded"

// RecordedServer returns the kind of server whose tables a scenario file holds, as a snapshot does.
// It is empty for any other name. It reads only the tables, since overrides may yet mend the rest.
func RecordedServer(nameOrFile string) string {
	// A pipe can be read only once.
	if info, err := os.Stat(nameOrFile); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	from, text, err := find(nameOrFile)
	if err != nil {
		return ""
	}
	root, err := from.document(text)
	if err != nil {
		return ""
	}
	var tables blueprint.Blueprint
	at, d := findKey(root, "tables"), decoder{lines: map[string]int{}}
	if at < 0 || d.decode(root.Content[at+1], reflect.ValueOf(&tables).Elem(), "") != nil || tables.Validate() != nil {
		return ""
	}
	return tables.Server
}

// OwnTables returns the scenario's tables with those of their indexes that the run keeps. Indexes.List has the others.
func (s *Scenario) OwnTables() *blueprint.Blueprint {
	return s.Tables.Keeping(func(have schema.Index) bool {
		for _, dropped := range s.Indexes.Drop {
			if dropped.Schema().SameColumns(have) {
				return false
			}
		}
		return s.Indexes.Profile == Recorded
	})
}

func (s *Scenario) validateIndexes() error {
	switch {
	case s.Indexes.Profile != Recorded:
		return s.Indexes.validate(s.Indexes.Profile.Indexes())
	case s.Tables == nil:
		return field.Errorf("profile", "%s needs the tables that qbench snapshot writes; choose stock, tuned or none", Recorded)
	}
	return s.Indexes.validate(s.Tables.Indexes())
}
