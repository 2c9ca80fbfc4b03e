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
	return newDriver("/"+strings.TrimPrefix(filepath.ToSlash(path), "/"), "_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)")
}

func newDriver(path, options string) (dialect.Driver, error) {
	options = "_txlock=immediate&_pragma=busy_timeout(2000)&_pragma=foreign_keys(ON)&" + options
	dsn := (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()
	db, err := sql.Open("sqlite", dsn)
	return driver{dsn, db}, err
}

func (driver) Dialect() schema.Dialect      { return schema.SQLite }
func (d driver) DB() *sql.DB                { return d.db }
func (driver) SQL(*schema.Live) dialect.SQL { return text{} }
func (d driver) Close()                     { _ = d.db.Close() } // Every commit is on disk already.

func (d driver) Pool(size int, _ bool) (dialect.Pool, error) {
	db, err := sql.Open("sqlite", d.dsn)
	if err != nil {
		return nil, err
	}
	return sqlconn.NewPool(db, size, schema.SQLite, false), nil
}

func (driver) Borrow(tx engine.Tx) (dialect.Sender, error) { return sqlconn.Borrow(tx, schema.SQLite) }
