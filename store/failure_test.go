package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// Each round trip of a fire's life is cut in turn, before the server has it and after. The server never
// learns of the cut, so its transaction keeps its locks until the node ends it.
func TestConnectionCutAtEveryStep(t *testing.T) {
	on(t, append([]string{testdb.PgBouncer}, servers...), func(f *fixture) {
		for _, step := range []string{"lock-due", "find-jobs", "find-running", "insert-fired", "delete-fired", "delete-triggers", "delete-jobs"} {
			for _, arrives := range []bool{false, true} {
				exclusive := job(fmt.Sprint(step, arrives))
				exclusive.Nonconcurrent = true
				f.must(f.client.Schedule(f.ctx, exclusive, engine.Trigger{}))
				var cut atomic.Bool
				fired := make(chan *engine.Fire, 10)
				node := f.runOn(f.intercepting(step, func(send func() error) error {
					if cut.Store(true); arrives {
						return errors.Join(send(), errCut)
					}
					return errCut
				}), engine.Config{}, deliver(fired))
				f.eventually(exclusive.Key.Name+" has run", func() bool { return f.rows(schema.JobDetails) == "0" })
				f.must(node.stop())
				same(f, "cut", cut.Load(), true)
				same(f, "runs of "+exclusive.Key.Name, len(fired), 1)
				same(f, "recovered from", (<-fired).RecoveredFrom, "")
			}
		}
	})
}

func TestCallReportsALostCommitReplyAsUnknown(t *testing.T) {
	on(t, servers, func(f *fixture) {
		client := engine.NewClient(f.intercepting("insert-triggers", func(send func() error) error { return errors.Join(send(), errCut) }))
		f.fails(client.Schedule(f.ctx, job("a"), hourly("a")), engine.ErrOutcomeUnknown)
		f.fails(client.Schedule(f.ctx, job("a"), hourly("a")), engine.ErrExists)
	})
}

// Galera reports a write conflict as a deadlock at COMMIT.
func TestDeadlockAtCommitRetriesTheWholeClaim(t *testing.T) {
	on(t, servers, func(f *fixture) {
		var deadlock error = &mysql.MySQLError{Number: 1213}
		if f.url.Dialect() == schema.Postgres {
			deadlock = &pgconn.PgError{Code: "40P01"}
		}
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("a", ago(time.Second))))
		m := f.joinOn(f.intercepting("insert-fired", func(func() error) error { return deadlock }), "m")
		fires := m.claim(10)
		same(f, "fired", names(fires), "a")
		same(f, "fired rows", f.column("SELECT ENTRY_ID FROM QRTZ_FIRED_TRIGGERS"), fires[0].ID)
		same(f, "count", f.column("SELECT TIMES_TRIGGERED FROM QRTZ_SIMPLE_TRIGGERS"), "1")
	})
}

// An error in the middle of a pipeline must not be lost behind the statements that follow it.
func TestFailedWriteCommitsNothing(t *testing.T) {
	on(t, databases, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("a", ago(time.Second))))
		m := f.join("m")
		f.exec("ALTER TABLE QRTZ_FIRED_TRIGGERS RENAME TO ELSEWHERE")
		claim, err := m.Claim(f.ctx, engine.ClaimRequest{Limit: 10})
		if err == nil || errors.Is(err, engine.ErrOutcomeUnknown) || len(claim.Fires) > 0 {
			f.Fatalf("got %d fires and the error %v", len(claim.Fires), err)
		}
		f.exec("ALTER TABLE ELSEWHERE RENAME TO QRTZ_FIRED_TRIGGERS")
		same(f, "fired", names(m.claim(10)), "a")
	})
}

func TestAddingAndDeletingWhileFiring(t *testing.T) {
	everywhere(t, func(f *fixture) {
		var fires atomic.Int64
		var nodes []running
		for range 2 {
			nodes = append(nodes, f.run(engine.Config{}, func(context.Context, *engine.Fire) error { fires.Add(1); return nil }))
		}
		often := engine.Trigger{Schedule: schedule.Every(time.Millisecond)}
		var editors errgroup.Group
		for editor := range 3 {
			editors.Go(func() (err error) {
				for i := 0; err == nil && (i < 10 || fires.Load() < 50); i++ {
					j := job(fmt.Sprint("j", (editor+i)%4))
					j.Nonconcurrent = i%2 == 0
					if err = f.client.Replace(f.ctx, j, often); i%3 == 2 && err == nil {
						_, err = f.client.Delete(f.ctx, j.Key)
					}
				}
				return err
			})
		}
		f.must(editors.Wait())
		for _, node := range nodes {
			f.must(node.stop())
		}
		same(f, "rows that wait for a run", f.rows(schema.FiredTriggers)+f.column("SELECT COUNT(*) FROM QRTZ_TRIGGERS WHERE TRIGGER_STATE <> 'WAITING'"), "00")
	})
}

