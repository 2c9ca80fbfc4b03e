package schedule

// nothing is the empty set.
type nothing struct{}

func (nothing) from(int64) int64 { return never }

func (nothing) describe(*pattern, int64) {}

// otherDays is all time outside some local dates.
type otherDays struct {
	zone     *zone
	excluded func(day int64) bool
}

func withoutDays(zoneID string, excluded func(day int64) bool) instants {
	z, err := loadZone(zoneID)
	if err != nil {
		return nothing{}
	}
	return otherDays{zone: z, excluded: excluded}
}

func (d otherDays) from(t int64) int64 {
	if day := dayOf(d.zone.wall(t)); d.excluded(day) {
		return d.zone.reach(t, (day+1)*dayMs)
	}
	return t
}

func (d otherDays) describe(p *pattern, day int64) { d.zone.describeDates(p, day, d.excluded) }

// dailyRange is all time outside a range of each day, or with keep, inside it.
type dailyRange struct {
	zone        *zone
	first, last int64 // since midnight
	keep        bool
}

func (r dailyRange) from(t int64) int64 {
	midnight := dayOf(r.zone.wall(t)) * dayMs
	first, last := r.zone.resolve(midnight+r.first), r.zone.resolve(midnight+r.last)
	tomorrow := r.zone.reach(t, midnight+dayMs)
	switch inside := first <= t && t <= last; {
	case inside == r.keep:
		return t
	case inside:
		return min(last+1, tomorrow)
	case t < first:
		return min(first, tomorrow)
	}
	return tomorrow
}

func (r dailyRange) describe(p *pattern, day int64) { r.zone.describe(p, day) }

// cronMismatches is all time whose wall second does not match an expression.
type cronMismatches struct{ spec *cronSpec }

func (m cronMismatches) from(t int64) int64 {
	return m.spec.zone.reach(t, m.spec.mismatchFrom(m.spec.zone.wall(t)))
}

func (m cronMismatches) describe(p *pattern, day int64) { m.spec.describe(p, day) }
