// Package compare judges whether one set of repeated runs is worse than another. docs/ci.md explains the rules.
// The JSON names are a contract with scripts: add to them, never rename.
package compare

import "github.com/qbench/qbench/scenarios/result"

// Regression is the verdict that only a comparison has.
const Regression result.Verdict = "regression"

// Comparison is the content of compare.json.
type Comparison struct {
	Format  int            `json:"format"`
	Verdict result.Verdict `json:"verdict"`
	// Old and New are the folders.
	Old       string  `json:"old"`
	New       string  `json:"new"`
	Tolerance float64 `json:"tolerance"`
	// Level is the p-value at or under which a change counts as real, given how many figures gate.
	Level float64 `json:"significance_level"`
	// Reasons are sentences on the comparison as a whole.
	Reasons   []string   `json:"reasons,omitempty"`
	Scenarios []Scenario `json:"scenarios"`
	// Environment lists the conditions that differ. They explain a verdict, and never change it.
	Environment []Difference `json:"environment_differences"`
}

// Scenario compares the repeats of one scenario on one engine.
type Scenario struct {
	Scenario string         `json:"scenario"`
	Engine   string         `json:"engine"`
	Verdict  result.Verdict `json:"verdict"`
	// Reasons say what kept the figures from being judged. A figure's own outcome is in Figures.
	Reasons    []string `json:"reasons,omitempty"`
	Notes      []string `json:"notes,omitempty"`
	OldRepeats int      `json:"old_repeats"`
	NewRepeats int      `json:"new_repeats"`
	Figures    []Figure `json:"figures,omitempty"`
	// Definition lists the scenario keys that differ.
	Definition []Difference `json:"scenario_differences,omitempty"`

	Old []Run `json:"-"`
	New []Run `json:"-"`
}

// Figure compares one figure. All its amounts are in Unit.
type Figure struct {
	Name    string `json:"name"`
	Unit    string `json:"unit"`
	AtLeast bool   `json:"more_is_better,omitempty"`
	// Gates is set if the verdict depends on it.
	Gates   bool     `json:"gates"`
	Outcome Outcome  `json:"outcome"`
	Old     Estimate `json:"old"`
	New     Estimate `json:"new"`
	// Change is the new median minus the old, and Interval is where the true change lies.
	Change   float64   `json:"change"`
	Interval *Interval `json:"change_interval,omitempty"`
	// Allowed is the tolerance as an amount.
	Allowed float64 `json:"allowed"`
	// P is how often chance alone would set two samples this far apart.
	P float64 `json:"p"`
}

// Estimate summarises one side's repeats.
type Estimate struct {
	Median   float64   `json:"median"`
	Interval *Interval `json:"interval,omitempty"`
	// Values are in ascending order.
	Values []float64 `json:"values"`
}

// Interval is a confidence interval at Confidence. Too few repeats have none.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Outcome says what the repeats show of a figure.
type Outcome string

// The outcomes.
const (
	// Worse and Better are significant changes beyond the tolerance.
	Worse  Outcome = "worse"
	Better Outcome = "better"
	// Within means that a worsening beyond the tolerance is ruled out.
	Within Outcome = "within"
	// Unclear means that such a worsening is neither shown nor ruled out.
	Unclear Outcome = "unclear"
	// Unmeasured means that some runs lack the figure.
	Unmeasured Outcome = "unmeasured"
	// Unjudged is for the figures of a scenario that cannot be compared.
	Unjudged Outcome = "unjudged"
)

// Difference is a named value on each side. It is empty on a side that lacks it.
type Difference struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}
