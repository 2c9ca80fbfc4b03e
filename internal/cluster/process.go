package cluster

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/reaper"
)

// mostQueued is how many commands may wait for a node that does not read them.
const mostQueued = 1 << 16

// process is one life of a node. Its journal is its standard output, a file that we follow.
type process struct {
	cmd      *exec.Cmd
	commands chan string
	exited   chan struct{}
	logPath  string
	frozen   atomic.Bool
	follower *follower
	// calls counts the API calls sent.
	calls atomic.Int64

	mu     sync.Mutex
	record journal.Process
}

// spawn starts a node's process, and calls onExit once it has ended.
func (c *Cluster) spawn(launch Launch, number, life int, onExit func(*process)) (*process, error) {
	name := fmt.Sprintf("node-%d.%d", number, life)
	var files [2]*os.File
	for i, extension := range []string{".journal", ".log"} {
		file, err := c.options.Out.Create(path.Join(c.options.Folder, name+extension))
		if err != nil {
			return nil, err
		}
		defer file.Close() // The child has its own copy by then.
		files[i] = file
	}
	p := &process{
		cmd:      exec.Command(launch.Command[0], launch.Command[1:]...),
		commands: make(chan string, mostQueued),
		exited:   make(chan struct{}),
		logPath:  filepath.Join(c.dir(), name+".log"),
		record:   journal.Process{Node: number, Journal: journal.File{Name: name + ".journal"}, Started: journal.Now()},
	}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.Env = files[0], files[1], append(os.Environ(), launch.Env...)
	var err error
	if p.follower, err = follow(filepath.Join(c.dir(), p.record.Journal.Name)); err != nil {
		return nil, err
	}
	stdin, err := p.cmd.StdinPipe()
	var release func()
	if err == nil {
		release, err = reaper.Start(p.cmd)
	}
	if err != nil {
		p.follower.close()
		return nil, fmt.Errorf("start node %d: %w", number, err)
	}
	go p.feed(stdin)
	go func() {
		err := p.cmd.Wait()
		p.mu.Lock()
		p.record.Exited = journal.Now()
		if p.record.Exit == "" || p.record.Exit == journal.Graceful && err != nil {
			p.record.Exit = journal.Crashed
		}
		p.mu.Unlock()
		release()
		p.follower.close()
		close(p.exited)
		onExit(p)
	}()
	return p, nil
}

func (p *process) feed(stdin io.Writer) {
	for {
		select {
		case line := <-p.commands:
			_, _ = io.WriteString(stdin, line) // It fails only for a process that is gone, which Wait reports.
		case <-p.exited:
			return
		}
	}
}

// send never waits, since the node may be frozen.
func (p *process) send(command node.Command) error {
	select {
	case p.commands <- command.Line():
		return nil
	default:
		return fmt.Errorf("node %d has stopped reading its commands", p.record.Node)
	}
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// expect notes how the process is about to end, unless it has ended or is being killed.
func (p *process) expect(exit journal.Exit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.record.Exited == 0 && p.record.Exit != journal.Killed {
		p.record.Exit = exit
	}
}

func (p *process) exit() journal.Exit {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.record.Exit
}

func (p *process) kill(exit journal.Exit) {
	p.expect(exit)
	_ = p.cmd.Process.Kill() // It fails only for a process that has ended.
	<-p.exited
}

func (p *process) inspect() *ps.Process { return &ps.Process{Pid: int32(p.cmd.Process.Pid)} }

func (p *process) freeze() error {
	if err := p.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	for p.running() {
		// Asking wait(2) instead could take the exit status of a process that ends just now.
		status, err := p.inspect().Status()
		if err != nil && p.cmd.Process.Signal(syscall.Signal(0)) == nil {
			return err
		}
		if slices.Contains(status, ps.Stop) {
			p.frozen.Store(true)
			return nil
		}
		time.Sleep(100 * time.Microsecond)
	}
	return os.ErrProcessDone
}

// whyNotStarted says what the journal and the log show of a process that has not checked in.
func (p *process) whyNotStarted() string {
	var shown string
	switch t := p.follower.current(); {
	case t.flaw != nil:
		shown = "its standard output is not a journal: " + t.flaw.Error()
	case t.FailedCheckins > 0:
		shown = english.Count(t.FailedCheckins, "check-in") + " failed"
	case t.Instance != "":
		shown = `it wrote "ready", but no "checkin"`
	default:
		shown = `it has not written "ready" to its standard output`
	}
	return shown + "; " + p.lastWords()
}

// lastWords returns the last line of the process's log, passing over the indented ones of a stack trace.
func (p *process) lastWords() string {
	log, _ := os.ReadFile(p.logPath) // The error at hand says enough without it.
	log = bytes.TrimSpace(log)
	if len(log) == 0 {
		return "it logged nothing"
	}
	var last []byte
	for line := range bytes.Lines(log) {
		if line[0] > ' ' || last == nil {
			last = line
		}
	}
	return fmt.Sprintf("%s ends with: %.1000s", filepath.Base(p.logPath), bytes.TrimSpace(last))
}
