package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/capacity"
)

func capacityCommand() *cobra.Command {
	var (
		common         runFlags
		question       = capacity.Question{Scenario: capacity.DefaultScenario}
		goal, sweeps   []string
		need, headroom string
	)
	cmd := &cobra.Command{
		Use:   "capacity [NAME|FILE]",
		Short: "Find the highest rate that holds a goal, and what runs out above it",
		Long: "Scale a scenario's load (default: " + capacity.DefaultScenario + ") to the highest rate that holds the goal\n" +
			"with no violation, no skipped fire and no growing backlog.\n\n" + exitCodeHelp,
		Example: "  qbench capacity\n  qbench capacity peak.yaml --engine quartz --slo lateness_p99=1s\n" +
			"  qbench capacity --sweep cluster.nodes=1,2,4 --sweep latency=0,2ms --need 2000/s",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if len(names) > 0 {
				question.Scenario = names[0]
			}
			if question.Goal, err = capacity.ParseGoal(goal); err != nil {
				return err
			}
			if question.Sweeps, err = capacity.ParseSweeps(sweeps); err != nil {
				return err
			}
			switch changed := cmd.Flags().Changed; {
			case len(question.Goal) == 0:
				return errors.New("--slo is empty: write NAME=LIMIT, such as " + capacity.DefaultGoal)
			case changed("probe") && (question.Probe < time.Second || question.Probe > time.Hour):
				return fmt.Errorf("--probe must be from 1s to 1h, not %v", question.Probe)
			case changed("budget") && question.Budget <= 0:
				return errors.New("--budget must be above 0s")
			case changed("need"):
				if question.Need, err = capacity.ParseNeed(need, headroom); err != nil {
					return err
				}
			case changed("headroom"):
				return errors.New("--headroom needs --need")
			}
			options, err := common.prepare(cmd)
			if err != nil {
				return err
			}
			question.Overrides, question.Seed = common.overrides, common.seed
			answer, err := capacity.Find(cmd.Context(), question, options)
			if answer.Verdict == "" {
				return err
			}
			defer options.Progress.Say("Report: " + filepath.Join(options.Out, reports.HTMLFile))
			write := reports.WriteCapacityTable
			if common.asJSON {
				write = reports.WriteCapacityJSON
			}
			return exitFor(answer.Verdict, errors.Join(err, write(cmd.OutOrStdout(), answer)))
		},
	}
	common.register(cmd, "qbench-capacity")
	flags := cmd.Flags()
	flags.StringSliceVar(&goal, "slo", []string{capacity.DefaultGoal}, "the goal, as NAME=LIMIT; repeatable, and in place of the scenario's thresholds")
	flags.StringArrayVar(&sweeps, "sweep", nil, "search for each value of a scenario key, or of latency, as KEY=VALUE,VALUE; repeatable")
	flags.StringVar(&need, "need", "", "name the smallest configuration that carries this rate, such as 2000/s, also with one node lost")
	flags.StringVar(&headroom, "headroom", "25%", "how far a configuration must exceed --need")
	flags.DurationVar(&question.Probe, "probe", 0, "length of a short probe; a confirming run is three times as long (default 4s)")
	flags.DurationVar(&question.Budget, "budget", 0, "time to aim at for each configuration (default 2m40s, or 20 probes' length if that is more)")
	return cmd
}
