package store_test

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

// Each node, Java or Go, is a process and a member of two clusters on the same tables: "text" has
// useProperties=true, and "serialized" has not. It prints a line for each run:
//
//	done|held GROUP.TRIGGER SCHEDULED_MS IS_RECOVERY COUNT BASE64_OF_JOB_AND_TRIGGER_DATA
//
// Once its hold file exists, every run that it starts is held for ever.

// periods has the triggers that testdata/Handover.java adds, in milliseconds.
var periods = map[string]int64{
	"text.simple": 1500, "text.cron": 3000, "text.calendar": 2000, "text.daily": 3000, counterTrigger: 1500, serializedTrigger: 1500,
}

const (
	// counterTrigger's job is non-concurrent, and counts its runs in its own data.
	counterTrigger    = "text.counter"
	serializedTrigger = "serialized.simple"
	awkwardText       = " a=b:#\\\né名😀"
	holdFileVariable  = "QBENCH_TEST_HOLD_FILE"
)

func init() {
	if holdFile := os.Getenv(holdFileVariable); holdFile != "" {
		log.Fatal(runGoNode(holdFile))
	}
}

func runGoNode(holdFile string) error {
	text, readErr := io.ReadAll(os.Stdin)
	url, err := dburl.Parse(string(text))
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	work := func(_ context.Context, fire *engine.Fire) error {
		seen := slices.Concat([]byte(fire.Value("job")+fire.Value("trigger")), fire.Job.RawData, fire.RawTriggerData)
		count, _ := strconv.Atoi(fire.Value("count")) // Serialized data shows none.
		run := fmt.Sprintln(fire.Trigger, fire.Scheduled.UnixMilli(), fire.RecoveredFrom != "", count, base64.StdEncoding.EncodeToString(seen))
		if _, err := os.Stat(holdFile); err == nil {
			fmt.Print("held ", run)
			select {}
		}
		if fire.Job.PersistData {
			fire.Job.Data["count"] = strconv.Itoa(count + 1)
		}
		_, err := fmt.Print("done ", run)
		return err
	}
	clusters, ctx := errgroup.WithContext(context.Background())
	for _, cluster := range []string{"text", "serialized"} {
		clusters.Go(func() error {
			driver, err := node.NewDriver(url)
			if err != nil {
				return err
			}
			opened, err := store.Open(ctx, driver, store.Options{Cluster: cluster})
			if err != nil {
				return err
			}
			scheduler, err := engine.New(opened, engine.Config{Jobs: map[string]engine.JobFunc{"Handover$Work": work, "Handover$Count": work}})
			if err != nil {
				return err
			}
			return scheduler.Run(ctx)
		})
	}
	return clusters.Wait()
}

type handedOccurrence struct {
	trigger   string
	scheduled int64
}

type handedRun struct {
	handedOccurrence
	held, recovery bool
	count          int
	data           string
}

// side is the nodes of one language, from their start to their kill.
type side struct {
	f        *fixture
	holdFile string
	kills    []func()

	mu   sync.Mutex
	runs []handedRun
}

func newSide(f *fixture) *side { return &side{f: f, holdFile: filepath.Join(f.TempDir(), "hold")} }

func (s *side) startJava(classPath, instance string, more ...string) {
	jdbc, err := s.f.url.JDBC(s.f.ctx, testdb.DebianDrivers[s.f.url.Dialect()], s.f.TempDir())
	s.f.must(err)
	java := exec.Command("java", slices.Concat(jdbc.JVMOptions, []string{
		"-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Duser.timezone=UTC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", classPath, "Handover", instance, s.holdFile,
	}, more)...)
	java.Stdin = testdb.JavaInput(jdbc)
	s.start(java)
}

func (s *side) startGo() {
	self := exec.Command(os.Args[0])
	self.Stdin, self.Env = strings.NewReader(s.f.url.Reveal()), append(os.Environ(), holdFileVariable+"="+s.holdFile)
	s.start(self)
}

