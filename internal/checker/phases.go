package checker

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	// A shorter phase has too few samples to mean anything.
	shortestPhase = 250 * time.Millisecond
	// Beyond this many phases, as in a long soak, their histograms are coarse.
	mostFinePhases = 64
)

// A phase lasts from its own beginning until the next one's.
type phase struct {
	name              string
	faulted           bool
	from              time.Duration
	acquire, lateness *hdrhistogram.Histogram
}

type phases []phase

func newPhases(record *journal.Record) phases {
	changes := []time.Duration{record.Began}
	for _, f := range record.Faults {
		changes = append(changes, max(f.From, record.Began), max(f.To, record.Began))
	}
	slices.Sort(changes)
	changes = slices.Compact(changes)
	newHistogram := result.NewHistogram
	if len(changes) > mostFinePhases {
		newHistogram = result.NewCoarseHistogram
	}
	all := make(phases, len(changes))
	for i, at := range changes {
		all[i] = phase{from: at - record.Began, acquire: newHistogram(), lateness: newHistogram()}
		all[i].name, all[i].faulted = phaseName(record.Faults, at)
	}
	return all
}

func phaseName(faults []journal.Fault, at time.Duration) (name string, faulted bool) {
	var active []string
	var lastOver *journal.Fault
	for i, f := range faults {
		switch {
		case f.From > at:
		case at < f.To:
			if !slices.Contains(active, f.Label) {
				active = append(active, f.Label)
			}
		case lastOver == nil || f.To > lastOver.To:
			lastOver = &faults[i]
		}
	}
	switch {
	case len(faults) == 0:
		return "steady", false
	case len(active) > 0:
		return "during " + strings.Join(active, ", "), true
	case lastOver != nil:
		return "after " + lastOver.Label, false
	}
	return "before", false
}

func (p phases) at(since time.Duration) *phase {
	return &p[sort.Search(len(p), func(i int) bool { return p[i].from > since })-1]
}

func (p *phase) absorb(other *phase) {
	p.from = min(p.from, other.from)
	p.acquire.Merge(other.acquire)
	p.lateness.Merge(other.lateness)
}

// end returns when the phase with a given index ends, in a run of the given span.
func (p phases) end(i int, span time.Duration) time.Duration {
	if i+1 < len(p) {
		return min(p[i+1].from, span)
	}
	return span
}

// withoutSlivers merges each short phase into the next, where its effects show, or the last into the one before.
func (p phases) withoutSlivers(span time.Duration) (kept phases) {
	var sliver *phase
	for i := range p {
		current := &p[i]
		short := p.end(i, span)-current.from < shortestPhase
		if sliver != nil {
			current.absorb(sliver)
			sliver = nil
		}
		switch last := len(kept) - 1; {
		case short && p.end(i, span) < span:
			sliver = current
		case last >= 0 && (short || kept[last].name == current.name):
			kept[last].absorb(current)
		default:
			kept = append(kept, *current)
		}
	}
	return kept
}

func (p phases) report(span time.Duration) (reported []result.Phase) {
	kept := p.withoutSlivers(span)
	for i, phase := range kept {
		to := kept.end(i, span)
		reported = append(reported, result.Phase{
			Name: phase.name, Faulted: phase.faulted, FromMS: result.Millis(phase.from), ToMS: result.Millis(to),
			FiresPerSecond: perSecond(phase.lateness.TotalCount(), to-phase.from),
			AcquireMS:      result.PercentilesOf(phase.acquire), LatenessMS: result.PercentilesOf(phase.lateness),
			Acquire: phase.acquire, Lateness: phase.lateness,
		})
	}
	return reported
}
