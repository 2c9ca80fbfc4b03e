package schema

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrMissingTable is wrapped by the error for a table that does not exist.
var ErrMissingTable = errors.New("missing table")

// Live is what a database really has.
type Live struct {
	// Columns holds each table's columns under their upper-case names.
	Columns map[Table]map[string]Column
	// Indexes holds the secondary indexes under their real names. Partial and invalid ones are left out.
	// A key part that is not a whole column has parentheses, as in "(next_fire_time::numeric)" or "JOB_NAME(20)".
	Indexes []Index
}

// Column is a column of a live table.
type Column struct {
	// Type is the server's name for the type, in lower case and without a size.
	Type string
	// Width is in characters, or in bytes for a blob. It is 0 where there is no limit, and for numbers.
	// SQLite reports the declared width, which it does not enforce.
	Width int
	// Charset and Collation are set for MySQL's text columns.
	Charset, Collation string
}

// Inspect reads the columns and indexes of all the tables.
func (l Layout) Inspect(ctx context.Context, db *sql.DB) (*Live, error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	// A pool that keeps nothing idle would connect anew for each query.
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("inspect the tables: %w", err)
	}
	defer conn.Close()
	live := &Live{Columns: map[Table]map[string]Column{}}
	for _, table := range Tables() {
		columns, indexes, err := l.readTable(ctx, conn, table)
		if err != nil {
			return nil, err
		}
		live.Columns[table] = columns
		live.Indexes = append(live.Indexes, indexes...)
	}
	return live, nil
}

func (l Layout) readTable(ctx context.Context, db session, table Table) (map[string]Column, []Index, error) {
	columns := map[string]Column{}
	err := l.readCatalog(ctx, db, catalogs[l.Dialect].columns, table, func(rows *sql.Rows) error {
		var name string
		var width int64
		var c Column
		err := rows.Scan(&name, &c.Type, &width, &c.Charset, &c.Collation)
		c.Type, _, _ = strings.Cut(strings.ToLower(c.Type), "(")
		c.Width = int(min(width, math.MaxInt))
		columns[strings.ToUpper(name)] = c
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if len(columns) == 0 {
		return nil, nil, fmt.Errorf("%w %s", ErrMissingTable, l.Name(table))
	}

	var indexes []Index
	err = l.readCatalog(ctx, db, catalogs[l.Dialect].indexes, table, func(rows *sql.Rows) error {
		var name, column string
		var isDescending bool
		err := rows.Scan(&name, &column, &isDescending)
		if isDescending {
			column += descending
		}
		if len(indexes) == 0 || indexes[len(indexes)-1].Name != name {
			indexes = append(indexes, Index{Name: name, Table: table})
		}
		last := &indexes[len(indexes)-1]
		last.Columns = append(last.Columns, column)
		return err
	})
	return columns, indexes, err
}

func (l Layout) readCatalog(ctx context.Context, db session, query string, table Table, scan func(*sql.Rows) error) error {
	namespace, _ := l.split()
	rows, err := db.QueryContext(ctx, query, namespace, l.bareName(table))
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			err = scan(rows)
		}
		err = cmp.Or(err, rows.Err())
	}
	if err != nil {
		return fmt.Errorf("inspect table %s: %w", l.Name(table), err)
	}
	return nil
}
