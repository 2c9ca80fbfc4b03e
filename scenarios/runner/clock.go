package runner

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

const (
	sampleEvery   = 100 * time.Millisecond
	sampleTimeout = 2 * time.Second
)

// These are the harness's own, so that a store that reads the clock wrongly cannot mislead the check.
var clockQueries = map[schema.Dialect]string{
	schema.Postgres: "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
	schema.MySQL:    "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))",
}

// clockSampler measures the database's clock against the machine's monotonic one, throughout a run.
type clockSampler struct {
	db      *sql.DB
	dialect schema.Dialect
	// local is set where the machine's clock says what is due: for SQLite, which is embedded, and for an engine that goes by it.
	local   bool
	cancel  context.CancelFunc
	done    sync.WaitGroup
	samples []journal.ClockSample
}

func (r *run) sampleClock() *clockSampler {
	ctx, cancel := context.WithCancel(context.Background())
	s := &clockSampler{db: r.db, dialect: r.tables.Dialect, local: r.tables.Dialect == schema.SQLite || r.record.Habits.OwnClock, cancel: cancel}
	s.done.Go(func() {
		for ; ctx.Err() == nil; _ = journal.SleepUntil(ctx, journal.Now()+sampleEvery) {
			if sample, err := s.read(ctx); err == nil {
				s.samples = append(s.samples, sample)
			}
		}
	})
	return s
}

func (s *clockSampler) read(ctx context.Context) (sample journal.ClockSample, err error) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	if s.local {
		sample.Before, sample.Database, sample.After = journal.Now(), time.Now().UnixMicro(), journal.Now()
		return sample, nil
	}
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return sample, err
	}
	defer conn.Close()
	sample.Before = journal.Now()
	err = conn.QueryRowContext(ctx, clockQueries[s.dialect]).Scan(&sample.Database)
	sample.After = journal.Now()
	return sample, err
}

// stop takes a last sample, so that every start lies before one.
func (s *clockSampler) stop() []journal.ClockSample {
	s.cancel()
	s.done.Wait()
	if sample, err := s.read(context.Background()); err == nil {
		s.samples = append(s.samples, sample)
	}
	return s.samples
}
