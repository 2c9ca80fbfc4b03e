package main

import (
	"cmp"
	"errors"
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
		subject   subjectFlags
		seed      uint64
		asJSON    bool
	)
	cmd := &cobra.Command{
		Use:   "run [NAME|FILE ...]",
		Short: "Run scenarios, check them and write a report",
		Long: "Run built-in scenarios or scenario files. With no names, run the default five, and acquire-race on Quartz;\n" +
			"\"all\" runs every built-in.\n\n" +
			exitCodeHelp,
		Example: "  qbench run\n  qbench run node-kill --db mysql --set cluster.nodes=5\n  qbench run peak.yaml --db postgres://app@localhost/staging --out peak\n" +
			"  qbench run steady --engine go,quartz\n  qbench run --db postgres://app@localhost/staging --like QRTZ_ --quartz-config application.yml",
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, names []string) error {
			if cmd.Flags().Changed("seed") && seed == 0 {
				return errors.New("--seed counts from 1")
			}
			if err := subject.apply(cmd.Context(), &options); err != nil {
				return err
			}
			suite, err := loadSuite(options.Engines, names, overrides, seed)
			if err != nil {
				return err
			}
			surviveClosedOutput()
			options.DB = databaseOf(options.DB)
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
	subject.register(cmd)
	flags.StringArrayVar(&overrides, "set", nil, "change a scenario key, as KEY=VALUE with a dotted path; repeatable")
	flags.Uint64Var(&seed, "seed", 0, "seed of the load and of random faults (default: the scenario's)")
	flags.BoolVar(&asJSON, "json", false, "print summary.json instead of the table")
	return cmd
}

// loadSuite returns each scenario for each engine in turn.
func loadSuite(engines []runner.Engine, names, overrides []string, seed uint64) (suite []*scenarios.Scenario, err error) {
	var profiles []scenarios.Engine
	defaults := scenarios.Defaults()
	for _, engine := range engines {
		profile := engine.Profile()
		profiles, defaults = append(profiles, profile), append(defaults, profile.MoreDefaults...)
	}
	if len(names) == 0 {
		names = defaults
	}
	for _, name := range names {
		expanded := []string{name}
		if name == "all" {
			expanded = builtinNames()
		}
		for _, name := range expanded {
			loaded, err := scenarios.LoadFor(profiles, name, overrides, seed)
			if err != nil {
				return nil, err
			}
			suite = append(suite, loaded...)
		}
	}
	return suite, nil
}

// surviveClosedOutput lets the clean-up go on when Ctrl-C has also ended a program that reads our output, such as tee.
func surviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// databaseOf reads the variable late, so that no help text shows a password as a flag's default.
func databaseOf(flag string) string { return cmp.Or(flag, os.Getenv("QBENCH_DB")) }
