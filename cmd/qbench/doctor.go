package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/doctor/config"
	dbrules "github.com/qbench/qbench/internal/doctor/database"
	"github.com/qbench/qbench/internal/doctor/prove"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/reports"
)

type doctorFlags struct {
	configs, profiles, envFiles, ignored []string
	nodes                                int
	db, prefix, format, failOn, fixSQL   string
	asJSON                               bool
	proveFlags
}

func doctorCommand() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor [--db URL] [--config FILE]",
		Short: "Check a Quartz database and its configuration",
		Long: "Check a Quartz database, its configuration files or both, and say how to fix what is wrong.\n" +
			"It only reads, except that --prove makes tables of its own. It connects to no address in a file.\n\n" +
			"Exit codes: 0 no error, 1 an error found, 2 bad input or set-up, 4 no error found, but something unchecked could be one.",
		Example: "  qbench doctor --config quartz.properties --nodes 3\n" +
			"  qbench doctor --db postgres://app@localhost/jobs --config application.yml --profile prod --fix-sql fixes.sql\n" +
			"  qbench doctor --db postgres://app@localhost/staging --prove",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("doctor takes no arguments: put --config before each file, and --db before a URL")
			}
			return nil
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.configs, "config", nil, "a quartz.properties or Spring Boot `FILE`; repeatable, and later ones win")
	flags.StringSliceVar(&f.profiles, "profile", nil, "`NAMES` of the active Spring profiles (default: those that the files name)")
	flags.StringArrayVar(&f.envFiles, "env-file", nil, "a `FILE` of the application's variables, as NAME=VALUE lines; repeatable")
	flags.IntVar(&f.nodes, "nodes", 0, "the `NUMBER` of nodes in the cluster (default: those checking in to --db)")
	flags.StringVar(&f.db, "db", "", "`URL` of the database (default $QBENCH_DB; with neither, only the files are checked)")
	flags.StringVar(&f.prefix, "prefix", "", "examine only the tables with this `PREFIX` (default: all that are found)")
	flags.StringVar(&f.format, "format", "text", "the `FORMAT` of the output: text, json or prometheus")
	flags.BoolVar(&f.asJSON, "json", false, "the same as --format json")
	flags.StringVar(&f.fixSQL, "fix-sql", "", "write the fixes that are SQL to this `FILE`; none is run")
	flags.StringVar(&f.failOn, "fail-on", string(doctor.Error), "the least `SEVERITY` that gives exit code 1, or 4 if it is unchecked: error or warning")
	flags.StringSliceVar(&f.ignored, "ignore", nil, "leave out a `RULE`; repeatable")
	f.register(cmd)
	offer(cmd, "format", doctorFormats...)
	offer(cmd, "fail-on", failLevels...)
	offer(cmd, "ignore", ruleIDs()...)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func (f *doctorFlags) validate(cmd *cobra.Command) error {
	given := func(names ...string) bool { return slices.ContainsFunc(names, cmd.Flags().Changed) }
	// The variable may instead name a kind of throwaway server, which has no tables to examine.
	if fromEnv := databaseOf(""); !given("db") && strings.Contains(fromEnv, ":") {
		f.db = fromEnv
	}
	if f.asJSON {
		f.format = "json"
	}
	switch {
	case f.db == "" && (len(f.configs) == 0 || given("db")):
		return errors.New("doctor needs --db URL, --config FILE or both")
	case len(f.configs) == 0 && given("profile", "env-file"):
		return errors.New("--profile and --env-file need --config")
	case f.db == "" && (f.prove || given("prefix", "fix-sql")):
		return errors.New("--prefix, --fix-sql and --prove need --db")
	case !f.prove && given(proveOnly...):
		return errors.New("--triggers, --duration, --out, --allow-live and --quartz-classpath need --prove")
	case f.prove && f.format == "prometheus":
		return errors.New("--format prometheus cannot show what --prove measures")
	case given("nodes") && (f.nodes < 1 || f.nodes > mostNodes):
		return field.Between("--nodes", f.nodes, 1, mostNodes)
	case slices.ContainsFunc(slices.Concat(f.configs, f.envFiles), func(input string) bool { return sameFile(input, f.fixSQL) }):
		return errors.New("--fix-sql names a file that is also read")
	}
	err := cmp.Or(field.OneOf("--format", f.format, doctorFormats...), field.OneOf("--fail-on", f.failOn, failLevels...), f.validateSize())
	for _, id := range f.ignored {
		err = cmp.Or(err, field.OneOf("--ignore", id, ruleIDs()...))
	}
	return err
}

