package scratch

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store"
)

// The grants here are those that docs/databases.md lists.
func TestOrdinaryAccounts(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			m := testdb.StartManaged(t, kind)
			admin, app := open(t, m.Admin), open(t, m.URL)
			admin.makeUsersTables()
			narrow := "REVOKE CREATE, DROP, ALTER, REFERENCES ON qbench.* FROM app"
			if kind == "postgres" {
				app.refuses(Like("QRTZ_"), "permission denied")
				admin.exec("GRANT SELECT ON ALL TABLES IN SCHEMA public TO app")
				narrow = "REVOKE CREATE ON SCHEMA public FROM app; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO app"
			}

			before := admin.dump()
			app.must(RefuseLive(app.Context(), app.db, m.URL.Dialect(), func(time.Duration) {}))
			copies := app.create(Like("QRTZ_"))
			admin.same("the copies", admin.shape(copies.Prefix), admin.shape("QRTZ_"))
			app.must(copies.Drop(app.Context()))
			own := app.create(Indexes(schema.Stock.Indexes()))
			live, err := own.Inspect(app.Context(), app.db)
			app.must(err)
			app.must(own.DropIndex(app.Context(), app.db, live.Indexes[0]))
			app.must(own.CreateIndex(app.Context(), app.db, live.Indexes[0]))
			app.must(own.Drop(app.Context()))
			admin.same("the dump", admin.dump(), before)

			admin.must(schema.Layout{Dialect: m.URL.Dialect(), Prefix: "ENGINE_"}.Apply(admin.Context(), admin.db, schema.Stock.Indexes()))
			admin.exec(narrow)
			_, address := m.URL.Address()
			app.url = m.URL.Via(strings.Replace(address, "localhost", "127.0.0.1", 1))
			runEngine(app, "ENGINE_")
		})
	}
}

// runEngine loads enough jobs for the store to ask for statistics, and fires one.
func runEngine(f fixture, prefix string) {
	var log strings.Builder
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	driver, err := node.NewDriver(f.url)
	f.must(err)
	opened, err := store.Open(f.Context(), driver, store.Options{Prefix: prefix, Logger: logger})
	f.must(err)
	defer opened.Close()
	ctx, stop := context.WithTimeout(f.Context(), 30*time.Second)
	defer stop()
	scheduler, err := engine.New(opened, engine.Config{Logger: logger, Jobs: map[string]engine.JobFunc{
		"stop": func(context.Context, *engine.Fire) error { stop(); return nil },
	}})
	f.must(err)
	var jobs []engine.Job
	for i := range 2000 {
		jobs = append(jobs, engine.Job{Key: engine.Key{Name: strconv.Itoa(i)}, Type: "idle", Durable: true})
	}
	f.must(scheduler.ScheduleAll(ctx, jobs, nil))
	f.must(scheduler.Schedule(ctx, engine.Job{Key: engine.Key{Name: "last"}, Type: "stop"}, engine.Trigger{}))
	f.must(scheduler.Run(ctx))
	if left := f.lines("SELECT TRIGGER_NAME FROM " + prefix + "TRIGGERS"); len(left) > 0 || log.Len() > 0 {
		f.Errorf("the triggers %q are left, and the log has %q", left, log.String())
	}
}
