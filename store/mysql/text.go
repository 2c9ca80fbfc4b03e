package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

// text implements [dialect.SQL].
type text struct{ live *schema.Live }

func (text) Now() string { return schema.MySQL.Now() }

// A tag is a pair of named locks, which any account can look up, on either server.
func lockName(tag dialect.Tag, connection string) string {
	return fmt.Sprintf("CONCAT('%s/%d/', %s)", tag.Node, tag.Number, connection)
}

// Begin also drops the connection's last tag, which has to outlast its COMMIT.
func (text) Begin(tag dialect.Tag) []*dialect.Statement {
	const own = "CONNECTION_ID()"
	return []*dialect.Statement{
		{Name: "tag", SQL: fmt.Sprintf("DO RELEASE_ALL_LOCKS(), GET_LOCK(%s, 0), GET_LOCK(%s, 0)", lockName(dialect.Tag{Node: tag.Node}, own), lockName(tag, own))},
		{Name: "isolate", SQL: "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"},
		{Name: "begin", SQL: "START TRANSACTION"},
	}
}

func (text) EndSessions(ctx context.Context, via dialect.Sender, tag dialect.Tag) error {
	var ids []int64
	err := via.Send(ctx, &dialect.Statement{
		Name: "find-sessions", Row: func(r *dialect.Row) { ids = append(ids, r.Int()) },
		SQL: "SELECT ID FROM information_schema.PROCESSLIST WHERE ID <> CONNECTION_ID() AND IS_USED_LOCK(" + lockName(tag, "ID") + ") IS NOT NULL",
	})
	for _, id := range ids {
		const unknownThread = 1094
		if killErr := via.Send(ctx, &dialect.Statement{Name: "end-session", SQL: fmt.Sprint("KILL ", id)}); number(killErr) != unknownThread {
			err = cmp.Or(err, killErr)
		}
	}
	return err
}

// Tune has nothing to add: the limits on lock waits are set on connecting.
func (text) Tune() []*dialect.Statement { return nil }

func (x text) SaveTuning() ([]*dialect.Statement, func() []*dialect.Statement) { return nil, x.Tune }

// Analyze has nothing to do: a foreign key names its index.
func (text) Analyze(string, int) []*dialect.Statement { return nil }

// Lock names the table for MySQL, which cannot lock bound rows, in comments that MariaDB does not run, and the reverse.
func (text) Lock(mode dialect.Lock) string {
	const share, exclusive = " /*!80001 FOR SHARE OF t */ /*M! LOCK IN SHARE MODE */", " FOR UPDATE /*!80001 OF t */"
	return [...]string{
		dialect.Latest: share, dialect.Share: share, dialect.Exclusive: exclusive,
		dialect.ExclusiveIfFree: exclusive + " SKIP LOCKED", dialect.SkipLocked: exclusive + " SKIP LOCKED",
	}[mode]
}

// LocksAllItSorts is false where an index has the firing order, so that there is nothing to sort.
func (x text) LocksAllItSorts() bool {
	return !slices.ContainsFunc(x.live.Indexes, schema.Index{
		Table: schema.Triggers, Columns: []string{"SCHED_NAME", "TRIGGER_STATE", "NEXT_FIRE_TIME", "PRIORITY DESC"},
	}.SameColumns)
}

func (text) ByPrimaryKey() string { return " FORCE INDEX (PRIMARY)" }

func (text) KeepExisting() string { return " ON DUPLICATE KEY UPDATE SCHED_NAME = SCHED_NAME" }

func (text) Address(string) string { return "NULL" }

// Source gives each text the collation of its table column, or a join on it could use no index.
func (x text) Source(s *dialect.Statement, rows dialect.Rows) string {
	columns := []string{"n FOR ORDINALITY"}
	for i, column := range rows.Varying() {
		kind := "BIGINT"
		switch live := x.live.Columns[rows.Table][column.Name]; column.Kind {
		case dialect.Text:
			kind = fmt.Sprintf("VARCHAR(%d) CHARACTER SET %s COLLATE %s", min(cmp.Or(live.Width, 1000), 4000), live.Charset, live.Collation)
		case dialect.Blob:
			kind = "LONGTEXT CHARACTER SET ascii"
		case dialect.Int, dialect.Bool:
		}
		columns = append(columns, fmt.Sprintf("c%d %s PATH '$[%d]'", i, kind, len(columns)-1))
	}
	return "JSON_TABLE(" + s.Bind(sqlconn.JSON(rows)) + ", '$[*]' COLUMNS (" + strings.Join(columns, ", ") + ")) u"
}

func (text) Blob(value string) string { return "UNHEX(" + value + ")" }

func (x text) Match(s *dialect.Statement, rows dialect.Rows, filter string) string {
	return x.indexHint(rows) + " WHERE " + rows.Equalities(s, 0) + filter
}

// indexHint holds while the statistics say "empty". The server would then read all of a scheduler's
// rows through the primary key for each key of another index.
func (x text) indexHint(rows dialect.Rows) string {
	if rows.Primary {
		return x.ByPrimaryKey()
	}
	return " IGNORE INDEX (PRIMARY)"
}

// joined drives the table from the bound rows. Left to itself the server scans a small table, and so
// waits for, and deadlocks on, rows of other nodes.
func (x text) joined(s *dialect.Statement, rows dialect.Rows) string {
	return x.Source(s, rows) + " STRAIGHT_JOIN " + rows.TableName + " t"
}

func (x text) Find(s *dialect.Statement, rows dialect.Rows, columns, filter, lock string) string {
	return "SELECT u.n, " + columns + " FROM " + x.joined(s, rows) + " " + x.Match(s, rows, filter) + lock
}

func (text) FindInSmall(s *dialect.Statement, rows dialect.Rows, columns string) string {
	return rows.FindByList(s, columns)
}

func (x text) Update(s *dialect.Statement, rows dialect.Rows, assignments [][2]string) string {
	return "UPDATE " + x.joined(s, rows) + x.indexHint(rows) + " SET " + dialect.Assign("t.", assignments) + " WHERE " + rows.Equalities(s, 0)
}

func (x text) Delete(s *dialect.Statement, rows dialect.Rows) string {
	return "DELETE t FROM " + x.joined(s, rows) + " " + x.Match(s, rows, "")
}

func (text) Classify(err error) dialect.Failure {
	switch number(err) {
	case 1205, 1213, 1020, 1412: // lock wait, deadlock, row changed since the snapshot, table redefined
		return dialect.Conflict
	case 1062:
		return dialect.Duplicate
	case 1290, 1792, 1836:
		return dialect.ReadOnly
	}
	return dialect.Permanent
}

func number(err error) uint16 {
	if serverErr, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return serverErr.Number
	}
	return 0
}
