package checker_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// A simulation writes the story of a correct engine under faults, and lists ways to spoil it.
// Node a is killed, b is frozen and c is cut off, each at a random time; d is never touched.
type simulation struct {
	*rand.Rand
	hitAt     map[string]int
	lines     []string
	mutations map[string][]mutation
	want      result.Counts
}

// A mutation replaces one line, and so breaks the promise of one class.
type mutation struct {
	line  int
	with  string
	class result.Class
}

const (
	takeoverMS = 5100
	outageMS   = 7000
)

func randomLoad(r *rand.Rand) []loadgen.Workload {
	series := func() loadgen.Workload {
		every := time.Duration(300+r.IntN(500)) * time.Millisecond
		return loadgen.Workload{Type: loadgen.Simple, Triggers: 2 + r.IntN(3), Every: every, Work: 20 * time.Millisecond}
	}
	serial := series()
	serial.Nonconcurrent, serial.Siblings = true, 2
	rules := []string{"skip", "fire-now", "smart", "now-with-existing-count", "next-with-existing-count"}
	return []loadgen.Workload{
		series(), serial, optOut(series()), transactional(series()), misfiring(rules[r.IntN(len(rules))], series()),
		{Type: loadgen.Cron, Triggers: 2, Cron: "* * * * * ?", Misfire: rules[r.IntN(3)]},
		{Type: loadgen.Once, Rate: 4, Delay: 500 * time.Millisecond},
	}
}

func simulate(r *rand.Rand, plan *loadgen.Plan) *simulation {
	s := &simulation{Rand: r, hitAt: map[string]int{}, mutations: map[string][]mutation{}}
	s.want.Fired = backgroundSize
	for _, node := range []string{"a", "b", "c"} {
		s.hitAt[node] = 500 + s.IntN(3000)
	}
	s.add("%d kill a", s.hitAt["a"])
	s.add("%d..%d freeze b", s.hitAt["b"], s.hitAt["b"]+outageMS)
	s.add("%d..%d cut c", s.hitAt["c"], s.hitAt["c"]+outageMS)
	s.add("%d b says lapse; %d c says lapse", s.hitAt["b"]+outageMS+1, s.hitAt["c"]+4000)
	var free int // When a non-concurrent job may next be claimed.
	for id := range plan.Len() - backgroundSize {
		trigger := plan.Trigger(id)
		if id == trigger.FirstSibling {
			free = 0
		}
		if !trigger.Live || s.call(id, trigger) {
			free = s.series(id, trigger, free)
		}
	}
	return s
}

func (s *simulation) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// offer lists a mutation of the last line. "$" stands for that line.
func (s *simulation) offer(name string, class result.Class, format string, args ...any) {
	line := len(s.lines) - 1
	s.mutations[name] = append(s.mutations[name], mutation{line, strings.ReplaceAll(fmt.Sprintf(format, args...), "$", s.lines[line]), class})
}

func millisOf(t time.Time) int { return int(t.Sub(loadStart).Milliseconds()) }

// call makes a live trigger's calls, and reports whether it is then to fire.
func (s *simulation) call(id int, trigger loadgen.Trigger) bool {
	at := millisOf(trigger.Cursor.Next) - 500
	if s.IntN(6) == 0 {
		s.add("%d..%d d schedule %d unknown", at, at+5, id)
		return s.IntN(2) == 0
	}
	s.add("%d..%d d schedule %d ok", at, at+5, id)
	if s.IntN(4) > 0 {
		s.offer("fail a schedule call", result.Phantom, "%d..%d d schedule %d failed", at, at+5, id)
		return true
	}
	s.add("%d..%d d unschedule %d ok", at+100, at+105, id)
	s.offer("unschedule finds nothing", result.Lost, "%d..%d d unschedule %d absent", at+100, at+105, id)
	s.want.Cancelled++
	return false
}

func (s *simulation) series(id int, trigger loadgen.Trigger, free int) int {
	for cursor := trigger.Cursor; !cursor.Next.IsZero(); {
		due := millisOf(cursor.Next)
		if cursor.Misfire != schedule.Ignore && s.IntN(5) == 0 {
			now := due + 501 + s.IntN(500)
			s.add("%d d misfire %d@%d", now, id, due)
			s.offer("drop a misfire", result.Lost, "")
			missed := cursor
			cursor.Misfired(loadStart.Add(time.Duration(now)*time.Millisecond), nil)
			for ; !missed.Next.IsZero() && (cursor.Next.IsZero() || missed.Next.Before(cursor.Next)); missed.Advance(nil) {
				s.want.Skipped++
			}
			continue
		}
		ended := s.fire(id, trigger, due, free)
		if trigger.Nonconcurrent {
			free = ended
		}
		cursor.Advance(nil)
	}
	return free
}

