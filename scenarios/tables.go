package scenarios

import (
	"os"

	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/schema"
)

// Recorded is the profile of the indexes that a scenario's own tables list.
const Recorded schema.Profile = "recorded"

// RecordedServer returns the kind of server whose tables a scenario file holds, as a snapshot does.
// It is empty for any other name, also for a file that Load would refuse.
func RecordedServer(nameOrFile string) string {
	// A pipe can be read only once.
	if info, err := os.Stat(nameOrFile); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	s, err := Load(nameOrFile, nil, 0)
	if err != nil || s.Tables == nil {
		return ""
	}
	return s.Tables.Server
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
