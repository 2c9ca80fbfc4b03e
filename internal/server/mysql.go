package server

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var mysql = mysqlFamily(product{
	kind: MySQL,
	settings: map[string]string{
		// The first of these is unknown before 8.0.30, and "loose" makes that harmless.
		"loose_innodb_redo_log_capacity": "1G",
		"loose_mysqlx":                   "OFF",
		"skip_log_bin":                   noValue,
		// Making certificates and keys would slow the start, and loopback needs neither.
		"loose_auto_generate_certs":                    "OFF",
		"loose_sha256_password_auto_generate_rsa_keys": "OFF",
	},
	program: program{
		title:    "MySQL",
		names:    []string{"mysqld"},
		variable: "QBENCH_MYSQL_BIN",
		folders:  append(homebrew("mysql"), "/opt/mysql8/bin", "/usr/local/mysql/bin", "/usr/sbin"),
		accepts:  func(version string) bool { return !isMariaDB(version) },
		install:  "make setup with micromamba on PATH, or brew install mysql",
	},
	image: image{name: "mysql:8.4"},
}, initialiseMySQL)

var mariadb = mysqlFamily(product{
	kind:     MariaDB,
	settings: map[string]string{"innodb_log_file_size": "512M"},
	program: program{
		title:    "MariaDB",
		names:    []string{"mariadbd", "mysqld"},
		variable: "QBENCH_MARIADB_BIN",
		folders:  append(homebrew("mariadb"), "/usr/sbin", "/usr/libexec"),
		accepts:  isMariaDB,
		install:  "apt-get install mariadb-server, or brew install mariadb",
	},
	image: image{name: "mariadb:11.4"},
}, initialiseMariaDB)

// isMariaDB reads a version string. MariaDB also installs itself under MySQL's names.
func isMariaDB(version string) bool { return strings.Contains(version, "-MariaDB") }

// mysqlFamily adds to p what MySQL and MariaDB share.
func mysqlFamily(p product, makeData func(ctx context.Context, w workspace, executable string) error) product {
	p.urlFormat = "mysql://root:%s@" + loopback + ":%s/qbench?tls=false"
	p.account = "mysql"
	p.reserved = []string{"bind_address", "port", "socket", "datadir", "pid_file", "init_file", "user", "skip_grant_tables", "skip_networking"}
	p.image.port, p.image.passwordVariable = "3306/tcp", "MYSQL_ROOT_PASSWORD"
	p.image.environment = map[string]string{"MYSQL_DATABASE": "qbench"}
	maps.Copy(p.settings, map[string]string{
		"innodb_flush_log_at_trx_commit": "1",
		"innodb_buffer_pool_size":        "512M",
		"max_connections":                "300",
		"character_set_server":           "utf8mb4",
		"skip_name_resolve":              noValue,
		// Faults cut many connections mid-handshake, and the server would then ban the host.
		"host_cache_size": "0",
	})
	p.initialise = func(ctx context.Context, w workspace, executable, password string) (launch, error) {
		// The server runs this before it accepts a connection. Until then root has only the private socket.
		err := w.write("init.sql", "CREATE USER IF NOT EXISTS root@'%' IDENTIFIED BY '"+password+"';\n"+
			"GRANT ALL ON *.* TO root@'%' WITH GRANT OPTION;\n"+
			"SET SESSION collation_server = @@GLOBAL.collation_server;\n"+ // MySQL starts this session with utf8mb3.
			"CREATE DATABASE IF NOT EXISTS qbench;\n")
		if err == nil {
			err = makeData(ctx, w, executable)
		}
		return launch{command: func(port string, flags []string) []string {
			// A socket's whole path must be short, so this one is relative to the data.
			return slices.Concat([]string{executable, "--no-defaults"}, flags, []string{
				"--datadir=" + w.path("data"), "--init-file=" + w.path("init.sql"), "--socket=socket",
				"--pid-file=" + w.path("pid"), "--bind-address=" + loopback, "--port=" + port,
			})
		}}, err
	}
	return p
}

func initialiseMySQL(ctx context.Context, w workspace, executable string) error {
	return w.run(ctx, false, executable, "--no-defaults", "--initialize-insecure", "--datadir="+w.path("data"),
		"--innodb-flush-method=nosync", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF", "--skip-log-bin",
		"--loose-auto-generate-certs=OFF", "--loose-sha256-password-auto-generate-rsa-keys=OFF")
}

func initialiseMariaDB(ctx context.Context, w workspace, executable string) error {
	base := filepath.Dir(filepath.Dir(executable))
	for _, name := range []string{"bin/mariadb-install-db", "scripts/mariadb-install-db"} {
		script := filepath.Join(base, name)
		if _, err := os.Stat(script); err == nil {
			// The script splits its arguments at spaces, so the path of the data is relative.
			return w.run(ctx, false, script, "--no-defaults", "--basedir="+base, "--datadir=./data",
				"--skip-test-db", "--skip-name-resolve", "--auth-root-authentication-method=socket",
				"--innodb-flush-log-at-trx-commit=0", "--innodb-log-file-size=8M")
		}
	}
	return errors.New("mariadb-install-db is missing from " + base)
}
