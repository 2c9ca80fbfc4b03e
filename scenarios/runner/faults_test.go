package runner_test

import (
	"testing"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
)

const (
	// takeover has 176 occurrences. They need more workers than one node has, so each has jobs in flight.
	takeover = `
duration: 4s
cluster: {nodes: 2, workers: 10, lease: 2s}
load:
  - {type: simple, triggers: 14, every: 500ms, work: 400ms}
  - {type: simple, triggers: 4, every: 500ms, work: 100ms, nonconcurrent: true, siblings: 2}
  - {type: simple, triggers: 4, every: 500ms, work: 100ms, transactional: true}
`
	// lostCommits has 180 occurrences.
	lostCommits = `
duration: 3s
cluster: {nodes: 2, lease: 10s}
load: [{type: simple, triggers: 30, every: 500ms, work: 20ms, transactional: true}]
faults:
  - {at: 200ms, fault: lost-commit, of: claim, every: 300ms}
  - {at: 200ms, fault: lost-commit, of: completion, every: 300ms}
`
	// dbCrash has 300 occurrences.
	dbCrash = `
duration: 3s
cluster: {nodes: 2, lease: 2s}
load:
  - {type: simple, triggers: 46, every: 500ms, work: 50ms}
  - {type: simple, triggers: 4, every: 500ms, work: 50ms, transactional: true}
faults: [{at: 1s, fault: db-crash, for: 300ms}]
`
)

func TestPlainStoreSurvivesFaults(t *testing.T) {
	t.Parallel()
	onNode1 := func(fault string) string { return takeover + "faults: [{at: 700ms, node: 1, fault: " + fault + "}]" }
	for _, c := range []struct {
		fault, kind, locking, text string
		expected                   int64
		recovers                   bool
	}{
		{"kill", server.MySQL, "row-lock", onNode1("kill"), 176, true},
		{"freeze", server.Postgres, "row-lock", onNode1("freeze"), 176, true},
		{"freeze", server.MySQL, "skip-locked", onNode1("freeze"), 176, true},
		{"partition", server.Postgres, "skip-locked", onNode1("partition"), 176, true},
		{"lost-commit", server.Postgres, "row-lock", lostCommits, 180, false},
		{"lost-commit", server.MySQL, "skip-locked", lostCommits, 180, false},
		{"db-crash", server.Postgres, "skip-locked", dbCrash, 300, false},
		{"db-crash", server.MySQL, "row-lock", dbCrash, 300, false},
	} {
		t.Run(c.fault+"/"+c.kind+"/"+c.locking, func(t *testing.T) {
			t.Parallel()
			db := testdb.Get(t, c.kind).Reveal()
			if c.text == dbCrash {
				db = c.kind // Only a run's own server may be crashed.
			}
			run, _ := runOne(t, db, plain, scenario(t, c.text, "cluster.locking="+c.locking))
			wantPass(t, run, c.expected)
			if len(run.Faults) == 0 || run.Faults[0].Kind != c.fault || run.Environment.Database.Kind != c.kind {
				t.Errorf("want %s on %s, got %s on %+v", c.fault, c.kind, describe(run), run.Environment.Database)
			}
			if c.recovers && (run.Counts.Recovered == 0 || len(run.Failovers) == 0 || run.Failovers[0].Node != 1) {
				t.Errorf("want node 1 taken over, got %+v in %s", run.Failovers, describe(run))
			}
		})
	}
}
