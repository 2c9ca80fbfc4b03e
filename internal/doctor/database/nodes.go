package database

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// skewTolerance covers the time from a node's reading its clock to its commit.
const skewTolerance = 2 * time.Second

// node is a row of SCHEDULER_STATE.
type node struct {
	scheduler, id string
	checkIn       int64
	// age is how far the check-in lies behind the database's clock.
	interval, age time.Duration
	// moved is set if the node checked in while it was watched. Then behind is the least by which its clock lags.
	moved  bool
	behind time.Duration
}

func (n *node) isGo() bool { return strings.HasPrefix(n.id, engine.InstanceMarker) }

func (n *node) dead() bool { return !n.moved && n.age > n.interval+engine.JavaSlack }

// awaited reports whether a Java node's next check-in is worth waiting for. Only a fresh one shows its clock, and tells
// a slow clock from a death. A clock is out by a zone's offset at most.
func (s *tableSet) awaited(n *node) bool {
	return !n.moved && !n.isGo() && n.age < 24*time.Hour && (n.interval <= s.limits.checkIn || n.age > n.interval+skewTolerance)
}

func (s *tableSet) readNodes() (nodes []*node, err error) {
	err = s.query("SELECT SCHED_NAME, INSTANCE_NAME, LAST_CHECKIN_TIME, CHECKIN_INTERVAL, "+s.Dialect.Now()+" FROM "+s.SQL(schema.SchedulerState)+" ORDER BY 1, 2", func(r *survey.Row) {
		n := &node{scheduler: r.Text(), id: r.Text(), checkIn: r.Int(), interval: time.Duration(r.Int()) * time.Millisecond}
		n.age = time.Duration(r.Int()-max(survey.Time(n.checkIn).UnixMilli(), 0)) * time.Millisecond
		nodes = append(nodes, n)
	})
	return nodes, err
}

func (s *tableSet) watchNodes() ([]*node, error) {
	if err := s.readable(schema.SchedulerState); err != nil {
		return nil, err
	}
	nodes, err := s.readNodes()
	var patience time.Duration
	for _, n := range nodes {
		if s.awaited(n) {
			patience = max(patience, min(n.interval+time.Second/2, s.limits.checkIn))
		}
	}
	if err != nil {
		return nil, err
	}
	err = s.watch(patience, func() (bool, error) {
		latest, err := s.readNodes()
		for i, n := range latest {
			at := slices.IndexFunc(nodes, func(earlier *node) bool { return earlier.scheduler == n.scheduler && earlier.id == n.id })
			switch {
			case at < 0:
			case nodes[at].moved:
				latest[i] = nodes[at]
			case nodes[at].checkIn != n.checkIn:
				// It was written after the last look, however long ago that was.
				n.moved, n.behind = true, nodes[at].age-survey.Time(n.checkIn).Sub(survey.Time(nodes[at].checkIn))
			}
		}
		nodes = latest
		return !slices.ContainsFunc(nodes, s.awaited), err
	})
	return nodes, err
}

// countNodes counts none if their table cannot be read, which the rules for nodes report.
func (s *tableSet) countNodes(chosen func(*node) bool) (count int) {
	nodes, _ := s.nodes()
	for _, n := range nodes {
		if chosen(n) {
			count++
		}
	}
	return count
}

func (s *tableSet) liveNodes(scheduler string) int {
	return s.countNodes(func(n *node) bool { return n.scheduler == scheduler && !n.dead() })
}

func (s *tableSet) deadNodes(scheduler string) int {
	return s.countNodes(func(n *node) bool { return n.scheduler == scheduler && n.dead() })
}

func (s *tableSet) hasGoNodes() bool { return s.countNodes((*node).isGo) > 0 }

// runByGo reports whether a scheduler has nodes, and all that are alive are Go's.
func (s *tableSet) runByGo(scheduler string) bool {
	live := s.countNodes(func(n *node) bool { return n.scheduler == scheduler && !n.dead() && n.isGo() })
	return live > 0 && live == s.liveNodes(scheduler)
}

func checkDeadNodes(s *tableSet) (findings []doctor.Finding, err error) {
	nodes, err := s.nodes()
	if err != nil || !slices.ContainsFunc(nodes, (*node).dead) {
		return nil, err
	}
	owners, err := s.owners()
	if err != nil {
		return nil, err
	}
	for _, n := range nodes {
		if !n.dead() {
			continue
		}
		var held int64
		if at := slices.IndexFunc(owners, func(o owner) bool { return o.scheduler == n.scheduler && o.id == n.id }); at >= 0 {
			held = owners[at].rows
		}
		severity, outlook, advice := doctor.Warning, "No node is alive to recover it.", "Start a node: it recovers these fires."
		switch {
		case s.liveNodes(n.scheduler) == 0:
		case n.age < 3*(n.interval+engine.JavaSlack):
			severity, outlook, advice = doctor.Info, "A peer should recover it within seconds.", "Look again in a minute."
		default:
			severity, outlook, advice = errorIf(held > 0), "Its live peers have not recovered it.", "Read the peers' logs for the error that stops ClusterManager."
		}
		if !n.isGo() && n.interval > s.limits.checkIn {
			outlook += " It may instead be alive with a clock that is behind."
		}
		dead := say(severity, n.id, "This node of scheduler %q last checked in %s ago, with an interval of %s, and holds %s. %s",
			n.scheduler, span(n.age), span(n.interval), english.Count(held, "fire"), outlook)
		if held > 0 {
			// Deleting its row would leave the fires with nobody to recover them.
			findings = append(findings, dead.advise(advice))
			continue
		}
		own := fmt.Sprintf("SCHED_NAME = %s AND INSTANCE_NAME = %s", s.literal(n.scheduler), s.literal(n.id))
		findings = append(findings, dead.repair(fmt.Sprintf("DELETE FROM %s WHERE %s AND LAST_CHECKIN_TIME = %d\n  AND NOT EXISTS (SELECT 1 FROM %s WHERE %[2]s)",
			s.SQL(schema.SchedulerState), own, n.checkIn, s.SQL(schema.FiredTriggers))))
	}
	return findings, nil
}

// checkSkew leaves Go's nodes out, which check in with the database's own clock.
func checkSkew(s *tableSet) (findings []doctor.Finding, err error) {
	nodes, err := s.nodes()
	for _, n := range nodes {
		var how string
		switch {
		case n.isGo():
			continue
		case n.age < -time.Second:
			how = "at least " + span(n.age) + " ahead of the database's. It fires early, and from 7.5 s on it takes healthy peers for dead and runs their jobs again"
		case n.behind > skewTolerance:
			how = "at least " + span(n.behind) + " behind the database's. It fires late, and from 7.5 s on its peers take it for dead and run its jobs again"
		default:
			continue
		}
		findings = append(findings, say(errorIf(max(-n.age, n.behind) > engine.JavaSlack), n.id, "The clock of this node of scheduler %q is %s.", n.scheduler, how).
			advise("Synchronise the clocks of all nodes, and the database's, with NTP."))
	}
	return findings, err
}
