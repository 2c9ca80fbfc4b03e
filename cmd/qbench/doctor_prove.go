package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/doctor/prove"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/quartz"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/scenarios/runner"
)

type proveFlags struct {
	prove     bool
	size      prove.Size
	classpath []string
	options   runner.Options
}

// proveOnly are the flags that mean nothing without --prove.
var proveOnly = []string{"triggers", "duration", "out", "allow-live", "quartz-classpath"}

func (f *proveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.prove, "prove", false, "measure the missing indexes: run real Quartz on scratch copies of the tables, without and with them")
	flags.IntVar(&f.size.Triggers, "triggers", 200_000, "with --prove: the `NUMBER` of triggers that wait in the copies")
	flags.DurationVar(&f.size.Duration, "duration", 20*time.Second, "with --prove: how long each of the two loads lasts")
	flags.StringVar(&f.options.Out, "out", "qbench-out", "with --prove: the `DIR` for the results; qbench's earlier results in it are replaced")
	flags.BoolVar(&f.options.AllowLive, "allow-live", false, "with --prove: put load on a database where a Quartz cluster is checking in")
	flags.StringArrayVar(&f.classpath, "quartz-classpath", nil, "with --prove: the `PATH` of your Quartz, as for run (default: Debian's)")
}

func (f *proveFlags) validateSize() error {
	return cmp.Or(field.Between("--triggers", f.size.Triggers, 1, 2_000_000), field.Between("--duration", f.size.Duration, time.Second, time.Hour))
}

// measure returns no proof, and says so in the report, if no finding adds an index.
func (f *doctorFlags) measure(cmd *cobra.Command, report *doctor.Report, files *quartzconfig.Config) (*prove.Proof, error) {
	indexes := prove.Indexes(report.Findings)
	if len(indexes) == 0 {
		report.Notes = append(report.Notes, "No finding adds an index, so --prove has nothing to measure.")
		return nil, nil
	}
	install, err := quartz.Find(cmd.Context(), f.classpath)
	if err != nil {
		return nil, fmt.Errorf("--prove: %w", err)
	}
	engine, err := quartz.New(install, files)
	if err != nil {
		return nil, fmt.Errorf("--prove: %w", err)
	}
	surviveClosedOutput()
	f.options.DB, f.options.Version, f.options.Progress = f.db, buildVersion(), progress.New(cmd.ErrOrStderr())
	return prove.Run(cmd.Context(), engine, indexes, f.size, f.options)
}
