package reports

import (
	"strings"

	"github.com/qbench/qbench/scenarios/result"
)

func amount(v float64, unit string) string {
	return oneLine(strings.TrimSpace(decimal(v, 3) + " " + unit))
}

// thresholdLimit writes "≤ 500 ms".
func thresholdLimit(t result.Threshold) string {
	if t.AtLeast {
		return "≥ " + amount(t.Limit, t.Unit)
	}
	return "≤ " + amount(t.Limit, t.Unit)
}

func thresholdMeasured(t result.Threshold) string {
	if t.NoSamples {
		return "no samples"
	}
	return amount(t.Measured, t.Unit)
}

func thresholdOutcome(t result.Threshold) string {
	if t.Met {
		return "met"
	}
	return "missed"
}
