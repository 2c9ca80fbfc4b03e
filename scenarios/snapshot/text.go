package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/survey"
)

// census counts the triggers, and those of them that a forecast cannot follow exactly.
type census struct {
	now   time.Time
	kinds map[string]int

	total, inactive, unreadable, withCalendar, daily, overdue int
}

func (c *census) add(t *survey.Trigger) {
	c.total++
	if c.kinds[t.Kind]++; !t.Active() {
		c.inactive++
		return
	}
	if t.Unreadable != nil {
		c.unreadable++
	}
	if t.Calendar != "" {
		c.withCalendar++
	}
	if _, daily := t.Cursor.Schedule.(schedule.DailyTimeInterval); daily {
		c.daily++
	}
	if c.now.Sub(t.Cursor.Next) > time.Minute {
		c.overdue++
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") }

func workNote(o Options) string {
	return fmt.Sprintf("Job durations are not in the tables: every job is assumed to run for %v (--work).", o.Work)
}

func (s *Snapshot) notes(o Options, seen census, blurred int) []string {
	notes := []string{workNote(o)}
	for _, note := range []struct {
		count int
		text  string
	}{
		{seen.inactive, "Paused, complete or in error, and so idle in the replay: %s."},
		{seen.overdue, "Overdue by more than a minute: %s. Fires that were missed are not counted."},
		{seen.unreadable, "Of a custom type or unreadable, and so counted for the next fire only: %s."},
		{seen.withCalendar, "With a calendar: %s. Calendars are not applied, so the figures may be too high."},
		{seen.daily, "With a daily interval, which stores no zone: %s. The JVM's is taken to be " + o.JavaZone + " (--java-zone)."},
		{blurred, "Simplified, for irregular fires or to keep the file small: %s. The fires of each second are the same; expressions and settings may not be."},
	} {
		if note.count > 0 {
			notes = append(notes, fmt.Sprintf(note.text, english.Count(note.count, "trigger")))
		}
	}
	if s.Scenario.Cluster.Nodes == 0 {
		notes = append(notes, "No node is checking in, so the cluster's size is not known. Give it to run or capacity with --set cluster.nodes=N.")
	}
	if o.Scale == 1 && s.Replay.Peak() != s.Forecast.Peak() {
		notes = append(notes, "The replay's busiest second differs from the forecast's, as happens when triggers change while they are read.")
	}
	if len(s.LeftOut) > 0 {
		notes = append(notes, fmt.Sprintf("Parts of the tables' definitions that could not be recorded: %d. run --like copies them.", len(s.LeftOut)))
	}
	return notes
}

func (s *Snapshot) replayLine(o Options) string {
	scaled := ""
	if o.Scale != 1 {
		scaled = fmt.Sprintf(", scaled by %v", o.Scale)
	}
	return english.Sprintf("the %v from %s%s. Its fires: %d in all, a mean of %.2f a second, and %d in the busiest second, which is %v in.",
		o.Window, stamp(s.Replay.From), scaled, s.Replay.Fires, s.Replay.Mean, s.Replay.Peak(), s.Replay.Busiest[0].At.Sub(s.Replay.From))
}

func (s *Snapshot) description(o Options) string {
	return "A replay of a real schedule: " + s.replayLine(o) + " " + workNote(o)
}

// lines has nothing of the user's but figures and times.
func (s *Snapshot) lines(o Options) []string {
	f := s.Forecast
	lines := []string{
		english.Sprintf("Forecast for the 24 hours from %s", stamp(f.From)),
		english.Sprintf("  fires: %d, a mean of %.2f a second", f.Fires, f.Mean), "  busiest seconds:",
	}
	for _, second := range f.Busiest {
		lines = append(lines, english.Sprintf("    %s  %9d", stamp(second.At), second.Fires))
	}
	return append(append(lines, "", "The scenario replays "+s.replayLine(o)), s.Notes...)
}

// Text returns the snapshot as a terminal shows it.
func (s *Snapshot) Text(o Options) string {
	var kinds []string
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(s.Triggers)) {
		kinds, total = append(kinds, english.Sprintf("%d %s", s.Triggers[kind], kind)), total+s.Triggers[kind]
	}
	lines := append([]string{
		fmt.Sprintf("Scheduler %q in %s* on %s has %s: %s.", s.Scheduler, s.Prefix, s.Server, english.Count(total, "trigger"), strings.Join(kinds, ", ")), "",
	}, s.lines(o)...)
	for _, part := range s.LeftOut {
		lines = append(lines, "  "+part)
	}
	for i, line := range lines {
		lines[i] = progress.Printable(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// File returns the scenario file, with the forecast as a comment.
func (s *Snapshot) File(o Options) ([]byte, error) {
	var head []byte
	for _, line := range s.lines(o) {
		head = fmt.Appendln(head, strings.TrimSpace("# "+line))
	}
	body, err := s.Scenario.YAML()
	return append(head, body...), err
}
