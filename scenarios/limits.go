package scenarios

import (
	"math"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/scenarios/result"
)

// Limits are a scenario's thresholds, in the file's order. A file writes them as a mapping.
type Limits []result.Limit

func (l *Limits) decode(d *decoder, node *yaml.Node, path string) error {
	return d.entries(node, path, func(name string, value *yaml.Node, path string) error {
		text, err := scalar(value, path)
		if err != nil {
			return err
		}
		limit, err := result.ParseLimit(name, compact(text))
		*l = append(*l, limit)
		return field.Under(path, err)
	})
}

// MarshalYAML implements yaml.Marshaler.
func (l Limits) MarshalYAML() (any, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, limit := range l {
		text := strconv.FormatFloat(limit.Value, 'f', -1, 64)
		if limit.Check(&result.Run{}).Unit == "ms" {
			text = (time.Duration(math.Round(limit.Value*1000)) * time.Microsecond).String()
		}
		node.Content = append(node.Content, scalarNode(limit.Name, 0), scalarNode(text, 0))
	}
	return node, nil
}
