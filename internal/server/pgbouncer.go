package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

var pgbouncer = program{
	title:    "PgBouncer",
	names:    []string{"pgbouncer"},
	variable: "QBENCH_PGBOUNCER_BIN",
	folders:  append(homebrew("pgbouncer"), "/usr/sbin"),
	install:  "apt-get install pgbouncer, or brew install pgbouncer",
}

// Round robin moves a client between server connections, which exposes any state that it keeps on one.
const pgbouncerConfig = `[databases]
* = host=%[1]s port=%[2]d
[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
server_round_robin = 1
default_pool_size = 50
max_client_conn = 300
ignore_startup_parameters = extra_float_digits
`

// StartPgBouncer puts an installed PgBouncer before a throwaway PostgreSQL, in transaction mode and without
// support for prepared statements. Closing the result stops only the pooler.
func StartPgBouncer(ctx context.Context, upstream *Server) (*Server, error) {
	if upstream.kind != Postgres || !upstream.throwaway {
		return nil, errors.New("PgBouncer needs a throwaway PostgreSQL")
	}
	executable, err := pgbouncer.find(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	version, err := versionOf(ctx, executable)
	if err != nil {
		return nil, err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "PgBouncer %d.%d", &major, &minor); err != nil {
		return nil, fmt.Errorf("read PgBouncer's version from %q: %w", version, err)
	}
	target, err := pgconn.ParseConfig(upstream.url.DSN())
	if err != nil {
		return nil, err
	}
	return build(func(s *Server) error {
		s.kind, s.throwaway, s.origin = Postgres, true, upstream.origin+", through PgBouncer"
		s.noClock = errors.New("a pooler has no clock of its own")
		w, err := s.newWorkspace("pgbouncer", postgres.account, target.Password)
		if err != nil {
			return err
		}
		port, err := s.chooseAddress(postgres, target.Password)
		if err != nil {
			return err
		}
		config := fmt.Sprintf(pgbouncerConfig, loopback, target.Port, port)
		if major > 1 || minor >= 21 { // Earlier versions have neither the support nor the setting.
			config += "max_prepared_statements = 0\n"
		}
		users := fmt.Sprintf("%q %q\n", target.User, target.Password)
		if err := errors.Join(w.write("pgbouncer.ini", config), w.write("users", users)); err != nil {
			return err
		}
		return s.bootInstalled(ctx, &installed{workspace: w, command: []string{executable, "pgbouncer.ini"}})
	})
}
