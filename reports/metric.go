package reports

import (
	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/qbench/qbench/scenarios/result"
)

// metric is a duration that runs record in histograms of microseconds.
type metric struct {
	// stem begins the names of its files.
	stem       string
	title      string
	meaning    string
	ofPhase    func(result.Phase) *hdrhistogram.Histogram
	ofInterval func(result.Interval) *hdrhistogram.Histogram
}

var metrics = []metric{
	{
		stem:       "acquire",
		title:      "Acquire latency",
		meaning:    "How long a node took to claim due triggers",
		ofPhase:    func(p result.Phase) *hdrhistogram.Histogram { return p.Acquire },
		ofInterval: func(i result.Interval) *hdrhistogram.Histogram { return i.Acquire },
	},
	{
		stem:       "lateness",
		title:      "Lateness",
		meaning:    "How long after its scheduled time a job started",
		ofPhase:    func(p result.Phase) *hdrhistogram.Histogram { return p.Lateness },
		ofInterval: func(i result.Interval) *hdrhistogram.Histogram { return i.Lateness },
	},
}

func isEmpty(h *hdrhistogram.Histogram) bool { return h == nil || h.TotalCount() == 0 }

func microsToMS(micros int64) float64 { return float64(micros) / 1000 }
