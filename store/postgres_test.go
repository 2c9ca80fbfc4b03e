package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/store/postgres"
)

func TestTuningReachesNeitherAJobNorAPoolersNextClient(t *testing.T) {
	on(t, []string{"postgres", testdb.PgBouncer}, func(f *fixture) {
		const query = "SELECT current_setting('enable_sort')"
		inJob := make(chan string, 1)
		f.run(engine.Config{}, postgres.Transactional(func(ctx context.Context, tx pgx.Tx, _ *engine.Fire) error {
			var setting string
			defer func() { inJob <- setting }()
			return tx.QueryRow(ctx, query).Scan(&setting)
		}))
		f.must(f.client.Schedule(f.ctx, job("j"), engine.Trigger{}))
		same(f, "in the job", receive(f, "the job", inJob), "on")
		for range 20 {
			same(f, "in another session", f.column(query), "on")
		}
	})
}

// The first row of each partition has the same address.
func TestFiringInOnePartitionLeavesTheOthersAlone(t *testing.T) {
	on(t, []string{"postgres"}, func(f *fixture) {
		f.exec(`ALTER TABLE QRTZ_SIMPLE_TRIGGERS RENAME TO plain;
			CREATE TABLE QRTZ_SIMPLE_TRIGGERS (LIKE plain INCLUDING ALL) PARTITION BY LIST (TRIGGER_NAME);
			CREATE TABLE part_due PARTITION OF QRTZ_SIMPLE_TRIGGERS FOR VALUES IN ('due');
			CREATE TABLE part_rest PARTITION OF QRTZ_SIMPLE_TRIGGERS DEFAULT`)
		f.must(f.client.Schedule(f.ctx, job("j"), dueSince("due", ago(time.Second)), hourly("later")))
		same(f, "claim", names(f.join("m").claim(10)), "due")
		same(f, "counts", f.column("SELECT TIMES_TRIGGERED FROM QRTZ_SIMPLE_TRIGGERS ORDER BY TRIGGER_NAME"), "1 0")
	})
}
