package result

import "slices"

// Verdict is the one-word outcome of a run or a suite.
type Verdict string

// The verdicts.
const (
	Pass            Verdict = "pass"
	Violated        Verdict = "violation"
	ThresholdMissed Verdict = "threshold"
	Inconclusive    Verdict = "inconclusive"
	Skipped         Verdict = "skipped"
)

// Summarize gives runs their common verdict: the gravest among them.
// A suite in which nothing ran has shown nothing, so it is inconclusive.
func Summarize(runs []Run) Summary {
	summary := Summary{Format: Format, Verdict: Inconclusive, Runs: runs}
	for _, verdict := range []Verdict{Violated, Inconclusive, ThresholdMissed, Pass} {
		if slices.ContainsFunc(runs, func(r Run) bool { return r.Verdict == verdict }) {
			summary.Verdict = verdict
			break
		}
	}
	return summary
}

// Class names a kind of violation.
type Class string

// The violation classes.
const (
	Lost       Class = "lost"
	Doubled    Class = "doubled"
	Early      Class = "early"
	Phantom    Class = "phantom"
	Overlapped Class = "overlapped"
	Stuck      Class = "stuck"
)

// Classes lists every violation class.
func Classes() []Class { return []Class{Lost, Doubled, Early, Phantom, Overlapped, Stuck} }

// Of returns the counter of a violation class, or nil for an unknown class.
func (c *Counts) Of(class Class) *int64 {
	switch class {
	case Lost:
		return &c.Lost
	case Doubled:
		return &c.Doubled
	case Early:
		return &c.Early
	case Phantom:
		return &c.Phantom
	case Overlapped:
		return &c.Overlapped
	case Stuck:
		return &c.Stuck
	}
	return nil
}
