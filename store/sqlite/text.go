package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

// text implements [dialect.SQL]. A transaction holds the whole database, so there are no row locks,
// and no session that another process could end.
type text struct{}

func (text) Now() string { return schema.SQLite.Now() }

func (text) Begin(dialect.Tag) []*dialect.Statement {
	return []*dialect.Statement{{Name: "begin", SQL: "BEGIN IMMEDIATE"}}
}

func (text) EndSessions(context.Context, dialect.Sender, dialect.Tag) error    { return nil }
func (text) Tune() []*dialect.Statement                                        { return nil }
func (x text) SaveTuning() ([]*dialect.Statement, func() []*dialect.Statement) { return nil, x.Tune }
func (text) Analyze(string, int) []*dialect.Statement                          { return nil }
func (text) Lock(dialect.Lock) string                                          { return "" }
func (text) LocksAllItSorts() bool                                             { return false }
func (text) ByPrimaryKey() string                                              { return "" }
func (text) KeepExisting() string                                              { return " ON CONFLICT DO NOTHING" }

func (text) Address(string) string { return "NULL" }

func (text) Source(s *dialect.Statement, rows dialect.Rows) string {
	columns := []string{"key + 1 AS n"}
	for i := range rows.Varying() {
		columns = append(columns, fmt.Sprintf("value ->> %d AS c%d", len(columns)-1, i))
	}
	return "(SELECT " + strings.Join(columns, ", ") + " FROM json_each(" + s.Bind(sqlconn.JSON(rows)) + ")) u"
}

func (text) Blob(value string) string { return "unhex(" + value + ")" }

func (text) Match(s *dialect.Statement, rows dialect.Rows, filter string) string {
	return "WHERE " + rows.Equalities(s, 0) + filter
}

// Find uses CROSS JOIN, which SQLite does not reorder.
func (x text) Find(s *dialect.Statement, rows dialect.Rows, columns, filter, _ string) string {
	return "SELECT u.n, " + columns + x.joined(s, rows, filter)
}

func (x text) joined(s *dialect.Statement, rows dialect.Rows, filter string) string {
	return " FROM " + x.Source(s, rows) + " CROSS JOIN " + rows.TableName + " t " + x.Match(s, rows, filter)
}

func (text) FindInSmall(s *dialect.Statement, rows dialect.Rows, columns string) string {
	return rows.FindByList(s, columns)
}

// Update finds the rows first: merged into the UPDATE, the join would start from a scan of the table.
func (x text) Update(s *dialect.Statement, rows dialect.Rows, assignments [][2]string) string {
	return fmt.Sprintf("WITH found AS MATERIALIZED (SELECT t.rowid AS address, u.*%s) UPDATE %s AS w SET %s FROM found u WHERE w.rowid = u.address",
		x.joined(s, rows, ""), rows.TableName, dialect.Assign("", assignments))
}

func (x text) Delete(s *dialect.Statement, rows dialect.Rows) string {
	return fmt.Sprintf("DELETE FROM %s WHERE rowid IN (SELECT t.rowid%s)", rows.TableName, x.joined(s, rows, ""))
}

func (text) Classify(err error) dialect.Failure {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return dialect.Permanent
	}
	const primaryCode = 0xff
	switch code := failure.Code(); {
	case code&primaryCode == codes.SQLITE_BUSY, code&primaryCode == codes.SQLITE_LOCKED:
		return dialect.Conflict
	case code == codes.SQLITE_CONSTRAINT_PRIMARYKEY, code == codes.SQLITE_CONSTRAINT_UNIQUE:
		return dialect.Duplicate
	}
	return dialect.Permanent
}