const mostNodes = 10_000

var (
	doctorFormats = []string{"text", "json", "prometheus"}
	failLevels    = []string{string(doctor.Error), string(doctor.Warning)}
)

func ruleIDs() (ids []string) {
	for _, rule := range slices.Concat(config.Rules(), dbrules.Rules()) {
		ids = append(ids, rule.ID)
	}
	return ids
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (f *doctorFlags) run(cmd *cobra.Command, _ []string) error {
	if err := f.validate(cmd); err != nil {
		return err
	}
	env, err := quartzconfig.ReadEnv(f.envFiles)
	if err != nil {
		return err
	}
	// The files come first, so that a mistake in them costs no connection.
	var files *quartzconfig.Config
	if len(f.configs) > 0 {
		if files, err = quartzconfig.Load(f.configs, quartzconfig.Options{Profiles: f.profiles, Env: env}); err != nil {
			return err
		}
	}
	report, err := f.examine(cmd.Context(), files)
	if err != nil {
		return err
	}
	var failure error
	if f.fixSQL != "" {
		var script bytes.Buffer
		failure = errors.Join(reports.WriteFixes(&script, report), os.WriteFile(f.fixSQL, script.Bytes(), 0o666))
	}
	var proof *prove.Proof
	if f.prove && failure == nil {
		proof, failure = f.measure(cmd, &report, files)
	}
	switch failure = errors.Join(failure, f.print(cmd.OutOrStdout(), report, proof)); {
	case report.Fails(doctor.Severity(f.failOn)):
		return exitError{exitViolation, failure}
	case failure != nil:
		return failure
	case report.Undecided(doctor.Severity(f.failOn)), proof != nil && !proof.Conclusive():
		return exitError{code: exitInconclusive}
	}
	return nil
}

func (f *doctorFlags) examine(ctx context.Context, files *quartzconfig.Config) (report doctor.Report, err error) {
	var ofFiles, ofDatabase doctor.Report
	cluster := dbrules.Options{Prefix: f.prefix, Nodes: f.nodes}
	if files != nil {
		cluster.Pool, cluster.Configured = config.PoolSize(files), config.TablePrefix(files)
	}
	if f.db == "" {
		ofDatabase.Notes = []string{"No database was examined; give --db or QBENCH_DB to check it too."}
	} else {
		url, err := requireURL(f.db)
		if err != nil {
			return report, err
		}
		if ofDatabase, err = dbrules.Examine(ctx, url, cluster); err != nil {
			return report, err
		}
	}
	if files != nil {
		ofFiles, err = config.Examine(files, config.Options{Nodes: f.nodes, Database: ofDatabase.Database, OnePrefix: f.prefix != ""})
	}
	return doctor.Combine(f.ignored, ofFiles, ofDatabase), err
}

func (f *doctorFlags) print(w io.Writer, report doctor.Report, proof *prove.Proof) error {
	switch f.format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(struct {
			doctor.Report
			Proof *prove.Proof `json:"proof,omitempty"`
		}{report, proof})
	case "prometheus":
		return reports.WriteMetrics(w, report)
	}
	err := reports.WriteFindings(w, report)
	if err == nil && proof != nil {
		_, err = fmt.Fprint(w, "\n", progress.Printable(proof.String()))
	}
	return err
}
