package scenarios

import (
	"encoding"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
)

// scalar returns the text of a single value, without the spaces around it.
func scalar(node *yaml.Node, path string) (string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return "", field.Errorf(path, "must be a single value, not a list or keys; put text with brackets or a colon in quotes")
	case isNull(node):
		return "", field.Errorf(path, "has no value")
	}
	return strings.TrimSpace(node.Value), nil
}

// spaceAtUnit matches only a space beside a letter: "2 5" must not become 25.
var spaceAtUnit = regexp.MustCompile(`(\pL)[\s\pZ]+|[\s\pZ]+(\pL)`)

// compact makes "1_000 MS" into "1000ms".
func compact(text string) string {
	return strings.ToLower(strings.ReplaceAll(spaceAtUnit.ReplaceAllString(text, "$1$2"), "_", ""))
}

func parseScalar(text string, into reflect.Value) (err error) {
	var want string
	switch into := into.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return into.UnmarshalText([]byte(text))
	case *string:
		*into = text
		return nil
	case *time.Duration:
		want = "a duration such as 500ms, 20s or 1h30m"
		if _, err := strconv.ParseFloat(text, 64); err == nil && text != "0" {
			return fmt.Errorf("%s needs a unit: write %[1]sms, %[1]ss or %[1]sm", text)
		}
		*into, err = time.ParseDuration(compact(text))
	case *int:
		want = "a whole number"
		*into, err = strconv.Atoi(compact(text))
	case *uint64:
		want = "a whole number of 0 or more"
		*into, err = strconv.ParseUint(compact(text), 10, 64)
	case *float64:
		want = "a number such as 200 or 0.25"
		*into, err = strconv.ParseFloat(compact(text), 64)
	case *bool:
		want = "true or false"
		err = scalarNode(strings.ToLower(text), 0).Decode(into)
	default: // A word from a fixed list, which validation checks.
		reflect.ValueOf(into).Elem().SetString(strings.ToLower(text))
	}
	if err != nil || want != "" && text == "" {
		return fmt.Errorf("%q is not %s", text, want)
	}
	return nil
}
