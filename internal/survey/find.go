package survey

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// Tables is one set of Quartz's tables, which may be incomplete.
type Tables struct {
	// Layout's Prefix is the tablePrefix that leads to them from this connection. It names the schema
	// only if it must, and is not safe to put into SQL.
	schema.Layout
	// Schema holds them. On MySQL it is a database.
	Schema string
	// Stem is what their names begin with.
	Stem string
	// Names holds the exact name of each table that exists.
	Names map[schema.Table]string
	// IgnoresCase is set if the server finds a table by its name in any case.
	IgnoresCase bool
	// DotNet is set for the tables of Quartz.NET, whose times are ticks.
	DotNet bool
}

// SQL returns a table's quoted name, with its schema. For a missing table it is the name that Quartz asks for.
func (t Tables) SQL(table schema.Table) string {
	return Quote(t.Dialect, t.Schema) + "." + Quote(t.Dialect, cmp.Or(t.Names[table], t.Wanted(table)))
}

// Wanted returns the name that Quartz asks the server for: the prefix and an upper-case name, unquoted.
func (t Tables) Wanted(table schema.Table) string {
	if t.Dialect == schema.Postgres {
		return strings.ToLower(t.Stem + string(table))
	}
	return t.Stem + string(table)
}

// Missing lists the tables that do not exist. MySQL also hides those on which the account has no privilege.
func (t Tables) Missing() []schema.Table {
	return slices.DeleteFunc(schema.Tables(), func(table schema.Table) bool { return t.Names[table] != "" })
}

// relation is a table or a view.
type relation struct {
	schema, name string
	// local says whether its bare name finds it.
	local, ignoresCase, hasZone bool
}

func (s *Session) relationsQuery(namespace string) string {
	switch s.Dialect {
	case schema.Postgres:
		return `SELECT n.nspname, c.relname, pg_table_is_visible(c.oid), false,
				EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = c.oid AND a.attname IN ('time_zone_id', 'TIME_ZONE_ID'))
			FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE c.relkind IN ('r', 'p', 'v', 'f') AND c.relpersistence <> 't' AND n.nspname NOT IN ('pg_catalog', 'information_schema')`
	case schema.MySQL:
		// The other databases on a server are someone else's, unless the prefix or a URL without one leads there.
		scope := "(TABLE_SCHEMA = DATABASE() OR DATABASE() IS NULL)"
		if namespace != "" {
			scope = "TABLE_SCHEMA = " + Literal(s.Dialect, namespace)
		}
		return `SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_SCHEMA <=> DATABASE(), @@lower_case_table_names <> 0, UPPER(COLUMN_NAME) = 'TIME_ZONE_ID'
			FROM information_schema.COLUMNS WHERE (ORDINAL_POSITION = 1 OR UPPER(COLUMN_NAME) = 'TIME_ZONE_ID') AND ` + scope
	default:
		return `SELECT 'main', m.name, 1, 1, EXISTS (SELECT 1 FROM pragma_table_info(m.name) c WHERE upper(c.name) = 'TIME_ZONE_ID')
			FROM sqlite_schema m WHERE m.type = 'table'`
	}
}

// Find returns the sets of Quartz's tables, ordered by prefix. Given a tablePrefix, it returns those that have it
// in any case. Given none, it returns all but the scratch tables of qbench's own runs.
func (s *Session) Find(ctx context.Context, prefix string) ([]Tables, error) {
	namespace, stem, qualified := strings.Cut(prefix, ".")
	if !qualified {
		namespace, stem = "", prefix
	}
	var relations []relation
	err := s.Query(ctx, s.relationsQuery(namespace), func(r *Row) {
		relations = append(relations, relation{r.Text(), r.Text(), r.Bool(), r.Bool(), r.Bool()})
	})
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	sets := slices.DeleteFunc(group(s.Dialect, relations), func(t Tables) bool {
		if prefix == "" {
			return !t.isQuartz() || t.isScratch(relations)
		}
		return !strings.EqualFold(t.Stem, stem) || qualified && !strings.EqualFold(t.Schema, namespace)
	})
	// A bare prefix means the tables on the search path, if there are any.
	if isLocal := func(t Tables) bool { return t.Prefix == t.Stem }; prefix != "" && slices.ContainsFunc(sets, isLocal) {
		sets = slices.DeleteFunc(sets, func(t Tables) bool { return !isLocal(t) })
	}
	for i := range sets {
		if t := &sets[i]; !t.DotNet && t.Names[schema.Triggers] != "" {
			// Older versions of Quartz.NET have no column of their own. Whoever reads the table meets any error again.
			_ = s.Query(ctx, "SELECT START_TIME FROM "+t.SQL(schema.Triggers)+" LIMIT 1", func(r *Row) { t.DotNet = isTicks(r.Int()) })
		}
	}
	return sets, ctx.Err()
}

