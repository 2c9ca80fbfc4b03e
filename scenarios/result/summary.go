// Package result holds what a run yields: its verdict, figures and histograms.
// The JSON names are a contract with scripts: add to them, never rename.
package result

// Format is the version of summary.json.
const Format = 1

// Summary is the content of summary.json.
type Summary struct {
	Format  int     `json:"format"`
	Verdict Verdict `json:"verdict"`
	Runs    []Run   `json:"runs"`
}

// Run is the outcome of one scenario on one engine.
type Run struct {
	Scenario    string `json:"scenario"`
	Description string `json:"description,omitempty"`
	Engine      string `json:"engine"`
	// Repeat counts from 1 in a suite that was repeated, and is 0 in any other.
	Repeat  int     `json:"repeat,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Reasons say, in whole sentences, why the verdict is not a pass.
	Reasons []string `json:"reasons,omitempty"`
	// Notes qualify any verdict: an accepted violation, a setting that explains one.
	Notes []string `json:"notes,omitempty"`
	// Folder holds the run's journal, HDR logs and plots, relative to the output folder.
	Folder     string  `json:"folder,omitempty"`
	Seed       uint64  `json:"seed"`
	DurationMS float64 `json:"duration_ms"`

	Counts    Counts    `json:"counts"`
	Tolerated Tolerated `json:"tolerated"`
	// Violations holds the first few of each class; Counts has them all.
	Violations []Violation `json:"violations,omitempty"`
	Thresholds []Threshold `json:"thresholds,omitempty"`

	FiresPerSecond   float64 `json:"fires_per_second"`
	OfferedPerSecond float64 `json:"offered_per_second"`
	// Saturated says, of a scenario that is meant to saturate the cluster, whether it did.
	Saturated *bool `json:"saturated,omitempty"`
	// StatementsPerFire is the SQL statements that the nodes sent for each start, or 0 if they do not count them.
	StatementsPerFire float64 `json:"statements_per_fire,omitempty"`
	// FailoverMS is the longest time from a fault to the start of a recovery that it caused.
	FailoverMS      float64     `json:"failover_ms"`
	Failovers       []Failover  `json:"failovers,omitempty"`
	CheckinFailures int64       `json:"checkin_failures"`
	CheckinGapMS    float64     `json:"checkin_gap_ms"`
	AcquireMS       Percentiles `json:"acquire_ms"`
	LatenessMS      Percentiles `json:"lateness_ms"`
	// ClockUncertaintyMS is how far the measured database clock may be off; lateness shares it.
	ClockUncertaintyMS float64 `json:"clock_uncertainty_ms"`

	Resources   Resources   `json:"resources,omitzero"`
	Phases      []Phase     `json:"phases,omitempty"`
	Faults      []Fault     `json:"faults,omitempty"`
	Nodes       []NodeShare `json:"nodes,omitempty"`
	Environment Environment `json:"environment"`

	// Timeline feeds the plots and HDR logs; the journal can rebuild it.
	Timeline []Interval `json:"-"`
}

// Counts puts every expected occurrence in exactly one of the classes Fired to Doubled.
// Early, Phantom, Overlapped and Stuck count further violations.
type Counts struct {
	Expected   int64 `json:"expected"`
	Fired      int64 `json:"fired"`
	Recovered  int64 `json:"recovered"`
	Skipped    int64 `json:"skipped"`
	Dropped    int64 `json:"dropped"`
	Cancelled  int64 `json:"cancelled"`
	Pending    int64 `json:"pending"`
	Lost       int64 `json:"lost"`
	Doubled    int64 `json:"doubled"`
	Early      int64 `json:"early"`
	Phantom    int64 `json:"phantom"`
	Overlapped int64 `json:"overlapped"`
	Stuck      int64 `json:"stuck"`
}

// Tolerated counts what the promises allow after a fault, but a reader should know of.
type Tolerated struct {
	// RerunAfterEnd counts recovered occurrences whose first run had already ended.
	RerunAfterEnd int64 `json:"rerun_after_end"`
	// OverlapInGrace counts runs that overlapped their successor within the grace after a takeover.
	OverlapInGrace int64 `json:"overlap_in_grace"`
	// StartAfterRecovery counts runs that a frozen or cut-off node began after their own recovery.
	StartAfterRecovery int64 `json:"start_after_recovery"`
}

// Violation is one broken promise. Times named At count from the start of the load.
type Violation struct {
	Class       Class    `json:"class"`
	Trigger     string   `json:"trigger"`
	ScheduledMS int64    `json:"scheduled_ms"`
	AtMS        float64  `json:"at_ms"`
	Message     string   `json:"message"`
	Nodes       []int    `json:"nodes,omitempty"`
	Faults      []string `json:"faults,omitempty"`
	Timeline    []Moment `json:"timeline,omitempty"`
}

// Moment is one line of a violation's story. Node is 0 for what is not a node's doing.
type Moment struct {
	AtMS float64 `json:"at_ms"`
	Node int     `json:"node,omitempty"`
	What string  `json:"what"`
}

// Threshold is a limit from the scenario, and how the run did against it.
type Threshold struct {
	Name     string  `json:"name"`
	Unit     string  `json:"unit"`
	Limit    float64 `json:"limit"`
	Measured float64 `json:"measured"`
	// AtLeast is set where the limit is a floor, not a ceiling.
	AtLeast bool `json:"at_least,omitempty"`
	Met     bool `json:"met"`
	// NoSamples is set if there was nothing to measure.
	NoSamples bool `json:"no_samples,omitempty"`
	// Phase is the Limit's, and WorstPhase the one among those that Measured comes from.
	Phase      string `json:"phase,omitempty"`
	WorstPhase string `json:"worst_phase,omitempty"`
}

// Fault is an injected fault as it really happened.
type Fault struct {
	Kind string `json:"kind"`
	// Label is short enough for a legend: "kill node 1".
	Label      string  `json:"label"`
	FromMS     float64 `json:"from_ms"`
	ToMS       float64 `json:"to_ms"`
	TookEffect bool    `json:"took_effect"`
	// Evidence says what showed that the fault took effect, or why it did not.
	Evidence string `json:"evidence"`
}

// Failover splits the time from a fault until the cluster had made up for it.
type Failover struct {
	Fault     string `json:"fault"`
	Node      int    `json:"node"`
	Recovered int64  `json:"recovered"`
	// DetectionMS runs from the fault until the node's fires were first requeued.
	DetectionMS float64 `json:"detection_ms"`
	// TakeoverMS runs from there until the first of them started again.
	TakeoverMS float64 `json:"takeover_ms"`
	// CatchUpMS runs from there until the last of them had started.
	CatchUpMS float64 `json:"catch_up_ms"`
}

// NodeShare is one node's part of the work.
type NodeShare struct {
	Node   int     `json:"node"`
	Starts int64   `json:"starts"`
	Share  float64 `json:"share"`
}

// Environment records the conditions that the figures hold under.
type Environment struct {
	Version  string    `json:"qbench_version"`
	Started  string    `json:"started"`
	Machine  string    `json:"machine"`
	Database Database  `json:"database"`
	Indexes  []string  `json:"indexes"`
	Settings []Setting `json:"settings"`
}

// Database describes the server under test.
type Database struct {
	Kind    string `json:"kind"`
	Version string `json:"version"`
	// Origin says where the server came from, with no credentials.
	Origin  string `json:"origin"`
	Durable bool   `json:"durable"`
	// Durability lists the server settings that decide Durable.
	Durability  []Setting `json:"durability"`
	RoundTripMS float64   `json:"round_trip_ms"`
}

// Setting is a named value, as text.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
