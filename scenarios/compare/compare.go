package compare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

// Options say what counts as a regression.
type Options struct {
	// Tolerance is the worsening to allow, as a fraction of the old median.
	Tolerance float64
	// Gates names the figures that decide the verdict.
	Gates []string
}

// Sides judges the runs of after against those of before. Only bad options are an error.
func Sides(before, after Side, options Options) (Comparison, error) {
	if len(options.Gates) == 0 {
		return Comparison{}, errors.New("name at least one figure")
	}
	figures, err := figuresFor(options.Gates)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{
		Format: result.Format, Old: before.Dir, New: after.Dir, Tolerance: options.Tolerance,
		Scenarios: pair(before.Runs, after.Runs), Environment: []Difference{},
	}
	var gating []string
	for i := range c.Scenarios {
		s := &c.Scenarios[i]
		s.screen()
		s.measure(figures, options)
		c.noteEnvironment(s)
		for _, f := range s.Figures {
			if f.Gates && s.Verdict == "" {
				gating = append(gating, f.Name)
			}
		}
	}
	// Bonferroni's correction. A pass needs none, since every figure must earn it.
	c.Level = falseAlarms / float64(max(len(gating), 1))
	for i := range c.Scenarios {
		if s := &c.Scenarios[i]; s.Verdict == "" {
			s.judge(c.Level, options.Tolerance)
		}
	}
	c.conclude(options.Gates, gating)
	return c, nil
}

// pair groups the runs by scenario and engine.
func pair(before, after []Run) (pairs []Scenario) {
	for i, run := range slices.Concat(after, before) {
		at := slices.IndexFunc(pairs, func(s Scenario) bool { return s.Scenario == run.Scenario && s.Engine == run.Engine })
		if at < 0 {
			at, pairs = len(pairs), append(pairs, Scenario{Scenario: run.Scenario, Engine: run.Engine})
		}
		switch s := &pairs[at]; {
		case run.Verdict == result.Skipped:
		case i < len(after):
			s.New = append(s.New, run)
		default:
			s.Old = append(s.Old, run)
		}
	}
	return pairs
}

// screen gives a verdict to a scenario whose figures cannot be judged.
func (s *Scenario) screen() {
	s.OldRepeats, s.NewRepeats = len(s.Old), len(s.New)
	if s.OldRepeats+s.NewRepeats == 0 {
		s.Verdict, s.Reasons = result.Skipped, []string{"It was skipped, so it is not compared."}
		return
	}
	s.screenRuns("NEW", s.New)
	s.screenRuns("OLD", s.Old)
	s.screenDefinitions()
	switch {
	case slices.ContainsFunc(s.New, func(r Run) bool { return r.Verdict == result.Violated }):
		s.Verdict = result.Violated
	case len(s.Reasons) > 0:
		s.Verdict = result.Inconclusive
	}
}

func (s *Scenario) screenRuns(side string, runs []Run) {
	if len(runs) == 0 {
		s.Reasons = append(s.Reasons, side+" did not run it on this engine.")
	}
	var seen []result.Verdict
	for _, run := range runs {
		if run.Verdict == result.Pass || slices.Contains(seen, run.Verdict) {
			continue
		}
		seen = append(seen, run.Verdict)
		alike := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Verdict != run.Verdict })
		sentence := strings.TrimSpace(fmt.Sprintf("In %s, %d of %d runs had the verdict %q, such as %s. %s",
			side, len(alike), len(runs), run.Verdict, run.Dir, strings.Join(run.Reasons, " ")))
		// A missed threshold leaves the measurements sound, and qbench run has failed on it already.
		if run.Verdict == result.ThresholdMissed {
			s.Notes = append(s.Notes, sentence)
		} else {
			s.Reasons = append(s.Reasons, sentence)
		}
	}
}

func (s *Scenario) screenDefinitions() {
	runs := slices.Concat(s.Old, s.New)
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.unreadable != nil }); i >= 0 {
		s.Reasons = append(s.Reasons, fmt.Sprintf("There is no telling whether the scenario is the same: %v.", runs[i].unreadable))
		return
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return !maps.Equal(r.definition, runs[0].definition) }) {
		s.Reasons = append(s.Reasons, "Its runs are of different scenarios.")
		s.Definition = differences(s.Old, s.New, func(r Run) map[string]string { return r.definition })
	}
}

func (s *Scenario) judge(level, tolerance float64) {
	if !enoughRepeats(s.OldRepeats, s.NewRepeats, level) {
		s.Verdict = result.Inconclusive
		s.Reasons = append(s.Reasons, fmt.Sprintf("There are too few repeats, %d in OLD and %d in NEW: run both with --repeat %d or more.",
			s.OldRepeats, s.NewRepeats, repeatsNeeded(level)))
		return
	}
	for i := range s.Figures {
		s.Figures[i].Outcome = s.Figures[i].outcome(s.OldRepeats+s.NewRepeats, level)
	}
	s.excuseSmallerBatches(level, tolerance)
	var gating []Outcome
	for _, f := range s.Figures {
		if f.Gates {
			gating = append(gating, f.Outcome)
		}
	}
	switch {
	case len(gating) == 0:
		s.Verdict, s.Reasons = result.Skipped, []string{"It measures none of the figures that gate."}
	case slices.Contains(gating, Worse):
		s.Verdict = Regression
	case slices.Contains(gating, Unclear) || slices.Contains(gating, Unmeasured):
		s.Verdict = result.Inconclusive
	case s.sharesRuns():
		s.Verdict, s.Reasons = result.Inconclusive, []string{"OLD and NEW hold some of the very same runs, which hide any change."}
	default:
		s.Verdict = result.Pass
	}
}

// conclude lets a regression outrank a doubt: noise in one figure takes nothing from the proof in another.
func (c *Comparison) conclude(wanted, gating []string) {
	c.Verdict = result.Inconclusive
	for _, verdict := range []result.Verdict{result.Violated, Regression, result.Inconclusive, result.Pass} {
		if slices.ContainsFunc(c.Scenarios, func(s Scenario) bool { return s.Verdict == verdict }) {
			c.Verdict = verdict
			break
		}
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(gating, name) })
	if c.Verdict == result.Pass && len(missing) > 0 {
		c.Verdict = result.Inconclusive
		c.Reasons = append(c.Reasons, fmt.Sprintf("No run measured %s: choose the figures with --gate.", strings.Join(missing, " or ")))
	}
}

func (s *Scenario) sharesRuns() bool {
	return slices.ContainsFunc(s.Old, func(a Run) bool {
		return slices.ContainsFunc(s.New, func(b Run) bool {
			return a.Environment.Started == b.Environment.Started && a.LatenessMS == b.LatenessMS && a.AcquireMS == b.AcquireMS
		})
	})
}
