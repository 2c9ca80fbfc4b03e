// Package database checks the tables, indexes, server and live state of a Quartz database. It only reads.
package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// Options say what is known of the cluster. Each may be left out.
type Options struct {
	// Prefix is Quartz's tablePrefix. Without it, every set of Quartz tables is examined.
	Prefix string
	// Configured is the tablePrefix of the application's files, under which missing tables should be made.
	Configured string
	// Nodes is how many nodes there are to be, and Pool how many connections each may open.
	Nodes, Pool int
}

// limits are the figures at which the rules speak up.
type limits struct {
	// overdue is above twice the default misfire threshold: a node looks for misfires once in each.
	overdue, longFire, oldSnapshot time.Duration
	// settle is how long a row must stay ownerless, and lockHeld how long a lock must stay with one transaction.
	settle, lockHeld time.Duration
	// checkIn is the longest wait for a node's next check-in: just above the default interval.
	checkIn time.Duration
	// largeTable is the number of rows from which a scan matters.
	largeTable, deadRows int64
}

var defaultLimits = limits{
	overdue: 150 * time.Second, longFire: time.Hour, oldSnapshot: 10 * time.Minute,
	settle: time.Second, lockHeld: 5 * time.Second, checkIn: 8 * time.Second, largeTable: 10_000, deadRows: 1_000_000,
}

// exam is one examination of one database. Its facts are read when the first rule asks for them.
type exam struct {
	Options
	*survey.Session
	ctx      context.Context
	limits   limits
	now      time.Time
	sets     []*tableSet
	settings func() (settings, error)
}

// Examine applies every rule to a database. It fails only if it cannot connect or list the tables, or ctx ends.
// A rule that cannot be decided is listed as unchecked.
func Examine(ctx context.Context, url dburl.URL, options Options) (doctor.Report, error) {
	return examine(ctx, url, options, defaultLimits)
}

func examine(ctx context.Context, url dburl.URL, options Options, limits limits) (doctor.Report, error) {
	session, err := survey.Open(ctx, url)
	if err != nil {
		return doctor.Report{}, err
	}
	defer session.Close()
	e := &exam{Options: options, Session: session, ctx: ctx, limits: limits}
	e.settings = sync.OnceValues(e.readSettings)
	if e.now, err = session.Now(ctx); err != nil {
		return doctor.Report{}, fmt.Errorf("read the database's clock: %w", err)
	}
	found, err := session.Find(ctx, options.Prefix)
	if err != nil {
		return doctor.Report{}, err
	}
	// Where case matters, sets may differ in nothing else.
	if exact := func(t survey.Tables) bool { return t.Prefix == options.Prefix }; options.Prefix != "" && slices.ContainsFunc(found, exact) {
		found = []survey.Tables{found[slices.IndexFunc(found, exact)]}
	}
	for _, tables := range found {
		e.sets = append(e.sets, newTableSet(e, tables))
	}
	report := e.applyRules()
	e.describe(&report)
	return report, ctx.Err()
}

// verdict is what one rule says of the server or of one set of tables.
type verdict struct {
	rule     rule
	subject  string
	findings []doctor.Finding
	err      error
}

// applyRules runs the rules side by side, so that those that watch for a while do so during the long reads.
func (e *exam) applyRules() (report doctor.Report) {
	var verdicts []*verdict
	var running sync.WaitGroup
	start := func(r rule, subject string, check func() ([]doctor.Finding, error)) {
		v := &verdict{rule: r, subject: subject}
		verdicts = append(verdicts, v)
		running.Go(func() { v.findings, v.err = check() })
	}
	for _, r := range rules {
		switch {
		case !slices.Contains(r.dialects, e.Dialect):
		case r.server != nil:
			start(r, "server", func() ([]doctor.Finding, error) { return r.server(e) })
		default:
			for _, set := range e.sets {
				start(r, set.Prefix+"*", func() ([]doctor.Finding, error) { return r.tables(set) })
			}
		}
	}
	running.Wait()
	renamed := map[string]bool{}
	for _, v := range verdicts {
		for _, finding := range v.findings {
			finding.Rule = v.rule.id
			if finding.FixIsSQL && renamed[v.subject] { // Its statements have the old names.
				finding.Fix, finding.FixIsSQL = "Apply the fix of "+caseRule+", and then run qbench doctor again for this one.", false
			}
			renamed[v.subject] = renamed[v.subject] || finding.Rule == caseRule && finding.FixIsSQL
			report.Findings = append(report.Findings, finding)
		}
		if v.err != nil {
			report.Unchecked = append(report.Unchecked, doctor.Unchecked{
				Rule: v.rule.id, Subject: v.subject, Reason: reason(v.err), CouldBeError: v.rule.worst == doctor.Error,
			})
		}
	}
	return report
}

