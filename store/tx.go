package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// tx queues statements, so that all that do not depend on each other's results share a round trip.
// A statement's Row function has not run until flush returns.
type tx struct {
	*database
	ctx    context.Context
	sender dialect.Sender
	// conn is nil in a transaction of the application's. tag is set in one of the store's own.
	conn             dialect.Conn
	tag              dialect.Tag
	borrowed, writes bool
	queued           []*dialect.Statement
}

func (t *tx) queue(statements ...*dialect.Statement) { t.queued = append(t.queued, statements...) }

func (t *tx) tune() {
	if t.conn == nil || !t.conn.Tuned() {
		t.queue(t.sql.Tune()...)
	}
}

func (t *tx) flush() error {
	statements := t.queued
	t.queued = nil
	if len(statements) == 0 {
		return nil
	}
	return t.sender.Send(t.ctx, statements...)
}

// statement is SQL being written for one cluster.
type statement struct {
	*dialect.Statement
	db *database
}

// add queues a statement. row is nil for one that returns no rows.
func (t *tx) add(name string, row func(*dialect.Row), sql func(s statement) string) {
	s := statement{&dialect.Statement{Name: name, Row: row}, t.database}
	s.SQL = sql(s)
	t.queue(s.Statement)
}

// from is the start of a query on the cluster's rows of a table.
func (s statement) from(table schema.Table, alias string) string {
	return fmt.Sprintf("FROM %s %s WHERE %s.SCHED_NAME = %s", s.db.layout.Name(table), alias, alias, s.Bind(s.db.options.Cluster))
}

// own is the condition for the cluster's rows, in a statement on one table without an alias.
func (s statement) own() string { return "SCHED_NAME = " + s.Bind(s.db.options.Cluster) }

func (t *tx) readClock(now *time.Time) {
	t.add("read-clock", func(r *dialect.Row) { *now = fromMillis(r.Int()) },
		func(statement) string { return "SELECT " + t.sql.Now() })
}

// lookup is a query for the rows that match a set of keys.
type lookup struct {
	name    string
	keys    rows
	columns string
	// filter is a further condition on t, starting with AND.
	filter string
	lock   dialect.Lock
}

// find calls found for each row, with the position of its key.
func (t *tx) find(l lookup, found func(i int, r *dialect.Row)) {
	t.eachChunk(l.name, l.keys, found, func(s statement, chunk dialect.Rows) string {
		return t.sql.Find(s.Statement, chunk, l.columns, l.filter, t.lockClause(l.lock))
	})
}

// findAny calls found once for each key that matches any row, however many there are.
func (t *tx) findAny(name string, keys rows, found func(i int)) {
	t.eachChunk(name, keys, func(i int, _ *dialect.Row) { found(i) }, func(s statement, chunk dialect.Rows) string {
		return fmt.Sprintf("SELECT u.n FROM %s WHERE (SELECT 1 FROM %s t %s LIMIT 1%s) IS NOT NULL",
			t.sql.Source(s.Statement, chunk), chunk.TableName, t.sql.Match(s.Statement, chunk, ""), t.lockClause(dialect.Latest))
	})
}

func (t *tx) insert(name string, added rows) {
	t.eachChunk(name, added, nil, func(s statement, chunk dialect.Rows) string {
		columns, values := []string{"SCHED_NAME"}, []string{s.Bind(chunk.Scheduler)}
		for _, assignment := range s.assignments(chunk, 0) {
			columns, values = append(columns, assignment[0]), append(values, assignment[1])
		}
		return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s",
			chunk.TableName, strings.Join(columns, ", "), strings.Join(values, ", "), t.sql.Source(s.Statement, chunk))
	})
}

// stream sends a large write part by part, so that it is never all in memory as statements. A small one stays queued.
func stream[Row any](t *tx, all []Row, write func([]Row)) error {
	for some := range slices.Chunk(all, chunkRows) {
		if write(some); len(some) == chunkRows {
			if err := t.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// analyze follows a large insert: without statistics, the foreign keys that lead to the table turn quadratic.
func (t *tx) analyze(table schema.Table, inserted int) {
	if inserted >= 200 {
		t.queue(t.sql.Analyze(t.layout.Name(table), inserted)...)
	}
}

// update writes the columns that follow the key to rows that are locked.
func (t *tx) update(name string, changed rows) {
	t.eachChunk(name, changed, nil, func(s statement, chunk dialect.Rows) string {
		return t.sql.Update(s.Statement, chunk, s.assignments(chunk, chunk.Keys))
	})
}

func (t *tx) delete(name string, keys rows) {
	t.eachChunk(name, keys, nil, func(s statement, chunk dialect.Rows) string { return t.sql.Delete(s.Statement, chunk) })
}

func (s statement) assignments(chunk dialect.Rows, first int) (assignments [][2]string) {
	for i := first; i < len(chunk.Columns); i++ {
		column := chunk.Columns[i]
		value := chunk.Value(s.Statement, i)
		if column.Kind == dialect.Blob {
			value = s.db.sql.Blob(value)
		}
		if column.EmptyIsNull {
			value = "NULLIF(" + value + ", '')"
		}
		assignments = append(assignments, [2]string{column.Name, value})
	}
	return assignments
}

// eachChunk queues one statement for each chunk of all, and none if there are no rows.
func (t *tx) eachChunk(name string, all rows, found func(int, *dialect.Row), sql func(statement, dialect.Rows) string) {
	for first, chunk := range all.chunks() {
		chunk.TableName, chunk.Scheduler = t.layout.Name(chunk.Table), t.options.Cluster
		var row func(*dialect.Row)
		if found != nil {
			row = func(r *dialect.Row) { found(first+int(r.Int())-1, r) }
		}
		t.add(name, row, func(s statement) string {
			s.Reusable = true
			return sql(s, chunk)
		})
	}
}

// fromMillis reads a stored time, of which anything up to zero means none.
func fromMillis(millis int64) time.Time {
	if millis <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func toMillis(t time.Time, none int64) int64 {
	if t.IsZero() {
		return none
	}
	return t.UnixMilli()
}
