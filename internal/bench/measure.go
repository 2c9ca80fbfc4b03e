package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A figure names something that a trial measures.
type figure string

const (
	rate              figure = "fires_per_second"
	firstTenthRate    figure = "first_tenth_fires_per_second"
	lastTenthRate     figure = "last_tenth_fires_per_second"
	latenessP99       figure = "lateness_p99_ms"
	worstLateness     figure = "lateness_max_ms"
	acquireP99        figure = "acquire_p99_ms"
	statementsPerFire figure = "statements_per_fire"
	statementRate     figure = "statements_per_second"
	loadingTime       figure = "loading_s"
	harnessCPU        figure = "harness_cpu_percent"
	peakMemory        figure = "node_memory_mb"
	firstTenthMemory  figure = "first_tenth_node_memory_mb"
	lastTenthMemory   figure = "last_tenth_node_memory_mb"
)

type figures map[figure]float64

// A trial is an experiment that is repeated once a round. Rows that name the same trial share its runs.
type trial struct {
	name string
	// db is the kind of server that it needs.
	db          string
	needsQuartz bool
	// once is set for a trial too long to repeat.
	once bool
	run  func(ctx context.Context, l *lab) (figures, error)
}

// A missing error says what the machine lacks for a trial.
type missing struct{ error }

// measureTable prints each row when it has its figures. A failed run costs only the rows that need it, and is the error.
func (l *lab) measureTable(ctx context.Context, rows []row, out io.Writer) error {
	var saved strings.Builder
	out = io.MultiWriter(out, &saved)
	fmt.Fprintf(out, "Medians of alternating runs, %d a figure. Rows that name no server or indexes are on PostgreSQL with the tuned ones, for every engine.\n\n%s",
		l.rounds, heading)
	var problems []error
	measured := false
	for _, r := range rows {
		err := l.measure(ctx, r)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		lack, skipped := errors.AsType[missing](err)
		switch {
		case skipped:
			fmt.Fprint(out, r.lineWithout("skipped: "+lack.Error()))
		case err != nil:
			fmt.Fprint(out, r.lineWithout("**FAILED**"))
			if !slices.Contains(problems, err) {
				l.progress.Say("FAILED: " + err.Error())
				problems = append(problems, err)
			}
		default:
			measured = true
			fmt.Fprint(out, r.line(l.values(r.ours), l.values(r.baseline)))
		}
		if err := l.save(saved.String()); err != nil {
			return err
		}
	}
	if !measured {
		problems = append(problems, errors.New("no row was measured"))
	}
	return errors.Join(problems...)
}

// measure runs what the row still lacks. Its two trials take turns at going first.
func (l *lab) measure(ctx context.Context, r row) error {
	trials := slices.DeleteFunc([]*trial{r.ours.trial, r.baseline.trial}, func(t *trial) bool { return t == nil })
	for _, t := range trials {
		if err := l.failures[t.name]; err != nil {
			return err
		}
		if err := l.provide(ctx, t); err != nil {
			return err
		}
	}
	for round := range l.rounds {
		for _, t := range trials {
			if len(l.Figures[t.name]) > round || t.once && round > 0 {
				continue
			}
			began := time.Now()
			measured, err := l.attempt(ctx, t)
			if err != nil {
				l.failures[t.name] = fmt.Errorf("%s, round %d: %w", t.name, round+1, err)
				delete(l.Figures, t.name)
				return l.failures[t.name]
			}
			l.Figures[t.name] = append(l.Figures[t.name], measured)
			l.progress.Say(fmt.Sprintf("  %s, round %d, took %.0f s", t.name, round+1, time.Since(began).Seconds()))
		}
		slices.Reverse(trials)
	}
	return nil
}

func (l *lab) values(s source) (values []float64) {
	if s.trial != nil {
		for _, round := range l.Figures[s.trial.name] {
			value, measured := round[s.figure]
			if !measured {
				panic(fmt.Sprintf("the trial %s has no figure %s", s.trial.name, s.figure))
			}
			values = append(values, value)
		}
	}
	return values
}

func (l *lab) save(table string) error {
	raw, err := json.MarshalIndent(l.raw, "", " ")
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(l.out, "table.md"), []byte(table), 0o666),
		os.WriteFile(filepath.Join(l.out, "figures.json"), append(raw, '\n'), 0o666))
}
