package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	ps "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// spareWAL leaves eight WAL files to recycle, as a server that has been in use has. A new server fills
// each file with zeros when it first needs it, and every commit waits for that.
const spareWAL = `SET statement_timeout = 0;
	SELECT pg_logical_emit_message(false, 'qbench', ''), pg_switch_wal() FROM generate_series(1, 8);
	CHECKPOINT`

var postgres = product{
	kind:      Postgres,
	urlFormat: "postgres://postgres:%s@" + loopback + ":%s/postgres?sslmode=disable",
	settings: map[string]string{
		"fsync":              "on",
		"synchronous_commit": "on",
		"max_connections":    "300",
		"shared_buffers":     "512MB",
		"max_wal_size":       "4GB",
		// The default leaves segments in /dev/shm after a SIGKILL. These are files beside the data.
		"dynamic_shared_memory_type": "mmap",
	},
	reserved: []string{"listen_addresses", "port", "unix_socket_directories", "data_directory", "config_file", "hba_file", "external_pid_file"},
	program: program{
		title:    "PostgreSQL",
		names:    []string{"postgres"},
		variable: "QBENCH_POSTGRES_BIN",
		folders: append(homebrew("postgresql"), "/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin",
			"/Applications/Postgres.app/Contents/Versions/latest/bin"),
		install: "apt-get install postgresql, or brew install postgresql",
	},
	account:    "postgres",
	initialise: initialisePostgres,
	runIn:      spareWAL,
	image:      image{name: "postgres:17", port: "5432/tcp", command: []string{"postgres"}, passwordVariable: "POSTGRES_PASSWORD"},
}

func initialisePostgres(ctx context.Context, w workspace, executable, password string) (launch, error) {
	if err := w.write("password", password); err != nil {
		return launch{}, err
	}
	data := w.path("data")
	err := w.run(ctx, true, filepath.Join(filepath.Dir(executable), "initdb"), "--pgdata", data, "--username=postgres",
		"--pwfile", w.path("password"), "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	return launch{
		command: func(port string, flags []string) []string {
			return slices.Concat([]string{executable, "-D", data}, flags,
				[]string{"--listen_addresses=" + loopback, "--port=" + port, "--unix_socket_directories="})
		},
		quit: true, forks: true,
		beforeKill: func(ctx context.Context, postmaster *process) error {
			return errors.Join(killBackends(ctx, postmaster), removeSegment(data))
		},
	}, err
}

// killBackends kills the postmaster's children, each of which is in a session of its own. It freezes the
// postmaster first. That then neither starts nor reaps a child, so the list is whole and no id in it can be reused.
func killBackends(ctx context.Context, postmaster *process) error {
	if err := postmaster.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	parent := &ps.Process{Pid: int32(postmaster.Pid)}
	if err := awaitStatus(ctx, parent, ps.Stop); err != nil {
		return err
	}
	children, err := parent.ChildrenWithContext(ctx)
	for _, child := range children {
		_ = child.KillWithContext(ctx) // It may have ended already. If not, the wait below reports it.
	}
	for _, child := range children {
		err = errors.Join(err, awaitStatus(ctx, child, ps.Zombie))
	}
	return err
}

func awaitStatus(ctx context.Context, p *ps.Process, want string) error {
	return poll(ctx, func() (bool, error) {
		status, err := p.StatusWithContext(ctx)
		return slices.Contains(status, want), err
	})
}

// removeSegment frees the System V shared memory that a killed postmaster would leave until the next reboot.
// The seventh line of its lock file holds the segment's key and id.
func removeSegment(data string) error {
	lock, err := os.ReadFile(filepath.Join(data, "postmaster.pid"))
	if err != nil {
		return err
	}
	lines := strings.Split(string(lock), "\n")
	var key, id int
	if _, err := fmt.Sscan(strings.Join(lines[min(6, len(lines)):], " "), &key, &id); err != nil {
		return fmt.Errorf("read the shared memory id from postmaster.pid: %w", err)
	}
	_, err = unix.SysvShmCtl(id, unix.IPC_RMID, nil)
	return err
}
