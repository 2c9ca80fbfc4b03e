package engine

import (
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

// DefaultPriority is the priority of a [Trigger] that sets none.
const DefaultPriority = 5

// Trigger says when a job runs.
type Trigger struct {
	// Key defaults to the job's key.
	Key Key
	// Job is needed only by [Client.ScheduleAll]; the other calls fill it in.
	Job         Key
	Description string
	// Schedule defaults to firing once, at Start.
	Schedule schedule.Schedule
	// Start defaults to the database's present time, and a zero End means never.
	// Both are kept to the millisecond.
	Start, End time.Time
	// Priority orders triggers that are due at the same instant, highest first. Zero means [DefaultPriority].
	Priority int
	// Misfire says what happens to a fire that is later than [Config.MisfireThreshold].
	Misfire schedule.Misfire
	// Calendar names a stored calendar whose excluded times the trigger leaves out.
	Calendar string
	// Data reaches the job as [Fire.TriggerData].
	Data Data
	// RawData is as in [Job].
	RawData []byte
}

// State is where a trigger stands.
type State string

// The states of a trigger.
const (
	// Waiting triggers fire when they are due.
	Waiting State = "WAITING"
	// Paused triggers wait for [Client.Resume].
	Paused State = "PAUSED"
	// Blocked triggers wait for a run of their non-concurrent job to end.
	Blocked State = "BLOCKED"
	// Complete triggers have no fire left, and go when their last run has ended.
	Complete State = "COMPLETE"
	// Broken triggers could not be read, and wait for [Client.ResetError].
	Broken State = "ERROR"
)

// TriggerStatus is a stored trigger and its position.
type TriggerStatus struct {
	Trigger
	State State
	// Next and Previous are zero where there is no such fire.
	Next, Previous time.Time
	// Unreadable says why Schedule is nil: the rows are damaged, or only Java can read them.
	Unreadable error
}

// Scope is the kind of a [Selection].
type Scope int

// The scopes, one for each constructor of [Selection].
const (
	ScopeTrigger Scope = iota + 1
	ScopeJob
	ScopeTriggerGroup
	ScopeJobGroup
	ScopeAll
)

// Selection picks triggers to list, pause, resume or reset.
type Selection struct {
	Scope Scope
	Key   Key
}

// OneTrigger selects a trigger.
func OneTrigger(key Key) Selection { return Selection{ScopeTrigger, key.grouped()} }

// OfJob selects a job's triggers.
func OfJob(key Key) Selection { return Selection{ScopeJob, key.grouped()} }

// InGroup selects a group of triggers. Pausing it also pauses triggers that are added later.
func InGroup(group string) Selection {
	return Selection{ScopeTriggerGroup, Key{Group: group}.grouped()}
}

// OfJobGroup selects the triggers of a group of jobs.
func OfJobGroup(group string) Selection { return Selection{ScopeJobGroup, Key{Group: group}.grouped()} }

// All selects every trigger. Pausing it also pauses triggers that are added later.
func All() Selection { return Selection{Scope: ScopeAll} }

// Page asks for part of a listing, in the database's order of name and then group.
type Page struct {
	// After is the last key of the page before; zero for the first page.
	After Key
	// Limit defaults to 100.
	Limit int
}
