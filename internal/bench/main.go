// Command bench measures the engine against Quartz and River, and prints the table of speed targets.
// docs/bench.md says what each row runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// options are the program's flags.
type options struct {
	rows, out, qbench string
	rounds            int
	// load is the length of an ordinary run, warmUp the part of it that no figure counts, and long that of the endurance run.
	load, warmUp, long time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.rows, "rows", "", "rows to measure, parted by commas (default all): "+strings.Join(rowNames(table()), ", "))
	flag.IntVar(&o.rounds, "rounds", 3, "runs behind each figure")
	flag.DurationVar(&o.load, "load", 10*time.Second, "length of a run")
	flag.DurationVar(&o.warmUp, "warm-up", 5*time.Second, "first part of a run, which no figure counts")
	flag.DurationVar(&o.long, "long", 10*time.Minute, "length of the endurance run")
	flag.StringVar(&o.out, "out", "bench-out", "folder for the table, the raw figures and the evidence of failed runs")
	flag.StringVar(&o.qbench, "qbench", "bin/qbench", "the program whose nodes are measured")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (o options) validate() error {
	switch {
	case o.rounds < 1:
		return errors.New("-rounds must be 1 or more")
	case o.warmUp < 0 || o.load < o.warmUp+2*time.Second || o.load%time.Second != 0 || o.warmUp%time.Second != 0:
		return errors.New("-load and -warm-up must be whole seconds, and -load at least 2s longer")
	case o.long < 10*time.Second:
		return errors.New("-long must be 10s or more")
	}
	if _, err := os.Stat(o.qbench); err != nil {
		return fmt.Errorf("-qbench: %w; make build makes it", err)
	}
	return nil
}

func run(ctx context.Context, o options, arguments []string) (err error) {
	if len(arguments) > 0 {
		return fmt.Errorf("unexpected argument %q; -rows selects rows", arguments[0])
	}
	rows, err := selectRows(table(), o.rows)
	if err := errors.Join(err, o.validate()); err != nil {
		return err
	}
	l, err := newLab(o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.close()) }()
	return l.measureTable(ctx, rows, os.Stdout)
}
