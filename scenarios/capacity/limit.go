package capacity

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qbench/qbench/scenarios/result"
)

// Shares from which a resource counts as used up.
const (
	fullWorkers, fullCPU, oftenThrottled = 0.8, 0.9, 0.25
	oftenLocked, oftenClaiming           = 0.5, 0.4
)

// A claim that takes no more round trips than this, for itself and for each that waits beside it, waits on the network.
const roundTripsInClaim, remoteMS = 10, 0.5

// missesAbove returns the probes at higher rates that were shown not to hold, from the lowest up.
func missesAbove(probes []result.Probe, rate float64) (misses []result.Probe) {
	for _, p := range probes {
		missed := p.Overloaded || p.Verdict == result.ThresholdMissed || p.Verdict == result.Violated
		if missed && p.Offered > rate && (p.Stage == result.Searching || p.Stage == result.Confirming) {
			misses = append(misses, p)
		}
	}
	slices.SortStableFunc(misses, func(a, b result.Probe) int { return cmp.Compare(a.Offered, b.Offered) })
	return misses
}

// witness returns the first miss whose backlog grew, or else the first, or nil.
func witness(misses []result.Probe) *result.Probe {
	if len(misses) == 0 {
		return nil
	}
	return &misses[max(slices.IndexFunc(misses, func(p result.Probe) bool { return p.Overloaded }), 0)]
}

// whatRanOut names the resource, and gives the measurements in a sentence. ceiling is the most that the workers can do.
func whatRanOut(p *result.Probe, ceiling, roundTripMS float64) (result.Resource, string) {
	if p == nil {
		return result.Harness, "No probe at a higher rate was shown to miss the goal."
	}
	u := p.Usage
	locks, lockText := result.Locks{}, "lock waits could not be measured"
	if u.Locks != nil {
		locks, lockText = *u.Locks, fmt.Sprintf("a statement waited for a lock %.0f%% of the time", 100*u.Locks.Share)
	}
	evidence := fmt.Sprintf("Offered %.0f a second, it started %.0f: workers were %.0f%% busy, nodes spent %.0f%% of their time in claims "+
		"(median %.3g ms), %s, and this machine's CPU was %.0f%% busy", p.Offered, p.FiresPerSecond, 100*u.Workers, 100*u.Claiming, p.AcquireMS.P50, lockText, 100*u.CPU)
	if u.Throttled > 0 {
		evidence += fmt.Sprintf(", with its quota used up in %.0f%% of periods", 100*u.Throttled)
	}
	evidence += "."

	switch {
	// A starved processor also keeps jobs running, so only their planned lengths put the workers before it.
	case p.FiresPerSecond >= fullWorkers*ceiling:
		return result.Workers, evidence
	case u.Throttled >= oftenThrottled:
		return result.CPUQuota, evidence
	case u.CPU >= fullCPU:
		return result.CPU, evidence
	case u.Workers >= fullWorkers:
		return result.Workers, evidence
	case roundTripMS >= remoteMS && p.AcquireMS.Count > 0 && p.AcquireMS.P50 <= roundTripsInClaim*roundTripMS*(1+locks.Waiting):
		return result.Network, evidence
	case locks.Share >= oftenLocked:
		return result.LockWaits, evidence
	case u.Claiming >= oftenClaiming:
		return result.ClaimPath, evidence
	}
	return result.Unknown, evidence
}

// isHarness reports whether the resource is qbench's, so that the cluster could do more elsewhere.
func isHarness(r result.Resource) bool {
	return r == result.Harness || r == result.CPU || r == result.CPUQuota
}
