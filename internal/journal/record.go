package journal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// RecordFile names the Record in a run's folder.
const RecordFile = "run.json"

// Format is the version of a run's folder.
const Format = 1

// Record is what the harness knows of a run. With the journals and the tables file it is enough
// to redo every check and plot. A moment held in a time.Duration is a reading of Now.
type Record struct {
	// Format is set by WriteRecord.
	Format int `json:"format"`
	// Position is the run's place in its suite.
	Position    int    `json:"position"`
	Scenario    string `json:"scenario"`
	Description string `json:"description,omitempty"`
	Engine      string `json:"engine"`
	Seed        uint64 `json:"seed"`
	// Repeat counts from 1 in a suite that was repeated.
	Repeat int `json:"repeat,omitempty"`
	// Skipped says why the scenario could not run here. Little else is then set.
	Skipped string `json:"skipped,omitempty"`

	Load []loadgen.Workload `json:"load"`
	// Start is when the load begins, on the database's clock.
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	// Saturate is set if the load is meant to be more than the cluster can start.
	Saturate bool `json:"saturate,omitempty"`
	// Began is the moment of Start, and Ended the moment when the drain ended.
	Began time.Duration `json:"began_ns"`
	Ended time.Duration `json:"ended_ns"`

	Nodes            int            `json:"nodes"`
	Lease            time.Duration  `json:"lease_ns"`
	MisfireThreshold time.Duration  `json:"misfire_threshold_ns"`
	EarlyAllowance   time.Duration  `json:"early_allowance_ns"`
	Limits           []result.Limit `json:"limits,omitempty"`
	Accept           []result.Class `json:"accept,omitempty"`
	// WritesLapses is set if the engine writes a Lapse entry whenever a node loses its lease.
	WritesLapses bool `json:"writes_lapses,omitempty"`
	// WritesCompletions is set if the nodes write completed entries.
	WritesCompletions bool   `json:"writes_completions,omitempty"`
	Habits            Habits `json:"habits,omitzero"`
	Advice            Advice `json:"advice,omitzero"`
	// Notes are sentences on what was assumed, adapted or replaced. They end the verdict's notes.
	Notes []string `json:"notes,omitempty"`

	Processes []Process        `json:"processes"`
	Faults    []Fault          `json:"faults,omitempty"`
	Clock     []ClockSample    `json:"clock"`
	Resources result.Resources `json:"resources,omitzero"`
	// Tables is zero if the audit never happened.
	Tables File `json:"tables,omitzero"`
	// Problems are sentences, each of which makes the run inconclusive.
	Problems    []string           `json:"problems,omitempty"`
	Environment result.Environment `json:"environment"`
}

// Audited reports whether the run came to its end, and so has a tables file.
func (r *Record) Audited() bool { return r.Tables != File{} }

// Process is one life of a node.
type Process struct {
	// Node counts from 1.
	Node    int           `json:"node"`
	Journal File          `json:"journal"`
	Started time.Duration `json:"started_ns"`
	Exited  time.Duration `json:"exited_ns"`
	Exit    Exit          `json:"exit"`
}

// Exit says how a process ended.
type Exit string

// The ways to exit.
const (
	// Graceful is a stop that was asked for and waited for its jobs. (Stopped is its journal entry.)
	Graceful Exit = "stopped"
	// Killed is the work of a fault.
	Killed Exit = "killed"
	// Abandoned means ended by the harness, at an interruption or after a stop timed out.
	Abandoned Exit = "abandoned"
	// Crashed means that it ended by itself.
	Crashed Exit = "crashed"
)

// ClockSample is one reading of the database's clock, taken between two moments.
type ClockSample struct {
	Before time.Duration `json:"before_ns"`
	After  time.Duration `json:"after_ns"`
	// Database is in epoch microseconds.
	Database int64 `json:"database_us"`
}

// Fault is an injected fault as it really happened.
type Fault struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`
	// Nodes are those that it hit. None means all.
	Nodes []int `json:"nodes,omitempty"`
	// From is just before it was applied, and To just after it was undone.
	From       time.Duration `json:"from_ns"`
	To         time.Duration `json:"to_ns"`
	Impact     Impact        `json:"impact"`
	TookEffect bool          `json:"took_effect"`
	Evidence   string        `json:"evidence"`
}

// Impact says what a fault does to the nodes that it hits, and so what it can excuse.
type Impact string

// The impacts.
const (
	// Harmless excuses nothing.
	Harmless Impact = "harmless"
	// Slows may delay a completion, but excuses no recovery.
	Slows Impact = "slows"
	// Kills hits only the processes that exited between From and To.
	Kills Impact = "kills"
	// Freezes suspends the process.
	Freezes Impact = "freezes"
	// CutsOff means that the node cannot reach or write the database, or loses connections or replies.
	CutsOff Impact = "cuts-off"
)

// WriteRecord writes the content of RecordFile.
func WriteRecord(out io.Writer, record *Record) error {
	versioned := *record
	versioned.Format = Format
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	return encoder.Encode(&versioned)
}

// ReadRecord reads RecordFile from a run's folder.
func ReadRecord(dir string) (*Record, error) {
	path := filepath.Join(dir, RecordFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A newer format may not decode, and its version is then the better explanation.
	var record Record
	err = json.Unmarshal(text, &record)
	switch {
	case record.Format > Format:
		return nil, fmt.Errorf("%s has format %d, and this qbench reads only format %d: use a newer qbench", path, record.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case record.Format < 1:
		return nil, fmt.Errorf("%s is not the record of a qbench run: it has no format", path)
	}
	return &record, nil
}
