package checker

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// Start is one start of a job, on the database's clock.
type Start struct {
	Trigger     string
	ScheduledMS int64
	Started     time.Time
	Node        int
	Recovery    bool
}

// EachStart visits the starts of the run saved in dir, one process after another.
func EachStart(ctx context.Context, dir string, visit func(Start) error) error {
	record, err := journal.ReadRecord(dir)
	if err != nil {
		return err
	}
	clock := newDatabaseClock(record)
	for _, p := range record.Processes {
		file, err := os.OpenInRoot(dir, p.Journal.Name)
		if err != nil {
			return err
		}
		var entry journal.Entry
		for reader := journal.NewReader(file); err == nil; {
			if entry, err = reader.Next(); err == nil && entry.Kind == journal.Start {
				started := time.Unix(0, int64(clock.read(entry.At)))
				err = errors.Join(ctx.Err(), visit(Start{entry.Subject, entry.Scheduled, started, p.Node, entry.Instance != ""}))
			}
		}
		file.Close()
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}
