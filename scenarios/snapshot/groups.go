package snapshot

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/loadgen"
)

const (
	// mostGroups is what a file should hold, besides one group for each second of the window.
	mostGroups = 1000
	// keptWhole is the number of the largest groups that never lose detail.
	keptWhole = 100
	// fireWeight is the number of idle triggers that count as much as one fire, in the size of a group.
	fireWeight = 100
	// mostInMemory is the number of groups at which they are merged while the triggers are still being read.
	mostInMemory = 50_000
)

// A group is the triggers of one shape.
type group struct {
	// data is the sum over its triggers.
	triggers, data int
	// originals counts the triggers of the tables that it stands for. A dissolved one counts at its first fire only.
	originals int
	// earliest and latest bound the first fires.
	earliest, latest time.Duration
	// These are of a trigger that stands for all, and offsets are its fires within the window.
	cron, zone string
	every      time.Duration
	offsets    []time.Duration
}

// groups sorts any number of triggers into a bounded number of shapes.
type groups struct {
	window
	byShape map[shape]*group
}

func newGroups(w window) *groups { return &groups{w, map[shape]*group{}} }

func (gs *groups) add(t *survey.Trigger) {
	if s, g, regular := gs.observe(t); regular {
		gs.merge(s, g)
	} else {
		gs.dissolve(g)
	}
	if len(gs.byShape) > mostInMemory {
		gs.shrink()
	}
}

func (gs *groups) merge(s shape, g group) {
	into := gs.byShape[s]
	if into == nil {
		gs.byShape[s] = new(g)
		return
	}
	into.triggers, into.originals, into.data = into.triggers+g.triggers, into.originals+g.originals, into.data+g.data
	into.earliest, into.latest = min(into.earliest, g.earliest), max(into.latest, g.latest)
	// Only the longest period is sure to give none of them a further fire.
	into.every = max(into.every, g.every)
}

// dissolve makes a trigger of each of a group's fires.
func (gs *groups) dissolve(g group) {
	for _, at := range g.offsets {
		gs.merge(
			shape{detail: singleFire, kind: loadgen.Simple, first: at.Truncate(time.Second), fires: 1, priority: defaultPriority},
			group{triggers: g.triggers, originals: g.originals, data: g.data, earliest: at, latest: at, every: day})
		g.originals = 0
	}
}

// shrink takes detail from the smallest groups first, and no more than it must.
func (gs *groups) shrink() {
	most := mostGroups + int(gs.length/time.Second)
	for level := exact; level < singleFire && len(gs.byShape) > most; level++ {
		for _, s := range slices.Backward(gs.largestFirst()[keptWhole:]) {
			if len(gs.byShape) <= most || s.detail > level || s.detail == byFlags && s.fires == 0 {
				continue
			}
			g := *gs.byShape[s]
			delete(gs.byShape, s)
			for s.detail <= level && s.detail < byFlags {
				s = s.coarser()
			}
			if level == byFlags && s.fires > 0 {
				gs.dissolve(g)
			} else {
				gs.merge(s, g)
			}
		}
	}
}

// largestFirst orders the shapes by how much they bear on a replay.
func (gs *groups) largestFirst() []shape {
	type sized struct {
		*shape
		size int
	}
	all := make([]sized, 0, len(gs.byShape))
	for s, g := range gs.byShape {
		all = append(all, sized{&s, g.triggers * max(s.fires*fireWeight, 1)})
	}
	slices.SortFunc(all, func(a, b sized) int { return cmp.Compare(b.size, a.size) })
	shapes := make([]shape, len(all))
	for i, s := range all {
		shapes[i] = *s.shape
	}
	return shapes
}

// blurred returns the number of the tables' triggers that have lost more than milliseconds.
func (gs *groups) blurred() (triggers int) {
	for s, g := range gs.byShape {
		if s.detail > toTheSecond {
			triggers += g.originals
		}
	}
	return triggers
}

// load returns the workloads in the order of their first fires. No job has more than mostData bytes.
func (gs *groups) load(o Options, mostData int) (load []loadgen.Workload) {
	gs.shrink()
	var owed float64
	for _, s := range slices.SortedFunc(maps.Keys(gs.byShape), gs.compare) {
		g := gs.byShape[s]
		// What rounding takes from one group goes to the next, so that small ones scale too.
		owed += float64(g.triggers) * o.Scale
		triggers := math.Floor(owed + 0.5)
		if owed -= triggers; triggers < 1 {
			continue
		}
		w := loadgen.Workload{
			Type: s.kind, Triggers: int(triggers), Every: g.every, Cron: g.cron, Zone: g.zone, Data: min(g.data/g.triggers, mostData),
			Nonconcurrent: s.nonconcurrent, Recovery: new(s.recovers), Misfire: s.misfire.String(), Replay: gs.replay(s, g),
		}
		if s.fires > 0 {
			w.Work = o.Work
		}
		if s.priority != defaultPriority {
			w.Priority = new(s.priority)
		}
		load = append(load, w)
	}
	return load
}

func (gs *groups) replay(s shape, g *group) *loadgen.Replay {
	r := &loadgen.Replay{At: g.earliest, Spread: g.latest - g.earliest}
	switch {
	case s.kind == loadgen.Idle:
		return nil
	case s.kind == loadgen.Cron:
		r.From, r.Spread = gs.from.Format(time.RFC3339), 0
	case g.every == 0:
		r.Fires = 1
	}
	if s.ends {
		r.Fires = s.fires
	}
	return r
}

func (gs *groups) compare(a, b shape) int {
	rank := func(s shape) []int {
		g := gs.byShape[s]
		return []int{-min(s.fires, 1), int(g.earliest), -g.triggers, int(g.every), s.priority, int(s.misfire), g.data}
	}
	return cmp.Or(slices.Compare(rank(a), rank(b)), strings.Compare(a.cron+a.zone+string(a.kind), b.cron+b.zone+string(b.kind)))
}
