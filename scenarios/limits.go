package scenarios

import (
	"math"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/scenarios/result"
)

// Limits are a scenario's thresholds, in the file's order. A file writes them as a mapping,
// and those of a phase as a mapping under the phase's name.
type Limits []result.Limit

func (l *Limits) decode(d *decoder, node *yaml.Node, path string) error {
	return d.entries(node, path, func(key string, value *yaml.Node, path string) error {
		if value.Kind != yaml.MappingNode && !result.NamesPhases(key) {
			return l.add(key, value, path)
		}
		return d.entries(value, path, func(name string, value *yaml.Node, path string) error {
			return l.add(key+"."+name, value, path)
		})
	})
}

func (l *Limits) add(name string, value *yaml.Node, path string) error {
	text, err := scalar(value, path)
	if err != nil {
		return err
	}
	limit, err := result.ParseLimit(name, compact(text))
	*l = append(*l, limit)
	return field.Under(path, err)
}

// MarshalYAML implements yaml.Marshaler.
func (l Limits) MarshalYAML() (any, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	byPhase := map[string]*yaml.Node{"": root}
	for _, limit := range l {
		text := strconv.FormatFloat(limit.Value, 'f', -1, 64)
		if limit.Check(&result.Run{}).Unit == result.UnitMillis {
			text = (time.Duration(math.Round(limit.Value*1000)) * time.Microsecond).String()
		}
		node := byPhase[limit.Phase]
		if node == nil {
			node = &yaml.Node{Kind: yaml.MappingNode}
			byPhase[limit.Phase], root.Content = node, append(root.Content, scalarNode(limit.Phase, 0), node)
		}
		node.Content = append(node.Content, scalarNode(limit.Name, 0), scalarNode(text, 0))
	}
	return root, nil
}
