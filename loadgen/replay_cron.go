package loadgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/field"
)

// cronWidth is that of Quartz's column.
const cronWidth = 120

// Align returns the first start, from earliest on, at which a load can be laid out. A replay begins on a whole
// second. Rarely it waits, for less than a minute, until the clock shows the second that its original did.
func Align(load []Workload, earliest time.Time, duration time.Duration) time.Time {
	if !slices.ContainsFunc(load, func(w Workload) bool { return w.Replay != nil }) {
		return earliest
	}
	var patterns [][]time.Duration
	for _, w := range load {
		if w.Type == Cron && w.Replay != nil && w.validateCronReplay(duration) == nil {
			patterns = append(patterns, w.cronOffsets(duration))
		}
	}
	first := earliest.Add(time.Second - 1).Truncate(time.Second)
	for start := first; start.Before(first.Add(time.Minute)); start = start.Add(time.Second) {
		if !slices.ContainsFunc(patterns, func(offsets []time.Duration) bool {
			_, exact := cronThrough(start, offsets)
			return !exact
		}) {
			return start
		}
	}
	return first
}

func (w Workload) validateCronReplay(duration time.Duration) error {
	from, err := time.Parse(time.RFC3339, w.Replay.From)
	switch {
	case err != nil || from.Nanosecond() != 0 || from.Unix() <= 0:
		return field.Errorf("replay.from", "must be a time in whole seconds, such as 2030-01-31T23:59:50+01:00, not %q", w.Replay.From)
	case w.Replay.Spread != 0:
		return field.Errorf("replay.spread", "does not apply to a cron workload, whose triggers are due together")
	case duration > MaxReplay:
		return field.Errorf("replay", "of a cron expression lasts at most %v; shorten the duration", MaxReplay)
	}
	_, err = w.parseCron()
	return err
}

// cronOffsets returns the fires of a valid cron replay, from the start of the load.
func (w Workload) cronOffsets(duration time.Duration) (offsets []time.Duration) {
	cron, _ := w.parseCron()
	from, _ := time.Parse(time.RFC3339, w.Replay.From)
	cursor := schedule.Cursor{Schedule: cron, Start: from.Add(w.Replay.At), End: from.Add(duration - time.Millisecond)}
	for cursor.Begin(nil); !cursor.Next.IsZero() && (w.Replay.Fires == 0 || cursor.Fired < w.Replay.Fires); cursor.Advance(nil) {
		offsets = append(offsets, cursor.Next.Sub(from))
	}
	return offsets
}

// moveCron returns a cron trigger that fires as long after the start as the workload's expression does after its From.
func (g *group) moveCron() (schedule.Cursor, error) {
	offsets := g.cronOffsets(g.duration)
	cursor, exact := cronThrough(g.start, offsets)
	if !exact {
		return cursor, field.Errorf("cron", "no expression of %d characters has these fires in a load that starts at %s; shorten the duration",
			cronWidth, g.start.Format(time.RFC3339Nano))
	}
	if len(offsets) == 1 && g.Replay.Fires != 1 {
		t := cursor.Next
		cursor.End, cursor.Schedule = time.Time{}, schedule.MustParseCron(
			fmt.Sprintf("%d %d %d %d %d ? %d,%d", t.Second(), t.Minute(), t.Hour(), t.Day(), t.Month(), t.Year(), t.Year()+restYears), "")
	}
	cursor.Misfire = g.rule
	return cursor, nil
}

// cronThrough returns a begun cursor in UTC that has the given fires, and whether it has no others and can be stored.
func cronThrough(start time.Time, offsets []time.Duration) (cursor schedule.Cursor, exact bool) {
	if len(offsets) == 0 {
		return cursor, true
	}
	var seconds, minutes [60]bool
	for _, offset := range offsets {
		t := start.Add(offset).UTC()
		seconds[t.Second()], minutes[t.Minute()] = true, true
	}
	expression := cronField(seconds) + " " + cronField(minutes) + " * * * ?"
	cursor = schedule.Cursor{
		Schedule: schedule.MustParseCron(expression, ""), Start: start.Add(offsets[0]), End: start.Add(offsets[len(offsets)-1]),
	}
	cursor.Begin(nil)
	walk := cursor
	for _, offset := range offsets {
		if !walk.Next.Equal(start.Add(offset)) {
			return cursor, false
		}
		walk.Advance(nil)
	}
	return cursor, len(expression) <= cronWidth
}

// cronField writes a set of seconds or minutes briefly, as runs of equal steps.
func cronField(left [60]bool) string {
	var items []string
	for first := range left {
		if !left[first] {
			continue
		}
		last, step := first, 1
		for try, most := 1, 2; first+try < len(left); try++ {
			n := 1
			for first+n*try < len(left) && left[first+n*try] {
				n++
			}
			if n > most {
				last, step, most = first+(n-1)*try, try, n
			}
		}
		for n := first; n <= last; n += step {
			left[n] = false
		}
		item := strconv.Itoa(first)
		if last > first {
			item += "-" + strconv.Itoa(last)
		}
		if step > 1 {
			item += "/" + strconv.Itoa(step)
		}
		items = append(items, item)
	}
	return strings.Join(items, ",")
}
