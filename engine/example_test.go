package engine_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/sqlite"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// With postgres.Open or mysql.Open in place of sqlite.InMemory, every process that runs this joins one cluster.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	db, err := sqlite.InMemory(ctx, store.Options{})
	check(err)
	defer db.Close()

	scheduler, err := engine.New(db, engine.Config{Jobs: map[string]engine.JobFunc{
		"greet": func(_ context.Context, fire *engine.Fire) error {
			fmt.Println("hello,", fire.Value("name"))
			stop()
			return nil
		},
	}})
	check(err)
	check(scheduler.Declare(ctx,
		engine.Job{Key: engine.Key{Name: "greeting"}, Type: "greet", Data: engine.Data{"name": "world"}},
		engine.Trigger{Schedule: schedule.Every(time.Hour)}))
	check(scheduler.Run(ctx))
	// Output: hello, world
}

// A process can edit the schedule without running jobs.
func ExampleClient() {
	ctx := context.Background()
	db, err := sqlite.InMemory(ctx, store.Options{})
	check(err)
	defer db.Close()
	client := engine.NewClient(db)

	report := engine.Key{Name: "month-end", Group: "reports"}
	check(client.Schedule(ctx, engine.Job{Key: report, Type: "report"}, engine.Trigger{
		Schedule: schedule.MustParseCron("0 0 18 LW * ?", "Europe/Berlin"),
		Start:    time.Date(2090, time.April, 1, 0, 0, 0, 0, time.UTC),
	}))
	check(client.Pause(ctx, engine.InGroup("reports")))

	status, err := client.Trigger(ctx, report)
	check(err)
	fmt.Println(status.State, status.Next.Format(time.RFC1123))
	// Output: PAUSED Fri, 28 Apr 2090 16:00:00 UTC
}

func ExampleRun() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	db, err := sqlite.InMemory(ctx, store.Options{})
	check(err)
	defer db.Close()

	check(engine.Run(ctx, db, engine.Config{}, engine.Task{
		Name: "tidy", Schedule: schedule.Every(time.Hour),
		Do: func(_ context.Context, fire *engine.Fire) error {
			fmt.Println("ran", fire.Trigger)
			stop()
			return nil
		},
	}))
	// Output: ran DEFAULT.tidy
}
