package doctor

import (
	"cmp"
	"slices"
)

// Severities lists them, the worst first.
func Severities() []Severity { return []Severity{Error, Warning, Info} }

func (s Severity) rank() int { return slices.Index(Severities(), s) }

// Combine makes one report of several, with the worst findings first, and without the rules that are ignored.
func Combine(ignored []string, parts ...Report) Report {
	all := Report{Findings: []Finding{}, Unchecked: []Unchecked{}} // Scripts iterate over them.
	for _, part := range parts {
		all.Findings, all.Unchecked = append(all.Findings, part.Findings...), append(all.Unchecked, part.Unchecked...)
		all.Figures, all.Notes = append(all.Figures, part.Figures...), append(all.Notes, part.Notes...)
		all.Database = cmp.Or(all.Database, part.Database)
	}
	all.Findings = slices.DeleteFunc(all.Findings, func(f Finding) bool { return slices.Contains(ignored, f.Rule) })
	all.Unchecked = slices.DeleteFunc(all.Unchecked, func(u Unchecked) bool { return slices.Contains(ignored, u.Rule) })
	slices.SortStableFunc(all.Findings, func(a, b Finding) int { return cmp.Compare(a.Severity.rank(), b.Severity.rank()) })
	return all
}

// Count returns the number of findings of a severity.
func (r Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Fails tells that a finding is at least as bad as the severity.
func (r Report) Fails(on Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity.rank() <= on.rank() })
}

// Undecided tells that an unchecked rule could have been at least as bad as the severity.
func (r Report) Undecided(on Severity) bool {
	return r.Doubts() > 0 || on != Error && len(r.Unchecked) > 0
}

// Doubts counts the unchecked rules that could have been errors.
func (r Report) Doubts() (n int) {
	for _, u := range r.Unchecked {
		if u.CouldBeError {
			n++
		}
	}
	return n
}
