package checker

import (
	"cmp"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

// A meter takes the run's measurements. It is given moments, and keeps times since the load began.
type meter struct {
	record *journal.Record
	// ended is the last moment of the run.
	ended time.Duration
	// window is the length of the load, or as much of it as ran; span adds the drain up to its last activity.
	window, span time.Duration

	acquire, lateness               *hdrhistogram.Histogram
	phases                          phases
	timeline                        timeline
	startsByNode                    []int64
	startsInWindow, offeredInWindow int64
	statements, checkinFailures     int64
	checkinGap                      time.Duration
}

func newMeter(record *journal.Record) *meter {
	m := &meter{
		record: record, ended: record.Ended, window: record.Duration,
		acquire: result.NewHistogram(), lateness: result.NewHistogram(), phases: newPhases(record),
	}
	nodes := 0
	for _, p := range record.Processes {
		m.ended, nodes = max(m.ended, p.Exited), max(nodes, p.Node)
	}
	m.startsByNode = make([]int64, nodes)
	if interrupted := !record.Audited() || len(record.Problems) > 0; interrupted {
		m.window = min(max(cmp.Or(record.Ended, m.ended)-record.Began, 0), record.Duration)
	}
	m.span = m.window
	return m
}

// active notes activity at a moment, and returns its place on the timeline.
func (m *meter) active(at time.Duration) time.Duration {
	since := max(at-m.record.Began, 0)
	m.span = max(m.span, since+time.Microsecond)
	return since
}

func (m *meter) acquired(at, took time.Duration) {
	since := m.active(at)
	result.Record(m.acquire, took)
	result.Record(m.phases.at(since).acquire, took)
	result.Record(m.timeline.at(since).Acquire, took)
}

func (m *meter) started(node int, at, late time.Duration) {
	since := m.active(at)
	result.Record(m.lateness, late)
	result.Record(m.phases.at(since).lateness, late)
	interval := m.timeline.at(since)
	result.Record(interval.Lateness, late)
	interval.Started++
	m.startsByNode[node-1]++
	if at >= m.record.Began && since < m.window {
		m.startsInWindow++
	}
}

// sent leaves out the statements with which nodes start and wait for the load.
func (m *meter) sent(at time.Duration, statements int64) {
	if at > m.record.Began {
		m.statements += statements
	}
}

// offered counts occurrences, and reports whether they came due before the run ended.
func (m *meter) offered(due time.Duration, occurrences int64) bool {
	if due > m.ended {
		return false
	}
	// Scheduled times are whole milliseconds, and the clock's error should not move one across an interval's edge.
	since := m.active(m.record.Began + (due - m.record.Began).Round(time.Millisecond))
	m.timeline.at(since).Offered += occurrences
	if since < m.window {
		m.offeredInWindow += occurrences
	}
	return true
}

func (m *meter) starts() int64 { return m.lateness.TotalCount() }

func (m *meter) report(run *result.Run) {
	run.DurationMS = result.Millis(m.window)
	run.FiresPerSecond = perSecond(m.startsInWindow, m.window)
	run.OfferedPerSecond = perSecond(m.offeredInWindow, m.window)
	if m.starts() > 0 {
		run.StatementsPerFire = float64(m.statements) / float64(m.starts())
	}
	run.AcquireMS, run.LatenessMS = result.PercentilesOf(m.acquire), result.PercentilesOf(m.lateness)
	run.CheckinFailures, run.CheckinGapMS = m.checkinFailures, result.Millis(m.checkinGap)
	run.Phases, run.Timeline = m.phases.report(m.span), m.timeline.report(m.span)
	for i, starts := range m.startsByNode {
		run.Nodes = append(run.Nodes, result.NodeShare{Node: i + 1, Starts: starts, Share: float64(starts) / float64(max(m.starts(), 1))})
	}
	for _, f := range m.record.Faults {
		run.Faults = append(run.Faults, result.Fault{
			Kind: f.Kind, Label: f.Label, TookEffect: f.TookEffect, Evidence: f.Evidence,
			FromMS: result.Millis(f.From - m.record.Began), ToMS: result.Millis(f.To - m.record.Began),
		})
	}
}

func perSecond(count int64, over time.Duration) float64 {
	if over <= 0 {
		return 0
	}
	return float64(count) / over.Seconds()
}
