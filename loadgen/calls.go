package loadgen

import (
	"iter"
	"slices"
	"time"
)

// Op is an operation of the scheduler's API.
type Op string

// The operations.
const (
	Schedule   Op = "schedule"
	Unschedule Op = "unschedule"
	Pause      Op = "pause"
	Resume     Op = "resume"
)

// Call is an API call to make during the run. Trigger is set for Schedule and Unschedule.
type Call struct {
	// At counts from the start of the load.
	At      time.Duration
	Op      Op
	Trigger int
	Group   string
}

// lane yields calls in time order, then false.
type lane func() (Call, bool)

// Calls yields the run's API calls in time order. A trigger is never unscheduled before it is scheduled.
func (p *Plan) Calls() iter.Seq[Call] {
	return func(yield func(Call) bool) {
		type head struct {
			call Call
			rest lane
		}
		var heads []head
		for i := range p.groups {
			for _, lane := range p.groups[i].lanes() {
				if call, ok := lane(); ok {
					heads = append(heads, head{call, lane})
				}
			}
		}
		for len(heads) > 0 {
			first := 0
			for i := range heads {
				if heads[i].call.At < heads[first].call.At {
					first = i
				}
			}
			if !yield(heads[first].call) {
				return
			}
			var more bool
			if heads[first].call, more = heads[first].rest(); !more {
				heads = slices.Delete(heads, first, first+1)
			}
		}
	}
}

func (g *group) lanes() []lane {
	var lanes []lane
	if g.Type == Once {
		lanes = append(lanes, g.triggerLane(Schedule, 0, func(int) bool { return true }))
	}
	if g.Type == Once && g.Cancel > 0 {
		// Most cancellations come well in time. The rest race the claim, the last of them at the due time itself.
		var low float64
		for _, timing := range []struct {
			upTo float64
			lead time.Duration
		}{{0.7, g.Delay / 2}, {0.8, 10 * time.Millisecond}, {0.9, 2 * time.Millisecond}, {1, 0}} {
			from := low
			lanes = append(lanes, g.triggerLane(Unschedule, g.Delay-min(timing.lead, g.Delay/2), func(id int) bool {
				when := draw(g.seed, whenCancelled, id)
				return when >= from && when < timing.upTo && draw(g.seed, whetherCancelled, id) < g.Cancel
			}))
			low = timing.upTo
		}
	}
	if g.Pause != nil {
		lanes = append(lanes, g.groupLane(Pause, g.Pause.At), g.groupLane(Resume, g.Pause.At+g.Pause.For))
	}
	return lanes
}

// triggerLane calls op on each chosen trigger, a fixed time after the moment at which it is scheduled.
func (g *group) triggerLane(op Op, after time.Duration, chosen func(id int) bool) lane {
	next := 0
	return func() (Call, bool) {
		for next < g.size {
			n := next
			next++
			if chosen(g.first + n) {
				return Call{At: g.scheduledAt(n/g.siblings()) + after, Op: op, Trigger: g.first + n, Group: g.name}, true
			}
		}
		return Call{}, false
	}
}

func (g *group) groupLane(op Op, at time.Duration) lane {
	made := 0
	return func() (Call, bool) {
		made++
		return Call{At: at, Op: op, Group: g.name}, made == 1
	}
}
