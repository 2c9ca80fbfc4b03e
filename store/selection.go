package store

import (
	"fmt"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// fewRows is how many rows are cheap to read on the chance that they are all there are.
const fewRows = 1000

// subset is a selection, with what is known of where its rows lie.
type subset struct {
	engine.Selection
	// jobNames is all those of a small group of jobs. They lead to its triggers through the index on
	// the job's key, so no fire has to keep up an index on the group alone.
	jobNames []string
}

func (t *tx) subsetOf(selection engine.Selection) (subset, error) {
	found := subset{Selection: selection}
	if selection.Scope != engine.ScopeJobGroup {
		return found, nil
	}
	t.add("find-group-jobs", func(r *dialect.Row) { found.jobNames = append(found.jobNames, r.Text()) }, func(s statement) string {
		return fmt.Sprintf("SELECT t.JOB_NAME %s%s LIMIT %d%s", s.from(schema.JobDetails, "t"), s.selected(found), fewRows, t.lockClause(dialect.Latest))
	})
	err := t.flush()
	if len(found.jobNames) == fewRows {
		found.jobNames = nil
	}
	return found, err
}

// selected is the condition on TRIGGERS for a subset, starting with AND.
func (s statement) selected(triggers subset) string {
	key := triggers.Key
	switch triggers.Scope {
	case engine.ScopeTrigger:
		return " AND TRIGGER_NAME = " + s.Bind(key.Name) + " AND TRIGGER_GROUP = " + s.Bind(key.Group)
	case engine.ScopeJob:
		return " AND JOB_NAME = " + s.Bind(key.Name) + " AND JOB_GROUP = " + s.Bind(key.Group)
	case engine.ScopeTriggerGroup:
		return " AND TRIGGER_GROUP = " + s.Bind(key.Group)
	case engine.ScopeJobGroup:
		if len(triggers.jobNames) > 0 {
			return " AND JOB_GROUP = " + s.Bind(key.Group) + " AND JOB_NAME IN " + s.BindList(triggers.jobNames)
		}
		return " AND JOB_GROUP = " + s.Bind(key.Group)
	case engine.ScopeAll:
	}
	return ""
}

func (db *database) checkSelection(triggers engine.Selection) error {
	if triggers.Scope < engine.ScopeTrigger || triggers.Scope > engine.ScopeAll {
		return fmt.Errorf("%w selection: it is empty", engine.ErrInvalid)
	}
	if err := db.checkKey(schema.Triggers, "TRIGGER", triggers.Key); err != nil {
		return fmt.Errorf("%w selection: %w", engine.ErrInvalid, err)
	}
	return nil
}

// requireSelected fails unless the one trigger or job that is selected exists under exactly that key.
func (t *tx) requireSelected(selection engine.Selection) error {
	keys := []engine.Key{selection.Key}
	what, l := "job", lookup{name: "find-selected", keys: byJob(schema.JobDetails, keys), columns: "t.JOB_NAME, t.JOB_GROUP"}
	if selection.Scope == engine.ScopeTrigger {
		what, l.keys, l.columns = "trigger", byTrigger(schema.Triggers, keys), "t.TRIGGER_NAME, t.TRIGGER_GROUP"
	}
	exists := false
	t.find(l, func(_ int, r *dialect.Row) { exists = readKey(r) == selection.Key })
	if err := t.flush(); err != nil || exists {
		return err
	}
	return fmt.Errorf("%s %s: %w", what, selection.Key, engine.ErrNotFound)
}
