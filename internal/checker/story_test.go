package checker_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/checker"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// A story is a run written as lines, parted by newlines or semicolons. Times are milliseconds since the
// load began. The processes a, b, c and d are nodes 1 to 4, and a2 is node 1 again after a was killed.
// "2@3000" is trigger 2 at the scheduled time 3000; a line that names no occurrence means 0@1000.
//
//	1000 a claim|start|body [2@3000] [for b]    "for b" makes it a recovery of b
//	1020 a end|fail|cancel ...
//	1000 a begin ...                       a claim, and a start 1 ms later
//	1000 a fire ...                        that, and an end 20 ms after the start
//	3500 a misfire [2@3000] [now 3500]
//	0..5 a schedule|unschedule 2 ok        a call and its return; with one time, it never returns
//	0..5 a pause|resume 0 ok               on the group of trigger 0
//	1000 a says checkin ok                 any other line
//	1010 kill|crash|abandon|stop a
//	1010..7000 freeze|cut|slow|skew a|all
//	3000 step -480000                      the database's clock
//	row 2 WAITING 3000; fired|reserved 2@3000 a; recovery 2@3000 WAITING; ledger 2@3000
type story struct {
	name string
	load loadgen.Workload
	text string
	// want is the verdict, then each count that is not zero, leaving out the background load.
	want string
}

const (
	began          = 1000 * time.Second
	loadLength     = 4 * time.Second
	drainEnds      = 20 * time.Second
	lease          = 5 * time.Second
	backgroundSize = 10
)

var loadStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A stage is a run's folder in the making. Node 5, z, fires a background load that is just enough for a verdict.
type stage struct {
	tb        testing.TB
	record    journal.Record
	plan      *loadgen.Plan
	actors    map[string]*actor
	rows      []journal.Row
	steps     map[time.Duration]time.Duration
	roundTrip time.Duration

	noClaims, noAudit, reusedIDs bool
}

type actor struct {
	journal.Process
	entries []journal.Entry
	// tail is appended to the journal before it is sealed.
	tail string
}

func newStage(tb testing.TB, load ...loadgen.Workload) *stage {
	tb.Helper()
	s := &stage{tb: tb, actors: map[string]*actor{}, steps: map[time.Duration]time.Duration{}, roundTrip: 200 * time.Microsecond}
	s.record = journal.Record{
		Scenario: "story", Engine: "go", Seed: 1, Nodes: 5, Start: loadStart, Duration: loadLength,
		Load:  append(load, loadgen.Workload{Type: loadgen.Burst, Triggers: backgroundSize}),
		Began: began, Ended: began + drainEnds, Lease: lease, MisfireThreshold: 500 * time.Millisecond,
	}
	var err error
	s.plan, err = loadgen.NewPlan(s.record.Load, s.record.Seed, loadStart, loadLength)
	s.must(err)
	for id := s.plan.Len() - backgroundSize; id < s.plan.Len(); id++ {
		s.play(fmt.Sprintf("0 z fire %d@0", id))
	}
	return s
}

func (s *stage) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

func (s *stage) millis(text string) time.Duration {
	d, err := time.ParseDuration(text + "ms")
	s.must(err)
	return d
}

func (s *stage) epoch(text string) int64 { return loadStart.Add(s.millis(text)).UnixMilli() }

func (s *stage) actor(name string) *actor {
	if s.actors[name] == nil {
		process := journal.Process{
			Node:    strings.IndexByte("abcdz", name[0]) + 1,
			Started: began - time.Second, Exited: began + drainEnds, Exit: journal.Graceful,
		}
		if len(name) > 1 {
			process.Started = s.actor(name[:1]).Exited + 100*time.Millisecond
		}
		s.actors[name] = &actor{Process: process}
	}
	return s.actors[name]
}

func (s *stage) instance(name string) string {
	if s.reusedIDs {
		return name[:1]
	}
	return name
}

// trigger turns a number into the name of that trigger, and leaves any other word alone.
func (s *stage) trigger(word string) string {
	if id, err := strconv.Atoi(word); err == nil {
		return s.plan.Trigger(id).Name
	}
	return word
}

func (s *stage) occurrence(words []string) (trigger string, scheduled int64, rest []string) {
	word := "0@1000"
	if len(words) > 0 && strings.Contains(words[0], "@") {
		word, words = words[0], words[1:]
	}
	trigger, at, _ := strings.Cut(word, "@")
	return s.trigger(trigger), s.epoch(at), words
}

func (s *stage) play(text string) *stage {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' }) {
		words := strings.Fields(line)
		if len(words) == 0 || s.playRow(words[0], words[1:]) {
			continue
		}
		first, second, _ := strings.Cut(words[0], "..")
		from, to := began+s.millis(first), began+s.millis(cmp.Or(second, first))
		if !s.playFault(from, to, words[1], words[2]) {
			s.playEntry(from, to, s.actor(words[1]), words[2], words[3:])
		}
	}
	return s
}

