package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/scenarios/snapshot"
)

type snapshotFlags struct {
	snapshot.Options
	db, out, from string
	force, asJSON bool
}

func snapshotCommand() *cobra.Command {
	var f snapshotFlags
	cmd := &cobra.Command{
		Use:   "snapshot --db URL",
		Short: "Forecast a live Quartz schedule, and save its peak as a scenario",
		Long: "Read a Quartz database, forecast its next 24 hours, and write a scenario that replays the busiest window at any time of day.\n" +
			"It only reads, and needs no privilege but SELECT. The file has no name of a trigger or job, and no job data.",
		Example: "  qbench snapshot --db postgres://reader@localhost/jobs --work 200ms --out peak.yaml\n  qbench run peak.yaml",
		Args:    cobra.NoArgs,
		RunE:    f.take,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.db, "db", "", "`URL` of the database (default $QBENCH_DB)")
	flags.StringVar(&f.Prefix, "prefix", "", "the tables' `PREFIX`, if the database has several sets")
	flags.StringVar(&f.Scheduler, "scheduler", "", "the scheduler's `NAME`, if several share the tables")
	flags.StringVar(&f.JavaZone, "java-zone", "UTC", "the JVMs' default time `ZONE`, in which daily-interval triggers fire")
	flags.StringVar(&f.from, "from", "", "forecast the 24 hours from this RFC 3339 `TIME` (default now)")
	flags.DurationVar(&f.Window, "window", time.Minute, "length of the replay, up to 1h")
	flags.DurationVar(&f.Work, "work", 20*time.Millisecond, "how long each job runs, which the tables do not say")
	flags.Float64Var(&f.Scale, "scale", 1, "multiply the number of triggers by this `FACTOR`")
	flags.StringVar(&f.out, "out", "snapshot.yaml", "the scenario `FILE` to write, or - for standard output")
	flags.BoolVar(&f.force, "force", false, "replace the file if it exists")
	flags.BoolVar(&f.asJSON, "json", false, "print the forecast as JSON")
	return cmd
}

func (f *snapshotFlags) take(cmd *cobra.Command, _ []string) error {
	url, err := requireURL(f.db)
	if err != nil {
		return err
	}
	if f.from != "" {
		if f.From, err = time.Parse(time.RFC3339, f.from); err != nil {
			return fmt.Errorf("--from: %q is not a time such as 2030-01-31T12:00:00+01:00", f.from)
		}
	}
	if _, err := os.Lstat(f.out); err == nil && !f.force && f.out != "-" {
		return fmt.Errorf("%s exists: give --force to replace it, or another --out", f.out)
	}
	taken, err := snapshot.Take(cmd.Context(), url, f.Options)
	if err != nil {
		return err
	}
	file, err := taken.File(f.Options)
	if err != nil {
		return err
	}
	report, text := cmd.OutOrStdout(), taken.Text(f.Options)
	if f.out == "-" {
		report = cmd.ErrOrStderr()
		_, err = cmd.OutOrStdout().Write(file)
	} else {
		text += "\nWrote " + progress.Printable(f.out) + ", which qbench run and qbench capacity take.\n"
		err = f.write(file)
	}
	switch {
	case err != nil:
	case f.asJSON:
		err = json.NewEncoder(report).Encode(taken)
	default:
		_, err = fmt.Fprint(report, text)
	}
	return err
}

func (f *snapshotFlags) write(text []byte) error {
	existing := os.O_EXCL
	if f.force {
		existing = os.O_TRUNC
	}
	file, err := os.OpenFile(f.out, os.O_WRONLY|os.O_CREATE|existing, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
