package runner

import (
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/chaos"
)

func TestOnlyAnUnexplainedStreakOfFailedClaimsEndsARun(t *testing.T) {
	const never = -1
	// A story has a letter for each second: g for a good claim, f for a failed one, b for both.
	for name, c := range map[string]struct {
		story  string
		faults []chaos.Spec
		want   int
	}{
		"all fail":               {"ggffffff", nil, 5},
		"retried after a pause":  {"gf....f", nil, 6},
		"one failure, then idle": {"gf......", nil, never},
		"some succeed":           {"fffbfffgfff", nil, never},
		"outlasts its fault":     {"gffffffffff", []chaos.Spec{{At: time.Second, For: 4 * time.Second}}, 9},
		"a fault until the end":  {"gffffffffff", []chaos.Spec{{At: time.Second}}, never},
	} {
		streak, got := refusals{faults: c.faults, duration: time.Minute, patience: 3 * time.Second}, never
		for second := 0; second < len(c.story) && got == never; second++ {
			count := func(letter string) int64 {
				return int64(strings.Count(c.story[:second+1], letter) + strings.Count(c.story[:second+1], "b"))
			}
			if streak.tooLong(time.Duration(second)*time.Second, count("g"), count("f")) {
				got = second
			}
		}
		if got != c.want {
			t.Errorf("%s: ends at second %d, want %d", name, got, c.want)
		}
	}
}
