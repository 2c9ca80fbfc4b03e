package result

import (
	"maps"
	"slices"
)

// FigureNames lists the names that FigureNamed knows, in order.
func FigureNames() []string { return slices.Sorted(maps.Keys(figures)) }

// PhasePattern returns the regular expression that NamesPhases matches with.
func PhasePattern() string { return phaseSelector.String() }
