// Package chaos injects faults into a running cluster. Each fault proves that it took effect, and is undone.
package chaos

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/field"
)

// Spec is one item of a scenario's faults. Keys says which fields its kind uses.
type Spec struct {
	// At counts from the start of the load.
	At    time.Duration `yaml:"at"`
	Fault Kind          `yaml:"fault"`
	Node  Node          `yaml:"node,omitempty"`
	// For is the time until the fault is undone. If it is zero, the fault lasts until the load ends.
	For time.Duration `yaml:"for,omitempty"`

	By time.Duration `yaml:"by,omitempty"`
	// Drift is the fraction by which a clock runs fast.
	Drift  float64       `yaml:"drift,omitempty"`
	Delay  time.Duration `yaml:"delay,omitempty"`
	Jitter time.Duration `yaml:"jitter,omitempty"`
	// Rate is in bytes a second.
	Rate    int           `yaml:"rate,omitempty"`
	Of      Transaction   `yaml:"of,omitempty"`
	Every   time.Duration `yaml:"every,omitempty"`
	Count   int           `yaml:"count,omitempty"`
	Indexes []Index       `yaml:"indexes,omitempty"`
	Rows    []Planting    `yaml:"rows,omitempty"`
}

// Node is a node's number, counting from 1, or AllNodes.
type Node int

// AllNodes is written "all", or by leaving the node out.
const AllNodes Node = 0

// UnmarshalText reads a node's number, or "all".
func (n *Node) UnmarshalText(text []byte) error {
	if strings.EqualFold(string(text), "all") {
		*n = AllNodes
		return nil
	}
	number, err := strconv.Atoi(string(text))
	if err != nil || number < 1 {
		return fmt.Errorf("%q is not a node: write a number, counting from 1, or all", text)
	}
	*n = Node(number)
	return nil
}

// Keys lists the keys that a fault of this kind takes, or nil if the kind is unknown.
func (s Spec) Keys() []string {
	f := s.Fault.lookup()
	if f == nil {
		return nil
	}
	return append([]string{"at", "fault"}, f.keys...)
}

const maxFaults = 50_000

// Validate checks the faults of a scenario. Its errors are of type *field.Error, under "faults".
func Validate(specs []Spec, nodes int, duration time.Duration) error {
	if len(specs) > maxFaults {
		return field.Errorf("faults", "has %d items; the limit is %d", len(specs), maxFaults)
	}
	for i, spec := range specs {
		if err := spec.validate(nodes, duration); err != nil {
			return field.Under(field.Item("faults", i), err)
		}
	}
	return validateJoins(specs, nodes)
}

func (s Spec) validate(nodes int, duration time.Duration) error {
	if err := cmp.Or(field.OneOf("fault", s.Fault, Kinds()...), field.Before("at", s.At, duration)); err != nil {
		return err
	}
	f := s.Fault.lookup()
	switch {
	case s.Node < 0 || int(s.Node) > nodes:
		return field.Errorf("node", "there is no node %d: cluster.nodes is %d, and nodes count from 1", s.Node, nodes)
	case f.oneNode && s.Node == AllNodes:
		return field.Errorf("node", "%s needs the number of one node", s.Fault)
	case nodes < f.fewestNodes:
		return field.Errorf("fault", "%s needs at least %d nodes, and cluster.nodes is %d", s.Fault, f.fewestNodes, nodes)
	case s.For < 0:
		return field.Errorf("for", "must not be negative")
	case f.validate != nil:
		return f.validate(s)
	}
	return nil
}

// label is short enough for a legend: "kill node 1".
func (s Spec) label() string {
	words := []string{string(s.Fault)}
	f := s.Fault.lookup()
	if f.amount != nil {
		words = append(words, f.amount(s))
	}
	if s.Of != "" {
		words = append(words, "of", string(s.Of))
	}
	if s.Node != AllNodes {
		words = append(words, fmt.Sprint("node ", s.Node))
	} else if slices.Contains(f.keys, "node") {
		words = append(words, "all nodes")
	}
	return strings.Join(words, " ")
}
