package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/loadgen"
)

const (
	day = 24 * time.Hour
	// busiestListed is the number of seconds that a forecast names.
	busiestListed = 5
	// longestLead is the time from the start of a window to its peak, in which a replay's nodes warm up.
	longestLead = 10 * time.Second
)

// Forecast sums up the fires that are scheduled in a span of time.
type Forecast struct {
	From    time.Time `json:"from"`
	Seconds int       `json:"seconds"`
	Fires   int64     `json:"fires"`
	Mean    float64   `json:"mean_fires_per_second"`
	// Busiest holds the seconds with the most fires, the earlier first among equals.
	Busiest []Second `json:"busiest_seconds"`
}

// Second is one second of a forecast.
type Second struct {
	At    time.Time `json:"at"`
	Fires int64     `json:"fires"`
}

// Peak returns the fires of the busiest second.
func (f Forecast) Peak() int64 {
	if len(f.Busiest) == 0 {
		return 0
	}
	return f.Busiest[0].Fires
}

func summarize(from time.Time, perSecond []int64) Forecast {
	f := Forecast{From: from, Seconds: len(perSecond)}
	for i, fires := range perSecond {
		if f.Fires += fires; fires > 0 {
			f.Busiest = append(f.Busiest, Second{from.Add(time.Duration(i) * time.Second), fires})
		}
	}
	slices.SortStableFunc(f.Busiest, func(a, b Second) int { return cmp.Compare(b.Fires, a.Fires) })
	f.Busiest, f.Mean = f.Busiest[:min(len(f.Busiest), busiestListed)], float64(f.Fires)/float64(f.Seconds)
	return f
}

// busiestWindow has the busiest second near its start, which leaves the rest for the backlog to show. Among equal
// seconds it prefers one with time to warm up before it, and then the one whose window has the most fires.
func busiestWindow(from time.Time, perSecond []int64, length time.Duration) window {
	seconds, lead := int(length/time.Second), int(min(longestLead, length/4)/time.Second)
	before := make([]int64, len(perSecond)+1)
	for i, fires := range perSecond {
		before[i+1] = before[i] + fires
	}
	var best []int64
	start := 0
	for i, fires := range perSecond {
		first := max(i-lead, 0)
		if score := []int64{fires, int64(i - first), before[min(first+seconds, len(perSecond))] - before[first]}; slices.Compare(score, best) > 0 {
			best, start = score, first
		}
	}
	return window{from.Add(time.Duration(start) * time.Second), length}
}

// replayed returns the fires in each second of a load, as a run would lay it out at start.
func replayed(load []loadgen.Workload, start time.Time, length time.Duration) ([]int64, error) {
	load = slices.DeleteFunc(slices.Clone(load), func(w loadgen.Workload) bool { return w.Replay == nil || w.Replay.At >= length })
	start = loadgen.Align(load, start, length)
	forecast := survey.NewForecast(start, length)
	if len(load) > 0 {
		plan, err := loadgen.NewPlan(load, 1, start, length)
		if err != nil {
			return nil, err
		}
		for id := range plan.Len() {
			forecast.Add(plan.Trigger(id).Cursor)
		}
	}
	return forecast.PerSecond(), nil
}
