package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// completionGrace is how long after a job's end its completion may still be uncommitted, where the journal does not say.
const completionGrace = time.Second

// A process is one life of a node, with the faults that hit it.
type process struct {
	journal.Process
	instance instanceID
	// whole is set if its journal was read to the end, so that what it lacks did not happen.
	whole bool
	// tellsLapses is set if it kept its lease except where lapses says otherwise.
	tellsLapses bool
	// claimed is set once a claim of its has gone through, even an empty one.
	claimed bool
	// These are moments in its journal, in order: of good check-ins, and of lapses.
	checkins, lapses []time.Duration
	// disturbances are in the order in which they began.
	disturbances []disturbance
}

// A disturbance is a fault as one process met it.
type disturbance struct {
	*journal.Fault
	// over is when it stopped acting on the process.
	over time.Duration
	// since is when the unbroken chain of disturbances that led up to it began.
	since time.Duration
	// lingers is the last moment at which a claim can still be undone by it: a lease after it was over.
	lingers time.Duration
	// tells is when it will have acted for long enough to end a lease, which was partly spent when it began.
	tells time.Duration
	// completed is the moment before which every run that ended was known to be completed when the fault began.
	completed time.Duration
}

func (p *process) noteCompleted(entry *journal.Entry) {
	for i := range p.disturbances {
		if d := &p.disturbances[i]; entry.At <= d.From {
			d.completed = max(d.completed, entry.Until)
		}
	}
}

// endsLease reports whether the fault can cost a node its fires.
func (d *disturbance) endsLease() bool { return d.Impact != journal.Slows }

func newProcesses(record *journal.Record) ([]process, error) {
	if len(record.Processes) > math.MaxUint16 {
		return nil, fmt.Errorf("%d processes are more than the %d that can be checked", len(record.Processes), math.MaxUint16)
	}
	faults := make([]*journal.Fault, len(record.Faults))
	for i := range faults {
		faults[i] = &record.Faults[i]
	}
	processes := make([]process, len(record.Processes))
	for i, p := range record.Processes {
		if p.Node < 1 || p.Node > math.MaxUint16 {
			return nil, fmt.Errorf("process %d has the node number %d", i+1, p.Node)
		}
		processes[i] = process{Process: p, disturbances: disturbancesOf(p, faults, record.Lease)}
	}
	return processes, nil
}

func disturbancesOf(p journal.Process, faults []*journal.Fault, lease time.Duration) []disturbance {
	slices.SortStableFunc(faults, func(a, b *journal.Fault) int { return cmp.Compare(a.From, b.From) })
	var disturbances []disturbance
	var since, calmFrom time.Duration
	for _, fault := range faults {
		if !hits(fault, p) {
			continue
		}
		// A calm too short to commit a completion in does not break the chain.
		if len(disturbances) == 0 || fault.From > calmFrom+completionGrace {
			since = fault.From
		}
		over := min(fault.To, p.Exited)
		calmFrom = max(calmFrom, over)
		disturbances = append(disturbances, disturbance{
			Fault: fault, over: over, since: since, lingers: over + lease, tells: fault.From + lease*3/4,
		})
	}
	return disturbances
}

func hits(fault *journal.Fault, p journal.Process) bool {
	if len(fault.Nodes) > 0 && !slices.Contains(fault.Nodes, p.Node) {
		return false
	}
	switch fault.Impact {
	case journal.Kills:
		return p.Exit == journal.Killed && fault.From <= p.Exited && p.Exited <= fault.To
	case journal.Slows, journal.Freezes, journal.CutsOff:
		return fault.From <= p.Exited && p.Started <= fault.To
	default:
		return false
	}
}
