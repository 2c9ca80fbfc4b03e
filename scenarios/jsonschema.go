package scenarios

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// form is a JSON Schema. It keeps to draft 7, which editors know best.
type form struct {
	Draft                string           `json:"$schema,omitempty"`
	Title                string           `json:"title,omitempty"`
	Type                 []string         `json:"type,omitempty"`
	Enum                 []string         `json:"enum,omitempty"`
	Pattern              string           `json:"pattern,omitempty"`
	Minimum              *int             `json:"minimum,omitempty"`
	Maximum              *int             `json:"maximum,omitempty"`
	Items                *form            `json:"items,omitempty"`
	Required             []string         `json:"required,omitempty"`
	Properties           map[string]*form `json:"properties,omitempty"`
	PatternProperties    map[string]*form `json:"patternProperties,omitempty"`
	AdditionalProperties *bool            `json:"additionalProperties,omitempty"`
	PropertyNames        *form            `json:"propertyNames,omitempty"`
	AnyOf                []*form          `json:"anyOf,omitempty"`
	AllOf                []*form          `json:"allOf,omitempty"`
	If                   *form            `json:"if,omitempty"`
	Then                 *form            `json:"then,omitempty"`
}

// JSONSchema describes scenario files to an editor, from the types and tags that Load reads them by.
// It has the keys, their types and the fixed words, as qbench writes them. Ranges are left to Load.
func JSONSchema() ([]byte, error) {
	root := formOf("", reflect.ValueOf(*withDefaults("the file's name", DefaultCluster())))
	root.Draft, root.Title = "http://json-schema.org/draft-07/schema#", "qbench scenario"
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// formOf describes what a file may have at a key, given the key's default.
func formOf(key string, preset reflect.Value) *form {
	switch preset.Interface().(type) {
	case time.Duration:
		return durationForm()
	case chaos.Node:
		return &form{AnyOf: []*form{{Type: []string{"integer"}, Minimum: new(1)}, {Enum: []string{"all"}}}}
	case Indexes:
		long := structForm(preset)
		return &form{AnyOf: []*form{long.Properties["profile"], long}}
	case Limits:
		limits := limitsForm("")
		limits.PatternProperties = map[string]*form{result.PhasePattern(): limitsForm("during.")}
		return limits
	}
	element := func() *form { return formOf(key, reflect.Zero(preset.Type().Elem())) }
	switch preset.Kind() {
	case reflect.Pointer:
		return element()
	case reflect.Struct:
		return structForm(preset)
	case reflect.Slice:
		return &form{Type: []string{"array", "null"}, Items: element()}
	case reflect.Map:
		return &form{Type: []string{"object", "null"}, PatternProperties: map[string]*form{".": element()}}
	case reflect.Int, reflect.Uint64:
		return &form{Type: []string{"integer"}}
	case reflect.Float64:
		return &form{Type: []string{"number"}}
	case reflect.Bool:
		return &form{Type: []string{"boolean"}}
	}
	if words := wordsFor(key, preset); words != nil {
		return &form{Enum: words}
	}
	// Text needs no quotes, even if it looks like something else.
	return &form{Type: []string{"string", "number", "boolean"}}
}

// durationForm lets only 0 go without a unit.
func durationForm() *form {
	return &form{
		Type: []string{"string", "integer"}, Minimum: new(0), Maximum: new(0),
		Pattern: `^[-+]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`,
	}
}

func mappingForm() *form {
	return &form{Type: []string{"object", "null"}, Properties: map[string]*form{}, AdditionalProperties: new(false)}
}

// structForm requires the keys that are always written and have no default.
func structForm(preset reflect.Value) *form {
	mapping := mappingForm()
	for field, value := range preset.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key == "-" {
			continue
		}
		mapping.Properties[key] = formOf(key, value)
		if value.IsZero() && !strings.Contains(options, "omitempty") {
			mapping.Type, mapping.Required = []string{"object"}, append(mapping.Required, key)
		}
		for _, word := range mapping.Properties[key].Enum {
			item := reflect.New(preset.Type()).Elem()
			item.FieldByIndex(field.Index).SetString(word)
			if kind, ok := item.Interface().(variant); ok && kind.Keys() != nil {
				mapping.AllOf = append(mapping.AllOf, &form{
					If:   &form{Required: []string{key}, Properties: map[string]*form{key: {Enum: []string{word}}}},
					Then: &form{PropertyNames: &form{Enum: kind.Keys()}},
				})
			}
		}
	}
	return mapping
}

// limitsForm has the figures that a limit may name after this prefix.
func limitsForm(phasePrefix string) *form {
	mapping := mappingForm()
	for _, name := range result.FigureNames() {
		if _, err := result.ParseLimit(phasePrefix+name, "0"); err != nil {
			continue
		}
		mapping.Properties[name] = &form{Type: []string{"number"}, Minimum: new(0)}
		if figure, _ := result.FigureNamed(name); figure.Unit == result.UnitMillis {
			mapping.Properties[name] = durationForm()
		}
	}
	return mapping
}

// wordsFor returns the fixed words that a key takes, or nil if it takes any text.
func wordsFor(key string, preset reflect.Value) (words []string) {
	switch key {
	case "locking":
		return []string{SkipLocked, RowLock}
	case "kinds":
		return texts(drawableKinds())
	case "misfire":
		for rule := schedule.Smart; rule <= schedule.NextWithExistingCount; rule++ {
			words = append(words, rule.String())
		}
		return words
	}
	switch preset.Interface().(type) {
	case loadgen.Type:
		return texts(append(loadgen.Types(), loadgen.CalendarInterval, loadgen.DailyInterval))
	case loadgen.Distribution:
		return texts(loadgen.Distributions())
	case chaos.Kind:
		return texts(chaos.Kinds())
	case chaos.Planting:
		return texts(chaos.Plantings())
	case chaos.Transaction:
		return []string{"claim", "completion", "any"}
	case result.Class:
		return texts(result.Classes())
	case schema.Profile:
		return texts([]schema.Profile{schema.Stock, schema.Tuned, schema.None, Recorded})
	}
	return nil
}

func texts[T ~string](words []T) []string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return plain
}
