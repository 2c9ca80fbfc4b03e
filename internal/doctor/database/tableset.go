package database

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// tableSet is the tables of one prefix, with the facts that their rules share.
type tableSet struct {
	*exam
	survey.Tables
	// Dialect and Prefix are the tables' own.
	Dialect schema.Dialect
	Prefix  string

	catalog    func() (catalog, error)
	schedulers func() ([]*scheduler, error)
	nodes      func() ([]*node, error)
	owners     func() ([]owner, error)
	stuck      func() ([]stuckTrigger, error)
	dataSizes  func() (map[schema.Table]int64, error)
}

func newTableSet(e *exam, tables survey.Tables) *tableSet {
	s := &tableSet{exam: e, Tables: tables, Dialect: tables.Dialect, Prefix: tables.Prefix}
	s.catalog = sync.OnceValues(s.readCatalog)
	s.schedulers = sync.OnceValues(s.takeCensus)
	s.nodes = sync.OnceValues(s.watchNodes)
	s.owners = sync.OnceValues(s.readOwners)
	s.stuck = sync.OnceValues(s.findStuck)
	s.dataSizes = sync.OnceValues(s.readDataSizes)
	return s
}

// name is a table's name for people to read.
func (s *tableSet) name(table schema.Table) string {
	return s.Prefix[:len(s.Prefix)-len(s.Stem)] + cmp.Or(s.Names[table], s.Wanted(table))
}

// readable fails unless the tables exist and their times are numbers, without which their rows would be misread.
func (s *tableSet) readable(tables ...schema.Table) error {
	c, err := s.catalog()
	if err != nil {
		return err
	}
	for _, name := range tables {
		t := c.table(name)
		if t == nil {
			return fmt.Errorf("this account sees no table %s", s.name(name))
		}
		if at := slices.IndexFunc(t.columns, column.holdsDates); at >= 0 {
			return fmt.Errorf("%s.%s does not hold milliseconds", s.name(name), t.columns[at].name)
		}
	}
	return nil
}

func withCatalog(check func(*tableSet, catalog) []doctor.Finding) func(*tableSet) ([]doctor.Finding, error) {
	return func(s *tableSet) ([]doctor.Finding, error) {
		c, err := s.catalog()
		if err != nil {
			return nil, err
		}
		return check(s, c), s.hiddenTables()
	}
}

// hiddenTables fails if MySQL may be hiding a table because the account has no privilege on it.
func (s *tableSet) hiddenTables() error {
	if s.Dialect != schema.MySQL {
		return nil
	}
	for _, table := range s.Missing() {
		if _, err := s.count("SELECT 1 FROM " + s.SQL(table) + " LIMIT 0"); survey.Denied(err) {
			return err
		}
	}
	return nil
}

func eachScheduler(check func(*tableSet, *scheduler) ([]doctor.Finding, error)) func(*tableSet) ([]doctor.Finding, error) {
	return func(s *tableSet) (all []doctor.Finding, err error) {
		schedulers, err := s.schedulers()
		for _, scheduler := range schedulers {
			findings, failure := check(s, scheduler)
			all, err = append(all, findings...), cmp.Or(err, failure)
		}
		return all, err
	}
}

// inTransaction wraps a repair of rows. It takes the lock that Java's nodes take for such changes.
func (s *tableSet) inTransaction(scheduler string, statements ...string) []string {
	begin := []string{"BEGIN ISOLATION LEVEL READ COMMITTED"}
	switch s.Dialect {
	case schema.SQLite:
		return slices.Concat([]string{"BEGIN IMMEDIATE"}, statements, []string{"COMMIT"})
	case schema.MySQL:
		begin = []string{"SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "START TRANSACTION"}
	case schema.Postgres:
	}
	if s.Names[schema.Locks] != "" {
		begin = append(begin, fmt.Sprintf("SELECT LOCK_NAME FROM %s WHERE SCHED_NAME = %s AND LOCK_NAME = 'TRIGGER_ACCESS' FOR UPDATE",
			s.SQL(schema.Locks), s.literal(scheduler)))
	}
	return slices.Concat(begin, statements, []string{"COMMIT"})
}

// stored turns SQL for epoch milliseconds into SQL for what the time columns hold.
func (s *tableSet) stored(milliseconds string) string {
	if s.DotNet {
		return survey.Ticks(milliseconds)
	}
	return milliseconds
}
