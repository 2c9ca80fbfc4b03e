package checker

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	keptPerClass = 20
	longestStory = 40
)

// A subject is what a violation is about, with the events that tell its story.
type subject struct {
	trigger   string
	scheduled int64
	// general concerns the whole trigger, events the occurrence, and other the occurrence that it overlapped.
	general, events, other []event
	groupCalls             []groupCall
}

// about makes a subject of one event whose trigger is not in the plan.
func about(trigger string, e event) subject {
	if e.kind == triggerRow {
		return subject{trigger: trigger, scheduled: e.detail, general: []event{e}}
	}
	return subject{trigger: trigger, scheduled: e.scheduled, events: []event{e}}
}

// report counts a violation, and tells its story if it is among the earliest of its class.
func (c *checker) report(class result.Class, at time.Duration, message string, s subject) {
	*c.counts.Of(class)++
	kept, atMS := c.violations[class], c.sinceBegan(at)
	place := sort.Search(len(kept), func(i int) bool { return kept[i].AtMS > atMS })
	if place == keptPerClass {
		return
	}
	v := result.Violation{Class: class, Trigger: s.trigger, ScheduledMS: s.scheduled, AtMS: atMS, Message: message}
	c.tell(&v, s)
	kept = slices.Insert(kept, place, v)
	c.violations[class] = kept[:min(len(kept), keptPerClass)]
}

// tell fills in a violation's timeline, and the nodes and faults that appear in it.
func (c *checker) tell(v *result.Violation, s subject) {
	story := c.fireMoments(s.events, "")
	story = append(story, c.fireMoments(s.other, "earlier run: ")...)
	for _, m := range story {
		v.Nodes = append(v.Nodes, m.Node)
	}
	slices.Sort(v.Nodes)
	v.Nodes = slices.Compact(v.Nodes)
	if due := c.clock.due(s.scheduled); s.scheduled > 0 && due <= c.meter.ended {
		story = append(story, c.moment(due, 0, "came due"))
	}

	// A fault counts if it was active at any time between those moments and the violation.
	from, to := v.AtMS, v.AtMS
	for _, m := range story {
		from, to = min(from, m.AtMS), max(to, m.AtMS)
	}
	for _, fault := range c.record.Faults {
		if c.sinceBegan(fault.From) <= to && from <= c.sinceBegan(fault.To) {
			v.Faults = append(v.Faults, fault.Label)
			story = append(story, c.moment(fault.From, 0, fault.Label+" began"), c.moment(fault.To, 0, fault.Label+" ended"))
		}
	}

	story = append(story, c.callMoments(s)...)
	for _, e := range slices.Concat(s.general, s.events) {
		if e.at == never {
			story = append(story, c.moment(c.meter.ended, 0, "audit: "+c.describe(e)))
		}
	}
	slices.SortStableFunc(story, func(a, b result.Moment) int { return cmp.Compare(a.AtMS, b.AtMS) })
	if extra := len(story) - longestStory + 1; extra > 1 {
		const middle = longestStory / 2
		story = slices.Replace(story, middle, middle+extra, result.Moment{AtMS: story[middle].AtMS, What: fmt.Sprintf("%d more", extra)})
	}
	v.Timeline = slices.Clone(story)
}

// fireMoments lists an occurrence's journal entries, and the death of each process that still held it.
func (c *checker) fireMoments(events []event, prefix string) (moments []result.Moment) {
	var holders []uint16
	for _, e := range events {
		if e.at == never {
			continue
		}
		moments = append(moments, c.moment(e.at, c.processes[e.process].Node, prefix+c.describe(e)))
		holders = slices.DeleteFunc(holders, func(p uint16) bool { return p == e.process })
		if e.kind == claimEntry || e.kind == startEntry || e.kind == bodyEntry {
			holders = append(holders, e.process)
		}
	}
	for _, holder := range holders {
		if p := &c.processes[holder]; p.Exit != journal.Graceful {
			moments = append(moments, c.moment(p.Exited, p.Node, exitPhrase(p.Exit)))
		}
	}
	return moments
}

func (c *checker) callMoments(s subject) (moments []result.Moment) {
	add := func(op string, node int, invoked, returned time.Duration, outcome journal.Outcome) {
		if outcome == journal.Unknown {
			moments = append(moments, c.moment(invoked, node, "called "+op+", with an unknown outcome"))
			return
		}
		moments = append(moments, c.moment(invoked, node, "called "+op), c.moment(returned, node, op+" returned "+outcome.String()))
	}
	for _, e := range s.general {
		if e.kind != triggerRow {
			add(c.describe(e), c.processes[e.process].Node, e.at, e.returned(), e.outcome())
		}
	}
	for _, call := range s.groupCalls {
		add(string(call.op), call.node, call.invoked, call.returned, call.outcome)
	}
	return moments
}

func (c *checker) describe(e event) string {
	recovery := func() string {
		if e.instance() == 0 {
			return ""
		}
		return fmt.Sprintf(" as a recovery of %q", c.instances.name(e.instance()))
	}
	switch e.kind {
	case scheduleCall:
		return "schedule"
	case unscheduleCall:
		return "unschedule"
	case misfireEntry:
		return fmt.Sprintf("applied the misfire rule, taking it to be %v overdue", readingOf(e.detail)-readingOf(e.scheduled))
	case claimEntry:
		return "claimed" + recovery()
	case startEntry:
		return "started" + recovery()
	case bodyEntry:
		return "ran its transaction's body"
	case endEntry:
		return "ended " + e.outcome().String()
	case triggerRow:
		if e.detail == 0 {
			return fmt.Sprintf("trigger row in %s, with no next fire", e.state())
		}
		return fmt.Sprintf("trigger row in %s, next due at %s", e.state(), timestamp(e.detail))
	case recoveryRow:
		return "recovery trigger in " + e.state().String()
	case firedRow:
		return fmt.Sprintf("fired row owned by %q", c.instances.name(e.instance()))
	default:
		return "ledger row"
	}
}

func (c *checker) moment(at time.Duration, node int, what string) result.Moment {
	return result.Moment{AtMS: c.sinceBegan(at), Node: node, What: what}
}

func (c *checker) sinceBegan(at time.Duration) float64 { return result.Millis(at - c.record.Began) }

// when spells a moment for a sentence.
func (c *checker) when(at time.Duration) string {
	return fmt.Sprintf("%.1f s", (at - c.record.Began).Seconds())
}

func timestamp(ms int64) string { return time.UnixMilli(ms).UTC().Format("2006-01-02T15:04:05.000Z") }
