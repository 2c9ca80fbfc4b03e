// Package loadgen turns a scenario's workloads into triggers and API calls.
// A plan is a pure function of the load, the seed and the start, so the checker can rebuild it.
package loadgen

import (
	"cmp"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

// Type says when a workload's triggers are due.
type Type string

// The workload types.
const (
	Simple Type = "simple" // at a fixed interval, spread evenly over it
	Cron   Type = "cron"   // all by one cron expression
	Once   Type = "once"   // once each, scheduled through the API during the run
	Burst  Type = "burst"  // once each, all at the same instant
	Idle   Type = "idle"   // long after the run

	// These are only for a replay, and fire at a fixed interval.
	CalendarInterval Type = "calendar-interval"
	DailyInterval    Type = "daily-interval"
)

// Types lists the workload types that need no replay.
func Types() []Type { return []Type{Simple, Cron, Once, Burst, Idle} }

// Workload is one item of a scenario's load. Keys says which fields its type uses.
type Workload struct {
	Type     Type          `yaml:"type" json:"type"`
	Triggers int           `yaml:"triggers,omitempty" json:"triggers,omitempty"`
	Every    time.Duration `yaml:"every,omitempty" json:"every,omitempty"`
	Cron     string        `yaml:"cron,omitempty" json:"cron,omitempty"`
	// Zone is UTC if empty.
	Zone string `yaml:"zone,omitempty" json:"zone,omitempty"`
	// Rate is in triggers a second. Each is due Delay after the call that schedules it.
	Rate  float64       `yaml:"rate,omitempty" json:"rate,omitempty"`
	Delay time.Duration `yaml:"delay,omitempty" json:"delay,omitempty"`
	// Cancel is the fraction of triggers that are unscheduled again.
	Cancel float64       `yaml:"cancel,omitempty" json:"cancel,omitempty"`
	At     time.Duration `yaml:"at,omitempty" json:"at,omitempty"`
	Replay *Replay       `yaml:"replay,omitempty" json:"replay,omitempty"`

	// Work is how long a job runs, on average.
	Work             time.Duration `yaml:"work,omitempty" json:"work,omitempty"`
	WorkDistribution Distribution  `yaml:"work_distribution,omitempty" json:"work_distribution,omitempty"`
	// Fail is the fraction of jobs that return an error.
	Fail float64 `yaml:"fail,omitempty" json:"fail,omitempty"`
	// Data is the size of each job's data, in bytes.
	Data int `yaml:"data,omitempty" json:"data,omitempty"`
	// Priority is 5 if nil.
	Priority      *int `yaml:"priority,omitempty" json:"priority,omitempty"`
	Nonconcurrent bool `yaml:"nonconcurrent,omitempty" json:"nonconcurrent,omitempty"`
	// Siblings is the number of triggers that share a job and are due together; 1 if zero.
	Siblings int `yaml:"siblings,omitempty" json:"siblings,omitempty"`
	// Misfire is "ignore" if empty.
	Misfire string `yaml:"misfire,omitempty" json:"misfire,omitempty"`
	// Recovery is on if nil.
	Recovery      *bool `yaml:"recovery,omitempty" json:"recovery,omitempty"`
	Transactional bool  `yaml:"transactional,omitempty" json:"transactional,omitempty"`
	// Connection makes each job hold a connection of the scheduler's pool while it works.
	Connection bool         `yaml:"connection,omitempty" json:"connection,omitempty"`
	Pause      *PauseWindow `yaml:"pause,omitempty" json:"pause,omitempty"`
}

// PauseWindow is the time for which a workload's group is paused.
type PauseWindow struct {
	At  time.Duration `yaml:"at" json:"at"`
	For time.Duration `yaml:"for" json:"for"`
}

const defaultPriority = 5

// Keys lists the keys that a workload of this type takes, or nil if the type is unknown.
func (w Workload) Keys() []string {
	own := map[Type][]string{
		Simple: {"triggers", "every", "replay"},
		Cron:   {"triggers", "cron", "zone", "replay"},
		Once:   {"rate", "delay", "cancel"},
		Burst:  {"triggers", "at"},
		Idle:   {"triggers"},

		CalendarInterval: {"triggers", "every", "replay"},
		DailyInterval:    {"triggers", "every", "replay"},
	}[w.Type]
	if own == nil {
		return nil
	}
	return append(own, "type", "work", "work_distribution", "fail", "data", "priority",
		"nonconcurrent", "siblings", "misfire", "recovery", "transactional", "connection", "pause")
}

// Recovers reports whether its jobs run again if their node fails.
func (w Workload) Recovers() bool { return w.Recovery == nil || *w.Recovery }

func (w Workload) siblings() int { return max(w.Siblings, 1) }

func (w Workload) misfire() (schedule.Misfire, error) {
	return schedule.ParseMisfire(cmp.Or(w.Misfire, "ignore"))
}

func (w Workload) priority() int {
	if w.Priority == nil {
		return defaultPriority
	}
	return *w.Priority
}
