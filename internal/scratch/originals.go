package scratch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// relation is a table or a view, in any schema.
type relation struct {
	owner, name string
	// local says whether its bare name finds it, and anyCase whether a name in any case does.
	local, anyCase bool
	ordinary       bool
}

// originals are the user's tables.
type originals map[schema.Table]relation

var relationQueries = map[schema.Dialect]string{
	schema.Postgres: `SELECT n.nspname, c.relname, pg_table_is_visible(c.oid),
			c.relname = lower(c.relname) AND (n.nspname = lower(n.nspname) OR pg_table_is_visible(c.oid)), c.relkind = 'r'
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'f') AND n.nspname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1, 2`,
	schema.MySQL: `SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_SCHEMA <=> DATABASE(), @@lower_case_table_names <> 0, TABLE_TYPE = 'BASE TABLE'
		FROM information_schema.TABLES WHERE TABLE_SCHEMA NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys') ORDER BY 1, 2`,
	schema.SQLite: `SELECT schema, name, TRUE, TRUE, type = 'table' FROM pragma_table_list WHERE schema = 'main' ORDER BY 2`,
}

func listRelations(ctx context.Context, db *sql.DB, dialect schema.Dialect) ([]relation, error) {
	return collect(ctx, db, func(rows *sql.Rows) (r relation, err error) {
		err = rows.Scan(&r.owner, &r.name, &r.local, &r.anyCase, &r.ordinary)
		return r, err
	}, relationQueries[dialect])
}

// String returns the shortest name that finds the relation.
func (r relation) String() string {
	if r.local {
		return r.name
	}
	return r.owner + "." + r.name
}

func (r relation) quoted(dialect schema.Dialect) string {
	return quote(dialect, r.owner) + "." + quote(dialect, r.name)
}

// isNamed compares a name, with or without a schema, in the given way.
func (r relation) isNamed(name string, equal func(a, b string) bool) bool {
	return equal(name, r.owner+"."+r.name) || r.local && equal(name, r.name)
}

// findOriginals finds each table as Quartz would: by its prefix and upper-case name, unquoted.
func findOriginals(ctx context.Context, db *sql.DB, layout schema.Layout) (originals, error) {
	if err := layout.Validate(); err != nil {
		return nil, err
	}
	all, err := listRelations(ctx, db, layout.Dialect)
	if err != nil {
		return nil, err
	}
	return pick(all, layout)
}

// findMigrated finds the one set of tables that a script has made.
func findMigrated(ctx context.Context, db *sql.DB, dialect schema.Dialect) (originals, error) {
	all, err := listRelations(ctx, db, dialect)
	if err != nil {
		return nil, err
	}
	switch found := prefixes(all); len(found) {
	case 0:
		return nil, errors.New("the script makes no table whose name ends in " + string(schema.JobDetails))
	case 1:
		for i := range all {
			// The script may be meant for a MySQL server that ignores case.
			all[i].anyCase = all[i].anyCase || dialect == schema.MySQL
		}
		return pick(all, schema.Layout{Dialect: dialect, Prefix: found[0]})
	default:
		return nil, fmt.Errorf("the script makes Quartz's tables under several prefixes, %q: keep one", found)
	}
}

// prefixes lists those of Quartz's tables, apart from qbench's own.
func prefixes(all []relation) (found []string) {
	for _, r := range all {
		name := r.String()
		cut := len(name) - len(schema.JobDetails)
		if cut >= 0 && strings.EqualFold(name[cut:], string(schema.JobDetails)) && !ownName.MatchString(r.name) {
			found = append(found, name[:cut])
		}
	}
	return found
}

func pick(all []relation, layout schema.Layout) (originals, error) {
	picked := originals{}
	for _, table := range schema.Tables() {
		name := layout.Name(table)
		at := slices.IndexFunc(all, func(r relation) bool {
			return r.isNamed(name, func(a, b string) bool {
				return r.anyCase && strings.EqualFold(a, b) || layout.Dialect == schema.MySQL && a == b
			})
		})
		if at < 0 {
			return nil, fmt.Errorf("%w %s: %s", schema.ErrMissingTable, name, explainMissing(all, layout.Dialect, name))
		}
		if !all[at].ordinary {
			return nil, fmt.Errorf("%q is not an ordinary table, so it cannot be copied", all[at])
		}
		picked[table] = all[at]
	}
	return picked, nil
}

func explainMissing(all []relation, dialect schema.Dialect, name string) string {
	for _, r := range all {
		switch {
		case !r.isNamed(name, strings.EqualFold):
		case dialect == schema.Postgres:
			return fmt.Sprintf("there is %q, but Quartz does not quote names, so it finds only those in lower case", r)
		default:
			return fmt.Sprintf("there is %q, but case matters on this server, and Quartz adds an upper-case name to the prefix", r)
		}
	}
	if found := prefixes(all); len(found) > 0 {
		return fmt.Sprintf("the prefixes in use are %q, and each needs all of Quartz's eleven tables", found)
	}
	return "this account sees no Quartz tables in this database"
}
