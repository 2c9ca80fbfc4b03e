package capacity

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// latencyKey is swept like a scenario's key, and adds to each round trip to the database.
const latencyKey = "latency"

const mostConfigurations = 100

// Sweep is a key and the values to try.
type Sweep struct {
	Key    string
	Values []string
}

// ParseSweeps reads texts such as "cluster.nodes=1,2,4".
func ParseSweeps(texts []string) (sweeps []Sweep, err error) {
	product := 1
	for _, text := range texts {
		key, list, found := strings.Cut(text, "=")
		s := Sweep{Key: strings.ToLower(strings.TrimSpace(key)), Values: splitValues(list)}
		product *= len(s.Values)
		switch {
		case !found || s.Key == "" || slices.Contains(s.Values, ""):
			return nil, fmt.Errorf("--sweep %s: write KEY=VALUE,VALUE, such as cluster.nodes=1,2,4", text)
		case slices.ContainsFunc(sweeps, func(other Sweep) bool { return other.Key == s.Key }):
			return nil, fmt.Errorf("--sweep gives %s twice; list its values in one", s.Key)
		case len(slices.Compact(slices.Sorted(slices.Values(s.Values)))) < len(s.Values):
			return nil, fmt.Errorf("--sweep %s gives a value twice", text)
		case strings.HasPrefix(s.Key+".", "thresholds."):
			return nil, errors.New("--slo takes the place of the scenario's thresholds, so they cannot be swept")
		case product > mostConfigurations:
			return nil, fmt.Errorf("the sweeps make %d configurations, of about 3 minutes each; the limit is %d", product, mostConfigurations)
		}
		sweeps = append(sweeps, s)
	}
	return sweeps, nil
}

// splitValues splits at the commas that are outside brackets and quotes.
func splitValues(list string) (values []string) {
	var quote rune
	depth, from := 0, 0
	for i, r := range list {
		switch {
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '"' || r == '\'':
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		case r == ',' && depth == 0:
			values, from = append(values, strings.TrimSpace(list[from:i])), i+1
		}
	}
	return append(values, strings.TrimSpace(list[from:]))
}

// combinations varies the last sweep fastest. With no sweep there is one, which is empty.
func combinations(sweeps []Sweep) [][]result.Setting {
	all := [][]result.Setting{nil}
	for _, sweep := range sweeps {
		var longer [][]result.Setting
		for _, settings := range all {
			for _, value := range sweep.Values {
				longer = append(longer, append(slices.Clone(settings), result.Setting{Name: sweep.Key, Value: value}))
			}
		}
		all = longer
	}
	return all
}

func spell(settings []result.Setting) (pairs []string) {
	for _, s := range settings {
		pairs = append(pairs, s.Name+"="+s.Value)
	}
	return pairs
}

// load returns the scenario with the swept values, which win over the overrides.
func (q Question) load(engine scenarios.Engine, swept []result.Setting) (*scenarios.Scenario, error) {
	isLatency := func(s result.Setting) bool { return s.Name == latencyKey }
	keys := spell(slices.DeleteFunc(slices.Clone(swept), isLatency))
	loaded, err := scenarios.LoadFor([]scenarios.Engine{engine}, q.Scenario, slices.Concat(q.Overrides, keys), q.Seed)
	if err != nil {
		return nil, err
	}
	s := loaded[0]
	if i := slices.IndexFunc(swept, isLatency); i >= 0 {
		delay, err := time.ParseDuration(swept[i].Value)
		if err != nil || delay < 0 {
			return nil, fmt.Errorf("%s needs a duration such as 2ms, or 0", latencyKey)
		}
		if delay > 0 {
			s.Faults = append(s.Faults, chaos.Spec{Fault: "latency", Delay: delay})
		}
	}
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return s, engine.Unsupported(s)
}
