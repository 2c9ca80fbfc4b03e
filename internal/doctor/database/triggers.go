package database

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

const allGroupsPaused = "_$_ALL_GROUPS_PAUSED_$_"

func checkOverdue(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	if of.overdue.count == 0 {
		return nil, nil
	}
	// After a long run of a non-concurrent job, its triggers rightly wait for the next search for misfires.
	unexcused, err := s.count(fmt.Sprintf("SELECT 1 FROM %s t WHERE t.SCHED_NAME = %s AND t.TRIGGER_STATE = 'WAITING' AND t.NEXT_FIRE_TIME BETWEEN 1 AND %s "+
		"AND COALESCE((SELECT j.IS_NONCONCURRENT = '1' FROM %s j WHERE %s), false) = false LIMIT 1", s.SQL(schema.Triggers), s.literal(of.name),
		s.stored(fmt.Sprint(s.now.Add(-s.limits.overdue).UnixMilli())), s.SQL(schema.JobDetails), survey.Same("JOB", "j", "t")))
	if err != nil {
		return nil, err
	}
	severity, cause, fix := doctor.Error, "No node is checking in.", "Start a node. If one runs without clustering, read its log."
	live := s.liveNodes(of.name)
	if live > 0 {
		cause = "Nodes are checking in, so they are overloaded, in standby, or failing to acquire."
		fix = "Read the nodes' logs. On PostgreSQL, check that driverDelegateClass is PostgreSQLDelegate. If jobs do start, add threads or nodes."
	}
	// A scheduler without clustering shows no node at all, and may be running.
	if stopped := live == 0 && s.deadNodes(of.name) > 0; unexcused == 0 && !stopped {
		severity = warningIf(s.now.Sub(of.lastFire) > s.limits.overdue)
		cause, fix = "Their jobs are non-concurrent, so a long run may just have released them.", "Look again in two minutes. If they still wait, read the nodes' logs."
	}
	return one(say(severity, of.overdue.subject(s.name(schema.Triggers)), "Scheduler %q has %s WAITING and overdue, by up to %s: %s. %s",
		of.name, english.Count(of.overdue.count, "trigger"), span(s.now.Sub(of.oldestDue)), of.overdue, cause).advise(fix)), nil
}

type stuckTrigger struct {
	scheduler string
	key       engine.Key
	state     string
	next      time.Time
}

// fired is the condition that a fired row f, of which more is true, has the trigger or the job of row t.
func (s *tableSet) fired(kind, more string) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s f WHERE %s%s)", s.SQL(schema.FiredTriggers), survey.Same(kind, "f", "t"), more)
}

// ownerless holds the conditions, on a trigger t, that no node will ever release it. Nodes change a trigger's
// state and its fired row in one transaction, so no healthy trigger meets them within one statement.
func (s *tableSet) ownerless() []string {
	return []string{
		"t.TRIGGER_STATE = 'ACQUIRED' AND NOT " + s.fired("TRIGGER", " AND f.STATE = 'ACQUIRED'"),
		"t.TRIGGER_STATE IN ('BLOCKED', 'PAUSED_BLOCKED') AND NOT " + s.fired("JOB", ""),
	}
}

// lasting returns what two looks, a moment apart, both find. Nodes may be about to tidy the rest.
func lasting[T comparable](e *exam, look func() ([]T, error)) ([]T, error) {
	first, err := look()
	if err != nil || len(first) == 0 {
		return nil, err
	}
	if err := e.pause(e.limits.settle); err != nil {
		return nil, err
	}
	seen := make(map[T]bool, len(first))
	for _, item := range first {
		seen[item] = true
	}
	second, err := look()
	return slices.DeleteFunc(second, func(item T) bool { return !seen[item] }), err
}

