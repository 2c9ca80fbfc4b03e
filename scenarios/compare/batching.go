package compare

import (
	"slices"

	"github.com/qbench/qbench/scenarios/result"
)

// excuseSmallerBatches keeps a speed-up from reading as a regression. Faster claims each find fewer fires due,
// so an engine that batches sends more statements for each fire, though no more for each claim.
// Claims that were cut smaller are faster too, but take longer for each fire.
func (s *Scenario) excuseSmallerBatches(level, tolerance float64) {
	find := func(name string) *Figure {
		if i := slices.IndexFunc(s.Figures, func(f Figure) bool { return f.Name == name }); i >= 0 {
			return &s.Figures[i]
		}
		return &Figure{}
	}
	statements, acquire := find("statements_per_fire"), find("acquire_p50")
	rose := statements.Outcome == Worse || statements.Outcome == Unclear
	faster := acquire.Gates && acquire.Interval != nil && acquire.Interval.High < 0
	if !statements.Gates || !rose || !faster {
		return
	}
	holds := func(measure func(r *result.Run, firesPerClaim float64) float64) bool {
		of := func(r *result.Run) (float64, bool) {
			return measure(r, float64(r.LatenessMS.Count)/float64(r.AcquireMS.Count)), r.AcquireMS.Count > 0 && r.LatenessMS.Count > 0
		}
		f := figureOf(valuesOf(s.Old, of), valuesOf(s.New, of), tolerance)
		outcome := f.outcome(s.OldRepeats+s.NewRepeats, level)
		return outcome == Within || outcome == Better
	}
	statementsPerClaim := func(r *result.Run, firesPerClaim float64) float64 { return r.StatementsPerFire * firesPerClaim }
	claimTimePerFire := func(r *result.Run, firesPerClaim float64) float64 { return r.AcquireMS.P50 / firesPerClaim }
	if holds(statementsPerClaim) && holds(claimTimePerFire) {
		statements.Gates = false
		s.Notes = append(s.Notes, "Claims became faster and so smaller, with statements per claim and claim time per fire within the tolerance. "+
			"So statements_per_fire does not gate.")
	}
}
