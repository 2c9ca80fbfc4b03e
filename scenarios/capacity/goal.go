package capacity

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

// DefaultGoal applies when none is given.
const DefaultGoal = "lateness_p99=500ms"

// Goal is the limits that a probe must keep.
type Goal []result.Limit

// ParseGoal reads limits such as "lateness_p99=500ms".
func ParseGoal(texts []string) (goal Goal, err error) {
	for _, text := range texts {
		name, value, found := strings.Cut(strings.ToLower(text), "=")
		if !found {
			return nil, fmt.Errorf("--slo %s: write NAME=LIMIT, such as %s", text, DefaultGoal)
		}
		limit, err := result.ParseLimit(strings.TrimSpace(name), strings.TrimSpace(value))
		switch {
		case err != nil:
			return nil, fmt.Errorf("--slo %s: %w", text, err)
		case limit.Check(&result.Run{}).AtLeast:
			return nil, fmt.Errorf("--slo %s: a goal takes only upper limits; --need gives a rate to reach", text)
		case limit.Name == "skipped" || limit.Name == "pending":
			return nil, fmt.Errorf("--slo %s: a rate holds only with no %s fire", text, limit.Name)
		case slices.ContainsFunc(goal, func(l result.Limit) bool { return l.Name == limit.Name && l.Phase == limit.Phase }):
			return nil, fmt.Errorf("--slo gives %s twice", name)
		}
		goal = append(goal, limit)
	}
	return goal, nil
}

// lateness returns the limits on the lateness of a whole run.
func (g Goal) lateness() Goal {
	return slices.DeleteFunc(slices.Clone(g), func(l result.Limit) bool { return !strings.HasPrefix(l.Name, "lateness_") || l.Phase != "" })
}

// latest returns the loosest limit on lateness, or zero.
func (g Goal) latest() (latest time.Duration) {
	for _, limit := range g.lateness() {
		latest = max(latest, time.Duration(math.Ceil(limit.Value))*time.Millisecond)
	}
	return latest
}

// slack returns the factor by which a run's lateness could grow, or must shrink, to just meet the goal.
func (g Goal) slack(run *result.Run) float64 {
	slack := math.Inf(1)
	for _, limit := range g.lateness() {
		const resolutionMS = 1
		slack = min(slack, limit.Value/max(limit.Check(run).Measured, resolutionMS))
	}
	return slack
}

// ParseNeed reads a rate such as "2000/s", "90000/m" or "2000", and a headroom in percent.
func ParseNeed(rate, headroom string) (*result.Need, error) {
	amount, unit, _ := strings.Cut(strings.ToLower(rate), "/")
	seconds := map[string]float64{"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}[strings.TrimSpace(unit)]
	fires, err := strconv.ParseFloat(strings.TrimSpace(amount), 64)
	if err != nil || seconds == 0 || !(fires > 0 && fires < 1e12) {
		return nil, fmt.Errorf("--need %s: write a rate above 0, such as 2000/s, 90000/m or 1000000/h", rate)
	}
	number, isPercent := strings.CutSuffix(headroom, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || !isPercent && percent != 0 || !(percent >= 0 && percent <= 1000) {
		return nil, fmt.Errorf("--headroom %s: write a percentage from 0%% to 1000%%, such as 25%%", headroom)
	}
	return &result.Need{FiresPerSecond: fires / seconds, Headroom: percent / 100}, nil
}
