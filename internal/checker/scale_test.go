package checker_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// saveLargeRun streams a faultless run of 1,000 fires a second on three nodes into a folder.
// Half of its 1,000 triggers are siblings of non-concurrent jobs.
func saveLargeRun(tb testing.TB, fires, idleTriggers int) (dir string) {
	const triggers = 1000
	s, dir := newStage(tb), tb.TempDir()
	record := &s.record
	record.Duration = time.Duration(fires/triggers) * time.Second
	record.Ended = began + record.Duration
	record.Load = []loadgen.Workload{
		{Type: loadgen.Simple, Triggers: triggers / 2, Every: time.Second},
		{Type: loadgen.Simple, Triggers: triggers / 2, Every: time.Second, Siblings: 2, Nonconcurrent: true},
	}
	if idleTriggers > 0 {
		record.Load = append(record.Load, loadgen.Workload{Type: loadgen.Idle, Triggers: idleTriggers})
	}
	plan, err := loadgen.NewPlan(record.Load, record.Seed, loadStart, record.Duration)
	s.must(err)
	save := func(name string, write func(*bufio.Writer) error) journal.File {
		file, err := os.Create(filepath.Join(dir, name))
		s.must(err)
		out := bufio.NewWriter(file)
		s.must(errors.Join(write(out), out.Flush(), file.Close()))
		sealed, err := journal.Seal(dir, name)
		s.must(err)
		return sealed
	}
	for node := 1; node <= 3; node++ {
		var share []loadgen.Trigger
		for id := node - 1; id < triggers; id += 3 {
			share = append(share, plan.Trigger(id))
		}
		sealed := save(fmt.Sprint(node), func(out *bufio.Writer) error { return writeLargeJournal(out, node, share, record.Duration) })
		record.Processes = append(record.Processes, journal.Process{
			Node: node, Journal: sealed, Started: began, Exited: record.Ended + time.Second, Exit: journal.Graceful,
		})
	}
	record.Tables = save(journal.TablesFile, func(out *bufio.Writer) (err error) {
		tables := journal.NewTablesWriter(out)
		for id := triggers; id < plan.Len() && err == nil; id++ {
			trigger := plan.Trigger(id)
			err = tables.Write(journal.Row{Table: journal.TriggerRow, Trigger: trigger.Name, Scheduled: trigger.Cursor.Next.UnixMilli(), State: "WAITING"})
		}
		return errors.Join(err, tables.Close())
	})
	record.Clock = s.samples()
	saveRecord(tb, dir, record)
	return dir
}

// writeLargeJournal fires each second's occurrences in the following second, in a slot of the node's own.
func writeLargeJournal(out *bufio.Writer, node int, triggers []loadgen.Trigger, duration time.Duration) (err error) {
	at := began
	write := func(entry journal.Entry) {
		at += 100 * time.Microsecond
		entry.At = at
		line, failure := entry.AppendText(out.AvailableBuffer())
		_, _ = out.Write(append(line, '\n')) // Flush reports it.
		err = errors.Join(err, failure)
	}
	write(journal.Entry{Kind: journal.Ready, Instance: fmt.Sprint("node-", node)})
	for second := time.Duration(0); second < duration; second += time.Second {
		at = began + second + time.Second + time.Duration(node)*200*time.Millisecond
		for _, trigger := range triggers {
			for _, kind := range []journal.Kind{journal.Claim, journal.Start, journal.End} {
				write(journal.Entry{Kind: kind, Subject: trigger.Name, Scheduled: trigger.Cursor.Next.Add(second).UnixMilli(), Outcome: journal.OK})
			}
		}
	}
	write(journal.Entry{Kind: journal.Stopped})
	return err
}

func expectAllFired(tb testing.TB, run result.Run, fires int) {
	tb.Helper()
	if run.Verdict != result.Pass || run.Counts != (result.Counts{Expected: int64(fires), Fired: int64(fires)}) {
		tb.Fatalf("got %q and %+v", run.Reasons, run.Counts)
	}
}

func TestRunThatFillsSeveralBucketsLeavesNoFile(t *testing.T) {
	const fires = 80_000
	dir, temporary := saveLargeRun(t, fires, 5000), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	expectAllFired(t, check(t, dir), fires)
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("left %v, %v", left, err)
	}
}

// The memory figure is all that the process has taken from the system, so run one size at a time to read it.
func BenchmarkCheck(b *testing.B) {
	for _, size := range []struct{ fires, idle int }{{20_000, 0}, {20_000, 1_000_000}, {1_000_000, 0}, {10_000_000, 0}} {
		b.Run(fmt.Sprintf("fires=%d,idle=%d", size.fires, size.idle), func(b *testing.B) {
			if size.fires > 1_000_000 && testing.Short() {
				b.Skip("it needs 2.3 GB of disk")
			}
			dir := saveLargeRun(b, size.fires, size.idle)
			for b.Loop() {
				expectAllFired(b, check(b, dir), size.fires)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		})
	}
}
