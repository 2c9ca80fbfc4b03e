package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/runner"
)

// runFlags are those of every command that runs scenarios.
type runFlags struct {
	options   runner.Options
	subject   subjectFlags
	overrides []string
	seed      uint64
	asJSON    bool
}

func (f *runFlags) register(cmd *cobra.Command, out string) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.DB, "db", "", "a `URL`, or postgres, mysql, mariadb or sqlite for a throwaway server (default $QBENCH_DB, else postgres, else sqlite)")
	flags.StringVar(&f.options.Image, "image", "", "run the throwaway server in Docker, from this `IMAGE`")
	flags.BoolVar(&f.options.AllowLive, "allow-live", false, "put load on a database where a Quartz cluster is checking in")
	flags.StringVar(&f.options.Out, "out", out, "write the results to `DIR`, and remove qbench's earlier results there")
	f.subject.register(cmd)
	flags.StringArrayVar(&f.overrides, "set", nil, "change a scenario key, as `KEY=VALUE` with a dotted path; repeatable")
	flags.Uint64Var(&f.seed, "seed", 0, "seed of the load and of random faults (default: the scenario's)")
	flags.BoolVar(&f.asJSON, "json", false, "print summary.json instead of the table")
	offer(cmd, "db", server.Kinds()...)
}

// prepare finds the engines and the tables.
func (f *runFlags) prepare(cmd *cobra.Command) (runner.Options, error) {
	options := f.options
	if cmd.Flags().Changed("seed") && f.seed == 0 {
		return options, errors.New("--seed counts from 1")
	}
	// An unset shell variable must not lead to a pass on another database, or of another scheduler.
	for _, name := range []string{"db", "image", "engine", "engine-command", "like", "ddl"} {
		if flag := cmd.Flag(name); flag.Changed && strings.Trim(flag.Value.String(), "[]") == "" {
			return options, fmt.Errorf("--%s is empty: give it a value, or leave it out", name)
		}
	}
	surviveClosedOutput()
	options.DB = databaseOf(options.DB)
	options.Version, options.Progress = buildVersion(), progress.New(cmd.ErrOrStderr())
	f.subject.imply(cmd.Flags().Args(), &options)
	err := f.subject.apply(cmd.Context(), &options)
	return options, err
}

// surviveClosedOutput lets the clean-up go on when Ctrl-C has also ended a program that reads our output, such as tee.
func surviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
