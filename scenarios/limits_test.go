package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/qbench/qbench/scenarios"
)

func TestLimitsOnPhasesSurviveSaving(t *testing.T) {
	s, err := scenarios.Load("db-latency", []string{
		"thresholds={statements_per_fire: 2.5, During Latency: {lateness_p50: 80ms, fires_per_second: 400}}", "thresholds.after.acquire_p99=1s",
	}, 0)
	if err != nil {
		t.Fatal(err)
	}
	want := scenarios.Limits{
		{Name: "statements_per_fire", Value: 2.5}, {Name: "lateness_p50", Value: 80, Phase: "during latency"},
		{Name: "fires_per_second", Value: 400, Phase: "during latency"}, {Name: "acquire_p99", Value: 1000, Phase: "after"},
	}
	text, err := s.YAML()
	if err != nil {
		t.Fatal(err)
	}
	saved := filepath.Join(t.TempDir(), scenarios.SavedFile)
	if err := os.WriteFile(saved, text, 0o644); err != nil {
		t.Fatal(err)
	}
	if again, err := scenarios.Load(saved, nil, 0); err != nil || !slices.Equal(s.Limits, want) || !slices.Equal(again.Limits, want) {
		t.Errorf("got %v, then %v from:\n%s", s.Limits, err, text)
	}
	for _, bad := range []string{"thresholds.during=1s", "thresholds.while.acquire_p99=1s", "thresholds.acquire_p99.during=1s", "thresholds.after.failover=1s"} {
		if _, err := scenarios.Load("db-latency", []string{bad}, 0); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
