package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// locate finds the one set of tables and the one scheduler that the options leave.
func locate(ctx context.Context, session *survey.Session, o Options) (tables survey.Tables, scheduler string, err error) {
	if tables, err = findTables(ctx, session, o.Prefix); err != nil {
		return tables, "", err
	}
	for _, table := range []schema.Table{schema.JobDetails, schema.Triggers, schema.SimpleTriggers, schema.CronTriggers, schema.SimpropTriggers} {
		if tables.Names[table] == "" {
			return tables, "", fmt.Errorf("the table %q is missing, or this account may not read it", tables.Wanted(table))
		}
	}
	names, err := session.Schedulers(ctx, tables)
	switch {
	case err != nil:
		return tables, "", err
	case len(names) == 0:
		return tables, "", fmt.Errorf("the tables with the prefix %q hold no triggers", tables.Prefix)
	case slices.Contains(names, o.Scheduler):
		return tables, o.Scheduler, nil
	case o.Scheduler != "":
		return tables, "", fmt.Errorf("the tables have no scheduler %q: give --scheduler one of %q", o.Scheduler, names)
	case len(names) > 1:
		return tables, "", fmt.Errorf("several schedulers share the tables: give --scheduler one of %q", names)
	}
	return tables, names[0], nil
}

func findTables(ctx context.Context, session *survey.Session, prefix string) (none survey.Tables, err error) {
	sets, err := session.Find(ctx, prefix)
	if err != nil {
		return none, err
	}
	if at := slices.IndexFunc(sets, func(t survey.Tables) bool { return t.Prefix == prefix }); at >= 0 && prefix != "" {
		return sets[at], nil
	}
	if len(sets) == 1 {
		return sets[0], nil
	}
	problem := "the database has several sets of Quartz tables"
	if len(sets) == 0 {
		problem = fmt.Sprintf("no tables have the prefix %q", prefix)
		if sets, err = session.Find(ctx, ""); err != nil {
			return none, err
		}
	}
	if len(sets) == 0 {
		return none, errors.New("this account sees no Quartz tables in this database")
	}
	prefixes := make([]string, len(sets))
	for i, set := range sets {
		if prefixes[i] = set.Prefix; set.Prefix == "" {
			prefixes[i] = set.Schema + "."
		}
	}
	return none, fmt.Errorf("%s: give --prefix one of %q", problem, prefixes)
}

// countNodes returns the number of nodes that have checked in lately, which is 0 without clustering.
func countNodes(ctx context.Context, session *survey.Session, tables survey.Tables, scheduler string) (nodes int, err error) {
	if tables.Names[schema.SchedulerState] == "" {
		return 0, nil
	}
	const lately = "600000"
	since := "(" + tables.Dialect.Now() + " - CHECKIN_INTERVAL - " + lately + ")"
	if tables.DotNet {
		since = survey.Ticks(since)
	}
	err = session.Query(ctx, "SELECT COUNT(*) FROM "+tables.SQL(schema.SchedulerState)+" WHERE SCHED_NAME = "+
		survey.Literal(tables.Dialect, scheduler)+" AND LAST_CHECKIN_TIME > "+since,
		func(r *survey.Row) { nodes = int(r.Int()) })
	return nodes, err
}
