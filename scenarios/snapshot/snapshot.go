// Package snapshot turns the schedule in a live Quartz database into a forecast, and into a scenario that replays
// its busiest window. It only reads, and keeps no name of a trigger or a job, and no job data.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/schema"
)

// Options say what to read, and how to replay it.
type Options struct {
	// Prefix and Scheduler may be empty where the database has only one.
	Prefix, Scheduler string
	// JavaZone is the JVMs' default zone, for triggers that store none.
	JavaZone string
	// From is the start of the forecast, or zero for now.
	From time.Time
	// Window is the length of the replay, and Work that of each job.
	Window, Work time.Duration
	// Scale multiplies the number of triggers.
	Scale float64
}

// Snapshot is what was read, and the scenario for it.
type Snapshot struct {
	Server    string `json:"server"`
	Prefix    string `json:"prefix"`
	Scheduler string `json:"scheduler"`
	// Triggers counts all that were read, by TRIGGER_TYPE.
	Triggers map[string]int `json:"triggers"`
	// Forecast is of the real schedule. Replay is of the scenario's load, with the times of the window that it stands for.
	Forecast Forecast `json:"forecast"`
	Replay   Forecast `json:"replay"`
	// Notes say where the replay differs from the real schedule.
	Notes []string `json:"notes"`
	// LeftOut describes the parts of the tables that are not recorded. It may hold any text, so the scenario lacks it.
	LeftOut []string `json:"left_out"`

	Scenario *scenarios.Scenario `json:"-"`
}

const (
	// slowestDrain is in fires a second: about half of what Quartz's defaults carry on two cores.
	slowestDrain = 30
	// leastDrain lets Quartz find the fires that have misfired, for which it looks once a minute.
	leastDrain = 3 * time.Minute
	// The most data that fits a job, with room for what qbench adds to it.
	mostData, mostMySQLData = 1 << 20, 65_400
)

func (o Options) validate() error {
	if o.Window%time.Second != 0 {
		return errors.New("--window: must be whole seconds")
	}
	_, badZone := schedule.LoadZone(o.JavaZone)
	return cmp.Or(
		field.Between("--window", o.Window, time.Second, loadgen.MaxReplay), field.Between("--work", o.Work, 0, time.Hour),
		field.Between("--scale", o.Scale, 0.0001, 10_000), field.Under("--java-zone", badZone),
	)
}

// Take reads the triggers twice: to find the busiest window, and to see what each does in it.
func Take(ctx context.Context, url dburl.URL, o Options) (*Snapshot, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	session, err := survey.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	tables, scheduler, err := locate(ctx, session, o)
	if err != nil {
		return nil, err
	}
	recorded, leftOut, err := blueprint.Read(ctx, session, tables)
	if err != nil {
		return nil, err
	}
	nodes, err := countNodes(ctx, session, tables, scheduler)
	if err != nil {
		return nil, fmt.Errorf("count the nodes: %w", err)
	}
	now, err := session.Now(ctx)
	if err != nil {
		return nil, err
	}
	if !o.From.IsZero() && o.From.Before(now) {
		return nil, fmt.Errorf("--from: the database's time is already %s", now.Format(time.RFC3339))
	}

	s := &Snapshot{Server: recorded.Server, Prefix: tables.Prefix, Scheduler: scheduler, LeftOut: append([]string{}, leftOut...)}
	s.Scenario = &scenarios.Scenario{
		Name: "snapshot", Duration: o.Window, Seed: 1, Indexes: scenarios.Indexes{Profile: scenarios.Recorded}, Tables: recorded,
		Cluster: scenarios.Cluster{Nodes: min(nodes, scenarios.MaxNodes)},
	}
	return s, s.fill(o, now, func(jobs bool, each func(*survey.Trigger)) error {
		return session.Triggers(ctx, tables, survey.Selection{Scheduler: scheduler, Jobs: jobs, JavaZone: o.JavaZone}, each)
	})
}

// source calls each for every trigger, with its job if asked.
type source func(jobs bool, each func(*survey.Trigger)) error

// fill adds all that follows from the triggers.
func (s *Snapshot) fill(o Options, now time.Time, read source) error {
	// The second that has begun is partly over.
	forecast, seen := survey.NewForecast(cmp.Or(o.From, now.Add(time.Second)), day), census{now: now, kinds: map[string]int{}}
	err := read(false, func(t *survey.Trigger) {
		if seen.add(t); t.Active() {
			forecast.Add(t.Cursor)
		}
	})
	if err != nil {
		return err
	}
	perSecond := forecast.PerSecond()
	s.Triggers, s.Forecast = seen.kinds, summarize(forecast.From(), perSecond)
	if s.Forecast.Fires == 0 {
		return fmt.Errorf("scheduler %q has %s, and none fires in the 24 hours from %s; --from chooses another day",
			s.Scheduler, english.Count(seen.total, "trigger"), s.Forecast.From.Format(time.RFC3339))
	}

	grouped := newGroups(busiestWindow(forecast.From(), perSecond, o.Window))
	if err := read(true, grouped.add); err != nil {
		return err
	}
	limit := mostData
	if s.Scenario.Tables.Dialect() == schema.MySQL {
		limit = mostMySQLData
	}
	load := grouped.load(o, limit)
	if !slices.ContainsFunc(load, func(w loadgen.Workload) bool { return w.Replay != nil && w.Replay.At < o.Window }) {
		return fmt.Errorf("at --scale %v no trigger is left that fires in the window", o.Scale)
	}
	if err := loadgen.Validate(load, o.Window); err != nil {
		return fmt.Errorf("the replay is too large to run; lower --scale or --window: %w", err)
	}
	if perSecond, err = replayed(load, grouped.from, o.Window); err != nil {
		return fmt.Errorf("the replay cannot be laid out; lower --window: %w", err)
	}
	s.Replay = summarize(grouped.from, perSecond)
	s.Notes = s.notes(o, seen, grouped.blurred())
	s.Scenario.Load, s.Scenario.Description = load, s.description(o)
	s.Scenario.Drain = min(leastDrain+o.Work.Round(time.Second)+time.Duration(s.Replay.Fires/slowestDrain)*time.Second, 2*time.Hour)
	return nil
}
