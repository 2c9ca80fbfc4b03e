package scenarios

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/schema"
)

const defaultProfile = schema.Stock

// Indexes is the secondary indexes that a run begins with. A file may give the profile alone.
type Indexes struct {
	Profile schema.Profile `yaml:"profile"`
	Add     []chaos.Index  `yaml:"add,omitempty"`
	Drop    []chaos.Index  `yaml:"drop,omitempty"`
}

// List returns the profile's indexes without those dropped, then those added.
func (x Indexes) List() []schema.Index {
	list := x.Profile.Indexes()
	for _, ix := range x.Drop {
		list = slices.DeleteFunc(list, ix.Schema().SameColumns)
	}
	for _, ix := range x.Add {
		if !slices.ContainsFunc(list, ix.Schema().SameColumns) {
			list = append(list, ix.Schema())
		}
	}
	return list
}

// String returns the profile and the changes to it.
func (x Indexes) String() string {
	parts := []string{string(x.Profile)}
	for _, ix := range x.Drop {
		parts = append(parts, "without "+ix.Schema().String())
	}
	for _, ix := range x.Add {
		parts = append(parts, "with "+ix.Schema().String())
	}
	return strings.Join(parts, ", ")
}

func (x *Indexes) decode(d *decoder, node *yaml.Node, path string) error {
	return d.fields(longIndexes(node), reflect.ValueOf(x).Elem(), path)
}

// longIndexes turns "stock" into "{profile: stock}".
func longIndexes(node *yaml.Node) *yaml.Node {
	if node.Kind != yaml.ScalarNode {
		return node
	}
	return &yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{scalarNode("profile", node.Line), node}}
}

// MarshalYAML implements yaml.Marshaler.
func (x Indexes) MarshalYAML() (any, error) {
	if len(x.Add)+len(x.Drop) == 0 {
		return x.Profile, nil
	}
	type long Indexes
	return long(x), nil
}

// validate is given the indexes of the profile.
func (x Indexes) validate(profile []schema.Index) error {
	const mostChanges = 64
	if err := field.OneOf("profile", x.Profile, schema.Stock, schema.Tuned, schema.None, Recorded); err != nil {
		return err
	}
	if len(x.Add)+len(x.Drop) > mostChanges {
		return field.Errorf("", "adds and drops more than %d indexes", mostChanges)
	}
	for i, ix := range x.Add {
		if err := ix.Schema().Validate(); err != nil {
			return field.Under(field.Item("add", i), err)
		}
	}
	for i, ix := range x.Drop {
		if !slices.ContainsFunc(profile, ix.Schema().SameColumns) {
			return field.Errorf(field.Item("drop", i), "the %s profile has no index on %s", x.Profile, ix.Schema())
		}
	}
	return nil
}
