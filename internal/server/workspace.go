package server

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/qbench/qbench/internal/reaper"
)

// workspace is the private folder of an installed server, and the account that owns it.
type workspace struct {
	dir string
	// owner is nil unless this program runs as root, which servers refuse to do.
	owner *syscall.Credential
	// password is kept out of error messages.
	password string
}

func (s *Server) newWorkspace(name, account, password string) (w workspace, err error) {
	w.password = password
	parent := os.TempDir()
	if os.Geteuid() == 0 {
		if w.owner, err = credential(account); err != nil {
			return w, err
		}
		if !openToOthers(parent) {
			parent = "/tmp"
		}
	}
	var remove func() error
	if w.dir, remove, err = reaper.TempDirIn(parent, "qbench-"+name+"-"); err != nil {
		return w, err
	}
	s.onClose(remove)
	return w, w.handOver(w.dir)
}

func credential(account string) (*syscall.Credential, error) {
	found, err := user.Lookup(account)
	if err != nil {
		if found, err = user.Lookup("nobody"); err != nil {
			return nil, fmt.Errorf("a server cannot run as root, and there is no user %s: %w", account, err)
		}
	}
	uid, uidErr := strconv.ParseInt(found.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(found.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// openToOthers reports whether every user may pass through dir. One that cannot be examined counts as open,
// so that using it reports the real problem.
func openToOthers(dir string) bool {
	dir, _ = filepath.Abs(dir)
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

func (w workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w workspace) handOver(path string) error {
	if w.owner == nil {
		return nil
	}
	return os.Lchown(path, int(w.owner.Uid), int(w.owner.Gid))
}

// write replaces a file in one step, so that a running server never reads half of it.
func (w workspace) write(name, content string) error {
	file, err := os.CreateTemp(w.dir, name)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close(), w.handOver(file.Name()), os.Rename(file.Name(), w.path(name)))
}

// process is a program running in a workspace.
type process struct {
	*os.Process
	// ended closes once the program and the rest of its process group have gone. Then err is set if it failed.
	ended chan struct{}
	err   error
}

// spawn starts a program with a small environment, so that the user's PG* and MYSQL_* variables, and any
// passwords among them, do not reach it.
func (w workspace) spawn(command, env []string) (*process, error) {
	log, err := os.CreateTemp(w.dir, "log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.owner}
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"),
		"LC_ALL=C", "HOME=" + w.dir, "TMPDIR=" + w.dir,
	}, env...)
	release, err := reaper.StartQuitting(cmd)
	if err != nil {
		return nil, err
	}
	p := &process{Process: cmd.Process, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		err := cmd.Wait()
		release()
		if err != nil {
			p.err = fmt.Errorf("%s ended with %w:\n%s", filepath.Base(command[0]), err, lastLines(readEnd(log.Name()), w.password))
		}
	}()
	return p, nil
}

// readEnd returns as much of a file's last few kilobytes as it can read.
func readEnd(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	end := make([]byte, min(info.Size(), 8192))
	n, _ := file.ReadAt(end, info.Size()-int64(len(end)))
	return end[:n]
}

// run runs a program to its end. If ctx ends first, it stops the program as stop does.
func (w workspace) run(ctx context.Context, quit bool, command ...string) error {
	p, err := w.spawn(command, nil)
	if err != nil {
		return err
	}
	select {
	case <-p.ended:
		return p.err
	case <-ctx.Done():
		p.stop(quit)
		return ctx.Err()
	}
}
