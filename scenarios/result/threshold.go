package result

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Limit is a scenario's bound on one figure of a run. A duration's Value is in milliseconds.
type Limit struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Phase is empty for the whole run. Else the limit holds in each phase that it names, as "during" or "after kill" do.
	Phase string `json:"phase,omitempty"`
}

var phaseSelector = regexp.MustCompile(`^(steady|before|(during|after)( \S+)*)$`)

// NamesPhases reports whether text has the form of a Limit's Phase.
func NamesPhases(text string) bool { return phaseSelector.MatchString(text) }

// PhasePattern returns the regular expression that NamesPhases matches with.
func PhasePattern() string { return phaseSelector.String() }

// ParseLimit reads a limit as a scenario spells it, such as "lateness_p99" and "500ms".
// A phase goes before the name, as in "during.lateness_p99".
func ParseLimit(name, text string) (limit Limit, err error) {
	limit.Name = name
	if phase, figure, found := strings.CutLast(name, "."); found {
		if limit.Phase, limit.Name = phase, figure; !NamesPhases(limit.Phase) {
			return Limit{}, fmt.Errorf(`unknown phase %q: write steady, before, during or after, or name the fault, as in "during kill node 1"`, limit.Phase)
		}
	}
	figure, err := FigureNamed(limit.Name)
	if err != nil {
		return Limit{}, err
	}
	if limit.Phase != "" && figure.inPhase == nil {
		return Limit{}, fmt.Errorf("%s is measured only for the whole run: a phase has fires_per_second, lateness_* and acquire_*", limit.Name)
	}
	if limit.Value, err = figure.parse(text); err != nil {
		return Limit{}, err
	}
	return limit, nil
}

func (f Figure) parse(text string) (float64, error) {
	switch {
	case f.Unit == UnitMillis:
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			return 0, fmt.Errorf("threshold %s needs a duration such as 500ms, not %q", f.Name, text)
		}
		return Millis(d), nil
	case f.whole:
		count, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return 0, fmt.Errorf("threshold %s needs a whole number of 0 or more, not %q", f.Name, text)
		}
		return float64(count), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number < 0 || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("threshold %s needs a number of 0 or more, not %q", f.Name, text)
	}
	if f.share && number > 1 {
		return 0, fmt.Errorf("threshold %s needs a fraction from 0 to 1, not %q", f.Name, text)
	}
	return number, nil
}

// Check holds a run against the limit. A limit on a figure with no samples, or on a phase that never came, is not met.
func (l Limit) Check(run *Run) Threshold {
	figure, known := figures[l.Name]
	t := Threshold{Name: l.Name, Phase: l.Phase, Unit: figure.Unit, Limit: l.Value, AtLeast: figure.AtLeast}
	switch {
	case known && l.Phase == "":
		return t.holding(figure.Measure(run))
	case figure.inPhase != nil:
		return t.inWorstPhase(run.Phases, figure)
	}
	return t
}

func (t Threshold) holding(measured float64, sampled bool) Threshold {
	t.Measured, t.NoSamples = measured, !sampled
	t.Met = sampled && t.within()
	return t
}

// inWorstPhase does not pass over a phase with no samples: a cluster that stood still has none.
func (t Threshold) inWorstPhase(phases []Phase, figure Figure) Threshold {
	worst := t.holding(0, false)
	for i := range phases {
		if !selects(t.Phase, phases[i].Name) {
			continue
		}
		next := t.holding(figure.inPhase(&phases[i]))
		next.WorstPhase = phases[i].Name
		if next.NoSamples {
			return next
		}
		if worst.NoSamples || (next.Measured < worst.Measured) == t.AtLeast {
			worst = next
		}
	}
	return worst
}

// selects matches the first words of any of a phase's faults: "during kill" selects "during latency 5ms, kill node 1".
func selects(selector, phase string) bool {
	wantedTime, wantedFault, _ := strings.Cut(selector, " ")
	when, faults, _ := strings.Cut(strings.ToLower(phase), " ")
	return when == wantedTime && (wantedFault == "" || slices.ContainsFunc(strings.Split(faults, ", "), func(fault string) bool {
		return strings.HasPrefix(fault+" ", wantedFault+" ")
	}))
}

func (t Threshold) within() bool {
	if t.AtLeast {
		return t.Measured >= t.Limit
	}
	return t.Measured <= t.Limit
}

// Title names the figure, and the phase that it was measured in.
func (t Threshold) Title() string {
	if t.Phase == "" {
		return t.Name
	}
	return fmt.Sprintf("%s in the phase %q", t.Name, cmp.Or(t.WorstPhase, t.Phase))
}

// Reason says in a sentence why the threshold was not met. It is empty if it was.
func (t Threshold) Reason() string {
	amount := func(value float64) string {
		return strings.TrimSpace(strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64) + " " + t.Unit)
	}
	switch {
	case t.Met:
		return ""
	case t.Phase != "" && t.WorstPhase == "":
		return fmt.Sprintf("The run had no phase %q in which to hold %s against its limit of %s.", t.Phase, t.Name, amount(t.Limit))
	case t.NoSamples || t.within():
		return fmt.Sprintf("The run gave no measurement of %s to hold against its limit of %s.", t.Title(), amount(t.Limit))
	case t.AtLeast:
		return fmt.Sprintf("The run's %s was %s, below its floor of %s.", t.Title(), amount(t.Measured), amount(t.Limit))
	default:
		return fmt.Sprintf("The run's %s was %s, above its limit of %s.", t.Title(), amount(t.Measured), amount(t.Limit))
	}
}
