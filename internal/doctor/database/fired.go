package database

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// nonClustered is the id of a scheduler that runs alone, and so has no row in SCHEDULER_STATE.
const nonClustered = "NON_CLUSTERED"

// owner is an instance that has fired rows.
type owner struct {
	scheduler, id string
	rows          int64
	// oldestRun is zero if all its rows are only acquired.
	oldestRun, newest time.Time
	// registered is set if it has a row in SCHEDULER_STATE.
	registered bool
}

// registered is the condition that the owner of a fired row has a row in SCHEDULER_STATE.
func (s *tableSet) registered(fired string) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s n WHERE n.SCHED_NAME = %[2]s.SCHED_NAME AND n.INSTANCE_NAME = %[2]s.INSTANCE_NAME)", s.SQL(schema.SchedulerState), fired)
}

func (s *tableSet) readOwners() (owners []owner, err error) {
	if err := s.readable(schema.FiredTriggers, schema.SchedulerState); err != nil {
		return nil, err
	}
	err = s.query(fmt.Sprintf("SELECT f.*, %s FROM (SELECT SCHED_NAME, INSTANCE_NAME, COUNT(*) AS fires, MIN(CASE WHEN STATE = 'EXECUTING' THEN FIRED_TIME END) AS oldest, "+
		"MAX(FIRED_TIME) AS newest FROM %s GROUP BY SCHED_NAME, INSTANCE_NAME) f ORDER BY 1, 2", s.registered("f"), s.SQL(schema.FiredTriggers)), func(r *survey.Row) {
		owners = append(owners, owner{r.Text(), r.Text(), r.Int(), survey.Time(r.Int()), survey.Time(r.Int()), r.Bool()})
	})
	return owners, err
}

func firedRows(owners []owner, scheduler string) (rows int64) {
	for _, o := range owners {
		if o.scheduler == scheduler {
			rows += o.rows
		}
	}
	return rows
}

// isOrphan bears with what may be a scheduler that runs alone.
func (s *tableSet) isOrphan(o owner) bool {
	return !o.registered && (s.liveNodes(o.scheduler) > 0 || o.id != nonClustered && s.now.Sub(o.newest) > s.limits.overdue)
}

func checkOrphans(s *tableSet) (findings []doctor.Finding, err error) {
	look := s.owners
	orphans, err := lasting(s.exam, func() ([]owner, error) {
		owners, err := look()
		look = s.readOwners
		// The counts move if the owner is alive, and it is an orphan all the same.
		return each(slices.DeleteFunc(slices.Clone(owners), func(o owner) bool { return !s.isOrphan(o) }),
			func(o owner) owner { return owner{scheduler: o.scheduler, id: o.id} }), err
	})
	if err != nil {
		return nil, err
	}
	owners, _ := s.owners() // The first look has read them.
	for len(orphans) > 0 {
		scheduler := orphans[0].scheduler
		var instances sample
		var rows int64
		for ; len(orphans) > 0 && orphans[0].scheduler == scheduler; orphans = orphans[1:] {
			instances.add(orphans[0].id)
			rows += owners[slices.IndexFunc(owners, func(o owner) bool { return o.scheduler == scheduler && o.id == orphans[0].id })].rows
		}
		// Quartz's own recovery then runs the jobs that ask for it and releases the triggers, which SQL cannot do as well.
		register := fmt.Sprintf("INSERT INTO %s (SCHED_NAME, INSTANCE_NAME, LAST_CHECKIN_TIME, CHECKIN_INTERVAL)\n  SELECT f.SCHED_NAME, f.INSTANCE_NAME, %s, %d FROM %s f\n"+
			"  WHERE f.SCHED_NAME = %s AND NOT %s GROUP BY f.SCHED_NAME, f.INSTANCE_NAME", s.SQL(schema.SchedulerState), s.stored(s.Dialect.Now()), engine.JavaSlack.Milliseconds(),
			s.SQL(schema.FiredTriggers), s.literal(scheduler), s.registered("f"))
		findings = append(findings, say(errorIf(s.liveNodes(scheduler) > 0), s.name(schema.FiredTriggers),
			"Scheduler %q has %s whose owner is no member of the cluster: %s. Java recovers them only when a node starts; until then their triggers can stay ACQUIRED or BLOCKED. "+
				"If such an owner is running, it lacks isClustered: correct that first. The fix registers the owners, so that a live node finds them dead and recovers their fires.",
			scheduler, english.Count(rows, "fired row"), instances).repair(register))
	}
	return findings, nil
}

