package runner

import (
	"context"
	"strconv"

	"github.com/qbench/qbench/internal/cluster"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// GoEngine is the name of qbench's own engine.
const GoEngine = "go"

// Engine is all that differs between the schedulers under test.
type Engine interface {
	Profile() scenarios.Engine
	// Check says why it cannot run on a database at all.
	Check(url dburl.URL) error
	// Describe adds to a run's record what the checker and the reader must know of it, or says why it cannot run the scenario.
	Describe(s *scenarios.Scenario, record *journal.Record) error
	// Launcher says how to start one node. It may keep files in folder, which lasts as long as the run.
	Launcher(ctx context.Context, s *scenarios.Scenario, config node.Config, folder string) (cluster.Launcher, error)
}

// Program is an engine that takes the node protocol's standard configuration: qbench's own, or a third party's.
type Program struct {
	Name    string
	Command []string
}

// Profile implements Engine.
func (p Program) Profile() scenarios.Engine {
	return scenarios.Engine{Name: p.Name, Cluster: scenarios.DefaultCluster()}
}

// Check implements Engine.
func (Program) Check(dburl.URL) error { return nil }

// Describe implements Engine.
func (p Program) Describe(s *scenarios.Scenario, record *journal.Record) error {
	c := s.Cluster
	record.WritesLapses, record.WritesCompletions = p.Name == GoEngine, p.Name == GoEngine
	record.Environment.Settings = append(record.Environment.Settings, []result.Setting{
		{Name: "workers", Value: strconv.Itoa(c.Workers)}, {Name: "batch", Value: strconv.Itoa(c.Batch)}, {Name: "locking", Value: c.Locking},
	}...)
	return nil
}

// Launcher implements Engine.
func (p Program) Launcher(_ context.Context, _ *scenarios.Scenario, config node.Config, _ string) (cluster.Launcher, error) {
	return func() (cluster.Launch, error) {
		return cluster.Launch{Command: p.Command, Configure: config.Command()}, nil
	}, nil
}

// engineOf returns the engine that a scenario was loaded for, or the first.
func (o Options) engineOf(s *scenarios.Scenario) Engine {
	for _, e := range o.Engines {
		if e.Profile().Name == s.Engine {
			return e
		}
	}
	return o.Engines[0]
}
