// Package scenarios reads, checks and writes scenario files, and holds the built-in ones.
package scenarios

import (
	"bytes"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// SavedFile names, in a run's folder, the scenario as it ran.
const SavedFile = "scenario.yaml"

// Scenario is one experiment: a cluster, its load, its faults and what counts as a pass.
// The yaml tags define the file format.
type Scenario struct {
	// Name may be any text.
	Name        string        `yaml:"name"`
	Description string        `yaml:"description,omitempty"`
	Duration    time.Duration `yaml:"duration"`
	// Drain is the longest wait for the backlog after the load.
	Drain time.Duration `yaml:"drain"`
	// Saturate says that the load is meant to be too much: the run ends with it, and a backlog does not fail it.
	Saturate bool    `yaml:"saturate,omitempty"`
	Seed     uint64  `yaml:"seed"`
	Indexes  Indexes `yaml:"indexes"`
	Cluster  Cluster `yaml:"cluster,omitempty"`
	// Database holds settings for a throwaway server.
	Database map[string]string  `yaml:"database,omitempty"`
	Load     []loadgen.Workload `yaml:"load"`
	Faults   []chaos.Spec       `yaml:"faults,omitempty"`
	// RandomFaults is nil after Load, which has drawn them into Faults.
	RandomFaults *RandomFaults `yaml:"random_faults,omitempty"`
	Limits       Limits        `yaml:"thresholds,omitempty"`
	// Accept lists the violations to tolerate.
	Accept []result.Class `yaml:"accept,omitempty"`
	// Tables is nil for qbench's own.
	Tables *blueprint.Blueprint `yaml:"tables,omitempty"`

	// Engine names the engine that it was loaded for, and is empty after Load.
	Engine string `yaml:"-"`
	// Adaptation is a sentence on how a built-in was changed for the engines of its suite.
	Adaptation string `yaml:"-"`
	// Repeat is its round in a repeated suite, from 1.
	Repeat int `yaml:"-"`
}

// Cluster sets up the nodes. A file that is written with a zero value leaves it to the engine.
type Cluster struct {
	Nodes int `yaml:"nodes,omitempty"`
	// Workers and Batch are for each node.
	Workers int `yaml:"workers,omitempty"`
	Batch   int `yaml:"batch,omitempty"`
	// Locking is SkipLocked or RowLock.
	Locking          string        `yaml:"locking,omitempty"`
	Lease            time.Duration `yaml:"lease,omitempty"`
	MisfireThreshold time.Duration `yaml:"misfire_threshold,omitempty"`
}

// The locking modes.
const (
	SkipLocked = "skip-locked"
	RowLock    = "row-lock"
)

// DefaultCluster returns the go engine's defaults.
func DefaultCluster() Cluster {
	return Cluster{Nodes: 3, Workers: 100, Batch: 500, Locking: SkipLocked, Lease: 5 * time.Second, MisfireThreshold: time.Minute}
}

// withDefaults returns what a file starts from.
func withDefaults(name string, cluster Cluster) *Scenario {
	return &Scenario{Name: name, Drain: 30 * time.Second, Seed: 1, Indexes: Indexes{Profile: defaultProfile}, Cluster: cluster}
}

// YAML writes the scenario as it runs, so that loading the text replays it.
func (s *Scenario) YAML() ([]byte, error) {
	var root yaml.Node
	if err := root.Encode(s); err != nil {
		return nil, err
	}
	putOnLines(&root)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}

// putOnLines gives one line to each item of a list, except to the definition of a whole table.
func putOnLines(mapping *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key, value := pair[0].Value, pair[1]; {
		case key == "tables":
			putOnLines(value)
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				if key == "definitions" {
					putOnLines(item)
				} else {
					item.Style |= yaml.FlowStyle
				}
			}
		}
	}
}
