package scenarios

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
)

// decoder fills a Scenario from a tree, by its yaml tags. Unlike the library's, it forgives letter case,
// says what a key or value should have been, and remembers the line of each.
type decoder struct {
	lines map[string]int
}

// selfDecoding is a type whose form in a file differs from its form in Go.
type selfDecoding interface {
	decode(d *decoder, node *yaml.Node, path string) error
}

// variant is a struct of which each kind takes only some keys. Keys is nil for an unknown kind.
type variant interface{ Keys() []string }

func (d *decoder) has(path string) bool {
	_, found := d.lines[path]
	return found
}

// lineOf returns the line of the key that err names, or else of the nearest key above it.
func (d *decoder) lineOf(err error) int {
	var path string
	if wrong, ok := errors.AsType[*field.Error](err); ok {
		path = wrong.Path
	}
	for !d.has(path) {
		path = path[:max(strings.LastIndex(path, "."), 0)]
	}
	return d.lines[path]
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) error {
	if custom, ok := into.Addr().Interface().(selfDecoding); ok {
		return custom.decode(d, node, path)
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.decode(node, into.Elem(), path)
	case reflect.Struct:
		return d.fields(node, into, path)
	case reflect.Slice:
		return d.items(node, into, path)
	case reflect.Map:
		return d.entries(node, path, func(key string, value *yaml.Node, path string) error {
			if into.IsNil() {
				into.Set(reflect.MakeMap(into.Type()))
			}
			text, err := scalar(value, path)
			into.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(text))
			return err
		})
	default:
		text, err := scalar(node, path)
		if err != nil {
			return err
		}
		return field.Under(path, parseScalar(text, into))
	}
}

func (d *decoder) items(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.SequenceNode && !isNull(node) {
		return field.Errorf(path, `must be a list: write [a, b], or each item on a line that begins with "- "`)
	}
	for i, item := range node.Content {
		itemPath := field.Item(path, i)
		d.lines[itemPath] = item.Line
		into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
		if err := d.decode(item, into.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(node *yaml.Node, path string, visit func(key string, value *yaml.Node, path string) error) error {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return field.Errorf(path, `must be keys with values, each written "key: value" with a space after the colon`)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := keyName(pair[0])
		if key == "" {
			return field.Errorf(path, "has a key that is not a word")
		}
		keyPath := field.Join(path, key)
		first, repeated := d.lines[keyPath]
		d.lines[keyPath] = pair[0].Line
		switch {
		case repeated && first > 0:
			return field.Errorf(keyPath, "is given twice, first on line %d", first)
		case repeated:
			return field.Errorf(keyPath, "is given twice")
		}
		if err := visit(key, pair[1], keyPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) fields(node *yaml.Node, into reflect.Value, path string) error {
	known := make([]string, into.NumField())
	for i := range known {
		known[i], _, _ = strings.Cut(into.Type().Field(i).Tag.Get("yaml"), ",")
	}
	known = slices.DeleteFunc(known, func(key string) bool { return key == "-" }) // Such fields come last.
	var given []string
	err := d.entries(node, path, func(key string, value *yaml.Node, path string) error {
		given = append(given, key)
		if i := slices.Index(known, key); i >= 0 {
			return d.decode(value, into.Field(i), path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	taken := known
	if v, ok := into.Interface().(variant); ok && v.Keys() != nil {
		taken = v.Keys()
	}
	for _, key := range given {
		switch keyPath := field.Join(path, key); {
		case slices.Contains(taken, key):
		case slices.Contains(known, key):
			return field.Errorf(keyPath, "does not apply to this item, which takes %s", strings.Join(taken, ", "))
		case strings.Contains(key, ":"):
			return field.Errorf(keyPath, "needs a space after the colon")
		case key[0] >= '0' && key[0] <= '9':
			return field.Errorf(keyPath, "unknown key; within braces a comma ends a value, so write numbers without one and put other text in quotes")
		default:
			return field.Errorf(keyPath, "unknown key; %s", field.Suggest(key, taken))
		}
	}
	return nil
}
