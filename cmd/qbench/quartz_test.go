package main

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qbench/qbench/internal/faketime"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/result"
)

// These tests take turns, since a cluster of JVMs needs the cores to itself.

// alert is a Quartz that looks for work each second and not each thirty, so that no test waits for an idle node.
const alert = `org.quartz.scheduler.instanceId=AUTO
org.quartz.scheduler.idleWaitTime=1000
org.quartz.threadPool.threadCount=10
org.quartz.jobStore.class=org.quartz.impl.jdbcjobstore.JobStoreTX
org.quartz.jobStore.driverDelegateClass=org.quartz.impl.jdbcjobstore.PostgreSQLDelegate
org.quartz.jobStore.isClustered=true
org.quartz.jobStore.acquireTriggersWithinLock=false
org.quartz.jobStore.clusterCheckinInterval=250
`

const withLock = "--set=cluster.locking=row-lock"

func quartzSandbox(t *testing.T, scenario string) *sandbox {
	t.Helper()
	testdb.NeedQuartz(t)
	s := newSandbox(t)
	s.write("quartz.properties", alert)
	s.write("story.yaml", scenario)
	return s
}

func (s *sandbox) runQuartz(code int, args ...string) result.Run {
	s.Helper()
	return s.summary(s.run(code, append([]string{"run", "--json", "--quartz-config", "quartz.properties"}, args...)...).stdout()).Runs[0]
}

func TestQuartzFiresTwiceWithoutItsLock(t *testing.T) {
	s := quartzSandbox(t, "")
	s.useDatabase(server.Postgres)
	run := s.runQuartz(exitViolation, "stale-claim")
	if run.Engine != "quartz" || run.Counts.Doubled == 0 || run.Counts.Lost+run.Counts.Early+run.Counts.Phantom != 0 {
		t.Errorf("got %+v", run.Counts)
	}
	s.wantIn(strings.Join(run.Notes, " "), "acquireTriggersWithinLock=true, which --set", "Configuration warning [config-acquire-lock]")
	if run := s.runQuartz(exitPass, "stale-claim", withLock); run.Counts.Fired != 655 {
		t.Errorf("with the lock, got %+v", run.Counts)
	}
}

func TestQuartzIsNotBlamedForWhatItMayDo(t *testing.T) {
	// The kill must catch both kinds of long job running, and a cold JVM can take seconds to start its first.
	s := quartzSandbox(t, `duration: 9s
cluster: {nodes: 2, workers: 30, misfire_threshold: 1s}
load:
  - {type: simple, triggers: 8, every: 1s, work: 900ms}
  - {type: simple, triggers: 8, every: 1s, work: 900ms, recovery: false}
  - {type: simple, triggers: 2, every: 500ms, misfire: skip, fail: 1}
  - {type: simple, triggers: 2, every: 500ms, misfire: fire-now, connection: true}
  - {type: cron, triggers: 2, cron: "* * * * * ?", misfire: fire-now}
  - {type: burst, triggers: 2, at: 5500ms, misfire: skip}
  - {type: once, rate: 4, delay: 500ms, cancel: 0.5}
faults:
  - {at: 5s, fault: kill, node: all, for: 2s}
thresholds: {recovered: 1}
`)
	s.useDatabase(server.Postgres)
	run := s.runQuartz(exitPass, "story.yaml", withLock)
	if c := run.Counts; c.Dropped == 0 || c.Skipped == 0 || c.Cancelled == 0 || run.FailoverMS < 7000 {
		t.Errorf("got %+v, and a failover of %v ms", c, run.FailoverMS)
	}
	s.wantIn(strings.Join(run.Notes, " "), "6 of the 7 workloads", "Dropped for want of recovery")
}

func TestQuartzFiresEarlyUnderSkew(t *testing.T) {
	s := quartzSandbox(t, "duration: 5s\ncluster: {nodes: 1}\nload: [{type: simple, triggers: 1, every: 400ms}]\nfaults: [{at: 0s, fault: skew, by: 8m}]")
	_, err := faketime.Find()
	testdb.Need(t, "libfaketime", err)
	s.useDatabase(server.Postgres)
	summary := s.summary(s.run(exitViolation, "run", "story.yaml", "--json", "--engine", "go,quartz").stdout())
	if ours, theirs := summary.Runs[0], summary.Runs[1]; ours.Verdict != result.Pass || theirs.Counts.Early == 0 || !theirs.Faults[0].TookEffect {
		t.Errorf("go got %s, and quartz %+v after %+v", ours.Verdict, theirs.Counts, theirs.Faults)
	}
	s.wantIn(s.read("qbench-out/story-go/engines-lateness-spectrum.svg"), ">go<", ">quartz<")
}

