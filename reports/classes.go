package reports

import (
	"slices"

	"github.com/qbench/qbench/scenarios/result"
)

// class is one of a run's counts.
type class struct {
	name    string
	meaning string
	of      func(result.Run) int64
	// caveat ends a sentence under the headline, for occurrences that did not run and yet were not lost.
	caveat string
}

var classes = []class{
	{name: "fired", meaning: "Started once, and ran to its end.",
		of: func(r result.Run) int64 { return r.Counts.Fired }},
	{name: "recovered", meaning: "Run again, marked as a recovery, after a fault hit its node.",
		of: func(r result.Run) int64 { return r.Counts.Recovered }},
	{name: "skipped", meaning: "Overdue enough for its misfire rule to pass over it.",
		of:     func(r result.Run) int64 { return r.Counts.Skipped },
		caveat: "did not run, as a misfire rule allows"},
	{name: "dropped", meaning: "A fault hit its node, and its job had opted out of recovery.",
		of:     func(r result.Run) int64 { return r.Counts.Dropped },
		caveat: "did not finish, as a job that opts out of recovery allows"},
	{name: "cancelled", meaning: "The workload unscheduled it in time.",
		of: func(r result.Run) int64 { return r.Counts.Cancelled }},
	{name: "pending", meaning: "Still owed by the tables when the run ended.",
		of:     func(r result.Run) int64 { return r.Counts.Pending },
		caveat: "had yet to run at the end"},
	violationClass(result.Lost, "The tables moved past it, and it never ran to its end."),
	violationClass(result.Doubled, "Started twice, with no fault to explain it as a recovery."),
	violationClass(result.Early, "Started before its scheduled time."),
	violationClass(result.Phantom, "A start that no schedule asked for."),
	violationClass(result.Overlapped, "A non-concurrent job ran beside itself."),
	violationClass(result.Stuck, "A row waits for an owner that is gone, or for a turn that never comes."),
}

func violationClass(name result.Class, meaning string) class {
	return class{name: string(name), meaning: meaning, of: func(r result.Run) int64 { return *r.Counts.Of(name) }}
}

// violations writes a count of violations. An inconclusive run has not shown that there were none.
func violations(run result.Run, n int64) string {
	if n == 0 && run.Verdict == result.Inconclusive {
		return "?"
	}
	return count(n)
}

// countRow is a line in a table of counts.
type countRow struct {
	Name, Count, Meaning string
	Zero, Broken         bool
}

func classRows(run result.Run) []countRow {
	rows := []countRow{{Name: "expected", Count: count(run.Counts.Expected), Meaning: "Occurrences that the schedule called for."}}
	for _, c := range classes {
		n := c.of(run)
		row := countRow{Name: c.name, Count: count(n), Meaning: c.meaning, Zero: n == 0}
		if slices.Contains(result.Classes(), result.Class(c.name)) {
			row.Count, row.Broken = violations(run, n), n > 0
		}
		rows = append(rows, row)
	}
	return rows
}

func toleratedRows(run result.Run) []countRow {
	row := func(name string, n int64, meaning string) countRow {
		return countRow{Name: name, Count: count(n), Meaning: meaning, Zero: n == 0}
	}
	return []countRow{
		row("rerun after end", run.Tolerated.RerunAfterEnd, "Recovered although its first run had ended."),
		row("overlap in grace", run.Tolerated.OverlapInGrace, "Overlapped its successor within the grace after a takeover."),
		row("start after recovery", run.Tolerated.StartAfterRecovery, "Begun by a frozen or cut-off node after its own recovery."),
	}
}
