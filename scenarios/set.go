package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// set applies one KEY=VALUE to a tree. The nodes that it makes get the given line.
func set(root *yaml.Node, override string, line int) error {
	key, text, found := strings.Cut(override, "=")
	key = strings.ToLower(strings.TrimSpace(key))
	path := strings.Split(key, ".")
	if !found || slices.Contains(path, "") || !utf8.ValidString(override) {
		return errors.New("write KEY=VALUE, such as cluster.nodes=5 or faults.0.at=2s")
	}
	if path[0] == "database" {
		path = strings.SplitN(key, ".", 2) // A server setting may have dots in its name.
	}
	value, err := parseValue(strings.TrimSpace(text), line)
	if err != nil {
		return err
	}
	remove := isNull(value) && value.Value != ""

	parent := root
	for i, step := range path {
		parentPath := strings.Join(path[:i], ".")
		from, at, err := place(parent, parentPath, step, line)
		switch {
		case err != nil:
			return err
		case remove && parent.Content[at] == nil:
			return fmt.Errorf("the scenario has no %s to remove", key)
		case i < len(path)-1 && (parent.Content[at] == nil || isNull(parent.Content[at])):
			parent.Content[at] = emptyFor(path[i+1], line)
		case i < len(path)-1 && i == 0 && step == "indexes":
			parent.Content[at] = longIndexes(parent.Content[at])
		case i < len(path)-1:
		case remove:
			parent.Content = slices.Delete(parent.Content, from, at+1)
			return nil
		default:
			parent.Content[at] = value
			parent.Content[from].Line = line
		}
		parent = parent.Content[at]
	}
	return nil
}

// place finds the entry or item that step names, adding it with a nil value if it is new.
// It spans the parent's content from from to at, where its value is.
func place(parent *yaml.Node, parentPath, step string, line int) (from, at int, err error) {
	switch parent.Kind {
	case yaml.MappingNode:
		if from = findKey(parent, step); from < 0 {
			from = len(parent.Content)
			parent.Content = append(parent.Content, scalarNode(step, line), nil)
		}
		return from, from + 1, nil
	case yaml.SequenceNode:
		at, err = strconv.Atoi(step)
		if err != nil || at < 0 || at > len(parent.Content) {
			return 0, 0, fmt.Errorf("%s is a list of length %d: name an item by its number from 0, or add one as %[1]s.%[2]d",
				parentPath, len(parent.Content))
		}
		if at == len(parent.Content) {
			parent.Content = append(parent.Content, nil)
		}
		return at, at, nil
	default:
		return 0, 0, fmt.Errorf("%s is a single value, and has no %s", cmp.Or(parentPath, "the scenario"), step)
	}
}

// emptyFor returns a new list or mapping, whichever can hold step.
func emptyFor(step string, line int) *yaml.Node {
	if _, err := strconv.Atoi(step); err == nil {
		return &yaml.Node{Kind: yaml.SequenceNode, Line: line}
	}
	return &yaml.Node{Kind: yaml.MappingNode, Line: line}
}

// parseValue reads YAML only where the text opens like it, so that a cron expression needs no second quotes.
func parseValue(text string, line int) (*yaml.Node, error) {
	if text == "" || !strings.ContainsAny(text[:1], `[{"'`) {
		return scalarNode(text, line), nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, errors.New("the value is not valid YAML: " + syntaxMessage.ReplaceAllString(err.Error(), ""))
	}
	value, err := new(expander).expand(document.Content[0], 0)
	if err == nil {
		setLines(value, line)
	}
	return value, err
}

func setLines(node *yaml.Node, line int) {
	node.Line = line
	for _, child := range node.Content {
		setLines(child, line)
	}
}