// split finds the longest of Quartz's names that ends a table's name.
func split(name string) (stem string, found schema.Table) {
	for _, table := range schema.Tables() {
		if cut := len(name) - len(table); cut >= 0 && len(table) > len(found) && strings.EqualFold(name[cut:], string(table)) {
			stem, found = name[:cut], table
		}
	}
	return stem, found
}

func group(dialect schema.Dialect, relations []relation) []Tables {
	exact := map[[2]string]*Tables{}
	for _, r := range relations {
		stem, table := split(r.name)
		if table == "" {
			continue
		}
		t := exact[[2]string{r.schema, stem}]
		if t == nil {
			t = &Tables{
				Dialect: dialect, Prefix: stem, Schema: r.schema, Stem: stem,
				Names: map[schema.Table]string{}, IgnoresCase: r.ignoresCase,
			}
			exact[[2]string{r.schema, stem}] = t
		}
		if !r.local {
			t.Prefix = r.schema + "." + stem
		}
		if t.Names[table] != t.Wanted(table) {
			t.Names[table] = r.name
		}
		t.DotNet = t.DotNet || table == schema.SimpropTriggers && r.hasZone
	}
	var sets []Tables
	for _, t := range slices.SortedFunc(maps.Values(exact), func(a, b *Tables) int {
		return cmp.Or(len(b.Names)-len(a.Names), cmp.Compare(a.Prefix, b.Prefix))
	}) {
		if at := slices.IndexFunc(sets, t.completes); at >= 0 {
			maps.Copy(sets[at].Names, t.Names)
		} else {
			sets = append(sets, *t)
		}
	}
	slices.SortFunc(sets, func(a, b Tables) int { return cmp.Compare(a.Prefix, b.Prefix) })
	return sets
}

// completes reports whether these are tables that another set lacks, under its prefix in another case.
func (t Tables) completes(other Tables) bool {
	for table := range t.Names {
		if other.Names[table] != "" {
			return false
		}
	}
	return t.Schema == other.Schema && strings.EqualFold(t.Stem, other.Stem)
}

// isQuartz asks for two names that an application is unlikely to give tables of its own.
func (t Tables) isQuartz() bool {
	telling := 0
	for table := range t.Names {
		if strings.Contains(string(table), "_") {
			telling++
		}
	}
	return telling >= 2
}

func (t Tables) isScratch(relations []relation) bool {
	return strings.HasPrefix(t.Stem, "qbench_") &&
		slices.ContainsFunc(relations, func(r relation) bool { return strings.EqualFold(r.name, t.Stem+"RUN") })
}

// Schedulers returns, in order, the names of the schedulers that have triggers, nodes or locks in the tables.
func (s *Session) Schedulers(ctx context.Context, tables Tables) (names []string, err error) {
	var parts []string
	for _, table := range []schema.Table{schema.Triggers, schema.SchedulerState, schema.Locks} {
		if tables.Names[table] != "" {
			parts = append(parts, "SELECT DISTINCT SCHED_NAME FROM "+tables.SQL(table))
		}
	}
	if len(parts) == 0 {
		return nil, nil
	}
	if err := s.Query(ctx, strings.Join(parts, " UNION "), func(r *Row) { names = append(names, r.Text()) }); err != nil {
		return nil, fmt.Errorf("list the schedulers: %w", err)
	}
	slices.Sort(names)
	return names, nil
}
