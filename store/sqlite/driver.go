package sqlite

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

type driver struct {
	dsn string
	// db keeps one connection open, without which a database in memory would vanish.
	db *sql.DB
}

// NewDriver returns the driver that [Open] uses.
func NewDriver(path string) (dialect.Driver, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return newDriver("/"+strings.TrimPrefix(filepath.ToSlash(path), "/"), "", "&_pragma=journal_mode(WAL)")
}

// newDriver takes URL options for every connection, and further ones for setting the database up.
func newDriver(path, options, setUp string) (dialect.Driver, error) {
	options = "_pragma=foreign_keys(ON)&_pragma=synchronous(FULL)" + options
	dsn := (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()
	db, err := sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=busy_timeout(10000)"+setUp)
	return driver{dsn, db}, err
}

func (driver) Dialect() schema.Dialect      { return schema.SQLite }
func (d driver) DB() *sql.DB                { return d.db }
func (driver) SQL(*schema.Live) dialect.SQL { return text{} }
func (d driver) Close()                     { _ = d.db.Close() } // Every commit is on disk already.

// Pool asks for a busy database again every millisecond. SQLite's own waiting backs off, so that
// under load whoever has waited longest, such as a check-in, is the least likely to get its turn.
func (d driver) Pool(size int, _ bool) (dialect.Pool, error) {
	db, err := sql.Open("sqlite", d.dsn+"&_pragma=busy_timeout(1)")
	if err != nil {
		return nil, err
	}
	busy := func(err error) bool { return text{}.Classify(err) == dialect.Conflict }
	return sqlconn.NewPool(db, size, sqlconn.Options{Dialect: schema.SQLite, Again: busy}), nil
}

func (driver) Borrow(tx engine.Tx) (dialect.Sender, error) { return sqlconn.Borrow(tx, schema.SQLite) }
