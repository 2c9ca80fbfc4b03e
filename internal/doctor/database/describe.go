package database

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/schema"
)

// describe adds what was examined, and the figures of its live state. It leaves out what could not be read,
// which the rules have reported.
func (e *exam) describe(report *doctor.Report) {
	all, _ := e.settings()
	report.Database = &doctor.Database{
		Dialect: e.Dialect, Server: e.product(all), CaseSensitiveNames: all["lower_case_table_names"] == "0",
	}
	for _, s := range e.sets {
		set := doctor.TableSet{Prefix: s.Prefix, Schema: s.Schema, DotNet: s.DotNet, SchedulersIgnoreCase: s.schedulersIgnoreCase()}
		for _, of := range s.everyScheduler() {
			set.Schedulers = append(set.Schedulers, doctor.Scheduler{Name: of.name, Triggers: int(of.triggers), Nodes: s.liveNodes(of.name)})
			report.Figures = append(report.Figures, s.figures(of)...)
			if of.foreign > 0 {
				report.Notes = append(report.Notes, english.Sprintf("Scheduler %q has %s of a kind that qbench cannot read. The forecast counts only their next fire.", of.name, english.Count(of.foreign, "trigger")))
			}
		}
		if unwatched := s.countNodes(func(n *node) bool { return !n.isGo() && !n.dead() && !n.moved }); unwatched > 0 {
			report.Notes = append(report.Notes, english.Sprintf("No check-in of %s in %s was seen, so a clock that is out by less than the check-in interval may have been missed.",
				english.Count(unwatched, "Java node"), s.name(schema.SchedulerState)))
		}
		report.Database.Tables = append(report.Database.Tables, set)
	}
}

func (s *tableSet) schedulersIgnoreCase() bool {
	c, _ := s.catalog()
	return slices.ContainsFunc(c, func(t *table) bool {
		name, _ := t.column("SCHED_NAME")
		return name.ignoresCase()
	})
}

func (e *exam) product(all settings) string {
	name, version := "MySQL", all["version"]
	switch {
	case e.Dialect == schema.Postgres:
		name, version = "PostgreSQL", all["server_version"]
	case e.Dialect == schema.SQLite:
		name = "SQLite"
	case e.MariaDB:
		name = "MariaDB"
	}
	if end := strings.IndexAny(version, " -"); end >= 0 {
		version = version[:end]
	}
	return strings.TrimSpace(name + " " + version)
}

// everyScheduler also has those with nodes or fired rows, but no trigger.
func (s *tableSet) everyScheduler() []*scheduler {
	byName := map[string]*scheduler{}
	nodes, _ := s.nodes()
	for _, n := range nodes {
		byName[n.scheduler] = &scheduler{name: n.scheduler}
	}
	owners, _ := s.owners()
	for _, o := range owners {
		byName[o.scheduler] = &scheduler{name: o.scheduler}
	}
	counted, _ := s.schedulers()
	for _, of := range counted {
		byName[of.name] = of
	}
	return each(slices.Sorted(maps.Keys(byName)), func(name string) *scheduler { return byName[name] })
}

var triggerStates = []string{"WAITING", "ACQUIRED", "BLOCKED", "PAUSED", "PAUSED_BLOCKED", "COMPLETE", "ERROR"}

func (s *tableSet) figures(of *scheduler) (figures []doctor.Figure) {
	add := func(name, help string, value float64, label ...string) {
		labels := map[string]string{"prefix": s.Prefix, "scheduler": of.name}
		if len(label) > 0 {
			labels[label[0]] = label[1]
		}
		figures = append(figures, doctor.Figure{Name: "quartz_" + name, Help: help, Labels: labels, Value: value})
	}
	since := func(t time.Time) float64 {
		if t.IsZero() {
			return 0
		}
		return max(s.now.Sub(t), 0).Seconds()
	}
	if _, err := s.schedulers(); err == nil {
		for _, state := range triggerStates {
			add("triggers", "Triggers in each state.", float64(of.states[state]), "state", state)
		}
		add("triggers_overdue", "WAITING triggers that are more than "+span(s.limits.overdue)+" late.", float64(of.overdue.count))
		add("triggers_incomplete", "Triggers with no row in the table of their type.", float64(of.incomplete.count))
		add("oldest_due_seconds", "How late the most overdue WAITING trigger is.", since(of.oldestDue))
		add("forecast_peak_fires", "Fires in the busiest second of the next 24 hours.", float64(of.peak))
		add("forecast_fires_per_second", "Mean rate of fires over the next 24 hours.", float64(of.fires)/forecastWindow.Seconds())
	}
	if stuck, err := s.stuck(); err == nil {
		own := slices.DeleteFunc(slices.Clone(stuck), func(t stuckTrigger) bool { return t.scheduler != of.name })
		add("triggers_stuck", "ACQUIRED or BLOCKED triggers with no owner.", float64(len(own)))
	}
	if owners, err := s.owners(); err == nil {
		var orphans int64
		var longest float64
		for _, o := range owners {
			if o.scheduler == of.name && s.isOrphan(o) {
				orphans += o.rows
			} else if o.scheduler == of.name {
				longest = max(longest, since(o.oldestRun))
			}
		}
		add("fired_rows", "Rows in FIRED_TRIGGERS: fires that are acquired or running.", float64(firedRows(owners, of.name)))
		add("fired_rows_orphaned", "Fired rows whose owner is no member of the cluster.", float64(orphans))
		add("longest_fire_seconds", "How long the oldest running fire has run.", longest)
	}
	if nodes, err := s.nodes(); err == nil {
		const help = "Nodes that are checking in, or have stopped."
		add("nodes", help, float64(s.liveNodes(of.name)), "state", "live")
		add("nodes", help, float64(s.deadNodes(of.name)), "state", "dead")
		for _, n := range nodes {
			if n.scheduler == of.name {
				add("node_checkin_age_seconds", "The database's time minus a node's last check-in. It is negative if the node's clock is ahead.", n.age.Seconds(), "node", n.id)
			}
		}
	}
	return figures
}
