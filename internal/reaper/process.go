// Package reaper makes processes and folders end with the program that made them, even if it gets SIGKILL.
//
// Each is watched by a /bin/sh that reads a pipe from this program. The kernel closes the pipe when the
// program ends, however it ends.
package reaper

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// groupScript leads the process group that it guards, and signals only "0", its own group. That cannot be
// a reused id. It reads the child's id, then either a line (a release) or the end of the pipe (the owner died).
// The id is used only to see whether the grace period can end early.
const groupScript = `read -r child
if ! read -r _ && [ -n "$1" ]; then
	kill -"$1" 0; kill -CONT 0
	tries=0
	while [ $((tries += 1)) -le 70 ] && kill -0 "$child"; do sleep 0.1; done
fi
kill -KILL 0`

// Start starts cmd in a new process group, out of reach of the terminal's Ctrl-C. The group gets SIGKILL when
// this program ends or calls release, even if cmd is stopped. The caller still waits for cmd, and signals it
// through cmd.Process: cmd's id is not the group's. Release may be called more than once.
func Start(cmd *exec.Cmd) (release func(), err error) { return startGroup(cmd, "") }

// StartQuitting is Start for a program that needs SIGQUIT to clean up. If this program dies, the group gets
// that signal, and SIGKILL at most 7 s later.
func StartQuitting(cmd *exec.Cmd) (release func(), err error) { return startGroup(cmd, "QUIT") }

func startGroup(cmd *exec.Cmd, firstSignal string) (func(), error) {
	dog, err := watch(groupScript, firstSignal)
	if err != nil {
		return nil, err
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, dog.cmd.Process.Pid
	if err := cmd.Start(); err != nil {
		dog.finish("0\n\n")
		return nil, err
	}
	fmt.Fprintln(dog.pipe, cmd.Process.Pid)
	return sync.OnceFunc(func() { dog.finish("\n") }), nil
}

type watchdog struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

// live keeps the garbage collector from closing the pipe of a watchdog whose caller has let go of it.
var live sync.Map

// watch runs script in a process group of its own. The script outlasts the signals that a service manager,
// a closing terminal or the script itself sends to end a program.
func watch(script string, args ...string) (*watchdog, error) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP INT QUIT TERM\n" + script, "qbench-reaper"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	dog := &watchdog{cmd, pipe}
	live.Store(dog, true)
	return dog, nil
}

// finish sends the watchdog its last input and waits for it. A watchdog may end by its own SIGKILL, so
// neither a failed write nor its exit status says anything.
func (w *watchdog) finish(input string) {
	defer live.Delete(w)
	_, _ = io.WriteString(w.pipe, input)
	w.pipe.Close()
	_ = w.cmd.Wait()
}
