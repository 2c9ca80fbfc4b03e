package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/store"
)

// invocation is where qbench runs, and the exit code that it must give. database may be empty.
type invocation struct {
	dir, database string
	code          int
}

func (in invocation) run(b *testing.B, args ...string) {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = in.dir, append(os.Environ(), "QBENCH_DB="+in.database)
	if output, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != in.code {
		b.Fatalf("%q: %v\n%s", args, err, output)
	}
}

func (in invocation) timeEach(b *testing.B, commands ...[]string) {
	for _, args := range commands {
		b.Run(strings.TrimLeft(args[0], "-"), func(b *testing.B) {
			for b.Loop() {
				in.run(b, args...)
			}
		})
	}
}

// BenchmarkCommand times whole processes.
func BenchmarkCommand(b *testing.B) {
	b.Run("light", func(b *testing.B) {
		invocation{dir: b.TempDir()}.timeEach(b, []string{"--help"}, []string{"list"}, []string{"show", "steady"},
			[]string{"cron", "0 0 9 ? * MON-FRI", "--tz", "Europe/Berlin"}, []string{"schema", "print"})
	})
	b.Run("saved", func(b *testing.B) {
		dir := b.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "short.yaml"), []byte(short), 0o644); err != nil {
			b.Fatal(err)
		}
		in := invocation{dir: dir, database: "sqlite"}
		in.run(b, "run", "short.yaml", "--out", "saved")
		in.timeEach(b, []string{"run", "short.yaml", "--out", "timed"}, []string{"check", "saved"})
		in.code = exitInconclusive // One run a side shows nothing.
		in.timeEach(b, []string{"compare", "saved", "saved"})
	})
	for _, kind := range []string{"postgres", "mysql"} {
		for _, triggers := range []int{100, 100_000} {
			b.Run(fmt.Sprint(kind, "-", triggers), func(b *testing.B) {
				url := testdb.Get(b, kind)
				if err := storeCrons(b, url, triggers); err != nil {
					b.Fatal(err)
				}
				invocation{dir: b.TempDir(), database: url.Reveal()}.timeEach(b,
					[]string{"doctor"}, []string{"snapshot", "--force"}, []string{"schema", "apply", "--indexes", "tuned"}, []string{"clean"})
			})
		}
	}
}

// storeCrons stores hourly triggers, with up to 3,600 different expressions.
func storeCrons(b *testing.B, url dburl.URL, count int) error {
	driver, err := node.NewDriver(url)
	if err != nil {
		return err
	}
	tables, err := store.Open(b.Context(), driver, store.Options{CreateTables: true})
	if err != nil {
		return err
	}
	defer tables.Close()
	jobs, triggers, start := make([]engine.Job, count), make([]engine.Trigger, count), time.Now().Add(time.Hour)
	for i := range count {
		jobs[i] = engine.Job{Key: engine.Key{Name: fmt.Sprint("job-", i)}, Type: "report"}
		cron := schedule.MustParseCron(fmt.Sprintf("%d %d * * * ?", i%60, i/60%60), "Europe/Berlin")
		triggers[i] = engine.Trigger{Job: jobs[i].Key, Schedule: cron, Start: start}
	}
	return engine.NewClient(tables).ScheduleAll(b.Context(), jobs, triggers)
}
