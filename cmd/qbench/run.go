package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/runner"
)

func runCommand() *cobra.Command {
	var (
		common runFlags
		repeat int
	)
	cmd := &cobra.Command{
		Use:   "run [NAME|FILE ...]",
		Short: "Run scenarios, check them and write a report",
		Long: "Run built-in scenarios or scenario files. With no names, run those that qbench list marks as default,\n" +
			"and on Quartz also acquire-race and stale-claim. The name \"all\" runs every built-in.\n\n" + exitCodeHelp,
		Example: "  qbench run\n  qbench run node-kill --db mysql --set cluster.nodes=5\n  qbench run peak.yaml --db postgres://app@localhost/staging --out peak\n" +
			"  qbench run steady --engine go,quartz\n  qbench run --db postgres://app@localhost/staging --like QRTZ_ --quartz-config application.yml",
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, names []string) error {
			options, err := common.prepare(cmd)
			if err != nil {
				return err
			}
			var profiles []scenarios.Engine
			for _, engine := range options.Engines {
				profiles = append(profiles, engine.Profile())
			}
			suite, err := scenarios.LoadSuite(profiles, names, common.overrides, common.seed)
			if err != nil {
				return err
			}
			if suite, err = scenarios.Repeat(suite, repeat); err != nil {
				return err
			}
			summary, err := runner.Run(cmd.Context(), suite, options)
			if len(summary.Runs) > 0 {
				defer options.Progress.Say("Report: " + filepath.Join(options.Out, reports.HTMLFile))
			}
			return conclude(cmd, summary, common.asJSON, err)
		},
	}
	common.register(cmd, "qbench-out")
	cmd.Flags().IntVar(&repeat, "repeat", 1, "run the scenarios this many times over, as qbench compare needs")
	return cmd
}