func (s *side) start(process *exec.Cmd) {
	process.Stderr = s.f.log
	output, err := process.StdoutPipe()
	s.f.must(err)
	release, err := reaper.Start(process)
	s.f.must(err)
	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			s.record(lines.Text())
		}
	})
	kill := sync.OnceFunc(func() {
		_ = process.Process.Kill()
		reading.Wait()
		if err := process.Wait(); process.ProcessState.Exited() {
			s.f.Errorf("%s ended by itself: %v", process.Path, err)
		}
		release()
	})
	s.kills = append(s.kills, kill)
	s.f.Cleanup(kill)
}

func (s *side) record(line string) {
	var run handedRun
	var outcome, encoded string
	_, scanErr := fmt.Sscan(line, &outcome, &run.trigger, &run.scheduled, &run.recovery, &run.count, &encoded)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err := errors.Join(scanErr, err); err != nil {
		s.f.Errorf("a node printed %q: %v", line, err)
	}
	run.held, run.data = outcome == "held", string(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
}

func (s *side) has(match func(handedRun) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.runs, match)
}

// takeOver waits until the side has recovered what it inherited, and has finished a new fire of each trigger.
func (s *side) takeOver(inherited map[handedOccurrence]bool) {
	s.f.Helper()
	for occurrence := range inherited {
		s.f.eventually(fmt.Sprint(occurrence, " is recovered"), func() bool {
			return s.has(func(r handedRun) bool { return r.handedOccurrence == occurrence })
		})
	}
	s.f.eventually("the recoveries are complete", func() bool {
		return s.f.column("SELECT COUNT(*) FROM QRTZ_TRIGGERS WHERE TRIGGER_GROUP = 'RECOVERING_JOBS'") == "0"
	})
	s.awaitEachTrigger("fires", func(r handedRun) bool { return !r.recovery })
}

func (s *side) awaitEachTrigger(what string, match func(handedRun) bool) {
	s.f.Helper()
	for trigger := range periods {
		s.f.eventually(trigger+" "+what, func() bool {
			return s.has(func(r handedRun) bool { return r.trigger == trigger && match(r) })
		})
	}
}

// killMidJob sends SIGKILL once each trigger has a run in progress. It returns the runs that the tables show as unfinished.
func (s *side) killMidJob() map[handedOccurrence]bool {
	s.f.Helper()
	s.f.must(os.WriteFile(s.holdFile, nil, 0o600))
	s.awaitEachTrigger("is held", func(r handedRun) bool { return r.held })
	for _, kill := range s.kills {
		kill()
	}
	// A commit may have been on its way.
	s.f.eventually("the server has seen the nodes go", func() bool {
		return s.f.column(map[schema.Dialect]string{
			schema.Postgres: "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'",
			schema.MySQL:    "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE()",
		}[s.f.url.Dialect()]) == "1"
	})
	unfinished := map[handedOccurrence]bool{}
	rows := s.f.column("SELECT CONCAT(TRIGGER_GROUP, '.', TRIGGER_NAME, '@', SCHED_TIME) FROM QRTZ_FIRED_TRIGGERS WHERE STATE = 'EXECUTING'")
	for row := range strings.FieldsSeq(rows) {
		trigger, at, _ := strings.Cut(row, "@")
		scheduled, err := strconv.ParseInt(at, 10, 64)
		s.f.must(err)
		unfinished[handedOccurrence{trigger, scheduled}] = true
	}
	return unfinished
}

func TestHandover(t *testing.T) {
	t.Parallel()
	classPath := testdb.CompileJava(t, "testdata/Handover.java")
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			url := testdb.Get(t, kind)
			testdb.ApplyQuartzScript(t, url)
			f := newFixture(t, url, nil, store.Options{})
			f.store.Close()
			f.db.SetMaxOpenConns(1)
			handOver(f, classPath)
		})
	}
}

