package database

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/schema"
)

// numericTime is the fire time as Java's queries compare it on PostgreSQL.
const numericTime = "(NEXT_FIRE_TIME::numeric)"

var (
	acquireColumns = []string{"SCHED_NAME", "TRIGGER_STATE", "NEXT_FIRE_TIME"}
	jobColumns     = []string{"SCHED_NAME", "JOB_NAME", "JOB_GROUP"}
	// numericPart is how PostgreSQL prints numericTime.
	numericPart = regexp.MustCompile(`^\(*next_fire_time\)?::numeric\)*$`)
)

// after reports whether an index that the planner can use has a part that matches, after only the allowed columns
// and all the required ones.
func (t *table) after(required, allowed []string, matches func(part string) bool) bool {
	return slices.ContainsFunc(t.indexes, func(ix index) bool {
		at := slices.IndexFunc(ix.names(), matches)
		if at < 0 || !ix.usable {
			return false
		}
		before := ix.wholeColumns()[:at]
		return ix.searchable && within(required, before) && within(before, allowed)
	})
}

func is(name string) func(string) bool {
	return func(part string) bool { return part == name || strings.HasPrefix(part, name+"(") }
}

func (t *table) hasAcquireIndex(time func(string) bool) bool {
	return t.after(acquireColumns[1:2], acquireColumns[:2], time)
}

// offer completes a finding with an index to add.
func (s *tableSet) offer(d draft, c catalog, t schema.Table, purpose string, columns []string, numeric ...string) doctor.Finding {
	d.Index = &doctor.IndexFix{Prefix: s.Prefix, Table: t, Columns: columns, Numeric: numeric}
	if len(numeric) == 0 {
		return d.repair(s.addIndex(t, "INDEX", s.newName(c, purpose), columns))
	}
	// The planner knows nothing of an expression until the table is analysed.
	return d.repair(s.addIndex(t, "INDEX", s.newName(c, purpose), []string{columns[0], columns[1], numericTime}), "ANALYZE "+s.SQL(t))
}

func checkAcquireIndex(s *tableSet, c catalog) []doctor.Finding {
	t := c.table(schema.Triggers)
	if !t.indexable(acquireColumns...) || t.hasAcquireIndex(is("NEXT_FIRE_TIME")) || t.hasAcquireIndex(numericPart.MatchString) && !s.hasGoNodes() {
		return nil
	}
	consequence := "Each time a node looks for due triggers it reads all that are waiting, so lateness grows with their number."
	if t.after(nil, acquireColumns[:1], is("NEXT_FIRE_TIME")) {
		consequence = "A node can use the index on the time alone, but then passes over every paused, blocked and finished trigger each time it looks for due ones."
	}
	return one(s.offer(warn(s.name(t.name), "The acquire index is missing: no index begins with %s. %s", list(acquireColumns), consequence),
		c, t.name, "T_NFT_ST", acquireColumns))
}

func checkJobIndexes(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, need := range []struct {
		table        schema.Table
		purpose, use string
	}{
		{schema.Triggers, "T_J", "Each fire of a non-concurrent job, and each deletion of a job, reads the whole table to find the job's triggers."},
		{schema.FiredTriggers, "FT_J_G", "Storing or resuming a trigger reads the whole table to see whether its job is running."},
	} {
		if t := c.table(need.table); t.indexable(jobColumns...) && !t.after(nil, jobColumns, is("JOB_NAME")) {
			findings = append(findings, s.offer(warn(s.name(t.name), "No index begins with %s. %s", list(jobColumns), need.use), c, t.name, need.purpose, jobColumns))
		}
	}
	return findings
}

// lacksNumericIndex reports whether Java's comparisons of fire times can use no index at all.
func (s *tableSet) lacksNumericIndex(t *table) bool {
	time, _ := t.column("NEXT_FIRE_TIME")
	return s.Dialect == schema.Postgres && !s.DotNet && time.kind == "bigint" && !t.after(nil, acquireColumns[:2], numericPart.MatchString)
}

func checkNumericIndex(s *tableSet) ([]doctor.Finding, error) {
	c, err := s.catalog()
	t := c.table(schema.Triggers)
	if err != nil || !t.indexable(acquireColumns...) || !s.lacksNumericIndex(t) {
		return nil, err
	}
	largest, err := s.largestJavaScheduler()
	if err != nil || largest == nil {
		return nil, err
	}
	plan, err := s.explain(s.acquireQuery(largest))
	if err != nil || plan.narrows {
		return nil, err
	}
	return one(s.offer(say(warningIf(largest.triggers >= s.limits.largeTable), s.name(t.name),
		"Java binds fire times as NUMERIC, which no index on the BIGINT column can narrow. Each search for due triggers reads all that are waiting, now %d (plan: %s). "+
			"That slows firing from about %d on.", largest.states["WAITING"], plan.access, s.limits.largeTable),
		c, t.name, "T_ST_NFT_NUMERIC", acquireColumns, "NEXT_FIRE_TIME")), nil
}

func checkInvalidIndexes(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		for _, ix := range t.indexes {
			if ix.usable || ix.building {
				continue
			}
			state, fix := "invalid, as a concurrent build failed", "REINDEX INDEX CONCURRENTLY "+s.inSchema(ix.name)
			if s.Dialect == schema.MySQL {
				state, fix = "hidden from the planner", s.alter(t.name, "ALTER INDEX "+s.quote(ix.name)+" VISIBLE")
				if s.MariaDB {
					fix = s.alter(t.name, "ALTER INDEX "+s.quote(ix.name)+" NOT IGNORED")
				}
			} else if ix.unique && !within(t.wanted.PrimaryKey, ix.wholeColumns()) || slices.ContainsFunc(t.indexes, ix.coveredBy) {
				fix = s.dropIndex(t.name, ix)
			}
			findings = append(findings, warn(s.name(t.name), "Index %s on %s is %s. Writes pay for it, and no query uses it.", ix.name, list(ix.parts), state).repair(fix))
		}
	}
	return findings
}

// coveredBy reports whether another index serves every query that this one does.
func (ix index) coveredBy(other index) bool {
	return other.name != ix.name && other.usable && other.searchable && ix.ordinary && !ix.unique &&
		len(ix.parts) <= len(other.parts) && slices.Equal(ix.parts, other.parts[:len(ix.parts)]) &&
		!slices.Contains(ix.parts, "(expression)")
}

func checkRedundantIndexes(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		var reasons, drops []string
		duplicate := false
		// An index leaves the list as it is dropped, so that one of two equals stays.
		kept := slices.Clone(t.indexes)
		for _, ix := range slices.Backward(t.indexes) {
			at := slices.IndexFunc(kept, ix.coveredBy)
			if at < 0 || !ix.usable {
				continue
			}
			duplicate = duplicate || slices.ContainsFunc(kept, func(other index) bool { return ix.coveredBy(other) && len(other.parts) == len(ix.parts) })
			reasons, drops = append(reasons, fmt.Sprintf("%s by %s", ix.name, kept[at].name)), append(drops, s.dropIndex(t.name, ix))
			kept = slices.DeleteFunc(kept, func(other index) bool { return other.name == ix.name })
		}
		if len(drops) > 0 {
			// Quartz's own scripts have indexes that longer ones cover, and a duplicate on a table that firing leaves alone.
			busy := t.name == schema.Triggers || t.name == schema.FiredTriggers
			findings = append(findings, say(warningIf(duplicate && busy), s.name(t.name),
				"Writes pay for indexes that others cover: %s.", strings.Join(reasons, ", ")).repair(drops...))
		}
	}
	return findings
}