func (s *tableSet) findStuck() ([]stuckTrigger, error) {
	if err := s.readable(schema.Triggers, schema.FiredTriggers); err != nil {
		return nil, err
	}
	// The census spares a search for states that no trigger has, and names the schedulers, with which every index begins.
	schedulers, err := s.schedulers()
	var parts []string
	for _, of := range schedulers {
		for i, present := range []int64{of.states["ACQUIRED"], of.states["BLOCKED"] + of.states["PAUSED_BLOCKED"]} {
			if present > 0 {
				parts = append(parts, fmt.Sprintf("SELECT t.SCHED_NAME, t.TRIGGER_NAME, t.TRIGGER_GROUP, t.TRIGGER_STATE, t.NEXT_FIRE_TIME FROM %s t WHERE t.SCHED_NAME = %s AND %s",
					s.SQL(schema.Triggers), s.literal(of.name), s.ownerless()[i]))
			}
		}
	}
	if err != nil || len(parts) == 0 {
		return nil, err
	}
	return lasting(s.exam, func() (found []stuckTrigger, err error) {
		err = s.query(strings.Join(parts, " UNION ALL "), func(r *survey.Row) {
			found = append(found, stuckTrigger{r.Text(), engine.Key{Name: r.Text(), Group: r.Text()}, r.Text(), survey.Time(r.Int())})
		})
		return found, err
	})
}

func checkStuck(s *tableSet) (findings []doctor.Finding, err error) {
	stuck, err := s.stuck()
	type kind struct{ scheduler, state string }
	triggers, oldest := map[kind]*sample{}, map[kind]time.Time{}
	for _, t := range stuck {
		k := kind{t.scheduler, strings.TrimPrefix(t.state, "PAUSED_")}
		if triggers[k] == nil {
			triggers[k], oldest[k] = &sample{}, s.now
		}
		if triggers[k].add(t.key.String()); !t.next.IsZero() {
			oldest[k] = earlier(oldest[k], t.next)
		}
	}
	for _, k := range slices.SortedFunc(maps.Keys(triggers), func(a, b kind) int { return strings.Compare(a.scheduler+a.state, b.scheduler+b.state) }) {
		why, condition, state := "no node has acquired", s.ownerless()[0], "CASE "+s.unlessRunning("WAITING")+" END"
		if k.state == "BLOCKED" {
			why, condition, state = "no node is running the job of", s.ownerless()[1], "CASE t.TRIGGER_STATE WHEN 'BLOCKED' THEN 'WAITING' ELSE 'PAUSED' END"
		}
		age := "None is due yet."
		if oldest[k].Before(s.now) {
			age = "The oldest was due " + span(s.now.Sub(oldest[k])) + " ago."
		}
		findings = append(findings, fault(triggers[k].subject(s.name(schema.Triggers)), "Scheduler %q has %s %s with no owner: %s %s. %s Java never releases such a trigger in a cluster.",
			k.scheduler, english.Count(triggers[k].count, "trigger"), k.state, why, triggers[k], age).repair(s.setState(k.scheduler, state, condition)...))
	}
	return findings, err
}

// unlessRunning ends a CASE with a state, or with its blocked form while the trigger's non-concurrent job runs.
func (s *tableSet) unlessRunning(state string) string {
	blocked := map[string]string{"WAITING": "BLOCKED", "PAUSED": "PAUSED_BLOCKED"}[state]
	return fmt.Sprintf("WHEN %s THEN '%s' ELSE '%s'", s.fired("JOB", " AND f.IS_NONCONCURRENT = '1'"), blocked, state)
}

// setState changes the triggers that meet a condition when it runs. It locks them first: an UPDATE that had
// to wait for a row would judge the fired rows as they were before.
func (s *tableSet) setState(scheduler, state, condition string) []string {
	where := fmt.Sprintf("\n  WHERE t.SCHED_NAME = %s AND %s", s.literal(scheduler), condition)
	statements := []string{"UPDATE " + s.SQL(schema.Triggers) + " AS t SET TRIGGER_STATE = " + state + where}
	if s.Dialect != schema.SQLite {
		statements = slices.Insert(statements, 0, "SELECT t.TRIGGER_GROUP, t.TRIGGER_NAME FROM "+s.SQL(schema.Triggers)+" t"+where+" FOR UPDATE")
	}
	return s.inTransaction(scheduler, statements...)
}

// lacksSubtype is the condition that a trigger has no row in the table of its type.
func (s *tableSet) lacksSubtype(trigger string) string {
	parts := each(append(store.Subtypes(), store.Subtype{Table: schema.BlobTriggers, Kinds: []string{"BLOB"}}), func(subtype store.Subtype) string {
		return fmt.Sprintf("%s.TRIGGER_TYPE IN %s AND NOT EXISTS (SELECT 1 FROM %s s WHERE %s)",
			trigger, list(each(subtype.Kinds, s.literal)), s.SQL(subtype.Table), survey.Same("TRIGGER", "s", trigger))
	})
	return "(" + strings.Join(parts, "\n    OR ") + ")"
}

