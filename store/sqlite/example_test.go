package sqlite_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/store"
	"github.com/qbench/qbench/store/sqlite"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// An order and its time-out are stored in one transaction, and the time-out takes effect exactly once.
func ExampleTransactional() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir := must(os.MkdirTemp("", "shop"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shop.db")
	jobs := must(sqlite.Open(ctx, path, store.Options{CreateTables: true}))
	defer jobs.Close()
	shop := must(sql.Open("sqlite", path))
	defer shop.Close()
	must(shop.Exec("CREATE TABLE orders (id TEXT, state TEXT)"))

	scheduler := must(engine.New(jobs, engine.Config{Jobs: map[string]engine.JobFunc{
		"expire": sqlite.Transactional(func(ctx context.Context, tx sqlite.Querier, fire *engine.Fire) error {
			defer stop()
			_, err := tx.ExecContext(ctx, "UPDATE orders SET state = 'expired' WHERE id = ?", fire.Job.Key.Name)
			return err
		}),
	}}))

	tx := must(shop.Begin())
	must(tx.Exec("INSERT INTO orders VALUES ('A7', 'open')"))
	must(0, scheduler.In(sqlite.Tx(tx)).Schedule(ctx, engine.Job{Key: engine.Key{Name: "A7"}, Type: "expire"}, engine.Trigger{}))
	must(0, tx.Commit())
	must(0, scheduler.Run(ctx))

	var state string
	must(0, shop.QueryRow("SELECT state FROM orders").Scan(&state))
	fmt.Println(state)
	// Output: expired
}
