package survey

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

// Forecast counts the fires that are scheduled in each second of a window. It steps through a schedule once,
// however many triggers have it. It leaves calendars aside, so with them its figures are upper bounds.
type Forecast struct {
	// from and to bound the window in epoch milliseconds. to is exclusive.
	from, to int64
	fires    []int64
	// grids counts, for each interval, the triggers with the same first and last fire.
	grids map[int64]map[span]int64
	walls map[[2]string]*wallGroup
}

// span is a first and a last instant, in epoch milliseconds.
type span struct{ first, last int64 }

// wallGroup is the triggers that share a schedule of wall times, and differ only in when they take part.
type wallGroup struct {
	schedule schedule.Schedule
	spans    map[span]int64
}

// NewForecast starts an empty forecast. Both arguments are rounded down to whole seconds.
func NewForecast(from time.Time, window time.Duration) *Forecast {
	seconds := int64(max(window/time.Second, 0))
	return &Forecast{
		from: from.Unix() * 1000, to: (from.Unix() + seconds) * 1000, fires: make([]int64, seconds),
		grids: map[int64]map[span]int64{}, walls: map[[2]string]*wallGroup{},
	}
}

// Add counts a cursor's fires from Next on, leaving out those before the window. Without a schedule, only Next counts.
func (f *Forecast) Add(c schedule.Cursor) {
	if !c.Next.IsZero() && c.Next.UnixMilli() < f.from {
		c.SkipTo(time.UnixMilli(f.from), nil)
	}
	// A misfire rule can put Next between two regular fires, so it is counted apart.
	if !f.count(c.Next, 1) {
		return
	}
	switch s := c.Schedule.(type) {
	case schedule.Simple:
		if c.Advance(nil); !c.Next.IsZero() {
			step, last := s.Interval.Milliseconds(), f.to
			if left := min(int64(s.Repeat-c.Fired), int64(s.Repeat)-c.Next.Sub(c.Start).Milliseconds()/step); s.Repeat != schedule.Forever && left < f.to/step {
				last = c.Next.UnixMilli() + left*step
			}
			f.addGrid(c, step, last)
		}
		return
	case schedule.CalendarInterval:
		if unit, elapsed := elapsedUnits[s.Unit]; elapsed {
			c.Advance(nil)
			f.addGrid(c, int64(s.Interval)*unit.Milliseconds(), f.to)
			return
		}
	case schedule.Cron:
		f.addWall(c, [2]string{s.Expression(), s.Zone()})
		return
	case schedule.DailyTimeInterval:
		if s.MaxFires == 0 {
			f.addWall(c, [2]string{fmt.Sprint(s)})
			return
		}
	}
	for c.Advance(nil); f.count(c.Next, 1); {
		c.Advance(nil)
	}
}

var elapsedUnits = map[schedule.Unit]time.Duration{
	schedule.Millisecond: time.Millisecond, schedule.Second: time.Second, schedule.Minute: time.Minute, schedule.Hour: time.Hour,
}

// count adds fires at a time that is not before the window, and reports whether it is within it.
func (f *Forecast) count(at time.Time, fires int64) bool {
	within := !at.IsZero() && at.UnixMilli() < f.to
	if within {
		f.fires[(at.UnixMilli()-f.from)/1000] += fires
	}
	return within
}

// addGrid adds the fires from Next to last, a step apart.
func (f *Forecast) addGrid(c schedule.Cursor, step, last int64) {
	first := c.Next.UnixMilli()
	if last = min(last, f.to-1); !c.End.IsZero() {
		last = min(last, c.End.UnixMilli()-1)
	}
	if c.Next.IsZero() || last < first {
		return
	}
	fires := span{first, last - (last-first)%step}
	// Up to this many fires are cheaper to count than to remember.
	const few = 32
	if (last-first)/step < few {
		f.stepGrid(fires, step, 1)
		return
	}
	if f.grids[step] == nil {
		f.grids[step] = map[span]int64{}
	}
	f.grids[step][fires]++
}

func (f *Forecast) stepGrid(fires span, step, triggers int64) {
	for at := fires.first; at <= fires.last; at += step {
		f.fires[(at-f.from)/1000] += triggers
	}
}

// settleGrid counts the triggers of one interval. Every so many steps make a whole number of seconds, the stride,
// so it marks where each such series begins and ends, and one running sum fills them all in.
func (f *Forecast) settleGrid(step int64, spans map[span]int64) {
	series := int64(1)
	for series*step%1000 != 0 {
		series++
	}
	stride, seconds := series*step/1000, int64(len(f.fires))
	if int64(len(spans))*((f.to-f.from)/step-series) < seconds {
		for fires, triggers := range spans {
			f.stepGrid(fires, step, triggers)
		}
		return
	}
	changes := make([]int64, seconds+stride)
	for fires, triggers := range spans {
		for at := fires.first; at <= min(fires.last, fires.first+(series-1)*step); at += step {
			second := (at - f.from) / 1000
			changes[second] += triggers
			changes[second+((fires.last-at)/(series*step)+1)*stride] -= triggers
		}
	}
	for second := range seconds {
		f.fires[second] += changes[second]
		changes[second+stride] += changes[second]
	}
}

// addWall adds the fires after Next.
func (f *Forecast) addWall(c schedule.Cursor, key [2]string) {
	part := span{max(c.Next.UnixMilli()+1, c.Start.UnixMilli()), f.to}
	if !c.End.IsZero() {
		part.last = min(part.last, c.End.UnixMilli())
	}
	if part.last < part.first {
		return
	}
	if f.walls[key] == nil {
		f.walls[key] = &wallGroup{c.Schedule, map[span]int64{}}
	}
	f.walls[key].spans[part]++
}

func (f *Forecast) settleWall(group *wallGroup) {
	changes := map[int64]int64{}
	var edges []int64
	for part, triggers := range group.spans {
		changes[part.first] += triggers
		changes[part.last+1] -= triggers
		edges = append(edges, part.first, part.last+1)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	c := schedule.Cursor{Schedule: group.schedule, Start: time.UnixMilli(edges[0])}
	var triggers int64
	for c.Begin(nil); !c.Next.IsZero() && len(edges) > 0; c.Advance(nil) {
		for ; len(edges) > 0 && edges[0] <= c.Next.UnixMilli(); edges = edges[1:] {
			triggers += changes[edges[0]]
		}
		f.count(c.Next, triggers)
	}
}

// From returns the start of the window.
func (f *Forecast) From() time.Time { return time.UnixMilli(f.from).UTC() }

// PerSecond returns the fires in each second of the window.
func (f *Forecast) PerSecond() []int64 {
	for step, spans := range f.grids {
		f.settleGrid(step, spans)
	}
	for _, group := range f.walls {
		f.settleWall(group)
	}
	clear(f.grids)
	clear(f.walls)
	return f.fires
}

// Peak returns the first of the busiest seconds, and its fires.
func (f *Forecast) Peak() (at time.Time, fires int64) {
	at = f.From()
	for second, count := range f.PerSecond() {
		if count > fires {
			at, fires = f.From().Add(time.Duration(second)*time.Second), count
		}
	}
	return at, fires
}
