package runner

import (
	"context"
	"errors"

	"github.com/qbench/qbench/internal/outdir"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// Session keeps a server and an output folder for runs that are chosen one by one.
type Session struct{ bench *bench }

// Open connects to the database and clears the output folder, unless one of the names in it is not qbench's to replace.
func Open(ctx context.Context, options Options, names []string) (_ *Session, err error) {
	b := &bench{Options: options}
	if b.out, err = outdir.Open(options.Out); err != nil {
		return nil, err
	}
	s := &Session{b}
	if err = b.out.Check(names...); err == nil {
		err = b.connect(ctx)
	}
	if err == nil {
		err = b.out.Clear()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Out returns the output folder.
func (s *Session) Out() *outdir.Dir { return s.bench.out }

// Run runs and checks a scenario on fresh tables and nodes, and leaves its evidence in folder.
// An error means that the next run would fare no better.
func (s *Session) Run(ctx context.Context, scenario *scenarios.Scenario, folder string) (result.Run, error) {
	return s.run(ctx, scenario, folder, nil)
}

// RunWithUsage is Run that also samples how busy everything is, at some cost to the database.
func (s *Session) RunWithUsage(ctx context.Context, scenario *scenarios.Scenario, folder string) (result.Run, result.Usage, error) {
	var usage result.Usage
	run, err := s.run(ctx, scenario, folder, &usage)
	return run, usage, err
}

func (s *Session) run(ctx context.Context, scenario *scenarios.Scenario, folder string, usage *result.Usage) (result.Run, error) {
	r := s.bench.newRun(scenario, 0, folder)
	r.usage = usage
	err := r.announce()
	if err == nil {
		err = r.execute(ctx)
	}
	return r.check(ctx), err
}

// Close gives up the server and the folder.
func (s *Session) Close() (err error) {
	if s.bench.server != nil {
		err = s.bench.server.Close()
	}
	return errors.Join(err, s.bench.out.Close())
}
