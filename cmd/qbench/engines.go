package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/quartz"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/userfile"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/runner"
)

// subjectFlags say what is under test: which schedulers, and on whose tables.
type subjectFlags struct {
	engines                           []string
	command                           string
	classpath, configs, profiles, env []string
	like, ddl                         string
	// snapshot is set if a scenario is a snapshot of tables that Quartz can run on.
	snapshot bool
}

func (f *subjectFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.engines, "engine", nil, "the `NAMES` of the schedulers under test: go, quartz, or go,quartz for both in turn (default go; quartz with --quartz-*, --like, --ddl or a snapshot)")
	flags.StringVar(&f.command, "engine-command", "", "shell `COMMAND` that starts a node of another scheduler, which --engine may name (docs/nodes.md)")
	flags.StringArrayVar(&f.classpath, "quartz-classpath", nil, "the `PATH` of your Quartz: jars, folders or a Spring Boot jar; repeatable (default: Debian's)")
	flags.StringArrayVar(&f.configs, "quartz-config", nil, "your quartz.properties or Spring Boot `FILE`; repeatable, and later ones win")
	flags.StringSliceVar(&f.profiles, "quartz-profile", nil, "`NAMES` of the Spring profiles that are active in --quartz-config")
	flags.StringArrayVar(&f.env, "quartz-env", nil, "fill a placeholder of --quartz-config, as `NAME=VALUE`; repeatable")
	flags.StringVar(&f.like, "like", "", "run on empty copies of the tables with this `PREFIX`, such as QRTZ_, in the database at --db")
	flags.StringVar(&f.ddl, "ddl", "", "run on the tables that this SQL `FILE` makes, on a throwaway server")
	offer(cmd, "engine", runner.GoEngine, quartz.Name, strings.Join(ownEngines, ","))
	cmd.MarkFlagsMutuallyExclusive("like", "ddl")
}

var (
	ownEngines = []string{runner.GoEngine, quartz.Name}
	engineName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)
)

func (f *subjectFlags) forQuartz() bool {
	return len(f.classpath)+len(f.configs)+len(f.profiles)+len(f.env) > 0
}

// names returns the engines to run, and refuses a flag that none of them would use.
func (f *subjectFlags) names() ([]string, error) {
	names := f.engines
	switch {
	case len(names) > 0:
	case f.command != "":
		names = []string{"custom"}
	case f.forQuartz() || f.like != "" || f.ddl != "" || f.snapshot:
		names = []string{quartz.Name}
	default:
		names = []string{runner.GoEngine}
	}
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(ownEngines, name) })
	switch {
	case len(others) > 0 && f.command == "":
		err := fmt.Errorf("unknown engine %q: use go, quartz or go,quartz, or start another with --engine-command", others[0])
		return nil, suggesting(err, others[0], ownEngines)
	case f.command != "" && (len(others) != 1 || !engineName.MatchString(others[0])):
		return nil, errors.New("with --engine-command, --engine must have one name besides go and quartz, of up to 24 lower-case letters, digits and dashes")
	case len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names):
		return nil, errors.New("--engine names an engine twice")
	case f.forQuartz() && !slices.Contains(names, quartz.Name):
		return nil, errors.New("the --quartz-* flags need the quartz engine: add it to --engine")
	case len(f.configs) == 0 && len(f.profiles)+len(f.env) > 0:
		return nil, errors.New("--quartz-profile and --quartz-env need --quartz-config")
	}
	return names, nil
}

// imply makes Quartz the default engine for a snapshot, and its kind of server the default database. Call it before apply.
func (f *subjectFlags) imply(names []string, options *runner.Options) {
	var kind string
	for _, name := range names {
		kind = cmp.Or(kind, scenarios.RecordedServer(name))
	}
	f.snapshot = kind != "" && kind != server.SQLite
	if options.Image == "" {
		options.DB = cmp.Or(options.DB, kind)
	}
}

// apply finds the engines and the tables.
func (f *subjectFlags) apply(ctx context.Context, options *runner.Options) error {
	names, err := f.names()
	if err != nil {
		return err
	}
	if options.Tables, err = f.tables(); err != nil {
		return err
	}
	for _, name := range names {
		engine, err := f.engine(ctx, name)
		if err != nil {
			return err
		}
		options.Engines = append(options.Engines, engine)
	}
	return nil
}

func (f *subjectFlags) engine(ctx context.Context, name string) (runner.Engine, error) {
	switch name {
	case runner.GoEngine:
		self, err := os.Executable()
		return runner.Program{Name: name, Command: []string{self, "node"}}, err
	case quartz.Name:
		options := quartzconfig.Options{Profiles: f.profiles, Env: map[string]string{}}
		for _, pair := range f.env {
			name, value, found := strings.Cut(pair, "=")
			if !found {
				return nil, errors.New("write --quartz-env as NAME=VALUE")
			}
			options.Env[name] = value
		}
		install, err := quartz.Find(ctx, f.classpath)
		if err != nil {
			return nil, err
		}
		return newQuartz(install, f.configs, options)
	}
	// The shell must become the node, or a kill or a freeze would hit only the shell.
	return runner.Program{Name: name, Command: []string{"/bin/sh", "-c", "exec " + f.command}}, nil
}

const maxDDL = 8 << 20

func (f *subjectFlags) tables() (*runner.Tables, error) {
	switch {
	case f.like != "":
		return &runner.Tables{Source: scratch.Like(f.like), Origin: "the tables " + f.like + "*"}, nil
	case f.ddl != "":
		script, err := userfile.Read(f.ddl, maxDDL, "the tables' definitions")
		if err != nil {
			return nil, fmt.Errorf("--ddl: %w", err)
		}
		return &runner.Tables{Source: scratch.DDL(string(script)), Origin: "the tables of " + f.ddl}, nil
	}
	return nil, nil
}
