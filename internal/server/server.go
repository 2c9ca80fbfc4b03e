// Package server provides the database that a run uses: a throwaway one, or the user's own.
package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/reaper"
	"github.com/qbench/qbench/schema"
)

// The kinds of server.
const (
	Postgres = "postgres"
	MySQL    = "mysql"
	MariaDB  = "mariadb"
	SQLite   = "sqlite"
)

// Kinds lists the kinds of server.
func Kinds() []string { return []string{Postgres, MySQL, MariaDB, SQLite} }

// ErrUnavailable is wrapped when neither installed programs nor Docker can provide a server.
var ErrUnavailable = errors.New("not available")

// Options says which database to provide.
type Options struct {
	// DB is a kind of throwaway server, or the URL of an existing one. If it is empty, the kind is the one
	// that Image names, or else PostgreSQL if that is available, or else SQLite.
	DB string
	// Image forces a Docker container of this image.
	Image string
	// Settings are server parameters for a throwaway server, such as synchronous_commit=off.
	Settings map[string]string
	// SteppableClock prepares the server for StepClock, where that is possible.
	SteppableClock bool
}

// Server is a database that accepts connections. Its methods are safe for concurrent use.
type Server struct {
	url       dburl.URL
	kind      string
	origin    string
	throwaway bool
	folder    string
	host      host       // nil if the server is not ours to crash
	clock     *fakeClock // nil if the clock cannot be stepped, for the reason in noClock
	noClock   error

	mu       sync.Mutex
	crashed  bool
	closed   bool
	cleanups []func() error
}

// host runs a throwaway server.
type host interface {
	start(ctx context.Context) error
	// failure is nil while the server runs. After that it holds the server's last words.
	failure(ctx context.Context) error
	kill(ctx context.Context) error
}

// Start returns a database that accepts connections. The server outlives ctx, until Close.
func Start(ctx context.Context, o Options) (*Server, error) {
	if o.DB != "" || o.Image != "" {
		return start(ctx, o)
	}
	o.DB = Postgres
	s, err := start(ctx, o)
	if !errors.Is(err, ErrUnavailable) || len(o.Settings) > 0 {
		return s, err
	}
	o.DB = SQLite
	return start(ctx, o)
}

func start(ctx context.Context, o Options) (*Server, error) {
	if o.DB == "" {
		o.DB = kindOfImage(o.Image)
	}
	return build(func(s *Server) error {
		product, isProduct := products[o.DB]
		switch {
		case isProduct:
			return s.startProduct(ctx, product, o)
		case o.DB != SQLite && !strings.ContainsAny(o.DB, ":/@="):
			return fmt.Errorf("unknown database %q: it is neither a URL nor a kind of throwaway server; %s", o.DB, field.Suggest(o.DB, Kinds()))
		case o.Image != "":
			return errors.New("an image applies only to a throwaway postgres, mysql or mariadb server")
		case len(o.Settings) > 0:
			return errors.New("server settings apply only to a throwaway postgres, mysql or mariadb server")
		case o.DB == SQLite:
			return s.startSQLite(ctx)
		default:
			return s.attach(ctx, o.DB)
		}
	})
}

// build undoes whatever a failed set-up had done.
func build(setUp func(*Server) error) (*Server, error) {
	s := &Server{}
	if err := setUp(s); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) startSQLite(ctx context.Context) error {
	dir, remove, err := reaper.TempDir("qbench-sqlite-")
	if err != nil {
		return err
	}
	s.onClose(remove)
	err = s.attach(ctx, "sqlite:"+filepath.Join(dir, "qbench.db"))
	s.throwaway, s.origin = true, "throwaway, embedded"
	return err
}

// attach connects to a database that exists without our help.
func (s *Server) attach(ctx context.Context, text string) (err error) {
	if s.url, err = dburl.Parse(text); err != nil {
		return err
	}
	version, err := readVersion(ctx, s.url)
	if err != nil {
		return fmt.Errorf("cannot connect to %s: %w", s.url, err)
	}
	s.kind, s.origin = kindOf(s.url, version), s.url.String()
	if s.kind == SQLite {
		s.folder = filepath.Dir(s.url.Database())
	}
	return nil
}

func kindOf(url dburl.URL, version string) string {
	if url.Dialect() == schema.MySQL && isMariaDB(version) {
		return MariaDB
	}
	return string(url.Dialect())
}

// URL returns the database's address, which stays the same across a Restart.
func (s *Server) URL() dburl.URL { return s.url }

// Kind returns Postgres, MySQL, MariaDB or SQLite.
func (s *Server) Kind() string { return s.kind }

// Throwaway reports whether Start made the server, so that nobody else has data in it.
func (s *Server) Throwaway() bool { return s.throwaway }

// Folder returns where on this machine the database keeps its files, or "" if that is not known.
func (s *Server) Folder() string { return s.folder }

// FlushDisk writes out what any program has left unwritten on the database's disk, if Folder is known.
// The system would otherwise do so at a time of its own, and every commit would wait.
func (s *Server) FlushDisk() error {
	if s.folder == "" {
		return nil
	}
	if err := flushDisk(s.folder); err != nil {
		return fmt.Errorf("flush the disk of %s: %w", s.folder, err)
	}
	return nil
}

// Failure returns the last words of a throwaway server that has ended by itself, and otherwise nil.
func (s *Server) Failure(ctx context.Context) error {
	if !s.mu.TryLock() { // A crash or a restart is under way.
		return nil
	}
	defer s.mu.Unlock()
	if s.host == nil || s.crashed || s.closed {
		return nil
	}
	return s.host.failure(ctx)
}

func (s *Server) onClose(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }

// Close removes a throwaway server with all its data, and leaves any other alone. It may be called again.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	s.cleanups, s.closed = nil, true
	return err
}

// notOurs returns why the server as a whole cannot be tampered with, if it cannot.
func (s *Server) notOurs() error {
	switch {
	case s.kind == SQLite:
		return errors.New("SQLite has no server")
	case !s.throwaway:
		return errors.New("the server is not a throwaway one")
	}
	return nil
}

// CanCrash returns the reason why Crash is not possible, or nil.
func (s *Server) CanCrash() error { return s.notOurs() }

// Crash sends SIGKILL to every process of the server, and returns when they have ended. What they had
// written stays in the operating system's cache, so this is not a power cut.
func (s *Server) Crash(ctx context.Context) error {
	return s.transition(true, func() error { return s.host.kill(ctx) })
}

// Restart starts a crashed server at the same address, and returns when it accepts connections.
// It does nothing to a server that is running.
func (s *Server) Restart(ctx context.Context) error {
	return s.transition(false, func() error { return s.boot(ctx) })
}

func (s *Server) transition(crashed bool, change func() error) error {
	if err := s.CanCrash(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("the server is closed")
	}
	if s.crashed == crashed {
		return nil
	}
	err := change()
	// After a failure either way the server may be down, so Restart must try.
	s.crashed = crashed || err != nil
	return err
}

// CanStepClock returns the reason why StepClock is not possible, or nil.
func (s *Server) CanStepClock() error {
	if err := s.notOurs(); err != nil {
		return err
	}
	return s.noClock
}

// StepClock sets the server's wall clock to the machine's plus offset; 0 undoes it. The step shows within
// about a second, and survives a Restart.
//
// libfaketime shows the real time to a signal handler that interrupts a wait, which is where PostgreSQL checks
// its time limits. So there lock_timeout, deadlock detection and the like are late by a positive offset,
// and can come early under a negative one.
func (s *Server) StepClock(offset time.Duration) error {
	if err := s.CanStepClock(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clock.set(offset)
}
