package result

// Capacity is the summary.json of qbench capacity. Its rates are fires a second.
type Capacity struct {
	Format   int     `json:"format"`
	Verdict  Verdict `json:"verdict"`
	Scenario string  `json:"scenario"`
	Seed     uint64  `json:"seed"`
	Goal     []Limit `json:"goal"`
	// MaxFiresPerSecond and LowerBound are those of the best configuration.
	MaxFiresPerSecond float64 `json:"max_fires_per_second"`
	LowerBound        bool    `json:"lower_bound"`
	// Reasons say, in whole sentences, why the verdict is not a pass.
	Reasons        []string        `json:"reasons,omitempty"`
	Need           *Need           `json:"need,omitempty"`
	Configurations []Configuration `json:"configurations"`
	TookMS         float64         `json:"took_ms"`
}

// Best returns the first of the configurations with the highest rate, or nil if there is none.
func (c Capacity) Best() (best *Configuration) {
	for i := range c.Configurations {
		if best == nil || c.Configurations[i].MaxFiresPerSecond > best.MaxFiresPerSecond {
			best = &c.Configurations[i]
		}
	}
	return best
}

// Need says which configurations carry a required rate.
type Need struct {
	FiresPerSecond float64 `json:"fires_per_second"`
	// Headroom is the fraction by which a configuration must exceed the rate.
	Headroom float64 `json:"headroom"`
	// Smallest and SmallestWithNodeLost are names of configurations, or empty where none will do.
	Smallest             string `json:"smallest"`
	SmallestWithNodeLost string `json:"smallest_with_node_lost"`
}

// Target is the rate with its headroom.
func (n Need) Target() float64 { return n.FiresPerSecond * (1 + n.Headroom) }

// Configuration is what the search found for one engine and one value of each swept key.
type Configuration struct {
	Name    string    `json:"name"`
	Engine  string    `json:"engine"`
	Swept   []Setting `json:"swept,omitempty"`
	Nodes   int       `json:"nodes"`
	Workers int       `json:"workers"`

	// MaxFiresPerSecond is the highest rate that held in a confirming run, or zero.
	MaxFiresPerSecond float64 `json:"max_fires_per_second"`
	// LowerBound is set if the harness or its machine ended the search, and not the cluster.
	LowerBound bool `json:"lower_bound"`
	// Limit is what ran out, and Evidence a sentence with the measurements that show it.
	Limit    Resource `json:"limit"`
	Evidence string   `json:"evidence"`
	// RoundTripMS is the time to the database and back when idle, plus any latency added throughout.
	RoundTripMS float64 `json:"round_trip_ms"`

	BurstWithinGoal             *Burst  `json:"burst_within_goal,omitempty"`
	BurstWithinMisfireThreshold *Burst  `json:"burst_within_misfire_threshold,omitempty"`
	MisfireThresholdMS          float64 `json:"misfire_threshold_ms"`

	// Scenarios are files for qbench run, at 80%, 100% and 150% of the rate, relative to the output folder.
	Scenarios   []string    `json:"scenarios,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
	Probes      []Probe     `json:"probes"`
	Environment Environment `json:"environment"`
}

// Burst is a number of triggers that are due at one instant.
type Burst struct {
	Triggers int64 `json:"triggers"`
	// Estimated is set if it is scaled from the pace of a burst of another size.
	Estimated bool `json:"estimated"`
}

// Resource is something that can run out.
type Resource string

// The resources.
const (
	Workers   Resource = "workers"
	ClaimPath Resource = "claim-path"
	LockWaits Resource = "lock-waits"
	Network   Resource = "network"
	CPU       Resource = "cpu"
	CPUQuota  Resource = "cpu-quota"
	// Harness means that no probe above the answer was shown to miss.
	Harness Resource = "harness"
	// Unknown means that a probe missed with nothing saturated.
	Unknown Resource = "unknown"
)

// Stage says what a probe was for.
type Stage string

// The stages.
const (
	Searching  Stage = "search"
	Confirming Stage = "confirm"
	Bursting   Stage = "burst"
	NodeLost   Stage = "node-lost"
)

// Probe is one run of a search.
type Probe struct {
	Stage Stage `json:"stage"`
	// Offered is a rate, lowered to the one that came due if that was less, or the size of a burst.
	Offered    float64 `json:"offered"`
	DurationMS float64 `json:"duration_ms"`
	// Verdict is a pass only if the probe held.
	Verdict Verdict  `json:"verdict"`
	Reasons []string `json:"reasons,omitempty"`
	// Notes are its run's, if that had a violation. They may name the setting that prevents it.
	Notes []string `json:"notes,omitempty"`
	// Overloaded is set if its backlog grew.
	Overloaded bool `json:"overloaded"`
	// Folder has its evidence, if that was kept.
	Folder string `json:"folder,omitempty"`

	FiresPerSecond float64     `json:"fires_per_second"`
	LatenessMS     Percentiles `json:"lateness_ms"`
	AcquireMS      Percentiles `json:"acquire_ms"`
	Counts         Counts      `json:"counts"`
	Usage          Usage       `json:"usage"`
}

// Usage says how busy each resource was during a load, from 0 to 1.
type Usage struct {
	// Workers is the share of workers that were in a job.
	Workers float64 `json:"workers"`
	// Claiming is the share of its time that a node spent in claims.
	Claiming float64 `json:"claiming"`
	// CPU is the share of the machine's processor time that any program used.
	CPU float64 `json:"cpu"`
	// Throttled is the share of scheduling periods in which the CPU quota ran out.
	Throttled float64 `json:"throttled"`
	// Locks is nil where the database does not show them.
	Locks *Locks `json:"locks,omitempty"`
}

// Locks describes the statements on a run's tables that waited for a lock.
type Locks struct {
	// Share is the share of the time in which any waited, and Waiting their mean number.
	Share   float64 `json:"share"`
	Waiting float64 `json:"waiting"`
}
