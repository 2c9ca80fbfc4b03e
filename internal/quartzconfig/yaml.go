package quartzconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
)

// Aliases and placeholders multiply text, so each has a budget of bytes. A step has a cost even if it adds none.
const (
	expansionBudget = 16 * maxFileSize
	stepCost        = 64
	maxDepth        = 64
)

func parseYAML(path string, text []byte) ([]document, error) {
	var documents []document
	f := flattener{path: path, budget: expansionBudget}
	for parser := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var tree yaml.Node
		if err := parser.Decode(&tree); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML: %s", path, explainSyntax(err))
		}
		root := tree.Content[0]
		if root.Kind != yaml.MappingNode && root.ShortTag() != "!!null" {
			return nil, fmt.Errorf("%s:%d: expected YAML of the form key: value; a file of key=value lines must be named *.properties", path, root.Line)
		}
		f.entries = nil
		if err := f.flatten("", root.Line, root, 0); err != nil {
			return nil, err
		}
		documents = append(documents, f.entries)
	}
}

func explainSyntax(err error) string {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(cause, "unknown anchor"):
		// The parser quotes the name, which may be a password that begins with a star.
		return "a value begins with * but names no anchor; put it in quotes"
	case strings.Contains(cause, "cannot start any token"):
		return cause + " (a tab as indentation, or an unquoted value that begins with @, % or `)"
	case strings.Contains(cause, "UTF-8"):
		return cause + " (Spring Boot reads YAML only as UTF-8, comments included)"
	}
	return cause
}

// flattener turns a tree into dotted keys, as Spring Boot does.
type flattener struct {
	path    string
	budget  int
	entries document
}

func (f *flattener) spend(size, depth, line int) error {
	if f.budget -= size + stepCost; f.budget < 0 || depth > maxDepth {
		return fmt.Errorf("%s:%d: aliases or nesting expand beyond the limit of %d MiB or %d levels", f.path, line, expansionBudget>>20, maxDepth)
	}
	return nil
}

func (f *flattener) flatten(key string, line int, node *yaml.Node, depth int) error {
	node = target(node)
	if err := f.spend(len(key)+len(node.Value), depth, line); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.MappingNode:
		pairs, err := f.pairs(node, depth)
		for i := 0; i < len(pairs) && err == nil; i++ {
			err = f.flatten(field.Join(key, pairs[i].key.Value), pairs[i].key.Line, pairs[i].value, depth+1)
		}
		return err
	case yaml.SequenceNode:
		for i, item := range node.Content {
			if err := f.flatten(fmt.Sprintf("%s[%d]", key, i), item.Line, item, depth+1); err != nil {
				return err
			}
		}
	default:
		f.entries = append(f.entries, entry{Origin: Origin{f.path, line, key}, text: scalar(node)})
	}
	return nil
}

type pair struct{ key, value *yaml.Node }

// pairs returns a mapping's own keys, and those that << merges into it.
func (f *flattener) pairs(mapping *yaml.Node, depth int) ([]pair, error) {
	var pairs []pair
	var merged []*yaml.Node
	seen := map[string]bool{}
	for both := range slices.Chunk(mapping.Content, 2) {
		key, value := target(both[0]), target(both[1])
		if err := f.spend(len(key.Value), depth, key.Line); err != nil {
			return nil, err
		}
		switch {
		case seen[key.Value]:
			return nil, fmt.Errorf("%s appears twice in one mapping, which Spring Boot refuses", Origin{f.path, key.Line, key.Value})
		case key.ShortTag() != "!!merge":
			pairs, seen[key.Value] = append(pairs, pair{key, value}), true
		case value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		default:
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		if target(other).Kind != yaml.MappingNode {
			return nil, fmt.Errorf("%s:%d: << can merge only a mapping", f.path, other.Line)
		}
		if err := f.spend(0, depth, other.Line); err != nil {
			return nil, err
		}
		inherited, err := f.pairs(target(other), depth+1)
		if err != nil {
			return nil, err
		}
		for _, p := range inherited {
			if !seen[p.key.Value] {
				pairs, seen[p.key.Value] = append(pairs, p), true
			}
		}
	}
	return pairs, nil
}

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

var yamlInteger = regexp.MustCompile(`^[-+]?(0x[0-9a-fA-F_]+|[0-9][0-9_]*)$`)

// scalar applies YAML 1.1, as Spring Boot's parser does: yes is true, and 60_000 is 60000.
func scalar(node *yaml.Node) string {
	if node.Style != 0 {
		return node.Value
	}
	switch node.Value {
	case "yes", "Yes", "YES", "on", "On", "ON", "True", "TRUE":
		return "true"
	case "no", "No", "NO", "off", "Off", "OFF", "False", "FALSE":
		return "false"
	case "~", "null", "Null", "NULL":
		return ""
	}
	if number, err := strconv.ParseInt(node.Value, 0, 64); err == nil && yamlInteger.MatchString(node.Value) {
		return strconv.FormatInt(number, 10)
	}
	return node.Value
}
