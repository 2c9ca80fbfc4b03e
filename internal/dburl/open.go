package dburl

import (
	"database/sql"
	"errors"
	"net/url"
	"time"

	_ "modernc.org/sqlite" // registers the "sqlite" driver

	"github.com/qbench/qbench/schema"
)

const connectTimeout = 5 * time.Second

// Open returns a pool for the database. It connects on first use, and gives up on a connection after 5 s
// unless the URL sets another limit.
func (u URL) Open() (*sql.DB, error) {
	switch u.dialect {
	case schema.Postgres:
		return u.openPostgres()
	case schema.MySQL:
		return u.openMySQL()
	case schema.SQLite:
		// A transaction that starts by reading cannot wait for the write lock later, so each takes it first.
		const options = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)" +
			"&_pragma=synchronous(FULL)&_pragma=foreign_keys(ON)"
		return sql.Open("sqlite", (&url.URL{Scheme: "file", Path: u.database, RawQuery: options}).String())
	}
	return nil, errors.New("no database URL was given")
}
