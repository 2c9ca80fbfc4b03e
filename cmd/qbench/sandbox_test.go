package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	testVersion = "v1.2.3-test"
	patience    = time.Minute
)

var binary string

func TestMain(m *testing.M) {
	dir, remove, err := reaper.TempDir("qbench-test-")
	if err == nil {
		binary = filepath.Join(dir, "qbench")
		err = build()
	}
	if err != nil {
		panic(err)
	}
	// These tests look for the processes and folders of servers, which a container would hide.
	os.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "no-docker.sock"))
	os.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	os.Unsetenv("QBENCH_DB")
	if signal.Ignored(syscall.SIGHUP) { // Otherwise qbench would inherit that from tests under nohup.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	testdb.Main(m)
	_ = remove() // The tests have had their say.
}

func build() error {
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	output, err := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-w -X main.version="+testVersion, "-o", binary, ".").CombinedOutput()
	if err != nil {
		return fmt.Errorf("build qbench: %w\n%s", err, output)
	}
	return nil
}

// sandbox is a user's working folder, with a TMPDIR of its own.
type sandbox struct {
	*testing.T
	dir, tmp string
	// command comes before the arguments.
	command, env []string
}

// The lease is long, so that a busy machine cannot end it.
const (
	// short has 40 occurrences.
	short = "duration: 1s\ncluster: {nodes: 2, lease: 1m}\nload: [{type: simple, triggers: 20, every: 500ms, work: 10ms}]\n"
	// endless outlasts any test. It is light, so that a test can write to the same SQLite file.
	endless = "duration: 2m\ncluster: {nodes: 2, lease: 1m}\nload: [{type: simple, triggers: 2, every: 2s, work: 1500ms}]\n"
)

// newSandbox has the scenarios short.yaml and endless.yaml.
func newSandbox(t *testing.T) *sandbox {
	t.Helper()
	// Under root, servers run as another user, who cannot enter t.TempDir.
	tmp, err := os.MkdirTemp("", "qbench-test-")
	must(t, errors.Join(err, os.Chmod(tmp, 0o755)))
	t.Cleanup(func() { os.RemoveAll(tmp) })
	s := &sandbox{T: t, dir: t.TempDir(), tmp: tmp, command: []string{binary}}
	s.write("short.yaml", short)
	s.write("endless.yaml", endless)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sandbox) write(name, text string) {
	s.Helper()
	must(s.T, errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(text), 0o644)))
}

