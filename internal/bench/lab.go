package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/quartz"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

// A lab holds what trials share. It keeps one server at a time, so that no other takes processor time.
type lab struct {
	options
	raw
	progress *progress.Display
	failures map[string]error

	server *server.Server
	db     *sql.DB
	quartz runner.Engine
}

// raw is the content of figures.json.
type raw struct {
	// Figures has each trial's rounds.
	Figures map[string][]figures `json:"figures"`
	// Runs are the checked runs behind them, in order.
	Runs []result.Run `json:"runs"`
}

func newLab(o options) (*lab, error) {
	l := &lab{options: o, Figures: map[string][]figures{}, progress: progress.New(os.Stderr), failures: map[string]error{}}
	return l, os.MkdirAll(o.out, 0o777)
}

// provide finds Quartz and starts the server, as far as the trial needs them.
func (l *lab) provide(ctx context.Context, t *trial) error {
	if t.needsQuartz && l.quartz == nil {
		if err := l.findQuartz(ctx); err != nil {
			return l.lacks("Quartz", err)
		}
	}
	if t.db != "" && (l.server == nil || l.server.Kind() != t.db) {
		if err := l.startServer(ctx, t.db); errors.Is(err, server.ErrUnavailable) {
			return l.lacks(t.db, err)
		} else if err != nil {
			return err
		}
	}
	if t.needsQuartz {
		if err := l.quartz.Check(l.server.URL()); err != nil {
			return l.lacks("JDBC driver", err)
		}
	}
	return nil
}

func (l *lab) lacks(what string, cause error) error {
	l.progress.Say("  " + cause.Error())
	return missing{errors.New("no " + what)}
}

func (l *lab) startServer(ctx context.Context, kind string) (err error) {
	if err := l.close(); err != nil {
		return err
	}
	if l.server, err = server.Start(ctx, server.Options{DB: kind}); err != nil {
		return err
	}
	database, err := l.server.Describe(ctx)
	if err == nil && !database.Durable {
		err = fmt.Errorf("the %s server does not commit durably", kind)
	}
	if err == nil {
		l.db, err = l.server.URL().Open()
	}
	if err != nil {
		return errors.Join(err, l.close())
	}
	l.progress.Say(fmt.Sprintf("  %s %s, %s", database.Kind, database.Version, database.Origin))
	return nil
}

func (l *lab) findQuartz(ctx context.Context) error {
	install, err := quartz.Find(ctx, nil)
	if err != nil {
		return err
	}
	engine, err := quartz.New(install, nil)
	if err == nil {
		l.quartz = engine
	}
	return err
}

// attempt runs a trial once, without the dirty pages and the garbage of the one before.
func (l *lab) attempt(ctx context.Context, t *trial) (figures, error) {
	debug.FreeOSMemory()
	if t.db == server.Postgres {
		if _, err := l.db.ExecContext(ctx, "CHECKPOINT"); err != nil {
			return nil, err
		}
	}
	return t.run(ctx, l)
}

func (l *lab) close() (err error) {
	if l.db != nil {
		err = l.db.Close()
	}
	if l.server != nil {
		err = errors.Join(err, l.server.Close())
	}
	l.server, l.db = nil, nil
	return err
}