func checkFiredBloat(s *tableSet) (findings []doctor.Finding, err error) {
	owners, err := s.owners()
	for i, o := range owners {
		if i > 0 && owners[i-1].scheduler == o.scheduler {
			continue
		}
		rows := firedRows(owners, o.scheduler)
		if rows < s.limits.largeTable {
			continue
		}
		// What asks for recovery stays for a node to recover.
		fired := s.quote(s.Names[schema.FiredTriggers])
		spent := fmt.Sprintf("FROM %s WHERE SCHED_NAME = %s AND INSTANCE_NAME <> '%s' AND FIRED_TIME < %s\n  AND STATE = 'EXECUTING' AND REQUESTS_RECOVERY = '0' AND IS_NONCONCURRENT = '0' AND NOT %s",
			s.SQL(schema.FiredTriggers), s.literal(o.scheduler), nonClustered, s.stored(fmt.Sprint(s.now.Add(-s.limits.overdue).UnixMilli())), s.registered(fired))
		removable, err := s.count("SELECT COUNT(*) " + spent)
		if err != nil {
			return findings, err
		}
		bloated := warn(s.name(schema.FiredTriggers), "Scheduler %q has %d fired rows, of which %d belong to no member and need no recovery. The table should hold one for each running job; recovery reads it under the cluster's lock.",
			o.scheduler, rows, removable)
		if rows-removable < s.limits.largeTable {
			findings = append(findings, bloated.repair("DELETE "+spent))
		} else {
			findings = append(findings, bloated.advise("Unless that many jobs are running, restart the nodes in turn: Quartz clears a node's rows when it recovers that node."))
		}
	}
	return findings, err
}

func checkLongFires(s *tableSet) (findings []doctor.Finding, err error) {
	owners, err := s.owners()
	for _, o := range owners {
		gone := s.countNodes(func(n *node) bool { return n.scheduler == o.scheduler && n.id == o.id && n.dead() }) > 0
		if o.oldestRun.IsZero() || s.now.Sub(o.oldestRun) < s.limits.longFire || gone || s.isOrphan(o) {
			continue
		}
		var triggers sample
		err := s.query(fmt.Sprintf("SELECT TRIGGER_NAME, TRIGGER_GROUP FROM %s WHERE SCHED_NAME = %s AND INSTANCE_NAME = %s AND STATE = 'EXECUTING' AND FIRED_TIME <= %s",
			s.SQL(schema.FiredTriggers), s.literal(o.scheduler), s.literal(o.id), s.stored(fmt.Sprint(s.now.Add(-s.limits.longFire).UnixMilli()))),
			func(r *survey.Row) { triggers.add(engine.Key{Name: r.Text(), Group: r.Text()}.String()) })
		if err != nil {
			return findings, err
		}
		if triggers.count > 0 {
			findings = append(findings, warn(triggers.subject(s.name(schema.FiredTriggers)),
				"Node %s of scheduler %q has been running %s for up to %s: %s. Each holds a thread, and blocks its job's triggers if the job is non-concurrent.",
				o.id, o.scheduler, english.Count(triggers.count, "fire"), span(s.now.Sub(o.oldestRun)), triggers).advise("If the job hangs, take a thread dump, then interrupt it or restart that node."))
		}
	}
	return findings, err
}