// needsGrant is an error that a privilege other than SELECT on the tables would have avoided.
type needsGrant struct {
	error
	grant string
}

// needs names the privilege that a statement takes, if that is why it failed.
func needs(grant string, err error) error {
	if survey.Denied(err) {
		return needsGrant{err, grant}
	}
	return err
}

func reason(err error) string {
	if lacking, ok := errors.AsType[needsGrant](err); ok {
		return fmt.Sprintf("it needs %s: %v", lacking.grant, lacking.error)
	}
	if survey.Denied(err) {
		return fmt.Sprintf("it needs SELECT on Quartz's tables: %v", err)
	}
	return err.Error()
}

func (e *exam) query(query string, each func(*survey.Row)) error { return e.Query(e.ctx, query, each) }

func (e *exam) count(query string) (n int64, err error) {
	err = e.query(query, func(r *survey.Row) { n = r.Int() })
	return n, err
}

func (e *exam) literal(text string) string { return survey.Literal(e.Dialect, text) }

func (e *exam) quote(name string) string { return survey.Quote(e.Dialect, name) }

func (e *exam) pause(d time.Duration) error {
	select {
	case <-e.ctx.Done():
		return e.ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// watch calls look until it reports that it has seen enough, or the time is up.
func (e *exam) watch(longest time.Duration, look func() (enough bool, err error)) error {
	const every = 250 * time.Millisecond // InnoDB renews its list of transactions only after 100 ms without a reader.
	for deadline := time.Now().Add(longest); time.Now().Before(deadline); {
		if err := e.pause(every); err != nil {
			return err
		}
		if enough, err := look(); enough || err != nil {
			return err
		}
	}
	return nil
}

// checkAnyTables reports a database without Quartz's tables.
func checkAnyTables(e *exam) ([]doctor.Finding, error) {
	if len(e.sets) > 0 {
		return nil, nil
	}
	layout := schema.Layout{Dialect: e.Dialect, Prefix: cmp.Or(e.Prefix, e.Configured, schema.DefaultPrefix)}
	valid := layout.Validate() == nil
	if valid && e.Dialect == schema.MySQL {
		if _, err := e.count("SELECT 1 FROM " + layout.Name(schema.Triggers) + " LIMIT 0"); survey.Denied(err) {
			return nil, err
		}
	}
	others, err := e.Find(e.ctx, "")
	if err != nil {
		return nil, err
	}
	if len(others) > 0 {
		return one(fault(layout.Prefix+"*", "No table has this prefix, so Quartz does not start. The prefixes in use are %s.",
			strings.Join(each(others, func(t survey.Tables) string { return t.Prefix }), ", ")).advise(prefixLine(others[0].Prefix))), nil
	}
	missing := fault(layout.Prefix+"*", "The database has no Quartz tables, so Quartz does not start.")
	if !valid {
		return one(missing.advise("Use a prefix of letters, digits and _, and create the tables with qbench schema apply.")), nil
	}
	return one(missing.repair(strings.TrimSuffix(layout.Script(schema.Stock.Indexes()), ";\n"))), nil
}

func prefixLine(prefix string) string { return "org.quartz.jobStore.tablePrefix = " + prefix }
