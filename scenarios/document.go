package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// document parses a file into a tree without aliases.
func (s source) document(text []byte) (*yaml.Node, error) {
	if utf8.Valid(text) {
		text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) // Text copied from a web page has no-break spaces.
	}
	var root *yaml.Node
	for parser := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s is empty; qbench show steady prints a scenario to start from", s.file)
		case errors.Is(err, io.EOF):
			plain, err := newExpander().expand(root, 0)
			if err != nil {
				return nil, s.at(root.Line, err)
			}
			return plain, nil
		case err != nil:
			return nil, s.syntaxError(err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, s.at(document.Line, errors.New("a second document begins here; a file holds one scenario"))
		default:
			root = document.Content[0]
		}
	}
}

var syntaxMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (s source) syntaxError(err error) error {
	cause := "not valid YAML: " + syntaxMessage.ReplaceAllString(err.Error(), "")
	switch {
	case strings.Contains(cause, "cannot start any token"):
		cause += " (a tab as indentation, or a ` or @, as in a Markdown fence)"
	case strings.Contains(cause, "UTF-8"):
		cause += " (save the file as UTF-8)"
	case strings.Contains(cause, "expected ',' or '}'"), strings.Contains(cause, "alphabetic or numeric"):
		cause += " (put a cron expression, or text with punctuation, in quotes)"
	}
	if match := syntaxMessage.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		line, _ := strconv.Atoi(match[1])
		return s.at(line, errors.New(cause))
	}
	return fmt.Errorf("%s: %s", s.file, cause)
}

// expander copies a tree, replacing aliases and merge keys, so that an override changes one place only.
type expander struct {
	// budget stops aliases of aliases from filling the memory.
	budget int
}

func newExpander() *expander { return &expander{budget: 1_000_000} }

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	const deepest = 32
	if e.budget--; e.budget < 0 || depth > deepest {
		return nil, errors.New("the scenario has too many values, or nests them too deeply")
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
	if at := findKey(&plain, "<<"); at >= 0 && plain.Content[at+1].Kind == yaml.MappingNode {
		merged := plain.Content[at+1]
		plain.Content = slices.Delete(plain.Content, at, at+2)
		own := map[string]bool{}
		for pair := range slices.Chunk(plain.Content, 2) {
			own[keyName(pair[0])] = true
		}
		for pair := range slices.Chunk(merged.Content, 2) {
			if !own[keyName(pair[0])] {
				plain.Content = append(plain.Content, pair...)
			}
		}
	}
	return &plain, nil
}

// findKey returns the position of a key in a mapping's content, or -1.
func findKey(node *yaml.Node, name string) int {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if keyName(node.Content[i]) == name {
			return i
		}
	}
	return -1
}

func keyName(key *yaml.Node) string { return strings.ToLower(strings.TrimSpace(key.Value)) }

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func scalarNode(text string, line int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: line}
}
