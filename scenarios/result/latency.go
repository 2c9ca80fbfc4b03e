package result

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Percentiles summarises a histogram, in milliseconds.
type Percentiles struct {
	P50   float64 `json:"p50"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	P999  float64 `json:"p999"`
	Max   float64 `json:"max"`
	Count int64   `json:"count"`
}

// Phase is a stretch of a run in which the same faults were active.
// Its times count from the start of the load.
type Phase struct {
	// Name is "steady" in a run with no fault, else such as "before", "during kill node 1", "after kill node 1".
	Name           string      `json:"name"`
	Faulted        bool        `json:"faulted"`
	FromMS         float64     `json:"from_ms"`
	ToMS           float64     `json:"to_ms"`
	FiresPerSecond float64     `json:"fires_per_second"`
	AcquireMS      Percentiles `json:"acquire_ms"`
	LatenessMS     Percentiles `json:"lateness_ms"`

	Acquire  *hdrhistogram.Histogram `json:"-"`
	Lateness *hdrhistogram.Histogram `json:"-"`
}

// Interval is one step of a run's timeline. A run has a few hundred at most, all of one length.
type Interval struct {
	From, To time.Duration
	// Offered counts the occurrences that came due, and Started the starts.
	Offered, Started  int64
	Acquire, Lateness *hdrhistogram.Histogram
}

// Add takes in another interval's counts and samples.
func (i *Interval) Add(other Interval) {
	i.Offered += other.Offered
	i.Started += other.Started
	i.Acquire.Merge(other.Acquire)
	i.Lateness.Merge(other.Lateness)
}

const longestMicros = int64(7 * 24 * time.Hour / time.Microsecond)

// NewHistogram returns an empty histogram of microseconds.
func NewHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, longestMicros, 3) }

// NewCoarseHistogram is NewHistogram with two significant digits, in a seventh of the memory,
// for where a run has hundreds.
func NewCoarseHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, longestMicros, 2) }

// Record adds d to a histogram from NewHistogram, clamped to its range.
func Record(h *hdrhistogram.Histogram, d time.Duration) {
	_ = h.RecordValue(min(max(d.Microseconds(), 0), longestMicros)) // Only a value out of range fails.
}

// PercentilesOf summarises a histogram from NewHistogram.
func PercentilesOf(h *hdrhistogram.Histogram) Percentiles {
	at := func(percentile float64) float64 { return float64(h.ValueAtPercentile(percentile)) / 1000 }
	return Percentiles{P50: at(50), P95: at(95), P99: at(99), P999: at(99.9), Max: at(100), Count: h.TotalCount()}
}

// Millis converts d to the unit of every reported time.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
