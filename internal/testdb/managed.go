package testdb

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/schema"
)

// Managed is a server like a cloud provider's: it speaks only TLS, under a private authority.
type Managed struct {
	// URL verifies the server in full. Its account, app, has only the grants that a run needs.
	URL dburl.URL
	// Admin is the superuser, in the same database.
	Admin dburl.URL
	// CAFile holds the authority's certificate.
	CAFile string
}

// managedAccount makes the account, with the grants that docs/databases.md lists for a run.
var managedAccount = map[schema.Dialect]string{
	schema.Postgres: "CREATE ROLE app LOGIN PASSWORD '%s'; REVOKE ALL ON DATABASE postgres FROM PUBLIC; " +
		"GRANT CONNECT ON DATABASE postgres TO app; GRANT USAGE, CREATE ON SCHEMA public TO app",
	schema.MySQL: "CREATE USER app IDENTIFIED BY '%s'; " +
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, REFERENCES ON qbench.* TO app; SET GLOBAL require_secure_transport = ON",
}

// StartManaged starts a postgres, mysql or mariadb server of the test's own.
func StartManaged(t testing.TB, kind string) Managed {
	t.Helper()
	// The server may run as another user, who cannot reach t.TempDir.
	dir, remove, err := reaper.TempDirIn("/tmp", "qbench-tls-")
	must(t, err)
	t.Cleanup(func() { must(t, remove()) })
	must(t, os.Chmod(dir, 0o755))
	certificates := NewCertificates(t)
	publish := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.WriteFile(path, content, 0o644), os.Chmod(path, 0o644)))
		return path
	}
	m := Managed{CAFile: publish("ca.pem", certificates.Authority)}

	options, verifying := server.Options{DB: kind}, "sslmode=verify-full&sslrootcert="
	if kind != server.Postgres {
		verifying = "ssl-ca="
		options.Settings = map[string]string{"ssl_cert": publish("cert.pem", certificates.Server), "ssl_key": publish("key.pem", certificates.ServerKey)}
	}
	plain, password := Start(t, options).URL(), rand.Text()
	execute(t, plain, strings.Split(fmt.Sprintf(managedAccount[plain.Dialect()], password), "; ")...)
	_, address := plain.Address()
	_, port, _ := net.SplitHostPort(address)
	location := "@localhost:" + port + "/" + plain.Database() + "?" + verifying + m.CAFile
	administrator, _, _ := strings.Cut(plain.Reveal(), "@")
	m.Admin, err = dburl.Parse(administrator + location)
	must(t, err)
	m.URL, err = dburl.Parse(string(plain.Dialect()) + "://app:" + password + location)
	must(t, err)
	if kind == server.Postgres {
		requirePostgresTLS(t, plain, certificates)
		awaitConnection(t, m.URL)
	}
	return m
}

// requirePostgresTLS works in the data folder, since the server takes only a key that is its own.
func requirePostgresTLS(t testing.TB, url dburl.URL, certificates Certificates) {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	var data string
	must(t, db.QueryRow("SHOW data_directory").Scan(&data))
	info, err := os.Stat(data)
	Need(t, "PostgreSQL from installed programs", err)
	owner := info.Sys().(*syscall.Stat_t)
	for name, content := range map[string][]byte{
		"server.crt": certificates.Server, "server.key": certificates.ServerKey, "pg_hba.conf": []byte("hostssl all all 127.0.0.1/32 scram-sha-256\n"),
	} {
		path := filepath.Join(data, name)
		must(t, errors.Join(os.WriteFile(path, content, 0o600), os.Chown(path, int(owner.Uid), int(owner.Gid))))
	}
	execute(t, url, "ALTER SYSTEM SET ssl = on", "SELECT pg_reload_conf()")
}

func awaitConnection(t testing.TB, url dburl.URL) {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	for deadline := time.Now().Add(30 * time.Second); db.Ping() != nil && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	must(t, db.Ping())
}