// outage is a switch that cuts a store off, while the database goes on serving the others.
func (f *fixture) outage() (*atomic.Bool, engine.Store) {
	var down atomic.Bool
	return &down, f.through(func(_ []string, send func() error) error {
		if down.Load() {
			return errors.New("no route to the database")
		}
		return send()
	})
}

func TestCutOffNodeCancelsBeforeAPeerTakesOver(t *testing.T) {
	on(t, servers, func(f *fixture) {
		exclusive := job("j")
		exclusive.Nonconcurrent = true
		f.must(f.client.Schedule(f.ctx, exclusive, engine.Trigger{}))
		down, flaky := f.outage()
		events := make(chan string, 10)
		config := engine.Config{Lease: 2 * time.Second}
		first := f.runOn(flaky, config, func(ctx context.Context, _ *engine.Fire) error {
			events <- "started"
			<-ctx.Done()
			events <- context.Cause(ctx).Error()
			return ctx.Err()
		})
		same(f, "event", receive(f, "the start", events), "started")
		first.Standby(true)
		f.run(config, func(_ context.Context, fire *engine.Fire) error {
			events <- "recovered from " + fire.RecoveredFrom
			return nil
		})
		down.Store(true)
		same(f, "event", receive(f, "the cancellation", events), engine.ErrLeaseLost.Error())
		same(f, "event", receive(f, "the recovery", events), "recovered from "+first.Instance())
		down.Store(false)
		f.eventually("it has joined again", func() bool { return f.rows(schema.SchedulerState) == "2" })
		f.must(first.stop())
		f.eventually("the job is gone", func() bool { return f.rows(schema.JobDetails) == "0" })
		same(f, "further runs", len(events), 0)
	})
}

func TestOutageEvictsNobodyAndRequeuesWhatItCancelled(t *testing.T) {
	on(t, servers, func(f *fixture) {
		exclusive := job("exclusive")
		exclusive.Nonconcurrent = true
		f.must(f.client.Schedule(f.ctx, exclusive, engine.Trigger{}))
		f.must(f.client.Schedule(f.ctx, job("plain"), engine.Trigger{}))
		down, flaky := f.outage()
		fired, lapses, healed := make(chan *engine.Fire, 10), make(chan bool, 10), make(chan bool)
		var failures atomic.Int64
		config := engine.Config{Lease: 2 * time.Second, Listeners: []engine.Listener{{
			LeaseLapsed: func() { lapses <- true },
			CheckedIn: func(err error) {
				if err != nil {
					failures.Add(1)
				}
			},
		}}}
		for range 2 {
			f.runOn(flaky, config, func(ctx context.Context, fire *engine.Fire) error {
				fired <- fire
				select {
				case <-ctx.Done():
				case <-healed:
				}
				return ctx.Err()
			})
		}
		receive(f, "a start", fired)
		receive(f, "a start", fired)
		f.eventually("both have joined", func() bool { return f.rows(schema.SchedulerState) == "2" })
		down.Store(true)
		receive(f, "a lapse", lapses)
		f.eventually("the outage has outlasted the lease", func() bool { return failures.Load() > 45 })
		down.Store(false)
		recovery := receive(f, "the recovery", fired)
		close(healed)
		same(f, "recovered", []bool{recovery.Trigger == exclusive.Key, recovery.RecoveredFrom != ""}, []bool{true, true})
		f.eventually("both jobs are gone", func() bool { return f.rows(schema.JobDetails) == "0" })
		same(f, "further runs", len(fired), 0)
		log := f.log.String()
		if warnings := strings.Count(log, "check-in failed"); strings.Contains(log, "evicted") || warnings > 12 {
			f.Fatalf("a node was evicted, or %d failures were logged %d times", failures.Load(), warnings)
		}
	})
}

func TestFiringPathHasNoStatementPerTrigger(t *testing.T) {
	on(t, databases, func(f *fixture) {
		var sent []string
		m := f.joinOn(f.through(func(statements []string, send func() error) error {
			sent = append(sent, statements...)
			return send()
		}), "m")
		var counts []int
		for _, size := range []int{2, 400} {
			jobs, triggers := many(size, fmt.Sprint(size, "-"), engine.Job{Type: jobType, Nonconcurrent: true}, engine.Trigger{})
			f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
			sent = nil
			fires := m.claim(500)
			m.complete(fires...)
			same(f, "fires", len(fires), size)
			same(f, "a statement without a name", slices.Contains(sent, ""), false)
			counts = append(counts, len(sent))
		}
		same(f, "statements for 400 fires and for 2", counts[1], counts[0])
	})
}
