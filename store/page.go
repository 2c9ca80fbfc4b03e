package store

import (
	"fmt"
	"math"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// listing is a table that can be read page by page, in the order of its primary key.
type listing[Row any] struct {
	name, kind, columns string
	table               schema.Table
	read                func(*dialect.Row) Row
}

var (
	jobListing     = listing[*jobRow]{"list-jobs", "JOB", jobColumns, schema.JobDetails, readJob}
	triggerListing = listing[*triggerRow]{"list-triggers", "TRIGGER", triggerColumns, schema.Triggers, readTrigger}
)

// page sorts a small subset, and walks the primary key through a large one. Left to choose, a server
// may walk a whole table for a few rows, or sort a whole group for each of its pages.
func (l listing[Row]) page(t *tx, selected subset, page engine.Page) (found []Row, err error) {
	size, err := l.count(t, selected)
	if err != nil || size == 0 {
		return nil, err
	}
	t.add(l.name, func(r *dialect.Row) { found = append(found, l.read(r)) }, func(s statement) string {
		name, group := "t."+l.kind+"_NAME", "t."+l.kind+"_GROUP"
		from := s.from(l.table, "t")
		if page.After != (engine.Key{}) {
			from += fmt.Sprintf(" AND %[1]s >= %[3]s AND (%[1]s > %[3]s OR %[2]s > %[4]s)", name, group, s.Bind(page.After.Name), s.Bind(page.After.Group))
		}
		if size < fewRows {
			// A LIMIT keeps the order from deciding how the rows are found.
			from = fmt.Sprintf("FROM (SELECT %s %s%s LIMIT %d) t", l.columns, from, s.selected(selected), math.MaxInt32)
		} else {
			// No index can serve a CASE.
			from += " AND CASE WHEN 1 = 1" + s.selected(selected) + " THEN 1 END = 1"
		}
		return fmt.Sprintf("SELECT %s %s ORDER BY %s, %s LIMIT %d", l.columns, from, name, group, page.Limit)
	})
	err = t.flush()
	return found, err
}

// count stops at fewRows. It asks only where the scope leaves a doubt about how to read the rows.
func (l listing[Row]) count(t *tx, selected subset) (size int64, err error) {
	switch selected.Scope {
	case engine.ScopeTrigger:
		return 1, nil
	case engine.ScopeAll:
		return fewRows, nil
	case engine.ScopeJob, engine.ScopeTriggerGroup, engine.ScopeJobGroup:
	}
	t.add("count-selected", func(r *dialect.Row) { size = r.Int() }, func(s statement) string {
		return fmt.Sprintf("SELECT COUNT(*) FROM (SELECT 1 AS one %s%s LIMIT %d) t", s.from(l.table, "t"), s.selected(selected), fewRows)
	})
	err = t.flush()
	return size, err
}
