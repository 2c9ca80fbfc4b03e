package store

import (
	"fmt"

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

// page walks the primary key, so that all the pages together read the table once. That is far too much
// for a few rows of a large table, so a first page begins by trying to read all that is selected.
func (l listing[Row]) page(t *tx, selection engine.Selection, page engine.Page) ([]Row, error) {
	if page.After == (engine.Key{}) && selection.Scope != engine.ScopeAll {
		found, err := l.anyFew(t, selection)
		if err != nil || len(found) < fewRows {
			return found[:min(len(found), page.Limit)], err
		}
	}
	return l.query(t, page.Limit, func(s statement) string {
		// Given an index on the selection, a server may sort the whole of it for each page. No index can serve a CASE.
		from := fmt.Sprintf("FROM %s t%s WHERE %s AND CASE WHEN 1 = 1%s THEN 1 END = 1",
			t.layout.Name(l.table), t.sql.ByPrimaryKey(), s.own(), s.selected(subset{Selection: selection}))
		if page.After == (engine.Key{}) {
			return from
		}
		return from + fmt.Sprintf(" AND t.%[1]s_NAME >= %[2]s AND (t.%[1]s_NAME > %[2]s OR t.%[1]s_GROUP > %[3]s)",
			l.kind, s.Bind(page.After.Name), s.Bind(page.After.Group))
	})
}

// anyFew finds up to fewRows in whatever way is quickest, and only then sorts them.
func (l listing[Row]) anyFew(t *tx, selection engine.Selection) (_ []Row, err error) {
	selected := subset{Selection: selection}
	if l.table == schema.Triggers {
		if selected, err = t.subsetOf(selection); err != nil {
			return nil, err
		}
	}
	return l.query(t, fewRows, func(s statement) string {
		return fmt.Sprintf("FROM (SELECT %s %s%s LIMIT %d) t", l.columns, s.from(l.table, "t"), s.selected(selected), fewRows)
	})
}

func (l listing[Row]) query(t *tx, limit int, from func(statement) string) (found []Row, err error) {
	t.add(l.name, func(r *dialect.Row) { found = append(found, l.read(r)) }, func(s statement) string {
		return fmt.Sprintf("SELECT %s %s ORDER BY t.%[3]s_NAME, t.%[3]s_GROUP LIMIT %d", l.columns, from(s), l.kind, limit)
	})
	err = t.flush()
	return found, err
}
