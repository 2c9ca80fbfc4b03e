package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Cron fires at the wall times that match a Quartz cron expression. It is
// immutable; make one with [ParseCron] and compare it with [Equal]. The end
// time is inclusive.
type Cron struct{ spec *cronSpec }

type cronSpec struct {
	cronFields
	expression string
	zoneID     string
	zone       *zone
}

// ParseCron reads an expression of six or seven fields:
//
//	second minute hour day-of-month month day-of-week [year]
//
// Exactly one of the day fields is "?". Weekdays count from 1 for Sunday. The
// zone is a Java id as for [LoadZone]. An error names the field at fault.
func ParseCron(expression, zone string) (Cron, error) {
	spec := &cronSpec{expression: strings.ToUpper(strings.TrimSpace(expression)), zoneID: zoneID(zone)}
	err := spec.parse(spec.expression)
	if err != nil {
		return Cron{}, fmt.Errorf("cron expression %q: %w", expression, err)
	}
	if spec.zone, err = loadZone(zone); err != nil {
		return Cron{}, err
	}
	return Cron{spec}, nil
}

// MustParseCron is like [ParseCron], but panics on an error.
func MustParseCron(expression, zone string) Cron {
	c, err := ParseCron(expression, zone)
	if err != nil {
		panic(err)
	}
	return c
}

// Expression returns the expression in upper case, as Quartz stores it.
func (c Cron) Expression() string {
	if c.spec == nil {
		return ""
	}
	return c.spec.expression
}

// Zone returns the zone's Java id, which is "UTC" if none was given.
func (c Cron) Zone() string {
	if c.spec == nil {
		return zoneID("")
	}
	return c.spec.zoneID
}

// After returns the first fire after t, in the expression's zone, or the zero
// time if there is none.
func (c Cron) After(t time.Time) time.Time {
	if c.spec == nil {
		return time.Time{}
	}
	fire := timeOf(c.spec.from(instantOf(t) + 1))
	if fire.IsZero() {
		return fire
	}
	return fire.In(c.spec.zone.location)
}

func (c Cron) validate() error {
	if c.spec == nil {
		return errors.New("the Cron value is empty: make it with ParseCron")
	}
	return nil
}

// from looks for the first fire in one period of the zone after another.
func (s *cronSpec) from(t int64) int64 {
	// margin is more than any change of offset can move a fire.
	const margin = 2 * dayMs
	for t <= lastInstant {
		p := s.zone.periodAt(t)
		moved := s.movedFrom(t, p)
		fire := s.matchFrom(t+p.offset) - p.offset
		end := p.end
		if s.hours != below(24) {
			end -= p.overlap
		}
		switch {
		case fire < end:
			return min(fire, moved)
		case moved != never:
			return moved
		case t < p.end-margin:
			t = max(p.end, fire-margin)
		default:
			t = p.end
		}
	}
	return never
}

// movedFrom returns the first fire at or after t whose wall time lies in the gap before p.
func (s *cronSpec) movedFrom(t int64, p period) int64 {
	if end := p.start + p.gap; t < end {
		oldOffset := p.offset - p.gap
		if fire := s.matchFrom(t+oldOffset) - oldOffset; fire < end {
			return fire
		}
	}
	return never
}

func (s *cronSpec) describe(p *pattern, day int64) { s.zone.describeDates(p, day, s.matchesDay) }