// fire claims an occurrence once it is due and its job is free, and returns when the job is free again.
func (s *simulation) fire(id int, trigger loadgen.Trigger, due, free int) int {
	at := max(due, free) + s.IntN(5)
	o := fmt.Sprintf("%d@%d", id, due)
	node := []string{"a", "b", "c", "d"}[s.IntN(4)]
	hit, victim := s.hitAt[node]
	if victim && at+2 >= hit {
		node, victim = "d", false
	}
	if trigger.Transactional {
		s.add("ledger %s", o)
		s.offer("drop a ledger row", result.Lost, "")
		s.offer("duplicate a ledger row", result.Doubled, "$; $")
	}
	if victim && at+900 > hit {
		return s.interrupt(trigger, o, node, at, hit)
	}
	if s.IntN(5) == 0 {
		s.add("%d d claim %s", at, o) // It does not commit.
	}
	s.add("%d %s fire %s", at, node, o)
	s.want.Fired++
	s.offer("duplicate a start", result.Doubled, "$; 19000 d fire %s", o)
	s.offer("recover a finished run", result.Doubled, "$; 19000 d fire %s for d", o)
	s.offer("drop a start", result.Lost, "%d d claim %s; %d d end %[2]s", at, o, at+21)
	s.offer("add a start", result.Phantom, "$; 19000 d fire %d@%d", id, 9000)
	s.offer("leave a fired row", result.Stuck, "$; fired %s %s", o, node)
	s.offer("leave a trigger blocked", result.Stuck, "$; row %d BLOCKED", id)
	if !trigger.Nonconcurrent && !trigger.Live {
		s.offer("shift a start early", result.Early, "%d %s fire %s", due-2, node, o)
	}
	if !trigger.Transactional {
		s.offer("cancel a run", result.Lost, "%d d begin %s; %d d cancel %[2]s", at, o, at+21)
	}
	if free > 0 {
		s.offer("start before the last run ends", result.Overlapped, "%d d fire %s", free-10, o)
	}
	return at + 21
}

// interrupt writes a run that a fault catches in one of its stages.
func (s *simulation) interrupt(trigger loadgen.Trigger, o, node string, at, hit int) int {
	switch stage := s.IntN(3); {
	case stage == 0:
		s.add("%d %s claim %s", at, node, o)
	case stage == 1 && trigger.Recover && !trigger.Transactional && at+21 < hit:
		s.add("%d %s fire %s", at, node, o) // Its completion does not commit.
	default:
		s.add("%d %s begin %s", at, node, o)
		if noticed, alive := map[string]int{"b": hit + outageMS + 1, "c": hit + 4000}[node]; alive {
			s.add("%d %s cancel %s", noticed, node, o)
		}
	}
	if !trigger.Recover {
		s.want.Dropped++
		s.offer("recover a job that opted out", result.Doubled, "$; 19000 d fire %s for %s", o, node)
		return hit + takeoverMS
	}
	s.add("%d d fire %s for %s", hit+takeoverMS, o, node)
	s.want.Recovered++
	s.offer("duplicate a recovery", result.Doubled, "$; 19000 d fire %s for %s", o, node)
	s.offer("blame a healthy node", result.Doubled, "%d d fire %s for z", hit+takeoverMS, o)
	s.offer("do not mark a recovery", result.Doubled, "%d d fire %s; 19000 d fire %[2]s", hit+takeoverMS, o)
	if !trigger.Transactional && !strings.Contains(s.lines[len(s.lines)-2], " fire ") {
		s.offer("drop a recovery", result.Lost, "")
	}
	return hit + takeoverMS + 21
}

func TestCorrectHistoryPassesAndOneMutationIsCaughtByName(t *testing.T) {
	names := []string{
		"drop a start", "duplicate a start", "add a start", "shift a start early", "cancel a run", "start before the last run ends",
		"drop a recovery", "duplicate a recovery", "blame a healthy node", "do not mark a recovery", "recover a finished run",
		"recover a job that opted out", "drop a misfire", "drop a ledger row", "duplicate a ledger row",
		"fail a schedule call", "unschedule finds nothing", "leave a fired row", "leave a trigger blocked",
	}
	seeds, ran, tried := 6*len(names), 0, map[string]int{}
	for seed := range seeds {
		name := names[seed%len(names)]
		t.Run(fmt.Sprintf("seed %d: %s", seed, name), func(t *testing.T) {
			ran++
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			load := randomLoad(r)
			correct := newStage(t, load...)
			writesLapses(correct)
			s := simulate(r, correct.plan)
			run := correct.play(strings.Join(s.lines, "\n")).check()
			s.want.Expected = run.Counts.Expected
			if run.Verdict != result.Pass || run.Counts != s.want {
				t.Fatalf("a correct history gave %q and %+v, not %+v\n%+v", run.Reasons, run.Counts, s.want, run.Violations)
			}
			if len(s.mutations[name]) == 0 {
				return
			}
			tried[name]++
			m := s.mutations[name][r.IntN(len(s.mutations[name]))]
			original := s.lines[m.line]
			s.lines[m.line] = m.with
			spoilt := newStage(t, load...)
			writesLapses(spoilt)
			run = spoilt.play(strings.Join(s.lines, "\n")).check()
			if run.Verdict != result.Violated || *run.Counts.Of(m.class) == 0 {
				t.Errorf("%q in place of %q gave %s and %+v, not %s", m.with, original, run.Verdict, run.Counts, m.class)
			}
		})
	}
	if ran == seeds && len(tried) < len(names) {
		t.Errorf("only these mutations were tried: %v", tried)
	}
}
