package scenarios

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document parses a file into a tree without aliases.
func (s source) document(text []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err = cmp.Or(err, refuseCostly(text)); err != nil {
		return nil, fmt.Errorf("%s: %w", s.file, err)
	}
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) // Text copied from a web page has no-break spaces.
	var root *yaml.Node
	for parser := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := parser.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s is empty; qbench show steady prints a scenario to start from", s.file)
		case errors.Is(err, io.EOF):
			var e expander
			plain, err := e.expand(root, 0)
			if err != nil {
				return nil, s.at(e.line, err)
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

// refuseCostly spares the parser, which builds its whole tree before anything can count it, and which
// compares each %TAG directive with all before it.
func refuseCostly(text []byte) error {
	var marks int
	for _, mark := range []byte("-?:,[{") {
		marks += bytes.Count(text, []byte{mark})
	}
	switch {
	case marks > maxValues:
		return fmt.Errorf("the scenario has more than %d values or punctuation marks", maxValues)
	case bytes.Count(text, []byte("%TAG")) > 100:
		return errors.New("the scenario has too many %TAG directives, and needs none")
	}
	return nil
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