func checkIncomplete(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	incomplete := sample{of.incomplete.count, slices.Clone(of.incomplete.names)}
	var err error
	if of.foreign > 0 {
		err = s.query(fmt.Sprintf("SELECT t.TRIGGER_NAME, t.TRIGGER_GROUP FROM %s t WHERE t.SCHED_NAME = %s AND t.TRIGGER_TYPE = 'BLOB' AND %s",
			s.SQL(schema.Triggers), s.literal(of.name), s.lacksSubtype("t")), func(r *survey.Row) { incomplete.add(engine.Key{Name: r.Text(), Group: r.Text()}.String()) })
	}
	if incomplete.count == 0 {
		return nil, err
	}
	// MariaDB's DELETE takes no alias.
	triggers := s.SQL(schema.Triggers)
	return one(fault(incomplete.subject(s.name(schema.Triggers)),
		"Scheduler %q has %s with no row in the table of its type: %s. The schedule is lost, and a Java node that meets one can fail to acquire the others. "+
			"The fix deletes what is left, for the application to schedule again.", of.name, english.Count(incomplete.count, "trigger"), incomplete).
		repair(s.inTransaction(of.name, fmt.Sprintf("DELETE FROM %s WHERE SCHED_NAME = %s\n  AND %s", triggers, s.literal(of.name), s.lacksSubtype(s.quote(s.Names[schema.Triggers]))))...)), err
}

func checkErrorState(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	if of.broken.count == 0 {
		return nil, nil
	}
	state := fmt.Sprintf("CASE\n  WHEN EXISTS (SELECT 1 FROM %s p WHERE p.SCHED_NAME = t.SCHED_NAME AND p.TRIGGER_GROUP IN (t.TRIGGER_GROUP, '%s'))\n  THEN CASE %s END\n  %s END",
		s.SQL(schema.PausedTriggerGroups), allGroupsPaused, s.unlessRunning("PAUSED"), s.unlessRunning("WAITING"))
	return one(fault(of.broken.subject(s.name(schema.Triggers)),
		"Scheduler %q has %s in state ERROR, which Quartz never fires again: %s. Usually a node could not load the job's class. Deploy it to every node before the fix, or the state returns.",
		of.name, english.Count(of.broken.count, "trigger"), of.broken).
		repair(s.setState(of.name, state, "t.TRIGGER_STATE = 'ERROR' AND NOT "+s.lacksSubtype("t"))...)), nil
}

func checkUnreadable(s *tableSet, of *scheduler) ([]doctor.Finding, error) {
	if of.unreadable.count == 0 {
		return nil, nil
	}
	return one(warn(of.unreadable.subject(s.name(schema.Triggers)), "Scheduler %q has %s whose schedule cannot be read: %s. One of them: %v. Quartz fails to load such a trigger, or takes an unknown zone for GMT.",
		of.name, english.Count(of.unreadable.count, "trigger"), of.unreadable, of.firstUnreadable).advise("Schedule them again through the scheduler's API.")), nil
}

func checkPausedGroups(s *tableSet) (findings []doctor.Finding, err error) {
	if err := s.readable(schema.PausedTriggerGroups); err != nil {
		return nil, err
	}
	groups, all := map[string]*sample{}, map[string]bool{}
	err = s.query("SELECT SCHED_NAME, TRIGGER_GROUP FROM "+s.SQL(schema.PausedTriggerGroups), func(r *survey.Row) {
		scheduler, group := r.Text(), r.Text()
		if groups[scheduler] == nil {
			groups[scheduler] = &sample{}
		}
		groups[scheduler].add(group)
		all[scheduler] = all[scheduler] || group == allGroupsPaused
	})
	// Only the API also applies each trigger's misfire rule.
	for _, scheduler := range slices.Sorted(maps.Keys(groups)) {
		if subject := s.name(schema.PausedTriggerGroups); all[scheduler] {
			findings = append(findings, warn(subject, "All groups of scheduler %q are paused, so every new trigger starts paused, also after a restart.", scheduler).
				advise("If that is not meant, call Scheduler.resumeAll()."))
		} else {
			findings = append(findings, say(doctor.Info, subject, "Scheduler %q has %s: %s. A trigger that is added to one starts paused.",
				scheduler, english.Count(groups[scheduler].count, "paused group"), groups[scheduler]).advise("If that is not meant, call Scheduler.resumeTriggers for the group."))
		}
	}
	return findings, err
}
