package scratch

import (
	"context"
	"database/sql"
	"errors"

	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/schema"
)

// Server is where the tables go. A *server.Server is one.
type Server interface {
	URL() dburl.URL
	// Throwaway reports that nobody else has data on it.
	Throwaway() bool
}

// Source says what Quartz's tables look like in a run. Make one with Indexes, Like, DDL or Recorded.
type Source struct {
	// recorded is nil unless the tables are built from a blueprint.
	recorded *blueprint.Blueprint

	indexes []schema.Index
	// originals finds the tables to copy. It is nil if there are none.
	originals func(ctx context.Context, db *sql.DB, on Server) (originals, error)
	then      func(copies schema.Layout) []string
}

// Then adds statements that change the copies, once they exist.
func (s Source) Then(statements func(copies schema.Layout) []string) Source {
	s.then = statements
	return s
}

// Indexes gives qbench's own tables, with these secondary indexes.
func Indexes(list []schema.Index) Source { return Source{indexes: list} }

// Recorded gives the tables of a blueprint, with these further indexes.
func Recorded(tables *blueprint.Blueprint, indexes []schema.Index) Source {
	return Source{indexes: indexes, recorded: tables}
}

// Like gives empty copies of the tables that Quartz would use with this tablePrefix. It only reads them.
func Like(prefix string) Source {
	return Source{originals: func(ctx context.Context, db *sql.DB, on Server) (originals, error) {
		return findOriginals(ctx, db, schema.Layout{Dialect: on.URL().Dialect(), Prefix: prefix})
	}}
}

// DDL gives empty copies of the tables that a migration script makes, whatever their prefix.
// The script runs once on each server, and only on a throwaway one.
func DDL(script string) Source {
	return Source{originals: func(ctx context.Context, db *sql.DB, on Server) (originals, error) {
		if !on.Throwaway() {
			return nil, errors.New("a migration script may drop tables, so it runs only on a throwaway server: " +
				"use --db postgres, mysql, mariadb or sqlite, or --like for tables that exist")
		}
		if err := migrateOnce(ctx, db, on.URL().Dialect(), script); err != nil {
			return nil, err
		}
		return findMigrated(ctx, db, on.URL().Dialect())
	}}
}

// plan returns the statements that make the copies, if the source has any.
func (s Source) plan(ctx context.Context, db *sql.DB, on Server, to schema.Layout) ([]string, error) {
	if s.recorded != nil {
		return s.recorded.Statements(to)
	}
	if s.originals == nil {
		return nil, nil
	}
	from, err := s.originals(ctx, db, on)
	if err != nil {
		return nil, err
	}
	statements, err := copying{db, from, to}.plan(ctx)
	if s.then != nil {
		statements = append(statements, s.then(to)...)
	}
	return statements, err
}
