package store_test

import (
	"strings"
	"testing"

	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/mysql"
	"github.com/qbench/qbench/store/postgres"
)

func TestMalformedAddressKeepsItsPasswordOutOfTheError(t *testing.T) {
	for _, c := range []struct {
		newDriver     func(string) (dialect.Driver, error)
		address, want string
	}{
		{postgres.NewDriver, "host=127.0.0.1 password = secret port=x", "invalid port"},
		{postgres.NewDriver, "postgres://u:secret@127.0.0.1/db?sslmode=x", "sslmode"},
		{mysql.NewDriver, "u:secret/db", "user:password@tcp"},
		{mysql.NewDriver, "mysql://u:secret@127.0.0.1/db", "user:password@tcp"},
		{mysql.NewDriver, "u:secret@tcp(127.0.0.1)/db?timeout=x", "duration"},
	} {
		if _, err := c.newDriver(c.address); err == nil || strings.Contains(err.Error(), "secret") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.address, err, c.want)
		}
	}
}
