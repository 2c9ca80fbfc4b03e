package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/mysql"
	"github.com/qbench/qbench/store/postgres"
	"github.com/qbench/qbench/store/sqlite"
)

// ledgerJob writes its trigger's name to the table EFFECTS, which it creates, and then calls then.
func (f *fixture) ledgerJob(then engine.JobFunc) engine.JobFunc {
	f.exec("CREATE TABLE IF NOT EXISTS EFFECTS (NAME VARCHAR(50) PRIMARY KEY)")
	viaSQL := func(ctx context.Context, tx mysql.Querier, fire *engine.Fire) error {
		if _, err := tx.ExecContext(ctx, "INSERT INTO EFFECTS VALUES (?)", fire.Trigger.Name); err != nil {
			return err
		}
		return then(ctx, fire)
	}
	return map[schema.Dialect]engine.JobFunc{
		schema.MySQL: mysql.Transactional(viaSQL), schema.SQLite: sqlite.Transactional(viaSQL),
		schema.Postgres: postgres.Transactional(func(ctx context.Context, tx pgx.Tx, fire *engine.Fire) error {
			if _, err := tx.Exec(ctx, "INSERT INTO EFFECTS VALUES ($1)", fire.Trigger.Name); err != nil {
				return err
			}
			if tx.Commit(ctx) == nil {
				return errors.New("the job could commit by itself")
			}
			return then(ctx, fire)
		}),
	}[f.url.Dialect()]
}

func results(to chan<- engine.Result) []engine.Listener {
	return []engine.Listener{{Ended: func(_ *engine.Fire, result engine.Result) { to <- result }}}
}

func TestTransactionalJobCommitsWithItsFireOrNotAtAll(t *testing.T) {
	everywhere(t, func(f *fixture) {
		ended := make(chan engine.Result, 10)
		f.run(engine.Config{Listeners: results(ended)}, f.ledgerJob(func(_ context.Context, fire *engine.Fire) error {
			switch fire.Trigger.Name {
			case "fails":
				return errors.New("out of stock")
			case "panics":
				panic("out of range")
			}
			return nil
		}))
		for name, want := range map[string]engine.Outcome{"works": engine.Succeeded, "fails": engine.Failed, "panics": engine.Failed} {
			f.must(f.client.Schedule(f.ctx, job(name), engine.Trigger{}))
			same(f, name, receive(f, "the end", ended).Outcome, want)
		}
		f.eventually("all are complete", func() bool { return f.rows(schema.JobDetails) == "0" })
		same(f, "effects", f.column("SELECT NAME FROM EFFECTS"), "works")
	})
}

func TestTransactionalJobSurvivesACutAtItsCommit(t *testing.T) {
	on(t, servers, func(f *fixture) {
		for _, c := range []struct {
			name    string
			arrives bool
			bodies  int64
		}{{"lost request", false, 2}, {"lost reply", true, 1}} {
			var bodies atomic.Int64
			ended := make(chan engine.Result, 10)
			f.must(f.client.Schedule(f.ctx, job(c.name), engine.Trigger{}))
			var cut atomic.Bool
			node := f.runOn(f.through(func(statements []string, send func() error) error {
				if bodies.Load() == 0 || !slices.Equal(statements, []string{"commit"}) || cut.Swap(true) {
					return send()
				}
				if c.arrives {
					return errors.Join(send(), errCut)
				}
				return errCut
			}), engine.Config{Listeners: results(ended)}, f.ledgerJob(func(context.Context, *engine.Fire) error { bodies.Add(1); return nil }))
			f.must(receive(f, "the end", ended).Err)
			f.must(node.stop())
			same(f, "calls of the body after a "+c.name, bodies.Load(), c.bodies)
		}
		same(f, "effects", f.column("SELECT NAME FROM EFFECTS ORDER BY NAME"), "lost reply lost request")
	})
}

func TestTransactionalJobThatWasTakenOverWritesNothing(t *testing.T) {
	on(t, servers, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		peer := f.join("peer")
		ended, started, taken := make(chan engine.Result, 10), make(chan bool, 10), make(chan bool)
		// The long lease keeps the node from noticing, as a freeze would.
		node := f.run(engine.Config{Lease: time.Hour, Listeners: results(ended)}, f.ledgerJob(func(context.Context, *engine.Fire) error {
			started <- true
			<-taken
			return nil
		}))
		receive(f, "the start", started)
		node.Standby(true)
		same(f, "requeued", peer.takeOver(node.Instance()), 1)
		close(taken)
		receive(f, "the end", ended)
		same(f, "effects", f.column("SELECT NAME FROM EFFECTS"), "")
		same(f, "recovery", names(peer.claim(10)), "j")
	})
}

func TestJobsThatHoldThePoolStopNeitherCheckInsNorCalls(t *testing.T) {
	for _, kind := range servers {
		t.Run(kind, func(t *testing.T) {
			f := newFixture(t, testdb.Get(t, kind), schema.Tuned.Indexes(), store.Options{Connections: 2})
			jobs, triggers := many(5, "j", job(""), engine.Trigger{})
			f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
			holding, checkIns, letGo := make(chan bool, 10), make(chan error), make(chan bool)
			f.run(engine.Config{Lease: time.Second, Listeners: []engine.Listener{{CheckedIn: offer(checkIns)}}}, f.ledgerJob(func(context.Context, *engine.Fire) error {
				holding <- true
				<-letGo
				return nil
			}))
			receive(f, "a job", holding)
			receive(f, "a job", holding)
			for range 3 {
				f.must(receive(f, "a check-in", checkIns))
			}
			same(f, "jobs beyond the pool", len(holding), 0)
			_, err := f.client.Running(f.ctx)
			f.must(err)
			close(letGo)
			f.eventually("all have run", func() bool { return f.column("SELECT COUNT(*) FROM EFFECTS") == "5" })
		})
	}
}