func (s *sandbox) read(name string) string { return read(s.T, s.path(name)) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func (s *sandbox) summary(text string) (summary result.Summary) {
	s.Helper()
	if err := json.Unmarshal([]byte(text), &summary); err != nil {
		s.Fatalf("%v in %s", err, text)
	}
	return summary
}

func (s *sandbox) wantIn(text string, parts ...string) {
	s.Helper()
	unwrapped := strings.Join(strings.Fields(text), " ")
	for _, part := range parts {
		if !strings.Contains(unwrapped, part) {
			s.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// qbench is one invocation. Like a shell's job, it leads a process group.
type qbench struct {
	*sandbox
	cmd    *exec.Cmd
	output string
	exited chan struct{}
	// family holds every descendant that has been seen.
	family []*ps.Process
}

func (s *sandbox) start(args ...string) *qbench {
	s.Helper()
	q := &qbench{sandbox: s, cmd: exec.Command(s.command[0], slices.Concat(s.command[1:], args)...), output: s.TempDir(), exited: make(chan struct{})}
	stdout, outErr := os.Create(filepath.Join(q.output, "stdout"))
	stderr, errErr := os.Create(filepath.Join(q.output, "stderr"))
	must(s.T, errors.Join(outErr, errErr))
	defer stdout.Close()
	defer stderr.Close()
	q.cmd.Dir, q.cmd.Stdout, q.cmd.Stderr = s.dir, stdout, stderr
	q.cmd.Env = slices.Concat(os.Environ(), []string{"TMPDIR=" + s.tmp}, s.env)
	q.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(s.T, q.cmd.Start())
	go func() {
		_ = q.cmd.Wait() // wantExit looks at the state.
		close(q.exited)
	}()
	s.Cleanup(func() {
		_ = q.cmd.Process.Kill() // It has usually ended.
		<-q.exited
	})
	return q
}

// run runs qbench to its end, and demands an exit code.
func (s *sandbox) run(code int, args ...string) *qbench {
	s.Helper()
	return s.start(args...).wantExit(code)
}

func (q *qbench) stdout() string { return read(q.T, filepath.Join(q.output, "stdout")) }
func (q *qbench) stderr() string { return read(q.T, filepath.Join(q.output, "stderr")) }
func (q *qbench) said() string   { return q.stderr() + q.stdout() }

// bySignal is the exit code of a process that a signal ended.
const bySignal = -1

func (q *qbench) wantExit(code int) *qbench {
	q.Helper()
	select {
	case <-q.exited:
	case <-time.After(patience):
		q.Fatalf("%q still runs:\n%s", q.cmd.Args[1:], q.said())
	}
	if q.cmd.ProcessState.ExitCode() != code {
		q.Fatalf("%q: want exit code %d, got %v:\n%s", q.cmd.Args[1:], code, q.cmd.ProcessState, q.said())
	}
	return q
}

func (q *qbench) await(what string, done func() bool) {
	q.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			q.Fatalf("gave up waiting for %s:\n%s", what, q.said())
		}
	}
}

func (q *qbench) awaitSaying(text string) {
	q.Helper()
	q.await(text, func() bool { return strings.Contains(q.stderr(), text) })
}

// awaitLoad returns once a job has started in the run with this folder.
func (q *qbench) awaitLoad(folder string) {
	q.Helper()
	q.await("a fire", func() bool {
		journals, _ := filepath.Glob(q.path(folder + "/*.journal"))
		return slices.ContainsFunc(journals, func(path string) bool { return strings.Contains(read(q.T, path), "\nstart ") })
	})
}

// signal notes the descendants first. SIGINT goes to the whole process group, as from a terminal.
func (q *qbench) signal(signal syscall.Signal) {
	q.Helper()
	q.descendants()
	pid := q.cmd.Process.Pid
	if signal == syscall.SIGINT {
		pid = -pid
	}
	must(q.T, syscall.Kill(pid, signal))
}

// descendants lists the live processes in qbench's session, and their children, which PostgreSQL moves out of it.
func (q *qbench) descendants() (alive []*ps.Process) {
	all, err := ps.Processes()
	must(q.T, err)
	inSession := func(pid int32) bool {
		session, err := unix.Getsid(int(pid))
		return err == nil && session == q.cmd.Process.Pid
	}
	for _, p := range all {
		known := slices.ContainsFunc(q.family, func(other *ps.Process) bool { return other.Pid == p.Pid })
		if parent, _ := p.Ppid(); !known && int(p.Pid) != q.cmd.Process.Pid && (inSession(p.Pid) || parent > 0 && inSession(parent)) {
			q.family = append(q.family, p)
		}
	}
	for _, p := range q.family {
		if running, _ := p.IsRunning(); running && !hasStatus(p, ps.Zombie) {
			alive = append(alive, p)
		}
	}
	return alive
}

func hasStatus(p *ps.Process, want string) bool {
	status, _ := p.Status() // One that has ended has none.
	return slices.Contains(status, want)
}

func (q *qbench) commandLines() (lines []string) {
	for _, p := range q.descendants() {
		line, _ := p.Cmdline() // It may have ended.
		lines = append(lines, line)
	}
	return lines
}

func (s *sandbox) temporaries() []os.DirEntry {
	entries, err := os.ReadDir(s.tmp)
	must(s.T, err)
	return entries
}

func (q *qbench) wantNothingLeft() {
	q.Helper()
	defer func() {
		if q.Failed() {
			q.Logf("left: %q and %v", q.commandLines(), q.temporaries())
		}
	}()
	q.await("its processes and temporary files to go", func() bool { return len(q.descendants())+len(q.temporaries()) == 0 })
}
