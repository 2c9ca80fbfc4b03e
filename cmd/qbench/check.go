package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/outdir"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

func checkCommand() *cobra.Command {
	var out, fires string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check DIR",
		Short: "Check and draw a saved run again",
		Long: "Redo every check and plot from the journals in DIR, the --out folder of an earlier run.\n" +
			"The folder of a single run is only checked, unless --out says where to draw it.\n\n" + exitCodeHelp,
		Example: "  qbench check qbench-out\n  qbench check qbench-out/node-kill --fires starts.csv",
		Args:    oneArgument,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := args[0]
			folders, err := runner.SavedRuns(dir)
			if err != nil {
				return err
			}
			summary, err := runner.Check(cmd.Context(), dir, folders)
			if err != nil {
				return err
			}
			switch {
			case out != "":
				err = draw(out, summary)
			case folders[0] != ".":
				// Saved results may be read-only or edited, which is no reason to withhold the verdict.
				if err := draw(dir, summary); err != nil {
					complain(fmt.Errorf("not all reports were drawn again (--out can put them elsewhere): %w", err))
				}
			}
			if fires != "" {
				err = errors.Join(err, writeFires(cmd, fires, dir, folders))
			}
			return conclude(cmd, summary, asJSON, err)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the reports to this `FOLDER` instead of DIR")
	cmd.Flags().StringVar(&fires, "fires", "", "write each start to this CSV `FILE`, which is replaced")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print summary.json instead of the table")
	return cmd
}

func draw(dir string, summary result.Summary) error {
	out, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(reports.Write(out, summary), out.Close())
}

func writeFires(cmd *cobra.Command, name, dir string, folders []string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	err = runner.WriteFires(cmd.Context(), file, dir, folders, func(cause error) {
		complain(fmt.Errorf("%s lacks some starts: %w", name, cause))
	})
	return errors.Join(err, file.Close())
}
