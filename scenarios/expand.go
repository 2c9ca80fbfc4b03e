package scenarios

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// These bound the work of every later step, which aliases could otherwise multiply.
const (
	maxValues = 1_000_000
	maxDepth  = 32
	maxItems  = 50_000
	maxText   = 10_000
)

// expander copies a tree, replacing aliases and merge keys, so that an override changes one place only.
type expander struct {
	values, bytes int
	// line is that of the last node that it came to.
	line int
}

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	if err := e.count(node, depth); err != nil {
		return nil, err
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1)
	}
	plain := *node
	plain.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		var err error
		if plain.Content[i], err = e.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	merge(&plain)
	return &plain, nil
}

func (e *expander) count(node *yaml.Node, depth int) error {
	e.values, e.bytes, e.line = e.values+1, e.bytes+len(node.Value), node.Line
	items := len(node.Content)
	if node.Kind == yaml.MappingNode {
		items /= 2
	}
	switch {
	case len(node.Value) > maxText:
		return fmt.Errorf("a key or value has %d bytes; the limit is %d", len(node.Value), maxText)
	case items > maxItems:
		return fmt.Errorf("a list or mapping has %d items; the limit is %d", items, maxItems)
	case depth > maxDepth:
		return errors.New("the scenario nests its values too deeply")
	case e.values > maxValues:
		return fmt.Errorf("the scenario has more than %d values, with its aliases expanded", maxValues)
	case e.bytes > maxFileSize:
		return fmt.Errorf("the scenario is larger than %d MiB, with its aliases expanded", maxFileSize>>20)
	}
	return nil
}

// merge replaces a mapping's "<<" key by those entries under it that the mapping lacks.
func merge(node *yaml.Node) {
	at := findKey(node, "<<")
	if at < 0 || node.Content[at+1].Kind != yaml.MappingNode {
		return
	}
	merged := node.Content[at+1]
	node.Content = slices.Delete(node.Content, at, at+2)
	own := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		own[keyName(pair[0])] = true
	}
	for pair := range slices.Chunk(merged.Content, 2) {
		if !own[keyName(pair[0])] {
			node.Content = append(node.Content, pair...)
		}
	}
}