func (s *stage) playRow(verb string, words []string) bool {
	var row journal.Row
	row.Trigger, row.Scheduled, words = s.occurrence(words)
	switch verb {
	case "row":
		row = journal.Row{Table: journal.TriggerRow, Trigger: s.trigger(words[0]), State: words[1], Scheduled: -1}
		if len(words) > 2 {
			row.Scheduled = s.epoch(words[2])
		}
	case "fired":
		row.Table, row.State, row.Instance = journal.FiredRow, "EXECUTING", words[0]
	case "reserved":
		row.Table, row.State, row.Instance = journal.FiredRow, "ACQUIRED", words[0]
	case "recovery":
		row.Table, row.State, row.Recovery = journal.TriggerRow, words[0], true
	case "ledger":
		row.Table = journal.LedgerRow
	default:
		return false
	}
	s.rows = append(s.rows, row)
	return true
}

func (s *stage) playFault(from, to time.Duration, verb, target string) bool {
	if verb == "step" {
		s.steps[from] = s.millis(target)
		return true
	}
	exit, exits := map[string]journal.Exit{
		"kill": journal.Killed, "crash": journal.Crashed, "abandon": journal.Abandoned, "stop": journal.Graceful,
	}[verb]
	if exits {
		s.actor(target).Exit, s.actor(target).Exited = exit, from+time.Millisecond
		to = max(to, from+200*time.Millisecond)
	}
	impact, isFault := map[string]journal.Impact{
		"kill": journal.Kills, "freeze": journal.Freezes, "cut": journal.CutsOff, "slow": journal.Slows,
		"skew": journal.Harmless, "stop": journal.Harmless, "db-crash": journal.CutsOff,
	}[verb]
	if isFault {
		fault := journal.Fault{Kind: verb, Label: verb + " " + target, From: from, To: to, Impact: impact, TookEffect: true}
		if target != "all" {
			fault.Nodes = []int{s.actor(target).Node}
		}
		s.record.Faults = append(s.record.Faults, fault)
	}
	return exits || isFault
}

func (s *stage) playEntry(at, until time.Duration, by *actor, verb string, words []string) {
	var entry journal.Entry
	entry.Subject, entry.Scheduled, words = s.occurrence(words)
	if len(words) == 2 && words[0] == "for" {
		entry.Instance = s.instance(words[1])
	}
	write := func(after time.Duration, kind journal.Kind, outcome journal.Outcome) {
		entry.At, entry.Kind, entry.Outcome = at+after, kind, outcome
		by.entries = append(by.entries, entry)
	}
	say := func(at time.Duration, word, rest string) {
		entry, err := journal.NewReader(strings.NewReader(strings.TrimSpace(fmt.Sprint(word, " ", at.Microseconds(), " ", rest)) + "\n")).Next()
		s.must(err)
		by.entries = append(by.entries, entry)
	}
	switch verb {
	case "claim":
		write(0, journal.Claim, 0)
	case "start":
		write(0, journal.Start, 0)
	case "body":
		write(0, journal.Body, 0)
	case "end", "fail", "cancel":
		write(0, journal.End, map[string]journal.Outcome{"end": journal.OK, "fail": journal.Failed, "cancel": journal.Cancelled}[verb])
	case "begin", "fire":
		write(0, journal.Claim, 0)
		write(time.Millisecond, journal.Start, 0)
		if verb == "fire" {
			write(21*time.Millisecond, journal.End, journal.OK)
		}
	case "misfire":
		entry.NowMS = loadStart.Add(at - began).UnixMilli()
		if len(words) == 2 {
			entry.NowMS = s.epoch(words[1])
		}
		write(0, journal.Misfire, 0)
	case "schedule", "unschedule", "pause", "resume":
		subject, id := s.trigger(words[0]), len(by.entries)
		if trigger, _ := s.plan.Find([]byte(subject)); verb == "pause" || verb == "resume" {
			subject = s.plan.Trigger(trigger).Group
		}
		say(at, "call", fmt.Sprint(id, " ", verb, " ", subject))
		if until > at {
			say(until, "return", fmt.Sprint(id, " ", words[1]))
		}
	case "says":
		say(at, words[0], strings.Join(words[1:], " "))
	default:
		s.tb.Fatalf("no such verb as %q", verb)
	}
}

func (s *stage) seal(dir, name string, content []byte) journal.File {
	s.must(os.WriteFile(filepath.Join(dir, name), content, 0o600))
	file, err := journal.Seal(dir, name)
	s.must(err)
	return file
}

func (s *stage) journalOf(name string) (text []byte) {
	a := s.actors[name]
	entries := append([]journal.Entry{{Kind: journal.Ready, At: a.Started, Instance: s.instance(name)}}, a.entries...)
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.At, b.At) })
	if a.Exit == journal.Graceful {
		entries = append(entries, journal.Entry{Kind: journal.Stopped, At: a.Exited})
	}
	for _, entry := range entries {
		if entry.Kind != journal.Claim || !s.noClaims {
			line, err := entry.AppendText(nil)
			s.must(err)
			text = fmt.Appendln(text, string(line))
		}
	}
	return append(text, a.tail...)
}

