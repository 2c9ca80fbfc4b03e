package result

// Resources says what a run cost.
type Resources struct {
	// LoadingMS is the time that it took to store the triggers that exist before the load.
	LoadingMS float64 `json:"loading_ms"`
	// HarnessCPU is the share of the machine's processor time that qbench's own process used during the load.
	HarnessCPU float64 `json:"harness_cpu"`
	// NodeMemoryMB is the most resident memory that one node was seen with, and NodeMemoryByTenthMB that in each tenth of the load.
	NodeMemoryMB        float64   `json:"node_memory_mb"`
	NodeMemoryByTenthMB []float64 `json:"node_memory_by_tenth_mb,omitempty"`
}

// Megabytes converts to the unit of every reported size: millions of bytes, to one decimal.
func Megabytes(bytes uint64) float64 { return float64(bytes/1e5) / 10 }
