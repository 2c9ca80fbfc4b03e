package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/outdir"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/compare"
	"github.com/qbench/qbench/scenarios/result"
)

func compareCommand() *cobra.Command {
	var (
		options        compare.Options
		tolerance, out string
		asJSON         bool
	)
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Say whether repeated runs have become worse",
		Long: "Compare two --out folders of qbench run --repeat N, or two folders of such folders. A pass means that a\n" +
			"worsening beyond the tolerance is ruled out, not merely that none was found.\n\n" +
			"Exit codes: 0 pass, 1 NEW has a violation, 2 bad input, 3 regression, 4 inconclusive (too few repeats, too much\n" +
			"noise, different scenarios or inconclusive runs).",
		Example: "  qbench run steady --repeat 7 --out old\n  qbench run steady --repeat 7 --out new\n  qbench compare old new --tolerance 20%",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) != 2 {
				return fmt.Errorf("expected two folders, not %d: %s", len(args), cmd.UseLine())
			}
			if options.Tolerance, err = parseTolerance(tolerance); err != nil {
				return err
			}
			if compare.HoldsResults(out) {
				return fmt.Errorf("--out %s holds the results of a run: choose a folder of its own", out)
			}
			before, errBefore := compare.Load(args[0])
			after, errAfter := compare.Load(args[1])
			if err := cmp.Or(errBefore, errAfter); err != nil {
				return err
			}
			comparison, err := compare.Sides(before, after, options)
			if err != nil {
				return fmt.Errorf("--gate: %w", err)
			}
			// A report that cannot be drawn is no reason to withhold the verdict.
			if err := drawComparison(out, comparison); err != nil {
				complain(fmt.Errorf("not all reports were written (--out can put them elsewhere): %w", err))
			} else {
				defer progress.New(cmd.ErrOrStderr()).Say("Report: " + filepath.Join(out, reports.ComparisonPage))
			}
			return concludeComparison(cmd, comparison, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&tolerance, "tolerance", "15%", "how much worse a median may be, as a percentage or a fraction")
	flags.StringSliceVar(&options.Gates, "gate", compare.DefaultGates(), "the figures that decide the verdict, named as thresholds are")
	flags.StringVar(&out, "out", "qbench-compare", "folder for the reports; qbench's earlier ones in it are replaced")
	flags.BoolVar(&asJSON, "json", false, "print compare.json instead of the table")
	offer(cmd, "gate", result.FigureNames()...)
	return cmd
}

// parseTolerance refuses a bare 10, which as a fraction would let everything pass.
func parseTolerance(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(digits, 64)
	switch {
	case err == nil && isPercent && number > 0 && number <= 1000:
		return number / 100, nil
	case err == nil && number > 0 && number < 1:
		return number, nil
	}
	return 0, fmt.Errorf("--tolerance needs a percentage above 0 and up to 1000, such as 15%%, or a fraction under 1, such as 0.15, not %q", text)
}

func drawComparison(dir string, comparison compare.Comparison) error {
	out, err := outdir.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(out.Clear(), reports.WriteComparison(out, comparison), out.Close())
}

func concludeComparison(cmd *cobra.Command, comparison compare.Comparison, asJSON bool) error {
	write := reports.WriteComparisonTable
	if asJSON {
		write = reports.WriteComparisonJSON
	}
	verdict := comparison.Verdict
	if verdict == compare.Regression {
		verdict = result.ThresholdMissed
	}
	return exitFor(verdict, write(cmd.OutOrStdout(), comparison))
}
