package store_test

import (
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"github.com/qbench/qbench/store/mysql"
)

// Peers would take a node whose check-ins are never committed for dead, and run its jobs again.
func TestCheckInsCommitThoughTheDSNTurnsAutocommitOff(t *testing.T) {
	on(t, []string{"mysql", "mariadb"}, func(f *fixture) {
		config, err := driver.ParseDSN(f.url.DSN())
		f.must(err)
		for _, name := range []string{"autocommit", "AUTOCOMMIT"} {
			config.Params = map[string]string{name: "false"}
			opened, err := mysql.Open(f.ctx, config.FormatDSN(), f.options)
			f.must(err)
			f.Cleanup(opened.Close)
			m := f.joinOn(opened, "m")
			same(f, "members with "+name+" off", f.column("SELECT INSTANCE_NAME FROM QRTZ_SCHEDULER_STATE"), m.instance)
			f.must(m.Leave(f.ctx))
		}
	})
}
