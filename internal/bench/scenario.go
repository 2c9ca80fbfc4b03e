package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

// A subject is an engine on a server, set up by overrides of the built-in saturation scenario.
type subject struct {
	quartz    bool
	db        string
	overrides []string
}

func goEngine() subject { return subject{db: server.Postgres, overrides: []string{"indexes=tuned"}} }

// quartzWith acquires under Quartz's lock, without which it fires twice. More nodes would only queue for it.
func quartzWith(threads, batch int) subject {
	s := goEngine().with(fmt.Sprintf("cluster={nodes: 1, workers: %d, batch: %d, locking: row-lock}", threads, batch))
	s.quartz = true
	return s
}

func (s subject) with(overrides ...string) subject {
	s.overrides = slices.Concat(s.overrides, overrides)
	return s
}

func (s subject) on(db string) subject {
	s.db = db
	return s
}

// offered replaces the load by one that the cluster must finish.
func (s subject) offered(workloads ...string) subject {
	return s.with("saturate=false", "drain=2m", "load=["+strings.Join(workloads, ", ")+"]")
}

// trial names an experiment on the subject.
func (s subject) trial(name string, run func(context.Context, *lab, subject) (figures, error)) *trial {
	engine := runner.GoEngine
	if s.quartz {
		engine = "quartz"
	}
	name += "-" + engine
	return &trial{name: name, db: s.db, needsQuartz: s.quartz, run: func(ctx context.Context, l *lab) (figures, error) {
		return run(ctx, l, s.with("name="+name))
	}}
}

// checkedRun fails unless the run passes, and keeps the evidence only then.
func (l *lab) checkedRun(ctx context.Context, s subject, duration time.Duration) (result.Run, error) {
	var engine runner.Engine = runner.Program{Name: runner.GoEngine, Command: []string{l.qbench, "node"}}
	if s.quartz {
		engine = l.quartz
	}
	s = s.with("duration="+duration.String(), "thresholds=null")
	loaded, err := scenarios.LoadFor([]scenarios.Engine{engine.Profile()}, "saturation", s.overrides, 0)
	if err != nil {
		return result.Run{}, err
	}
	folder, err := os.MkdirTemp(l.out, loaded[0].Name+"-")
	if err != nil {
		return result.Run{}, err
	}
	session, err := runner.Open(ctx, runner.Options{
		DB: l.server.URL().Reveal(), AllowLive: true, Out: folder, Engines: []runner.Engine{engine}, Progress: progress.New(io.Discard),
	}, nil)
	if err != nil {
		return result.Run{}, err
	}
	run, err := session.Run(ctx, loaded[0], "run")
	l.Runs = append(l.Runs, run)
	if err := errors.Join(err, session.Close(), usable(run)); err != nil && ctx.Err() == nil {
		return run, fmt.Errorf("%w (the evidence is in %s)", err, folder)
	}
	return run, errors.Join(ctx.Err(), os.RemoveAll(folder))
}

// usable says why a run can give no figure.
func usable(run result.Run) error {
	switch {
	case run.Verdict != result.Pass:
		return fmt.Errorf("the verdict is %s: %s", run.Verdict, strings.Join(run.Reasons, " "))
	case run.Saturated != nil && !*run.Saturated:
		return fmt.Errorf("the cluster kept up with %.0f fires a second, so its limit is unknown", run.OfferedPerSecond)
	}
	return nil
}

// A window sums the intervals of a run's timeline that lie within two times.
type window struct {
	result.Interval
	length time.Duration
}

func windowOf(run result.Run, from, to time.Duration) window {
	w := window{Acquire: result.NewCoarseHistogram(), Lateness: result.NewCoarseHistogram()}
	for _, interval := range run.Timeline {
		if from <= interval.From && interval.To <= to {
			w.length += interval.To - interval.From
			w.Add(interval)
		}
	}
	return w
}

func (w window) rate() float64 { return float64(w.Started) / w.length.Seconds() }
