// Package journal defines the evidence that a run leaves: each node's journal, the run's record
// and the final state of the tables. docs/journal.md describes the three formats.
package journal

import "time"

// Kind says what an entry records.
type Kind uint8

// The kinds of entry.
const (
	Ready Kind = iota + 1
	Checkin
	Acquire
	Claim
	Misfire
	Start
	Body
	End
	Completed
	Requeue
	Lapse
	Call
	Return
	Clock
	Statements
	Stopped
)

// Outcome says how a check-in, a claim, a job or an API call ended.
type Outcome uint8

// The outcomes. The zero value is none, so that a forgotten outcome never reads as success.
const (
	OK Outcome = iota + 1
	Failed
	Cancelled
	Absent
	Unknown
)

// Entry is one line of a journal. Its Kind decides which other fields count.
type Entry struct {
	Kind Kind
	// At is a reading of Now. A line keeps whole microseconds.
	At time.Duration
	// Subject is a trigger, or for a call to pause or resume, a group.
	Subject string
	// Scheduled and NowMS are epoch milliseconds.
	Scheduled, NowMS int64
	// Instance is the node's own id for Ready, and the failed instance for Requeue and for a recovery.
	Instance string
	Outcome  Outcome
	Took     time.Duration
	// Until is a reading of Now.
	Until time.Duration
	Fires int
	// Count is the statements sent since the last entry of its kind.
	Count int64
	ID    int64
	Op    string
}

type field uint8

const (
	subjectField field = iota
	scheduledField
	nowField
	instanceField
	failedField // Optional, and so always last.
	outcomeField
	tookField
	untilField
	firesField
	countField
	idField
	opField
)

var fieldNames = [...]string{
	subjectField: "trigger or group", scheduledField: "scheduled time", nowField: "clock reading",
	instanceField: "instance", failedField: "failed instance", outcomeField: "outcome",
	tookField: "duration", untilField: "moment", firesField: "number of fires", countField: "count",
	idField: "call id", opField: "operation",
}

// A layout lists what follows the word and the time on a line.
type layout struct {
	word     string
	fields   []field
	outcomes []Outcome
}

var layouts = [...]layout{
	Ready:      {"ready", []field{instanceField}, nil},
	Checkin:    {"checkin", []field{outcomeField}, []Outcome{OK, Failed}},
	Acquire:    {"acquire", []field{tookField, firesField, outcomeField}, []Outcome{OK, Failed}},
	Claim:      {"claim", []field{subjectField, scheduledField, failedField}, nil},
	Misfire:    {"misfire", []field{subjectField, scheduledField, nowField}, nil},
	Start:      {"start", []field{subjectField, scheduledField, failedField}, nil},
	Body:       {"body", []field{subjectField, scheduledField, failedField}, nil},
	End:        {"end", []field{subjectField, scheduledField, outcomeField, failedField}, []Outcome{OK, Failed, Cancelled}},
	Completed:  {"completed", []field{untilField}, nil},
	Requeue:    {"requeue", []field{instanceField, firesField}, nil},
	Lapse:      {"lapse", nil, nil},
	Call:       {"call", []field{idField, opField, subjectField}, nil},
	Return:     {"return", []field{idField, outcomeField}, []Outcome{OK, Absent, Failed, Unknown}},
	Clock:      {"clock", []field{nowField}, nil},
	Statements: {"statements", []field{countField}, nil},
	Stopped:    {"stopped", nil, nil},
}

var outcomeWords = [...]string{OK: "ok", Failed: "failed", Cancelled: "cancelled", Absent: "absent", Unknown: "unknown"}

// String returns the word that begins the kind's lines, or "" for no kind.
func (k Kind) String() string {
	if int(k) >= len(layouts) {
		return ""
	}
	return layouts[k].word
}

// String returns the outcome as a line spells it, or "" for no outcome.
func (o Outcome) String() string {
	if int(o) >= len(outcomeWords) {
		return ""
	}
	return outcomeWords[o]
}
