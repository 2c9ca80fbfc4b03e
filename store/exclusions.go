package store

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/qbench/qbench/schema"
)

// relearnAfter is how long an exclusion stands, since a calendar can be stored again in our format.
const relearnAfter = 30 * time.Second

// exclusions keeps triggers that are for other nodes out of this node's queries, where they would
// fill every batch. A node learns them as it meets them, so a cluster without any pays nothing.
type exclusions struct {
	mu               sync.Mutex
	jobTypes         bool
	kinds, calendars []string
	since            time.Time
	logged           map[[2]string]bool
}

func (e *exclusions) expire(now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if now.Sub(e.since).Abs() > relearnAfter {
		e.jobTypes, e.kinds, e.calendars, e.since = false, nil, nil, now
	}
}

func (e *exclusions) addJobType(log *slog.Logger, name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.jobTypes = true
	e.logOnce(log, "job type", name)
}

func (e *exclusions) add(log *slog.Logger, list *[]string, what, name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !slices.Contains(*list, name) {
		*list = append(*list, name)
		e.logOnce(log, what, name)
	}
}

func (e *exclusions) logOnce(log *slog.Logger, what, name string) {
	if e.logged == nil {
		e.logged = map[[2]string]bool{}
	}
	if key := [2]string{what, name}; !e.logged[key] {
		e.logged[key] = true
		log.Warn("leaving triggers to other nodes: this one cannot run their "+what, "name", name)
	}
}

// claimable is a query's FROM and WHERE for the waiting triggers t that this node can run.
func (m *member) claimable(s statement) string {
	m.exclusions.mu.Lock()
	defer m.exclusions.mu.Unlock()
	sql := s.from(schema.Triggers, "t") + " AND t.TRIGGER_STATE = 'WAITING'"
	if kinds := m.exclusions.kinds; len(kinds) > 0 {
		sql += " AND t.TRIGGER_TYPE NOT IN " + s.BindList(kinds)
	}
	if calendars := m.exclusions.calendars; len(calendars) > 0 {
		sql += " AND (t.CALENDAR_NAME IS NULL OR t.CALENDAR_NAME NOT IN " + s.BindList(calendars) + ")"
	}
	if m.exclusions.jobTypes {
		sql += " AND (SELECT j.JOB_CLASS_NAME " + s.from(schema.JobDetails, "j") +
			" AND j.JOB_NAME BETWEEN t.JOB_NAME AND t.JOB_NAME AND j.JOB_GROUP = t.JOB_GROUP ORDER BY j.JOB_NAME LIMIT 1) IN " +
			s.BindList(m.config.JobTypes)
	}
	return sql
}
