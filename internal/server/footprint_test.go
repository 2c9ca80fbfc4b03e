package server_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

const ownerArgument = "own-a-server"

func TestMain(m *testing.M) {
	if len(os.Args) < 4 || os.Args[1] != ownerArgument {
		m.Run()
		return
	}
	s, err := server.Start(context.Background(), server.Options{DB: os.Args[2], Image: os.Args[3], SteppableClock: true})
	if err != nil {
		fmt.Println(errors.Is(err, server.ErrUnavailable), err)
		return
	}
	fmt.Println(s.URL().Reveal())
	_, _ = os.Stdin.Read(make([]byte, 1))
}

// startOwner starts a server from another process, which kill ends with SIGKILL.
func startOwner(t *testing.T, kind, image string) (url dburl.URL, kill func()) {
	t.Helper()
	owner := exec.CommandContext(t.Context(), os.Args[0], ownerArgument, kind, image)
	_, err := owner.StdinPipe()
	must(t, err)
	output, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	if reason, unavailable := strings.CutPrefix(line, "true "); unavailable {
		testdb.Need(t, kind, errors.New(reason))
	}
	if url, err = dburl.Parse(line); err != nil {
		t.Fatal("the owner said: ", line)
	}
	return url, func() {
		must(t, owner.Process.Kill())
		_ = owner.Wait()
	}
}

func TestServersEndWithAKilledOwner(t *testing.T) {
	withoutDocker(t)
	for _, kind := range serverKinds {
		t.Run(kind, func(t *testing.T) {
			url, kill := startOwner(t, kind, "")
			before := footprintOf(t, url)
			kill()
			testdb.Eventually(t, before.remains)
		})
	}
}

func passwordOf(t *testing.T, u dburl.URL) string {
	t.Helper()
	parsed, err := url.Parse(u.Reveal())
	must(t, err)
	password, _ := parsed.User.Password()
	return password
}

func containers(t *testing.T) string {
	t.Helper()
	listed, err := exec.Command("docker", "ps", "--all", "--filter=name=^qbench-", "--format={{.Names}} {{.Ports}}").Output()
	must(t, err)
	return string(listed)
}

// footprint is what a running server occupies on the machine.
type footprint struct {
	folder    string
	processes []*ps.Process
	segments  []int
}

// footprintOf also checks that the server is out of the terminal's reach and shows no password in its arguments.
func footprintOf(t *testing.T, u dburl.URL) footprint {
	t.Helper()
	query := "SELECT @@pid_file"
	if u.Dialect() == schema.Postgres {
		query = "SELECT current_setting('data_directory') || '/postmaster.pid'"
	}
	var pidFile string
	must(t, open(t, u).QueryRow(query).Scan(&pidFile))
	content, err := os.ReadFile(pidFile)
	must(t, err)
	lines := strings.Split(string(content), "\n")

	f := footprint{folder: strings.TrimSuffix(filepath.Dir(pidFile), "/data")}
	main := &ps.Process{}
	_, err = fmt.Sscan(lines[0], &main.Pid)
	must(t, err)
	f.processes, err = main.Children()
	must(t, err)
	f.processes = append(f.processes, main)
	if u.Dialect() == schema.Postgres {
		var key, id int
		_, err = fmt.Sscan(lines[6], &key, &id)
		must(t, err)
		f.segments = append(f.segments, id)
	}

	if arguments, err := main.Cmdline(); err != nil || strings.Contains(arguments, passwordOf(t, u)) {
		t.Errorf("the server's arguments: %s, %v", arguments, err)
	}
	if group, err := syscall.Getpgid(int(main.Pid)); err != nil || group == syscall.Getpgrp() {
		t.Errorf("the server is in our process group: %v", err)
	}
	return f
}

// remains returns what is still there.
func (f footprint) remains() error {
	var left []string
	if _, err := os.Stat(f.folder); err == nil {
		left = append(left, f.folder)
	}
	for _, p := range f.processes {
		if status, err := p.Status(); err == nil && !slices.Contains(status, ps.Zombie) {
			left = append(left, fmt.Sprint("process ", p.Pid))
		}
		files, _ := filepath.Glob(fmt.Sprint("/dev/shm/*faketime_*_", p.Pid))
		left = append(left, files...)
	}
	for _, id := range f.segments {
		var state unix.SysvShmDesc
		if _, err := unix.SysvShmCtl(id, unix.IPC_STAT, &state); err == nil {
			left = append(left, fmt.Sprint("shared memory ", id))
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("left behind: %s", strings.Join(left, ", "))
	}
	return nil
}
