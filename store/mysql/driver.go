package mysql

import (
	"cmp"
	"database/sql"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/internal/sqlconn"
)

type driver struct {
	config *mysql.Config
	db     *sql.DB
}

// NewDriver returns the driver that [Open] uses. It does not connect.
func NewDriver(dsn string) (dialect.Driver, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		// This error quotes what it took for a network's name, which without an @ is the user and password.
		if strings.HasPrefix(err.Error(), "default addr for network") {
			err = errors.New("invalid DSN: write it as user:password@tcp(host:3306)/database")
		}
		return nil, err
	}
	// Any other character set would change names on their way in.
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	config.InterpolateParams = true
	config.Timeout = cmp.Or(config.Timeout, 10*time.Second)
	config.Logger = &mysql.NopLogger{} // Its errors also reach the store, which logs them sparingly.
	params := map[string]string{"innodb_lock_wait_timeout": "2", "lock_wait_timeout": "2"}
	maps.Copy(params, config.Params)
	// Check-ins have no COMMIT, and the DSN may be one that the application also uses.
	maps.DeleteFunc(params, func(name, _ string) bool { return strings.EqualFold(name, "autocommit") })
	params["autocommit"] = "1"
	config.Params = params

	d := driver{config: config}
	if d.db, err = d.open(false); err != nil {
		return nil, err
	}
	d.db.SetMaxIdleConns(0)
	return d, nil
}

func (d driver) open(multiStatements bool) (*sql.DB, error) {
	config := d.config.Clone()
	config.MultiStatements = multiStatements
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (driver) Dialect() schema.Dialect           { return schema.MySQL }
func (d driver) DB() *sql.DB                     { return d.db }
func (driver) SQL(live *schema.Live) dialect.SQL { return text{live} }
func (d driver) Close()                          { _ = d.db.Close() } // It holds no connection by now.

// Pool allows several statements in one text only where no job's own SQL runs.
func (d driver) Pool(size int, lends bool) (dialect.Pool, error) {
	db, err := d.open(!lends)
	if err != nil {
		return nil, err
	}
	return sqlconn.NewPool(db, size, sqlconn.Options{Dialect: schema.MySQL, Joins: !lends}), nil
}

func (driver) Borrow(tx engine.Tx) (dialect.Sender, error) { return sqlconn.Borrow(tx, schema.MySQL) }
