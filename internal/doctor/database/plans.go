package database

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// Quartz's defaults.
const (
	idleWait         = 30 * time.Second
	misfireThreshold = time.Minute
)

// javaQuery is a query in the shape, and with the types, that Java sends.
type javaQuery struct {
	name, sql string
	table     schema.Table
	// column is the one by which an index should narrow it.
	column string
	// wanted and total count the rows that it is after, and those that there are.
	wanted, total int64
}

// bound is a time as Java binds it: as a BigDecimal.
func (s *tableSet) bound(t time.Time) string {
	value := s.stored(fmt.Sprint(t.UnixMilli()))
	if s.Dialect == schema.Postgres && !s.DotNet {
		return value + "::numeric"
	}
	return value
}

func (s *tableSet) acquireQuery(of *scheduler) javaQuery {
	return javaQuery{
		name: "acquire", table: schema.Triggers, column: "NEXT_FIRE_TIME", wanted: of.dueSoon, total: of.triggers,
		sql: fmt.Sprintf("SELECT TRIGGER_NAME, TRIGGER_GROUP, NEXT_FIRE_TIME, PRIORITY FROM %s WHERE SCHED_NAME = %s AND TRIGGER_STATE = 'WAITING' "+
			"AND NEXT_FIRE_TIME <= %s AND (MISFIRE_INSTR = -1 OR MISFIRE_INSTR <> -1 AND NEXT_FIRE_TIME >= %s) ORDER BY NEXT_FIRE_TIME, PRIORITY DESC",
			s.SQL(schema.Triggers), s.literal(of.name), s.bound(s.now.Add(idleWait)), s.bound(s.now.Add(-misfireThreshold))),
	}
}

func (s *tableSet) misfireQuery(of *scheduler) javaQuery {
	return javaQuery{
		name: "misfire", table: schema.Triggers, column: "NEXT_FIRE_TIME", wanted: of.dueSoon, total: of.triggers,
		sql: fmt.Sprintf("SELECT COUNT(TRIGGER_NAME) FROM %s WHERE SCHED_NAME = %s AND MISFIRE_INSTR <> -1 AND NEXT_FIRE_TIME < %s AND TRIGGER_STATE = 'WAITING'",
			s.SQL(schema.Triggers), s.literal(of.name), s.bound(s.now.Add(-misfireThreshold))),
	}
}

// recoveryQuery asks for the fires of a node that has none, so that a scan is never the right plan.
func (s *tableSet) recoveryQuery(of *scheduler, fired int64) javaQuery {
	return javaQuery{
		name: "recovery", table: schema.FiredTriggers, column: "INSTANCE_NAME", total: fired,
		sql: fmt.Sprintf("SELECT * FROM %s WHERE SCHED_NAME = %s AND INSTANCE_NAME = 'qbench'", s.SQL(schema.FiredTriggers), s.literal(of.name)),
	}
}

type plan struct {
	// access says in a few words how the table is read.
	access  string
	narrows bool
}

var (
	postgresScan      = regexp.MustCompile(`(?:Parallel )?(?:Seq|Index|Index Only|Bitmap Heap) Scan(?: using \S+)?`)
	postgresCondition = regexp.MustCompile(`Index Cond:.*`)
	quotedText        = regexp.MustCompile(`'[^']*'`)
	mysqlAccess       = regexp.MustCompile(`"access_type": "\w+"(?:(?s:.*?)"key": "[^"]*")?`)
	mysqlKeyParts     = regexp.MustCompile(`"used_key_parts": \[[^\]]*\]`)
	accessDetail      = regexp.MustCompile(`"(?:access_type|key)": "([^"]*)"`)
)

func (s *tableSet) explain(q javaQuery) (p plan, err error) {
	if s.Dialect == schema.Postgres {
		var lines []string
		err = s.query("EXPLAIN "+q.sql, func(r *survey.Row) { lines = append(lines, r.Text()) })
		// The plan quotes the scheduler's name, which may have any text and span lines.
		text := quotedText.ReplaceAllString(strings.Join(lines, "\n"), "")
		conditions := strings.Join(postgresCondition.FindAllString(text, -1), "")
		return plan{postgresScan.FindString(text), strings.Contains(conditions, strings.ToLower(q.column))}, err
	}
	err = s.query("EXPLAIN FORMAT=JSON "+q.sql, func(r *survey.Row) {
		text := r.Text()
		details := accessDetail.FindAllStringSubmatch(mysqlAccess.FindString(text), -1)
		p.access = strings.Join(each(details, func(match []string) string { return match[1] }), " on ")
		// A plan that reads no table has found, in an index, that no row can match.
		p.narrows = p.access == "" || strings.Contains(strings.ToUpper(mysqlKeyParts.FindString(text)), q.column)
	})
	return p, err
}

// largestJavaScheduler returns nil if Go's nodes run all the schedulers.
func (s *tableSet) largestJavaScheduler() (*scheduler, error) {
	schedulers, err := s.schedulers()
	if err != nil {
		return nil, err
	}
	if len(schedulers) == 0 && !s.hasGoNodes() {
		return newScheduler("QuartzScheduler", s.now), nil
	}
	java := slices.DeleteFunc(slices.Clone(schedulers), func(of *scheduler) bool { return s.runByGo(of.name) })
	if len(java) == 0 {
		return nil, nil
	}
	return slices.MaxFunc(java, func(a, b *scheduler) int { return cmp.Compare(a.triggers, b.triggers) }), nil
}

// checkPlans leaves the queries on triggers to the rules for their indexes, until those exist.
func checkPlans(s *tableSet) (findings []doctor.Finding, err error) {
	largest, err := s.largestJavaScheduler()
	if err != nil || largest == nil {
		return nil, err
	}
	owners, err := s.owners()
	if err != nil {
		return nil, err
	}
	c, _ := s.catalog() // The census has read it.
	planned := []javaQuery{s.recoveryQuery(largest, firedRows(owners, largest.name))}
	if t := c.table(schema.Triggers); !s.lacksNumericIndex(t) && (t.hasAcquireIndex(is("NEXT_FIRE_TIME")) || t.hasAcquireIndex(numericPart.MatchString)) {
		planned = append(planned, s.acquireQuery(largest), s.misfireQuery(largest))
	}
	for _, q := range planned {
		// A scan is a fair plan for a small table, or for a good share of the rows.
		if q.total < s.limits.largeTable || q.wanted > q.total/100 {
			continue
		}
		p, err := s.explain(q)
		if err != nil {
			return findings, err
		}
		if p.narrows {
			continue
		}
		slow := warn(s.name(q.table), "No index narrows the %s query by %s (plan: %s), so it reads up to %d rows to find at most %d.", q.name, q.column, p.access, q.total, q.wanted)
		switch columns := []string{"SCHED_NAME", q.column}; {
		case q.table == schema.FiredTriggers && !c.table(q.table).after(nil, columns, is(q.column)):
			findings = append(findings, s.offer(slow, c, q.table, "FT_TRIG_INST_NAME", columns))
		case s.Dialect == schema.Postgres:
			findings = append(findings, slow.repair("ANALYZE "+s.SQL(q.table)))
		default:
			findings = append(findings, slow.repair("ANALYZE TABLE "+s.SQL(q.table)))
		}
	}
	return findings, nil
}
