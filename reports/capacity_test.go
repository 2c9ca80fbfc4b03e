package reports

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/scenarios/result"
)

func capacityWithMarkup() result.Capacity {
	configuration := func(value string, rate float64, limit result.Resource) result.Configuration {
		late := result.Percentiles{P99: 40, Count: 100}
		return result.Configuration{
			Name: "go name=" + value, Engine: "go", Swept: []result.Setting{{Name: "name", Value: value}}, Nodes: 2, Workers: 10,
			MaxFiresPerSecond: rate, LowerBound: limit == result.CPU, Limit: limit, RoundTripMS: 0.25, MisfireThresholdMS: 60_000,
			BurstWithinGoal: &result.Burst{Triggers: 123}, BurstWithinMisfireThreshold: &result.Burst{Triggers: 12_345, Estimated: true},
			Probes: []result.Probe{{Stage: result.Confirming, Offered: rate, Verdict: result.Pass, LatenessMS: late, Counts: result.Counts{Lost: 1}}},
		}
	}
	return result.Capacity{
		Verdict: result.Violated, Scenario: markup, Goal: []result.Limit{{Name: "lateness_p99", Value: 500}}, Reasons: []string{"Probe 2 broke a promise."},
		Need:           &result.Need{FiresPerSecond: 100, Headroom: 0.25, Smallest: "small", SmallestWithNodeLost: "large"},
		Configurations: []result.Configuration{configuration(markup, 190, result.Workers), configuration("b", 1500, result.CPU)},
	}
}

func TestCapacityReports(t *testing.T) {
	answer, files := capacityWithMarkup(), memorySink{}
	var terminal bytes.Buffer
	if err := WriteCapacity(files, answer); err != nil {
		t.Fatal(err)
	}
	if err := WriteCapacityTable(&terminal, answer); err != nil {
		t.Fatal(err)
	}
	names := CapacityFiles(2, 1)
	if len(files) != len(names) || slices.ContainsFunc(names, func(name string) bool { return files[name] == "" }) {
		t.Errorf("wrote %d files, not %q", len(files), names)
	}
	for _, text := range []string{pageText(files[HTMLFile]), files[markdownFile], strings.Join(strings.Fields(terminal.String()), " ")} {
		wantAll(t, text, "Violation: at least 1,500 fires a second hold lateness", "a round trip of 0.25 ms; the limit is this machine's CPU.",
			"100 a second with 25% headroom is small; with one node lost it is large.", "Probe 2 broke a promise.", "about 12,000",
			"had 2 lost, which the scenario accepts")
	}
	wantAll(t, files[junitFile], `failures="1"`)
	if strings.Contains(files[HTMLFile]+files[junitFile], "<img") || strings.Contains(files[markdownFile], "=<img") || strings.Contains(terminal.String(), "\x1b") {
		t.Error("a swept value is not shown as text")
	}
}
