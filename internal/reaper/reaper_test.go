package reaper

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

const ownerMode = "REAPER_TEST_OWNER"

func TestMain(m *testing.M) {
	if mode := os.Getenv(ownerMode); mode != "" {
		own(mode)
	}
	m.Run()
}

// own is the program that gets killed. Its children inherit its standard output, so the end of that
// pipe shows that all of them have gone.
func own(mode string) {
	dir, _, err := TempDir("owned ")
	check(err)
	check(os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	start, script := Start, `trap '' HUP TERM; sleep 60 & echo "$0"; wait`
	if mode == "quitting" {
		start, script = StartQuitting, `trap 'echo cleaned up; exit' QUIT; trap '' HUP; sleep 60 & echo "$0"; wait`
	}
	child := exec.Command("/bin/sh", "-c", script, dir)
	child.Stdout = os.Stdout
	_, err = start(child)
	check(err)
	runtime.GC()

	_, err = os.Stdin.Read(make([]byte, 1))
	check(err)
	switch mode {
	case "frozen", "quitting":
		check(child.Process.Signal(syscall.SIGSTOP))
	case "frozen group":
		group, err := syscall.Getpgid(child.Process.Pid)
		check(err)
		check(syscall.Kill(-group, syscall.SIGSTOP))
	}
	fmt.Println("ready")
	time.Sleep(time.Minute)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// outputOf returns what a command and its descendants write. Reading fails if they outlive the test's patience.
func outputOf(t *testing.T, cmd *exec.Cmd, start func() error) *bufio.Reader {
	t.Helper()
	read, write, err := os.Pipe()
	check(err)
	t.Cleanup(func() { read.Close() })
	defer write.Close()
	cmd.Stdout, cmd.Stderr = write, os.Stderr
	check(start())
	check(read.SetReadDeadline(time.Now().Add(20 * time.Second)))
	return bufio.NewReader(read)
}

func TestEverythingEndsWithAKilledOwner(t *testing.T) {
	for mode, lastWords := range map[string]string{"running": "", "frozen": "", "frozen group": "", "quitting": "cleaned up\n"} {
		t.Run(mode, func(t *testing.T) {
			owner := exec.Command(os.Args[0])
			owner.Env = append(os.Environ(), ownerMode+"="+mode, "TMPDIR="+t.TempDir())
			owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			input, err := owner.StdinPipe()
			check(err)
			output := outputOf(t, owner, owner.Start)
			dir, err := output.ReadString('\n')
			check(err)
			dir = strings.TrimSpace(dir)
			fmt.Fprintln(input)
			_, err = output.ReadString('\n')
			check(err)
			_, err = os.Stat(dir)
			check(err)

			// The whole group, as a terminal or a CI runner would signal it.
			check(syscall.Kill(-owner.Process.Pid, syscall.SIGKILL))
			_ = owner.Wait()
			if rest, err := io.ReadAll(output); err != nil || string(rest) != lastWords {
				t.Errorf("the children wrote %q, then %v", rest, err)
			}
			for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
				if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
					break
				}
				if time.Now().After(deadline) {
					t.Fatal("the folder is still there")
				}
			}
		})
	}
}

func TestReleaseEndsTheGroup(t *testing.T) {
	child := exec.Command("/bin/sh", "-c", "sleep 60 & echo started")
	var release func()
	output := outputOf(t, child, func() (err error) {
		release, err = Start(child)
		return err
	})
	check(child.Wait())
	release()
	release()
	if all, err := io.ReadAll(output); err != nil || string(all) != "started\n" {
		t.Errorf("read %q, then %v", all, err)
	}
}

func TestFailuresAndRemovalLeaveNoWatchdog(t *testing.T) {
	if _, err := Start(exec.Command(filepath.Join(t.TempDir(), "absent"))); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("starting a missing program: %v", err)
	}
	dir, remove, err := TempDirIn(t.TempDir(), "removed")
	check(err)
	check(errors.Join(remove(), remove()))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after removal: %v", err)
	}
	if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
}
