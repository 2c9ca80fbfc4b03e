package checker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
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

// EachStart visits the starts of the run saved in dir, one process after another. It reads what Check reads,
// and tells leftOut of the rest.
func EachStart(ctx context.Context, dir string, visit func(Start) error, leftOut func(error)) error {
	record, err := journal.ReadRecord(dir)
	if err != nil {
		leftOut(err)
		return nil
	}
	c := &checker{dir: dir, clock: newDatabaseClock(record)}
	for _, p := range record.Processes {
		_, err := c.readSealed(filepath.Join(dir, p.Journal.Name), p.Journal, func(in io.Reader) error {
			return c.visitStarts(ctx, journal.NewReader(in), p.Node, visit)
		})
		if err != nil {
			return err
		}
	}
	for _, gap := range c.evidence.gaps {
		leftOut(errors.New(gap))
	}
	return nil
}

func (c *checker) visitStarts(ctx context.Context, reader *journal.Reader, node int, visit func(Start) error) error {
	for {
		entry, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return damage{err}
		case entry.Kind == journal.Start:
			started := time.Unix(0, int64(c.clock.read(entry.At)))
			if err := cmp.Or(ctx.Err(), visit(Start{entry.Subject, entry.Scheduled, started, node, entry.Instance != ""})); err != nil {
				return err
			}
		}
	}
}