func TestSchedulingInTheCallersTransaction(t *testing.T) {
	everywhere(t, func(f *fixture) {
		f.must(f.client.Schedule(f.ctx, job("old"), hourly("old")))
		for _, commit := range []bool{false, true} {
			tx, err := f.db.BeginTx(f.ctx, nil)
			f.must(err)
			client := f.client.In(map[schema.Dialect]engine.Tx{
				schema.Postgres: postgres.SQLTx(tx), schema.MySQL: mysql.Tx(tx), schema.SQLite: sqlite.Tx(tx),
			}[f.url.Dialect()])
			j := job(fmt.Sprint(commit))
			j.Durable, j.Data = true, engine.Data{"k": "v"}
			f.must(client.Schedule(f.ctx, j, hourly(j.Key.Name)))
			f.fails(client.Schedule(f.ctx, job("half"), hourly("old")), engine.ErrExists)
			inside, err := client.Job(f.ctx, j.Key)
			f.must(err)
			same(f, "seen inside", inside, j)
			same(f, "seen outside", f.rows(schema.JobDetails), "1")
			if commit {
				f.must(tx.Commit())
			} else {
				f.must(tx.Rollback())
			}
			same(f, "fails after the end", client.Schedule(f.ctx, job("late"), hourly("late")) != nil, true)
		}
		same(f, "jobs", f.column("SELECT JOB_NAME FROM QRTZ_JOB_DETAILS ORDER BY JOB_NAME"), "old true")
	})
}

// MySQL's transactions keep their first snapshot unless told otherwise.
func TestCallersOldSnapshotHidesNothing(t *testing.T) {
	on(t, []string{"mysql", "mariadb"}, func(f *fixture) {
		tx, err := f.db.BeginTx(f.ctx, nil)
		f.must(err)
		client := f.client.In(mysql.Tx(tx))
		_, err = client.Jobs(f.ctx, "", engine.Page{})
		f.must(err)
		f.must(f.client.Schedule(f.ctx, job("newer"), hourly("newer")))
		f.must(f.client.Pause(f.ctx, engine.All()))

		removed, err := client.Unschedule(f.ctx, key("newer"))
		f.must(err)
		f.must(client.Schedule(f.ctx, job("a"), hourly("a")))
		f.must(tx.Commit())
		same(f, "removed", removed, 1)
		same(f, "jobs", f.column("SELECT JOB_NAME FROM QRTZ_JOB_DETAILS"), "a")
		same(f, "state", f.trigger("a").State, engine.Paused)
	})
}

func TestTransactionalJobThatLeavesRowsOpenEnds(t *testing.T) {
	on(t, databases, func(f *fixture) {
		const query = "SELECT 1 UNION ALL SELECT 2"
		failure := errors.New("in the middle of the rows")
		viaSQL := func(ctx context.Context, tx mysql.Querier, _ *engine.Fire) error {
			_, err := tx.QueryContext(ctx, query) //nolint:rowserrcheck,sqlclosecheck // That is the mistake under test.
			return errors.Join(err, failure)
		}
		ended := make(chan engine.Result, 10)
		f.run(engine.Config{Listeners: results(ended)}, map[schema.Dialect]engine.JobFunc{
			schema.MySQL: mysql.Transactional(viaSQL), schema.SQLite: sqlite.Transactional(viaSQL),
			schema.Postgres: postgres.Transactional(func(ctx context.Context, tx pgx.Tx, _ *engine.Fire) error {
				_, err := tx.Query(ctx, query) //nolint:sqlclosecheck // As above.
				return errors.Join(err, failure)
			}),
		}[f.url.Dialect()])
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		f.fails(receive(f, "the end", ended).Err, failure)
	})
}

func TestTransactionalJobOutlastsAFailureOfItsCompletion(t *testing.T) {
	on(t, databases, func(f *fixture) {
		ended := make(chan engine.Result, 10)
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		f.runOn(f.intercepting("delete-jobs", func(func() error) error { return errors.New("statement timeout") }),
			engine.Config{Listeners: results(ended)}, f.ledgerJob(func(context.Context, *engine.Fire) error { return nil }))
		f.must(receive(f, "the end", ended).Err)
		same(f, "effects", f.column("SELECT NAME FROM EFFECTS"), "j")
	})
}

func TestPgxTransactionKeepsItsOwnSettings(t *testing.T) {
	on(t, []string{"postgres"}, func(f *fixture) {
		conn, err := pgx.Connect(f.ctx, f.url.DSN()+"&lock_timeout=17s")
		f.must(err)
		defer conn.Close(f.ctx)
		tx, err := conn.Begin(f.ctx)
		f.must(err)
		client := f.client.In(postgres.Tx(tx))
		f.must(client.Schedule(f.ctx, job("j"), engine.Trigger{Start: time.Now().Add(time.Hour)}))
		f.fails(client.Schedule(f.ctx, job("j"), engine.Trigger{}), engine.ErrExists)
		var settings string
		f.must(tx.QueryRow(f.ctx, "SELECT current_setting('lock_timeout') || current_setting('enable_seqscan')").Scan(&settings))
		same(f, "settings", settings, "17son")
		f.must(tx.Commit(f.ctx))
		f.fails(client.Schedule(f.ctx, job("late"), engine.Trigger{}), pgx.ErrTxClosed)
		f.fails(f.client.In(mysql.Tx(nil)).Schedule(f.ctx, job("wrong"), engine.Trigger{}), engine.ErrInvalid)
		same(f, "jobs", f.column("SELECT JOB_NAME FROM QRTZ_JOB_DETAILS"), "j")
	})
}
