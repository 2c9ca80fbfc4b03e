package field

import (
	"errors"
	"testing"
)

func TestUnderBuildsThePath(t *testing.T) {
	err := Under(Item("load", 2), Under("pause", Errorf("at", "is %s", "late")))
	if got := err.Error(); got != "load.2.pause.at: is late" {
		t.Error(got)
	}
	if got := Under("zone", errors.New("unknown")).Error(); got != "zone: unknown" {
		t.Error(got)
	}
	if err := Under("zone", nil); err != nil {
		t.Error(err)
	}
}

func TestSuggest(t *testing.T) {
	for word, want := range map[string]string{
		"node":     `did you mean "nodes"?`,
		"WROKERS":  `did you mean "workers"?`,
		"replicas": "choose from nodes, workers",
		"":         "choose from nodes, workers",
	} {
		if got := Suggest(word, []string{"nodes", "workers"}); got != want {
			t.Errorf("Suggest(%q) = %s, want %s", word, got, want)
		}
	}
}
