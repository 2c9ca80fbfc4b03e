package config

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/quartzconfig"
)

// setting is a key under its full name, whether or not the files have it.
type setting struct {
	quartzconfig.Setting
	name string
}

func (s setting) absent() bool  { return s.State == quartzconfig.Unset }
func (s setting) unknown() bool { return s.State == quartzconfig.Unknown }
func (s setting) isTrue() bool  { return strings.EqualFold(s.Value, "true") }

// number returns the value, or the default of a key without one. It is false for what is not a whole number.
func (s setting) number(byDefault int) (int, bool) {
	n, err := strconv.ParseInt(cmp.Or(s.Value, strconv.Itoa(byDefault)), 10, 32)
	return int(n), err == nil
}

// check is one rule at work.
type check struct {
	*application
	rule   doctor.Rule
	report *doctor.Report
}

func (c *check) found(severity doctor.Severity, s setting, fix, format string, args ...any) {
	c.report.Findings = append(c.report.Findings, doctor.Finding{
		Rule: c.rule.ID, Severity: severity, Subject: s.name, Where: s.Place(), Message: fmt.Sprintf(format, args...), Fix: fix,
	})
}

// skip lists the rule as unchecked. The severity is the worst that it could have reported.
func (c *check) skip(worst doctor.Severity, s setting, reason string) {
	c.report.Unchecked = append(c.report.Unchecked, doctor.Unchecked{
		Rule: c.rule.ID, Subject: s.name, Reason: reason, CouldBeError: worst == doctor.Error,
	})
}

// resolved tells that no placeholder hides one of the settings, and otherwise lists the rule as unchecked.
func (c *check) resolved(settings ...setting) bool {
	for _, s := range settings {
		if s.unknown() {
			c.skip(c.rule.Worst, s, needsValue(s))
			return false
		}
	}
	return true
}

func needsValue(s setting) string {
	return "It needs " + s.Missing + ", which has no value; give one with --env-file."
}

const setElsewhere = "It is not set, and the files look partial, so code or another file may set it; give the rest with a further --config."

// decided is resolved, but also takes a key that partial files lack for unknown.
func (c *check) decided(settings ...setting) bool {
	for _, s := range settings {
		if s.absent() && !c.whole {
			c.skip(c.rule.Worst, s, setElsewhere)
			return false
		}
	}
	return c.resolved(settings...)
}

func (c *check) set(s setting, value string) string { return c.files.Line(s.name, value) }

func remove(s setting) string { return "Remove " + s.name + "." }
