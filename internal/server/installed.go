package server

import (
	"cmp"
	"context"
	"errors"
	"syscall"
	"time"
)

// quitTimeout exceeds the 5 s after which PostgreSQL kills the children that ignore SIGQUIT.
const quitTimeout = 7 * time.Second

// launch says how to run an installed server on the data that was made for it.
type launch struct {
	// command returns the program and its arguments.
	command func(port string, flags []string) []string
	// quit is set for a server that needs SIGQUIT to give back what it holds outside its folder.
	quit bool
	// forks is set for a server that has a process for each connection.
	forks bool
	// beforeKill, if set, ends what SIGKILL to the main process would leave behind.
	beforeKill func(ctx context.Context, main *process) error
}

// installed hosts a server from programs on this machine.
type installed struct {
	workspace workspace
	launch    launch
	command   []string
	clock     *fakeClock
	main      *process
}

func (s *Server) startInstalled(ctx context.Context, p product, executable, password string, flags []string, steppable bool) error {
	w, err := s.newWorkspace(p.kind, p.account, password)
	if err != nil {
		return err
	}
	s.clock, s.noClock = newFakeClock(w, steppable)
	l, err := p.initialise(ctx, w, executable, password)
	if err != nil {
		return err
	}
	port, err := s.chooseAddress(p, password)
	if err != nil {
		return err
	}
	s.origin = "throwaway, from installed programs"
	return s.bootInstalled(ctx, &installed{workspace: w, launch: l, command: l.command(port, flags), clock: s.clock})
}

func (s *Server) bootInstalled(ctx context.Context, h *installed) error {
	s.host = h
	s.onClose(h.stop)
	return s.boot(ctx)
}

func (h *installed) start(context.Context) error {
	// An earlier start may have been given up on while the server was still recovering.
	if err := h.stop(); err != nil {
		return err
	}
	main, err := h.workspace.spawn(h.command, h.clock.environment(h.launch.forks))
	if err != nil {
		return err
	}
	h.main = main
	return h.clock.guard(main.Pid)
}

func (h *installed) failure(context.Context) error {
	select {
	case <-h.main.ended:
		return cmp.Or(h.main.err, errors.New("the server stopped by itself"))
	default:
		return nil
	}
}

func (h *installed) kill(ctx context.Context) error {
	err := h.failure(ctx)
	if err == nil && h.launch.beforeKill != nil {
		// Giving up half-way would leave the server frozen.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		err = h.launch.beforeKill(ctx, h.main)
	}
	h.main.stop(false)
	return errors.Join(err, h.stop())
}

func (h *installed) stop() error {
	if h.main == nil {
		return nil
	}
	h.main.stop(h.launch.quit)
	return h.clock.sweep()
}

// stop ends the process and its group with SIGKILL, after a chance to obey SIGQUIT if quit is set.
func (p *process) stop(quit bool) {
	if quit && p.Signal(syscall.SIGQUIT) == nil {
		select {
		case <-p.ended:
		case <-time.After(quitTimeout):
		}
	}
	_ = p.Kill() // It may have ended already.
	<-p.ended
}
