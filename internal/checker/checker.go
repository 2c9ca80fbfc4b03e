// Package checker judges a run from its folder alone. docs/checker.md defines every rule.
//
// One pass over the journals and the tables file feeds the measurements and spills events into
// buckets by job. Each job's whole history is then replayed against the plan.
package checker

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// checker holds what is known of one run while it is checked.
type checker struct {
	dir    string
	record *journal.Record
	plan   *loadgen.Plan
	clock  *databaseClock

	processes []process
	instances instanceNames
	events    *spill
	calls     callLog
	evidence  evidence

	meter      *meter
	backlog    backlog
	queue      *queue
	failovers  failoverLog
	counts     result.Counts
	tolerated  result.Tolerated
	violations map[result.Class][]result.Violation
	// undecided counts the occurrences that came due and that the evidence puts in no class.
	undecided int64
	// These count two causes of doubled occurrences.
	startedTwice, takenForDead int64

	// attempts is scratch space for the occurrence being judged.
	attempts []attempt
}

// Check returns everything in the result of the run saved in dir, except its Folder.
// Missing or damaged evidence makes the run inconclusive. Only an unusable record is an error.
func Check(ctx context.Context, dir string) (result.Run, error) {
	record, err := journal.ReadRecord(dir)
	if err != nil {
		return result.Run{}, err
	}
	run := result.Run{
		Scenario: record.Scenario, Description: record.Description, Engine: record.Engine,
		Seed: record.Seed, Repeat: record.Repeat, Resources: record.Resources, Environment: record.Environment,
	}
	switch {
	case record.Skipped != "" && len(record.Problems) == 0: // An interruption can make a server look unfit.
		run.Verdict, run.Reasons = result.Skipped, []string{record.Skipped}
		return run, nil
	case record.Start.IsZero():
		run.Verdict, run.Reasons = result.Inconclusive, record.Problems
		run.Reasons = append(run.Reasons, "The load never began.")
		return run, nil
	}
	c, err := newChecker(dir, record)
	if err != nil {
		return result.Run{}, fmt.Errorf("%s: %w", filepath.Join(dir, journal.RecordFile), err)
	}
	if c.events, err = newSpill(c.plan, record.Processes); err != nil {
		return result.Run{}, err
	}
	defer c.events.close()
	if err := c.readEvidence(ctx); err != nil {
		return result.Run{}, err
	}
	if err := c.events.eachJob(ctx, c.replayJob); err != nil {
		return result.Run{}, err
	}
	c.countBacklog()
	c.judgeQueue()
	c.meter.report(&run)
	c.failovers.report(&run)
	c.conclude(&run)
	return run, nil
}

func newChecker(dir string, record *journal.Record) (*checker, error) {
	plan, err := loadgen.NewPlan(record.Load, record.Seed, record.Start, record.Duration)
	if err != nil {
		return nil, err
	}
	processes, err := newProcesses(record)
	if err != nil {
		return nil, err
	}
	return &checker{
		dir: dir, record: record, plan: plan, processes: processes,
		clock: newDatabaseClock(record), meter: newMeter(record), backlog: backlog{}, queue: newQueue(record),
		violations: map[result.Class][]result.Violation{},
	}, nil
}
