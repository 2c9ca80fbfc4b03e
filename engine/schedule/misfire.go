package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Misfire is the rule for a trigger that is found overdue by more than the
// misfire threshold. Quartz numbers its rules differently for each trigger
// type; a Misfire names one by its meaning.
type Misfire int

const (
	// Smart is FireNow, except for a Simple schedule that repeats: then it is
	// Skip if it does so forever, and otherwise NowWithExistingCount.
	Smart Misfire = iota
	// Ignore runs every missed fire, late.
	Ignore
	// FireNow runs one fire now in place of all that were missed. For a Simple
	// schedule that repeats it is NowWithRemainingCount.
	FireNow
	// Skip drops the missed fires and waits for the next. It is Quartz's
	// DO_NOTHING, and for a Simple schedule RESCHEDULE_NEXT_WITH_REMAINING_COUNT.
	Skip
	// NowWithExistingCount starts a Simple schedule again now, with all the
	// fires that have not run.
	NowWithExistingCount
	// NowWithRemainingCount starts a Simple schedule again now, with one fire
	// for all that were missed and those that were not yet due.
	NowWithRemainingCount
	// NextWithExistingCount is Skip for a Simple schedule, without adding the
	// missed fires to Cursor.Fired.
	NextWithExistingCount
)

var (
	misfireNames = []string{
		Smart:                 "smart",
		Ignore:                "ignore",
		FireNow:               "fire-now",
		Skip:                  "skip",
		NowWithExistingCount:  "now-with-existing-count",
		NowWithRemainingCount: "now-with-remaining-count",
		NextWithExistingCount: "next-with-existing-count",
	}
	simpleCodes = []int{
		Smart: 0, Ignore: -1, FireNow: 1, Skip: 4,
		NowWithExistingCount: 2, NowWithRemainingCount: 3, NextWithExistingCount: 5,
	}
	otherCodes = []int{Smart: 0, Ignore: -1, FireNow: 1, Skip: 2}
)

// misfireCodes returns the Quartz code of each rule that a schedule can have.
func misfireCodes(s Schedule) []int {
	if _, ok := s.(Simple); ok {
		return simpleCodes
	}
	return otherCodes
}

// Code returns Quartz's MISFIRE_INSTR for the rule on a trigger with schedule
// s. A rule that s cannot have gives the code of Smart.
func (m Misfire) Code(s Schedule) int {
	if m.validate(s) != nil {
		m = Smart
	}
	return misfireCodes(s)[m]
}

// MisfireFromCode returns the rule that Quartz's MISFIRE_INSTR stands for on a
// trigger with schedule s.
func MisfireFromCode(s Schedule, code int) (Misfire, error) {
	i := slices.Index(misfireCodes(s), code)
	if i < 0 {
		return Smart, fmt.Errorf("misfire instruction %d does not exist for a %T", code, s)
	}
	return Misfire(i), nil
}

// String returns the name that [ParseMisfire] reads.
func (m Misfire) String() string {
	if m < 0 || int(m) >= len(misfireNames) {
		return fmt.Sprintf("Misfire(%d)", int(m))
	}
	return misfireNames[m]
}

// ParseMisfire returns the rule with a name such as "smart", "fire-now" or
// "now-with-existing-count".
func ParseMisfire(text string) (Misfire, error) {
	i := slices.Index(misfireNames, text)
	if i < 0 {
		return Smart, fmt.Errorf("unknown misfire rule %q: use one of %s", text, strings.Join(misfireNames, ", "))
	}
	return Misfire(i), nil
}

func (m Misfire) validate(s Schedule) error {
	if n := len(misfireCodes(s)); m < 0 || int(m) >= n {
		return fmt.Errorf("misfire rule %v does not apply to a %T: use one of %s", m, s, strings.Join(misfireNames[:n], ", "))
	}
	return nil
}

// Misfired applies the cursor's misfire rule to a Next that is overdue at now.
// It does nothing if Next is zero. As in Quartz, a fire that is moved to now
// disregards the calendar, and End too unless a Simple schedule starts again.
func (c *Cursor) Misfired(now time.Time, cal Calendar) {
	if c.Next.IsZero() {
		return
	}
	now = timeOf(instantOf(now))
	simple, isSimple := c.Schedule.(Simple)
	switch rule := c.effectiveRule(); rule {
	case Smart, Ignore:
	case FireNow:
		c.Next = now
	case Skip, NextWithExistingCount:
		missed := c.Next
		c.Next = timeOf(c.fireFrom(instantOf(now)+1, cal))
		if isSimple && rule == Skip && !c.Next.IsZero() {
			c.count(simple.stepsBetween(missed, c.Next))
		}
	case NowWithExistingCount:
		c.restart(simple, now, 0)
	case NowWithRemainingCount:
		c.restart(simple, now, simple.stepsBetween(c.Next, now))
	}
}

// effectiveRule resolves the rules that stand for another.
func (c *Cursor) effectiveRule() Misfire {
	rule := c.Misfire
	if rule.validate(c.Schedule) != nil {
		rule = Smart
	}
	simple, _ := c.Schedule.(Simple)
	switch {
	case rule == Smart && simple.Repeat == 0:
		return FireNow
	case rule == Smart && simple.Repeat == Forever:
		return Skip
	case rule == Smart:
		return NowWithExistingCount
	case rule == FireNow && simple.Repeat != 0:
		return NowWithRemainingCount
	}
	return rule
}

// restart moves a Simple schedule to now, less the fires done and dropped.
func (c *Cursor) restart(s Simple, now time.Time, dropped int64) {
	if s.Repeat > 0 {
		left := max(s.Repeat-max(c.Fired, 0), 0)
		s.Repeat = int(max(int64(left)-dropped, 0))
		c.Schedule, c.Fired = s, 0
	}
	if !c.End.IsZero() && instantOf(c.End) < instantOf(now) {
		c.Next = time.Time{}
		return
	}
	c.Start, c.Next = now, now
}
