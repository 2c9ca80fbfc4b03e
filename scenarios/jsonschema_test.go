package scenarios

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

// rareKeys has what no built-in does.
const rareKeys = `name: 2027
duration: 1m30s
cluster:
database: {max_connections: 400, synchronous_commit: "off"}
indexes: {drop: [{columns: [trigger_state]}], add: [{table: triggers, columns: [priority desc]}]}
load:
  - {type: calendar-interval, triggers: 1, every: 2s, work: 0.5s, replay: {at: 0, spread: 1s, fires: 2}, pause: {at: 1s, for: 1s}}
  - {type: cron, triggers: 1, cron: "0 * * * * ?", replay: {from: 2030-01-31T12:00:00Z}}
faults: [{at: 0, fault: skew, node: all, by: -8m}]
accept:
thresholds: {lost: 0, node_share_max: 0.5, during skew: {lateness_p99: 1s}}
tables:
  server: postgres
  definitions:
    - table: triggers
      options: {fillfactor: 70}
      columns: [{name: priority, type: int, required: true}]
      indexes: [{columns: [priority], where: [{column: priority, is: in, values: [1, 2]}]}]
`

// editor returns what an editor does with JSONSchema and a YAML file.
func editor(t *testing.T) func(file []byte) error {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := JSONSchema()
	must(err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("scenario.json", document))
	compiled, err := compiler.Compile("scenario.json")
	must(err)
	return func(file []byte) error {
		var tree any
		must(yaml.Unmarshal(file, &tree))
		asJSON, err := json.Marshal(tree)
		must(err)
		must(json.Unmarshal(asJSON, &tree))
		return compiled.Validate(tree)
	}
}

func schemaSamples() map[string][]byte {
	samples := map[string][]byte{"rare keys": []byte(rareKeys)}
	for _, name := range BuiltinNames() {
		samples[name], _ = Show(name)
	}
	return samples
}

func loadWritten(t *testing.T, text []byte) (*Scenario, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path, nil, 0)
}

func TestJSONSchemaAcceptsFilesAsWrittenAndAsSaved(t *testing.T) {
	validate := editor(t)
	for name, written := range schemaSamples() {
		s, err := loadWritten(t, written)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		saved, err := s.YAML()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, text := range [][]byte{written, saved} {
			if err := validate(text); err != nil {
				t.Errorf("%s: %v\n%s", name, err, text)
			}
		}
	}
}

func TestJSONSchemaRefusesEachKeyMistyped(t *testing.T) {
	validate := editor(t)
	for name, text := range schemaSamples() {
		var root yaml.Node
		if err := yaml.Unmarshal(text, &root); err != nil {
			t.Fatal(err)
		}
		keys := fixedKeys(&root)
		if len(keys) < 4 {
			t.Errorf("%s has only %d keys", name, len(keys))
		}
		for _, key := range keys {
			key.Value = "x" + key.Value
			mistyped, err := yaml.Marshal(&root)
			if err != nil {
				t.Fatal(err)
			}
			if err := validate(mistyped); !strings.Contains(fmt.Sprint(err), "'"+key.Value+"' not allowed") {
				t.Errorf("%s with the key %s: got %v", name, key.Value, err)
			}
			key.Value = key.Value[1:]
		}
	}
}

// fixedKeys leaves out the names of a server's settings and of a table's options.
func fixedKeys(node *yaml.Node) (keys []*yaml.Node) {
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0:
			keys = append(keys, child)
		case node.Kind != yaml.MappingNode || !slices.Contains([]string{"database", "options"}, node.Content[i-1].Value):
			keys = append(keys, fixedKeys(child)...)
		}
	}
	return keys
}

const leastFile = "duration: 9s\nload:\n  - {type: burst, triggers: 1}\n"

func TestJSONSchemaRefusesWhatLoadDoes(t *testing.T) {
	validate := editor(t)
	for text, want := range map[string]string{
		"duration: 9s":          "'load'",
		leastFile + "drain: 30": "/drain",
		leastFile + "  - {type: idle, triggers: 1, every: 1s}":   "'every'",
		leastFile + "  - {type: idle, triggers: many}":           "/load/1/triggers",
		leastFile + "faults: [{at: 1s, fault: kill, by: 1s}]":    "'by'",
		leastFile + "faults: [{at: 1s, fault: kill, node: 0}]":   "/faults/0/node",
		leastFile + "faults: [{fault: kill}]":                    "'at'",
		leastFile + "indexes: stok":                              "/indexes",
		leastFile + "thresholds: {lateness_p99: fast}":           "/thresholds/lateness_p99",
		leastFile + "thresholds: {during kill: {failover: 10s}}": "'failover'",
	} {
		if _, err := loadWritten(t, []byte(text)); err == nil {
			t.Errorf("Load takes:\n%s", text)
		}
		if err := validate([]byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %s, got %v, for:\n%s", want, err, text)
		}
	}
}

// Given a word that is near none, both list all that they take.
func TestJSONSchemaHasTheWordsOfLoad(t *testing.T) {
	validate := editor(t)
	for _, line := range []string{
		"  - {type: %s}",
		"  - {type: idle, triggers: 1, misfire: %s}",
		"  - {type: idle, triggers: 1, work_distribution: %s}",
		"faults: [{at: 1s, fault: %s}]",
		"faults: [{at: 1s, fault: plant, rows: [%s]}]",
		"faults: [{at: 1s, fault: lost-commit, of: %s}]",
		"random_faults: {kinds: [%s]}",
		"cluster: {locking: %s}",
		"indexes: {profile: %s}",
		"accept: [%s]",
	} {
		text := fmt.Appendf(nil, leastFile+line, "zzzzzzzzzzzz")
		_, err := loadWritten(t, text)
		ofLoad := strings.Replace(fmt.Sprint(err), "use one of ", "choose from ", 1)
		_, words, listed := strings.Cut(ofLoad, "choose from ")
		want := "one of '" + strings.ReplaceAll(words, ", ", "', '") + "'\n"
		if got := fmt.Sprintln(validate(text)); !listed || !strings.Contains(got, want) {
			t.Errorf("%s: Load says %s, and the schema %s", line, ofLoad, got)
		}
	}
}
