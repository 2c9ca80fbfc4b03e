package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// text implements [dialect.SQL].
type text struct{ live *schema.Live }

func (text) Now() string { return schema.Postgres.Now() }

func applicationName(tag dialect.Tag) string {
	if tag.Number == 0 {
		return tag.Node + "/"
	}
	return fmt.Sprintf("%s/%d/", tag.Node, tag.Number)
}

func (text) Begin(tag dialect.Tag) []*dialect.Statement {
	return []*dialect.Statement{
		{Name: "begin", SQL: "BEGIN ISOLATION LEVEL READ COMMITTED"},
		{Name: "tag", SQL: "SET LOCAL application_name = '" + applicationName(tag) + "'"},
	}
}

func (text) EndSessions(ctx context.Context, via dialect.Sender, tag dialect.Tag) error {
	s := &dialect.Statement{Name: "end-sessions", Row: dialect.Discard}
	s.SQL = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND starts_with(application_name, " +
		s.Bind(applicationName(tag)) + ")"
	return via.Send(ctx, s)
}

// tuning leaves the planner only nested loops over ordered index scans. Statistics of these tables
// are often missing or say "empty", and the plans that follow from that are quadratic.
var tuning = [][2]string{
	{"enable_seqscan", "off"}, {"enable_bitmapscan", "off"}, {"enable_sort", "off"},
	{"enable_hashjoin", "off"}, {"enable_mergejoin", "off"}, {"jit", "off"},
	// Plans are made once, and not for a group name that the statistics have yet to see.
	{"plan_cache_mode", "force_generic_plan"},
	{"lock_timeout", "2s"},
	// For a frozen process that no peer evicts, since it only schedules.
	{"idle_in_transaction_session_timeout", "60s"},
	{"bytea_output", "hex"},
}

func setAll(local bool, value func(s *dialect.Statement, i int) string) []*dialect.Statement {
	s := &dialect.Statement{Name: "tune", Row: dialect.Discard}
	calls := make([]string, len(tuning))
	for i, setting := range tuning {
		calls[i] = fmt.Sprintf("set_config('%s', %s, %t)", setting[0], value(s, i), local)
	}
	s.SQL = "SELECT " + strings.Join(calls, ", ")
	return []*dialect.Statement{s}
}

func tuned(_ *dialect.Statement, i int) string { return "'" + tuning[i][1] + "'" }

var tune = setAll(true, func(s *dialect.Statement, i int) string {
	s.Reusable = true // Each transactional job sends it.
	return tuned(s, i)
})

func (text) Tune() []*dialect.Statement { return tune }

func (text) SaveTuning() ([]*dialect.Statement, func() []*dialect.Statement) {
	saved, calls := make([]string, len(tuning)), make([]string, len(tuning))
	for i, setting := range tuning {
		calls[i] = "current_setting('" + setting[0] + "')"
	}
	save := &dialect.Statement{Name: "save-tuning", SQL: "SELECT " + strings.Join(calls, ", "), Row: func(r *dialect.Row) {
		for i := range saved {
			saved[i] = r.Text()
		}
	}}
	return []*dialect.Statement{save}, func() []*dialect.Statement {
		return setAll(true, func(s *dialect.Statement, i int) string { return s.Bind(saved[i]) })
	}
}

// Analyze acts only when the table has at least doubled since its statistics were taken.
func (text) Analyze(table string, rows int) []*dialect.Statement {
	return []*dialect.Statement{{Name: "analyze", SQL: fmt.Sprintf(
		"DO $$ BEGIN IF (SELECT reltuples FROM pg_class WHERE oid = '%[1]s'::regclass) < %[2]d THEN ANALYZE (SKIP_LOCKED) %[1]s; END IF; END $$",
		table, rows)}}
}

func (text) Lock(mode dialect.Lock) string {
	return [...]string{
		dialect.Share: " FOR KEY SHARE", dialect.Exclusive: " FOR UPDATE",
		dialect.ExclusiveIfFree: " FOR UPDATE SKIP LOCKED", dialect.SkipLocked: " FOR NO KEY UPDATE SKIP LOCKED",
	}[mode]
}

func (text) LocksAllItSorts() bool { return false }
func (text) ByPrimaryKey() string  { return "" }
func (text) KeepExisting() string  { return " ON CONFLICT DO NOTHING" }

var arrayTypes = [...]string{dialect.Text: "text[]", dialect.Int: "bigint[]", dialect.Bool: "boolean[]", dialect.Blob: "bytea[]"}

// Address is NULL in a partition, since rows of different partitions can have the same.
func (text) Address(table string) string {
	return "CASE WHEN t.tableoid = '" + table + "'::regclass THEN t.ctid END"
}

// Source unnests in a select list, which streams. As a FROM item, each array would be copied first.
func (text) Source(s *dialect.Statement, rows dialect.Rows) string {
	var columns []string
	var array string
	for i, column := range rows.Varying() {
		array = s.BindColumn(column) + "::" + arrayTypes[column.Kind]
		columns = append(columns, fmt.Sprintf("unnest(%s) c%d", array, i))
	}
	return fmt.Sprintf("(SELECT %s, generate_subscripts(%s, 1) n) u", strings.Join(columns, ", "), array)
}

func (text) Blob(value string) string { return value }

// Match asks for the name as an ordered range. With sorting off, only an index that starts with the
// name can give that, whereas an equality would let the planner take the index on the group.
func (text) Match(s *dialect.Statement, rows dialect.Rows, filter string) string {
	if differMoreInGroup(rows) {
		return "WHERE " + rows.Equalities(s, 0) + filter
	}
	name := "t." + rows.Columns[0].Name
	return fmt.Sprintf("WHERE %s AND %s BETWEEN u.c0 AND u.c0%s ORDER BY %s", rows.Equalities(s, 1), name, filter, name)
}

// differMoreInGroup tells keys such as one name for each tenant. A range would read each name's rows to their end.
func differMoreInGroup(rows dialect.Rows) bool {
	changes := func(texts []string) (count int) {
		for i := 1; i < len(texts); i++ {
			if texts[i] != texts[i-1] {
				count++
			}
		}
		return count
	}
	return rows.Keys == 2 && changes(rows.Columns[1].Texts) > 16*(1+changes(rows.Columns[0].Texts))
}

// joined pairs each row of u with its matches, as k.
func (x text) joined(s *dialect.Statement, rows dialect.Rows, columns, filter, lock string) string {
	limit := ""
	if rows.Primary {
		limit = " LIMIT 1"
	}
	return fmt.Sprintf("%s, LATERAL (SELECT %s FROM %s t %s%s%s) k",
		x.Source(s, rows), columns, rows.TableName, x.Match(s, rows, filter), limit, lock)
}

func (x text) Find(s *dialect.Statement, rows dialect.Rows, columns, filter, lock string) string {
	return "SELECT u.n, k.* FROM " + x.joined(s, rows, columns, filter, lock)
}

// FindInSmall looks each key up if an index allows, and else scans once. Given a plain list, the planner
// would test every row against each name in turn; IS TRUE makes it hash them.
func (x text) FindInSmall(s *dialect.Statement, rows dialect.Rows, columns string) string {
	name := &rows.Columns[0]
	if slices.ContainsFunc(x.live.Indexes, func(ix schema.Index) bool {
		return ix.Table == rows.Table && slices.Contains(ix.Columns[:min(2, len(ix.Columns))], name.Name)
	}) {
		return x.Find(s, rows, columns, "", "")
	}
	return fmt.Sprintf("SELECT 0, %s FROM %s t WHERE t.SCHED_NAME = %s AND (t.%s IN (SELECT unnest(%s::text[]))) IS TRUE",
		columns, rows.TableName, s.Bind(rows.Scheduler), name.Name, s.BindColumn(name))
}

// targets is the table of an UPDATE or DELETE, and the FROM items and WHERE that lead to its rows.
func (x text) targets(s *dialect.Statement, rows dialect.Rows) (table, from string) {
	if rows.Addressed {
		return "ONLY " + rows.TableName + " w", x.Source(s, rows) + " WHERE w.ctid = u.c0::tid"
	}
	return rows.TableName + " w", x.joined(s, rows, "t.ctid AS address, t.tableoid AS part", "", "") + " WHERE w.ctid = k.address AND w.tableoid = k.part"
}

func (x text) Update(s *dialect.Statement, rows dialect.Rows, assignments [][2]string) string {
	table, from := x.targets(s, rows)
	return "UPDATE " + table + " SET " + dialect.Assign("", assignments) + " FROM " + from
}

func (x text) Delete(s *dialect.Statement, rows dialect.Rows) string {
	table, from := x.targets(s, rows)
	return "DELETE FROM " + table + " USING " + from
}

func (text) Classify(err error) dialect.Failure {
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return dialect.Permanent
	}
	switch serverErr.Code {
	case "40001", "40P01", "55P03": // serialization failure, deadlock, lock not available
		return dialect.Conflict
	case "23505":
		return dialect.Duplicate
	case "25006":
		return dialect.ReadOnly
	case "25P02":
		return dialect.Aborted
	}
	return dialect.Permanent
}
