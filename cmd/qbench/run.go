package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/runner"
)

func runCommand() *cobra.Command {
	var (
		options   runner.Options
		overrides []string
		engine    string
		seed      uint64
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "run [NAME|FILE ...]",
		Short: "Run scenarios, check them and write a report",
		Long: "Run built-in scenarios or scenario files. With no names, run the default five; \"all\" runs every built-in.\n\n" +
			exitCodeHelp,
		Example:           "  qbench run\n  qbench run node-kill --db mysql --set cluster.nodes=5\n  qbench run peak.yaml --db postgres://app@localhost/staging --out peak",
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, names []string) error {
			if engine != "go" {
				return fmt.Errorf("unknown engine %q: the only one is go", engine)
			}
			if cmd.Flags().Changed("seed") && seed == 0 {
				return errors.New("--seed counts from 1")
			}
			suite, err := loadSuite(names, overrides, seed)
			if err != nil {
				return err
			}
			// Ctrl-C also ends a program that reads our output, such as tee. The clean-up must go on without it.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			self, err := os.Executable()
			if err != nil {
				return err
			}
			options.DB, options.NodeCommand = databaseOf(options.DB), []string{self, "node"}
			options.Version, options.Progress = buildVersion(), progress.New(cmd.ErrOrStderr())
			summary, err := runner.Run(cmd.Context(), suite, options)
			if len(summary.Runs) > 0 {
				defer options.Progress.Say("Report: " + filepath.Join(options.Out, "report.html"))
			}
			return conclude(cmd, summary, asJSON, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.DB, "db", "", "a URL, or postgres, mysql, mariadb or sqlite for a throwaway server (default $QBENCH_DB, else postgres, else sqlite)")
	flags.StringVar(&options.Image, "image", "", "run the throwaway server in Docker, from this image")
	flags.BoolVar(&options.AllowLive, "allow-live", false, "put load on a database where a Quartz cluster is checking in")
	flags.StringVar(&options.Out, "out", "qbench-out", "folder for the results; qbench's earlier results in it are replaced")
	flags.StringVar(&engine, "engine", "go", "the scheduler under test")
	flags.StringArrayVar(&overrides, "set", nil, "change a scenario key, as KEY=VALUE with a dotted path; repeatable")
	flags.Uint64Var(&seed, "seed", 0, "seed of the load and of random faults (default: the scenario's)")
	flags.BoolVar(&asJSON, "json", false, "print summary.json instead of the table")
	return cmd
}

func loadSuite(names, overrides []string, seed uint64) (suite []*scenarios.Scenario, err error) {
	if len(names) == 0 {
		names = scenarios.Defaults()
	}
	for _, name := range names {
		expanded := []string{name}
		if name == "all" {
			expanded = builtinNames()
		}
		for _, name := range expanded {
			scenario, err := scenarios.Load(name, overrides, seed)
			if err != nil {
				return nil, err
			}
			suite = append(suite, scenario)
		}
	}
	return suite, nil
}

// databaseOf reads the variable late, so that no help text shows a password as a flag's default.
func databaseOf(flag string) string { return cmp.Or(flag, os.Getenv("QBENCH_DB")) }
