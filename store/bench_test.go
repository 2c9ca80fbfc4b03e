package store_test

import (
	"context"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

func eachProfile(b *testing.B, run func(*testing.B, *fixture)) {
	for _, kind := range []string{"postgres", "mysql", "mariadb", "sqlite"} {
		for _, profile := range []schema.Profile{schema.Stock, schema.Tuned} {
			b.Run(kind+"/"+string(profile), func(b *testing.B) {
				run(b, newFixture(b, testdb.Get(b, kind), profile.Indexes(), store.Options{}))
			})
		}
	}
}

// many returns a job and a trigger for each of n names.
func many(n int, prefix string, job engine.Job, trigger engine.Trigger) (jobs []engine.Job, triggers []engine.Trigger) {
	for i := range n {
		job.Key = engine.Key{Name: prefix + strconv.Itoa(i)}
		trigger.Job = job.Key
		jobs, triggers = append(jobs, job), append(triggers, trigger)
	}
	return jobs, triggers
}

// BenchmarkFire is one node on triggers that are always due, with empty jobs.
func BenchmarkFire(b *testing.B) {
	long := time.Now().Add(-30 * 24 * time.Hour)
	for _, load := range []struct {
		name    string
		job     engine.Job
		trigger engine.Trigger
	}{
		{"simple", engine.Job{}, engine.Trigger{Schedule: schedule.Every(time.Second)}},
		{"cron", engine.Job{}, engine.Trigger{Schedule: schedule.MustParseCron("* * * * * ?", "Europe/Berlin")}},
		{"nonconcurrent", engine.Job{Nonconcurrent: true}, engine.Trigger{Schedule: schedule.Every(time.Second)}},
		{"once", engine.Job{}, engine.Trigger{Schedule: schedule.Once()}},
	} {
		load.job.Type, load.trigger.Start, load.trigger.Misfire = jobType, long, schedule.Ignore
		b.Run(load.name, func(b *testing.B) {
			eachProfile(b, func(b *testing.B, f *fixture) {
				count := 10_000
				if load.name == "once" {
					count = b.N
				}
				jobs, triggers := many(count, "job-", load.job, load.trigger)
				f.must(f.client.ScheduleAll(f.ctx, jobs, triggers))
				var fires atomic.Int64
				done := make(chan struct{})
				b.ResetTimer()
				f.run(engine.Config{Workers: 2000}, func(context.Context, *engine.Fire) error {
					if fires.Add(1) == int64(b.N) {
						close(done)
					}
					return nil
				})
				<-done
				b.StopTimer()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "fires/s")
			})
		})
	}
}
