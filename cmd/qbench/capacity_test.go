package main

import (
	"encoding/json"
	"os"
	"syscall"
	"testing"

	"github.com/qbench/qbench/scenarios/result"
)

// busyWorkers can do at most 40 jobs a second. Its jobs are long, so that the workers
// run out first even on a busy machine, where a claim can take 100 ms.
const busyWorkers = "duration: 5s\ncluster: {nodes: 1, workers: 24, lease: 1m}\nload: [{type: simple, triggers: 60, every: 1s, work: 600ms}]\n"

func TestCapacityOfBusyWorkers(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("busy.yaml", busyWorkers)
	// With no time to spare, the search ends at the first rate that holds twice.
	q := s.run(exitThreshold, "capacity", "busy.yaml", "--db", "sqlite", "--probe", "1s", "--budget", "1ms", "--need", "5/s", "--json")
	q.wantNothingLeft()
	var answer result.Capacity
	must(t, json.Unmarshal([]byte(q.stdout()), &answer))
	if answer.MaxFiresPerSecond < 10 || answer.MaxFiresPerSecond > 40 || q.stdout() != s.read("qbench-capacity/summary.json") {
		t.Fatalf("want from 10 to 40 a second, also in summary.json: %s", q.stdout())
	}
	if first := answer.Configurations[0].Probes[0]; !first.Overloaded || first.Usage.Workers < 0.2 || first.Usage.Claiming == 0 {
		t.Errorf("the first probe should overload the workers: %+v", first)
	}
	s.wantIn(s.read("qbench-capacity/report.html"), "fires a second hold lateness_p99 ≤ 500 ms", "only with all its nodes", "<svg")
	if _, err := os.Stat(s.path("qbench-capacity/evidence/probe-1")); !os.IsNotExist(err) {
		t.Errorf("the first probe's evidence was kept (%v)", err)
	}
	s.run(exitThreshold, "run", "qbench-capacity/at-150.yaml", "--db", "sqlite", "--set", "duration=1s", "--set", "load.0.triggers=80")
}

func TestInterruptedCapacityIsInconclusive(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	q := s.start("capacity", "short.yaml", "--db", "sqlite", "--probe", "5m")
	q.awaitSaying("[1/1]")
	q.signal(syscall.SIGINT)
	q.wantExit(exitInconclusive).wantNothingLeft()
	s.wantIn(s.read("qbench-capacity/summary.md"), "Inconclusive: no rate", "interrupted")
}