func handOver(f *fixture, classPath string) {
	java, golang, javaAgain := newSide(f), newSide(f), newSide(f)
	// Quartz nodes that start together would race to make these rows.
	f.exec("INSERT INTO QRTZ_LOCKS VALUES ('text', 'STATE_ACCESS'), ('text', 'TRIGGER_ACCESS'), " +
		"('serialized', 'STATE_ACCESS'), ('serialized', 'TRIGGER_ACCESS')")
	java.startJava(classPath, "first_1", "schedule")
	java.startJava(classPath, "first_2")
	f.eventually("both Java nodes are in both clusters", func() bool { return f.rows(schema.SchedulerState) == "4" })
	java.takeOver(nil)
	fromJava := java.killMidJob()
	serialized := func() string {
		return f.column("SELECT JOB_DATA FROM QRTZ_JOB_DETAILS WHERE SCHED_NAME = 'serialized'") +
			f.column("SELECT JOB_DATA FROM QRTZ_TRIGGERS WHERE TRIGGER_GROUP = 'serialized'")
	}
	javasBytes := serialized()
	same(f, "serialized maps", strings.Count(javasBytes, "\xAC\xED\x00\x05"), 2)

	golang.startGo()
	golang.startGo()
	golang.takeOver(fromJava)
	fromGo := golang.killMidJob()
	same(f, "serialized data after Go", serialized(), javasBytes)

	javaAgain.startJava(classPath, "second")
	javaAgain.takeOver(fromGo)
	owed := javaAgain.killMidJob()

	history := handoverHistory{f: f, last: map[handedOccurrence]handedRun{}}
	history.add("Java", java.runs, nil, "")
	history.add("Go", golang.runs, fromJava, javasBytes)
	history.add("Java again", javaAgain.runs, fromGo, "")
	history.checkNothingLost(owed)
	history.checkCounter()
	f.Logf("%d occurrences; Go recovered %d and Java %d", len(history.last), len(fromJava), len(fromGo))
}

// handoverHistory holds the latest run of each occurrence.
type handoverHistory struct {
	f    *fixture
	last map[handedOccurrence]handedRun
}

// add checks that only what a side inherited ran again, once and as a recovery, and that each run saw its data.
// raw is what the side sees of serialized data, if it cannot read that.
func (h handoverHistory) add(side string, runs []handedRun, inherited map[handedOccurrence]bool, raw string) {
	here := map[handedOccurrence]bool{}
	for _, run := range runs {
		_, ranBefore := h.last[run.handedOccurrence]
		if here[run.handedOccurrence] || ranBefore && !run.recovery || run.recovery != inherited[run.handedOccurrence] {
			h.f.Errorf("%s: %v is doubled, or wrongly marked: recovery is %t", side, run.handedOccurrence, run.recovery)
		}
		_, name, _ := strings.Cut(run.trigger, ".")
		data := name + awkwardText + awkwardText + name
		if run.trigger == serializedTrigger && raw != "" {
			data = raw
		}
		if run.data != data {
			h.f.Errorf("%s: %v has the data %q, want %q", side, run.handedOccurrence, run.data, data)
		}
		here[run.handedOccurrence], h.last[run.handedOccurrence] = true, run
	}
}

// checkNothingLost wants each fire that the tables have moved past to be done, or owed after the last kill.
func (h handoverHistory) checkNothingLost(owed map[handedOccurrence]bool) {
	unexpected := maps.Clone(h.last)
	for trigger, period := range periods {
		var start, next int64
		_, err := fmt.Sscan(h.f.column("SELECT CONCAT(START_TIME, ' ', NEXT_FIRE_TIME) FROM QRTZ_TRIGGERS "+
			"WHERE CONCAT(TRIGGER_GROUP, '.', TRIGGER_NAME) = '"+trigger+"'"), &start, &next)
		h.f.must(err)
		for due := (handedOccurrence{trigger, start}); due.scheduled < next; due.scheduled += period {
			if run, ran := h.last[due]; (!ran || run.held) && !owed[due] {
				h.f.Errorf("%v is lost", due)
			}
			delete(unexpected, due)
		}
	}
	for occurrence := range unexpected {
		h.f.Errorf("%v ran, but is not on its schedule", occurrence)
	}
}

// checkCounter wants each finished run to have seen what the one before it stored, in whichever language.
func (h handoverHistory) checkCounter() {
	var got, want []int
	for _, run := range h.last {
		if run.trigger == counterTrigger && !run.held {
			got, want = append(got, run.count), append(want, len(want))
		}
	}
	slices.Sort(got)
	same(h.f, "counts", got, want)
}