func TestBothEnginesOnAManagedServer(t *testing.T) {
	for _, kind := range []string{server.Postgres, server.MySQL} {
		t.Run(kind, func(t *testing.T) {
			s := quartzSandbox(t, `duration: 3s
cluster: {nodes: 1}
load: [{type: simple, triggers: 4, every: 1s, work: 5ms, nonconcurrent: true, connection: true}]
faults: [{at: 500ms, fault: latency, delay: 5ms, for: 2s}]
`)
			managed := testdb.StartManaged(t, kind)
			s.env = append(s.env, "QBENCH_DB="+managed.URL.Reveal())
			q := s.run(exitPass, "run", "story.yaml", "db-crash", "--engine", "go,quartz", "--json")
			for i, run := range s.summary(q.stdout()).Runs {
				if i < 2 && run.Counts.Fired != 12 || i >= 2 && run.Verdict != result.Skipped {
					t.Errorf("%s on %s: %s, %+v", run.Scenario, run.Engine, run.Verdict, run.Counts)
				}
			}
			_, rest, _ := strings.Cut(managed.URL.Reveal(), "app:")
			password, _, _ := strings.Cut(rest, "@")
			files, _ := filepath.Glob(s.path("qbench-out/*/*"))
			for _, file := range files {
				if strings.Contains(read(t, file), password) {
					t.Errorf("%s has the password", file)
				}
			}
		})
	}
}

func TestLikeRunsQuartzOnCopies(t *testing.T) {
	s := quartzSandbox(t, "duration: 1s\ncluster: {nodes: 1}\nload: [{type: simple, triggers: 20, every: 500ms}]")
	db := s.useDatabase(server.Postgres)
	testdb.ApplyQuartzScript(t, db.url)
	db.query("CREATE INDEX theirs ON qrtz_triggers (sched_name, priority)")
	db.query("INSERT INTO qrtz_locks VALUES ('qbench', 'theirs')")
	before := db.tables()

	run := s.summary(s.run(exitPass, "run", "story.yaml", "--like", "QRTZ_", "--json").stdout()).Runs[0]
	if indexes := run.Environment.Indexes; run.Engine != "quartz" || len(indexes) != 21 || !strings.Contains(strings.ToUpper(strings.Join(indexes, " ")), "PRIORITY") {
		t.Errorf("%s ran with the indexes %q", run.Engine, indexes)
	}
	q := s.start("run", "endless.yaml", "--like", "QRTZ_")
	q.awaitLoad("qbench-out/endless")
	q.signal(syscall.SIGINT)
	q.wantExit(exitInconclusive)
	db.wantTables(before...)
	if rows := db.query("SELECT lock_name FROM qrtz_locks UNION ALL SELECT trigger_name FROM qrtz_triggers"); !slices.Equal(rows, []string{"theirs"}) {
		t.Errorf("the user's tables hold %q", rows)
	}
}

func TestEngineCommand(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	run := s.summary(s.run(exitPass, "run", "short.yaml", "--db", "sqlite", "--json", "--engine", "mine", "--engine-command", binary+" node").stdout()).Runs[0]
	if run.Engine != "mine" || run.Counts.Fired != 40 {
		t.Errorf("%s got %+v", run.Engine, run.Counts)
	}
	for args, want := range map[string]string{
		"--engine-command false":            "node",
		"--engine go --engine-command true": "one name besides",
		"--engine go,go":                    "twice",
		"--engine go --quartz-config a":     "need the quartz engine",
		"--quartz-profile prod":             "need --quartz-config",
		"--like a --ddl b":                  "ddl",
		"--ddl absent.sql":                  "absent.sql",
		"--ddl /dev/zero":                   "limit of 8 MiB",
	} {
		s.wantIn(s.run(exitBadInput, append([]string{"run", "short.yaml", "--db", "sqlite"}, strings.Fields(args)...)...).stderr(), want)
	}
}