// samples reads the database's clock half-way through each round trip, at 50, 150, 250 ms and so on.
func (s *stage) samples() (samples []journal.ClockSample) {
	for at := began - 950*time.Millisecond + time.Microsecond; s.roundTrip > 0 && at < s.record.Ended; at += max(100*time.Millisecond, s.roundTrip) {
		shown := loadStart.Add(at - began)
		for stepAt, by := range s.steps {
			if stepAt <= at {
				shown = shown.Add(by)
			}
		}
		samples = append(samples, journal.ClockSample{Before: at - s.roundTrip/2, After: at + s.roundTrip/2, Database: shown.UnixMicro()})
	}
	return samples
}

// save writes the run's folder. Each journal is named after its process.
func (s *stage) save() (dir string) {
	dir = s.tb.TempDir()
	record := s.record
	for _, name := range slices.Sorted(maps.Keys(s.actors)) {
		process := s.actors[name].Process
		process.Journal = s.seal(dir, name, s.journalOf(name))
		record.Processes = append(record.Processes, process)
	}
	if record.Clock == nil {
		record.Clock = s.samples()
	}
	if !s.noAudit {
		var tables bytes.Buffer
		writer := journal.NewTablesWriter(&tables)
		for _, row := range s.rows {
			s.must(writer.Write(row))
		}
		s.must(writer.Close())
		record.Tables = s.seal(dir, journal.TablesFile, tables.Bytes())
	}
	saveRecord(s.tb, dir, &record)
	return dir
}

func saveRecord(tb testing.TB, dir string, record *journal.Record) {
	var text bytes.Buffer
	err := journal.WriteRecord(&text, record)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, journal.RecordFile), text.Bytes(), 0o600)); err != nil {
		tb.Fatal(err)
	}
}

func (s *stage) check() result.Run { return check(s.tb, s.save()) }

// check also tests what must hold of every result.
func check(tb testing.TB, dir string) result.Run {
	tb.Helper()
	run, err := checker.Check(tb.Context(), dir)
	if err != nil {
		tb.Fatal(err)
	}
	if c := run.Counts; c.Expected != c.Fired+c.Recovered+c.Skipped+c.Dropped+c.Cancelled+c.Pending+c.Lost+c.Doubled {
		tb.Errorf("the classes do not add up: %+v", c)
	}
	if (run.Verdict == result.Pass) != (len(run.Reasons) == 0) {
		tb.Errorf("the verdict is %s, with the reasons %q", run.Verdict, run.Reasons)
	}
	return run
}

func expect(t *testing.T, run result.Run, want string) {
	t.Helper()
	c, got := run.Counts, string(run.Verdict)
	names := strings.Fields("fired recovered skipped dropped cancelled pending lost doubled early phantom overlapped stuck rerun graced overtaken")
	for i, count := range []int64{
		c.Fired - backgroundSize, c.Recovered, c.Skipped, c.Dropped, c.Cancelled, c.Pending, c.Lost, c.Doubled, c.Early, c.Phantom,
		c.Overlapped, c.Stuck, run.Tolerated.RerunAfterEnd, run.Tolerated.OverlapInGrace, run.Tolerated.StartAfterRecovery,
	} {
		if count != 0 {
			got += fmt.Sprintf(" %s=%d", names[i], count)
		}
	}
	if got != want {
		t.Errorf("got %q, want %q\nreasons: %q\nviolations: %+v", got, want, run.Reasons, run.Violations)
	}
}

func expectMention(t *testing.T, sentences []string, phrase string) {
	t.Helper()
	if !strings.Contains(strings.Join(sentences, "\n"), phrase) {
		t.Errorf("%q does not mention %q", sentences, phrase)
	}
}

// tell checks each story, on a stage that prepare may change first.
func tell(t *testing.T, prepare func(*stage), stories []story) {
	for _, story := range stories {
		t.Run(story.name, func(t *testing.T) {
			s := newStage(t, story.load)
			if prepare != nil {
				prepare(s)
			}
			expect(t, s.play(story.text).check(), story.want)
		})
	}
}

var (
	// once is due at 1000.
	once = loadgen.Workload{Type: loadgen.Burst, Triggers: 1, At: time.Second, Work: 20 * time.Millisecond}
	// ticking is due at 0, 1000, 2000 and 3000.
	ticking = loadgen.Workload{Type: loadgen.Simple, Triggers: 1, Every: time.Second}
	// live is to be scheduled at 0, for 1000.
	live = loadgen.Workload{Type: loadgen.Once, Rate: 0.25, Delay: time.Second}
	idle = loadgen.Workload{Type: loadgen.Idle, Triggers: 1}
	// siblings are two triggers of a non-concurrent job, both due at 1000.
	siblings = loadgen.Workload{Type: loadgen.Burst, Triggers: 2, Siblings: 2, At: time.Second, Nonconcurrent: true, Work: 20 * time.Millisecond}
)

func optOut(w loadgen.Workload) loadgen.Workload {
	w.Recovery = new(false)
	return w
}

func transactional(w loadgen.Workload) loadgen.Workload {
	w.Transactional = true
	return w
}

func misfiring(rule string, w loadgen.Workload) loadgen.Workload {
	w.Misfire = rule
	return w
}
