// Package runner runs scenarios: it sets up, applies load and faults, heals, drains, audits the tables,
// and has the saved evidence checked.
package runner

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/outdir"
	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// Options apply to every run of a suite.
type Options struct {
	// DB and Image are as in server.Options.
	DB, Image string
	// AllowLive permits load on a database where a Quartz cluster is checking in.
	AllowLive bool
	// Out is the output folder.
	Out string
	// Engines has each that a scenario was loaded for. The first runs those that were loaded for none.
	Engines []Engine
	// Tables is nil for qbench's own.
	Tables   *Tables
	Version  string
	Progress *progress.Display
}

// bench is what the runs of a suite share.
type bench struct {
	Options
	server *server.Server
	out    *outdir.Dir
}

// Run runs the scenarios in turn and writes the reports. If ctx ends, the summary is inconclusive.
// An error means that the set-up or the reports failed; the summary then has whatever runs took place.
func Run(ctx context.Context, suite []*scenarios.Scenario, options Options) (summary result.Summary, err error) {
	b := &bench{Options: options}
	folders := folderNames(suite, len(options.Engines) > 1)
	if b.out, err = outdir.Open(options.Out); err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, b.out.Close()) }()
	if err := b.out.Check(outputNames(folders)...); err != nil {
		return summary, err
	}
	connectErr := b.connect(ctx)
	if b.server != nil {
		defer func() { err = errors.Join(err, b.server.Close()) }()
	}
	// An interruption this early still gets its report, lest an older one pass for this run's.
	if connectErr != nil && ctx.Err() == nil {
		return summary, connectErr
	}
	if err := b.out.Clear(); err != nil {
		return summary, err
	}

	runs := make([]*run, len(suite))
	for i, scenario := range suite {
		runs[i] = b.newRun(scenario, i, folders[i])
		if err := runs[i].announce(); err != nil {
			return summary, err
		}
	}
	var results []result.Run
	var failure error
	for i, r := range runs {
		if ctx.Err() == nil && failure == nil {
			b.Progress.Say(fmt.Sprintf("[%d/%d] %s", i+1, len(runs), r.title()))
			failure = r.execute(ctx)
		}
		checked := r.check(ctx)
		if r.began() {
			b.Progress.Say("  " + string(checked.Verdict))
		}
		results = append(results, checked)
	}
	summary = result.Summarize(results)
	if err = reports.Write(b.out, summary); isOutOfSpace(err) { // Each file would say so again.
		err = fmt.Errorf("the reports in %s are incomplete, because %w", b.out.Path(), errDiskFull)
	}
	return summary, errors.Join(failure, err)
}

func (b *bench) connect(ctx context.Context) (err error) {
	if b.server, err = server.Start(ctx, server.Options{DB: b.DB, Image: b.Image}); err != nil {
		return err
	}
	database, err := b.server.Describe(ctx)
	if err != nil {
		return err
	}
	b.Progress.Say(fmt.Sprintf("Database: %s %s, %s", database.Kind, database.Version, database.Origin))
	if b.DB == "" && b.server.Kind() == server.SQLite {
		b.Progress.Say("PostgreSQL was not found, installed or in Docker. On SQLite, scenarios with network, freeze or server faults are skipped; make setup installs the servers.")
	}
	for _, engine := range b.Engines {
		if err := engine.Check(b.server.URL()); err != nil {
			return err
		}
	}
	if b.server.Throwaway() || b.AllowLive {
		return nil
	}
	db, err := b.server.URL().Open()
	if err != nil {
		return err
	}
	defer db.Close()
	return scratch.RefuseLive(ctx, db, b.server.URL().Dialect(), func(watch time.Duration) {
		b.Progress.Say(fmt.Sprintf("Watching old Quartz check-ins for %v, to be sure that no cluster is live", watch))
	})
}

// serverFor returns the suite's server, or one of its own for a scenario that changes how it is started.
func (b *bench) serverFor(ctx context.Context, s *scenarios.Scenario) (_ *server.Server, release func() error, err error) {
	steppable := chaos.NeedsSteppableClock(s.Faults)
	if !b.server.Throwaway() || b.server.Kind() == server.SQLite || len(s.Database) == 0 && !steppable {
		return b.server, func() error { return nil }, nil
	}
	own, err := server.Start(ctx, server.Options{DB: b.server.Kind(), Image: b.Image, Settings: s.Database, SteppableClock: steppable})
	if err != nil {
		return nil, nil, err
	}
	return own, own.Close, nil
}

func outputNames(folders []string) []string {
	names := reports.Files()
	for _, folder := range folders {
		names = append(names, reports.RunFiles(folder)...)
		for _, name := range ownFiles {
			names = append(names, path.Join(folder, name))
		}
	}
	return names
}

func (b *bench) dir(folder string) string { return filepath.Join(b.out.Path(), folder) }
