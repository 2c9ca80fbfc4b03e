package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	longestStretch = 3 * time.Second
	// A cluster that started this share of what came due has kept up.
	keptUpShare = 0.95
)

// A queue tells a saturating run's backlog from starvation. What is due is served oldest first, so an occurrence
// that waited through the run's last stretch, while only later ones started, was passed over.
type queue struct {
	// stretch is the length of the last stretch, and from the moment when it began.
	stretch, from time.Duration
	starts        int64
	// oldest holds the earliest scheduled time started in the stretch, by workload; and oldestOfAll, the least of those.
	oldest      map[string]int64
	oldestOfAll int64
	waiting     []waiter
	// unserved counts the triggers whose first fire is still owed.
	unserved int64
}

// A waiter is an owed occurrence that nothing but the queue held back during the last stretch.
type waiter struct {
	trigger   int32
	scheduled int64
}

// newQueue returns nil unless the run is meant to saturate.
func newQueue(record *journal.Record) *queue {
	if !record.Saturate {
		return nil
	}
	stretch := min(record.Duration/2, longestStretch)
	return &queue{stretch: stretch, from: record.Ended - stretch, oldest: map[string]int64{}}
}

func (q *queue) started(o *occurrence, at time.Duration) {
	if q == nil || at < q.from {
		return
	}
	if q.starts++; q.starts == 1 || o.scheduled < q.oldestOfAll {
		q.oldestOfAll = o.scheduled
	}
	if oldest, seen := q.oldest[o.history.Group]; !seen || o.scheduled < oldest {
		q.oldest[o.history.Group] = o.scheduled
	}
}

// noteOwed is given a pending occurrence that is next in line for its trigger, or for a recovery.
func (j *jobReplay) noteOwed(h *history, scheduled int64) {
	q := j.queue
	if q == nil {
		return
	}
	if h.waitsFor(h.Cursor.Next.UnixMilli()) {
		q.unserved++
	}
	storedLate := slices.ContainsFunc(h.general, func(e event) bool { return e.kind == scheduleCall && e.returned() >= q.from })
	paused := h.row != nil && h.row.state() == pausedState ||
		slices.ContainsFunc(h.groupCalls, func(call groupCall) bool { return call.returned >= q.from })
	if j.clock.due(scheduled) < q.from && !storedLate && !paused {
		j.owed = append(j.owed, waiter{h.id, scheduled})
	}
}

// enqueueOwed leaves out what waited for an earlier run of its non-concurrent job.
func (j *jobReplay) enqueueOwed() {
	for _, w := range j.owed {
		if !slices.ContainsFunc(j.runs, func(r run) bool { return r.until >= j.queue.from && r.scheduled <= w.scheduled }) {
			j.queue.waiting = append(j.queue.waiting, w)
		}
	}
}

// judgeQueue holds each waiter against its own workload, where that ran, lest slower jobs of another hide it.
func (c *checker) judgeQueue() {
	q := c.queue
	if q == nil || q.starts == 0 {
		return
	}
	message := fmt.Sprintf("It was starved: it waited through the last %v of the run, while only later occurrences started.", q.stretch)
	for _, w := range q.waiting {
		trigger := c.plan.Trigger(int(w.trigger))
		oldest, ran := q.oldest[trigger.Group]
		if !ran {
			oldest = q.oldestOfAll
		}
		if w.scheduled < oldest {
			c.reportStuck(message, subject{trigger: trigger.Name, scheduled: w.scheduled})
		}
	}
}

// queueDoubts refuses a pass to a cluster that all but stood still: there, starvation looks like backlog.
func (c *checker) queueDoubts() []string {
	q := c.queue
	if q == nil || q.starts >= fewestStarts || len(q.waiting) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The last %v of the run had %s, where it takes %d to tell backlog from starvation.",
		q.stretch, quantity(q.starts, "start"), fewestStarts)}
}

func (c *checker) reportSaturation(run *result.Run) {
	if c.queue == nil {
		return
	}
	saturated := c.counts.Pending > 0 && run.FiresPerSecond < keptUpShare*run.OfferedPerSecond
	run.Saturated = &saturated
	if !saturated {
		run.Notes = append(run.Notes, "The cluster was not saturated: its rate is that of the load, and not its limit. Offer more.")
		return
	}
	run.Notes = append(run.Notes, "The cluster was saturated, as intended: pending fires are its backlog, and lateness measures that backlog.")
	if c.queue.unserved > 0 {
		run.Notes = append(run.Notes, fmt.Sprintf("The run ended before the first fire of %s.", quantity(c.queue.unserved, "trigger")))
	}
}
