package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	longestStretch = 3 * time.Second
	// A cluster that started this share of what came due has kept up.
	keptUpShare = 0.95
)

// A queue tells a saturating run's backlog from starvation. What is due is served oldest first, so an occurrence
// that waited through the run's last stretch, while nearly all that started was later, was passed over.
type queue struct {
	// stretch is the length of the last stretch, and from and until are its ends.
	stretch, from, until time.Duration
	starts               int64
	lastStart            time.Duration
	// scheduled holds, by workload, the scheduled times that started in the stretch; and served, their triggers.
	scheduled map[string][]int64
	served    map[int32]bool
	waiting   []waiter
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
	return &queue{
		stretch: stretch, from: record.Ended - stretch, until: record.Ended,
		scheduled: map[string][]int64{}, served: map[int32]bool{},
	}
}

func (q *queue) started(o *occurrence, at time.Duration) {
	if q == nil || at < q.from {
		return
	}
	q.scheduled[o.history.Group] = append(q.scheduled[o.history.Group], o.scheduled)
	q.served[o.history.id] = true
	if at <= q.until {
		q.starts, q.lastStart = q.starts+1, max(q.lastStart, at)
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

// front is where the queue stood: nine in ten of the starts were scheduled no earlier. The very earliest
// would not do, as one old occurrence that is served now and then would excuse all that starve.
func front(scheduled []int64) int64 {
	slices.Sort(scheduled)
	return scheduled[len(scheduled)/10]
}

// judgeQueue holds each waiter against all starts, and against its workload's, lest slower jobs of another hide it.
func (c *checker) judgeQueue() {
	q := c.queue
	if q == nil || q.starts == 0 {
		return
	}
	var all []int64
	fronts := map[string]int64{}
	for workload, scheduled := range q.scheduled {
		all, fronts[workload] = append(all, scheduled...), front(scheduled)
	}
	common := front(all)
	message := fmt.Sprintf("It was starved: it waited through the last %v of the run, while later occurrences started.", q.stretch)
	for _, w := range q.waiting {
		if trigger := c.plan.Trigger(int(w.trigger)); !q.served[w.trigger] && w.scheduled < max(common, fronts[trigger.Group]) {
			c.reportStuck(message, subject{trigger: trigger.Name, scheduled: w.scheduled})
		}
	}
}

// queueDoubts refuses a pass to a cluster that all but stood still: there, starvation looks like backlog.
func (c *checker) queueDoubts() []string {
	q := c.queue
	if q == nil || len(q.waiting) == 0 {
		return nil
	}
	if q.starts < fewestStarts {
		return []string{fmt.Sprintf("The last %v of the run had %s, where it takes %d to tell backlog from starvation.",
			q.stretch, english.Count(q.starts, "start"), fewestStarts)}
	}
	var work time.Duration
	for _, workload := range c.record.Load {
		work = max(work, workload.LongestWork())
	}
	if silence := q.until - q.lastStart; silence > q.stretch/2+work {
		return []string{fmt.Sprintf("Nothing started in the last %v of the run, though fires were owed.", silence.Round(time.Millisecond))}
	}
	return nil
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
		run.Notes = append(run.Notes, fmt.Sprintf("The run ended before the first fire of %s.", english.Count(c.queue.unserved, "trigger")))
	}
}
