package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/dburl"
)

const (
	loopback = "127.0.0.1"
	// bootTimeout allows for crash recovery, and for an image that initialises its data first.
	bootTimeout  = 3 * time.Minute
	pollInterval = 20 * time.Millisecond
)

// product is what differs between the kinds of throwaway server.
type product struct {
	kind string
	// urlFormat takes the password and the port.
	urlFormat string
	// settings are the defaults, which the user's override.
	settings map[string]string
	// reserved lists the settings that keep the server private and disposable.
	reserved []string

	program program
	// account is the system user to run as, instead of root.
	account string
	// initialise makes the data in the workspace, and returns how to run the server on it.
	initialise func(ctx context.Context, w workspace, executable, password string) (launch, error)
	// runIn is SQL, if any, that takes a new server's one-off costs out of the first run.
	runIn string

	image image
}

// noValue marks a default setting that is a bare switch.
const noValue = ""

var products = map[string]product{Postgres: postgres, MySQL: mysql, MariaDB: mariadb}

func (s *Server) startProduct(ctx context.Context, p product, o Options) error {
	if err := s.startHost(ctx, p, o); err != nil || p.runIn == "" {
		return err
	}
	db, err := s.url.Open()
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, p.runIn); err != nil {
		return fmt.Errorf("prepare %s: %w", s.kind, err)
	}
	return nil
}

// startHost prefers installed programs to a container.
func (s *Server) startHost(ctx context.Context, p product, o Options) error {
	flags, err := p.flags(o.Settings)
	if err != nil {
		return err
	}
	s.kind, s.throwaway = p.kind, true
	password := rand.Text()
	if o.Image != "" {
		return s.startContainer(ctx, p, o.Image, password, flags)
	}
	executable, notInstalled := p.program.find(ctx)
	if notInstalled == nil {
		return s.startInstalled(ctx, p, executable, password, flags, o.SteppableClock)
	}
	err = s.startContainer(ctx, p, p.image.name, password, flags)
	if ctx.Err() == nil && errors.Is(err, ErrUnavailable) {
		return fmt.Errorf("%w; and %w", notInstalled, err)
	}
	return errors.Join(err, ctx.Err())
}

// chooseAddress sets the server's URL and returns its port.
func (s *Server) chooseAddress(p product, password string) (port string, err error) {
	if port, err = freePort(); err == nil {
		s.url, err = dburl.Parse(fmt.Sprintf(p.urlFormat, password, port))
	}
	return port, err
}

// freePort stays below the ports that systems give to outgoing connections, one of which could otherwise
// take this one while the server is down.
func freePort() (port string, err error) {
	for range 100 {
		port = strconv.Itoa(20000 + mathrand.IntN(12000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, port)); err == nil {
			return port, listener.Close()
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// boot starts the host and waits until the server answers a query.
func (s *Server) boot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	if err := s.host.start(ctx); err != nil {
		return fmt.Errorf("start %s: %w", s.kind, err)
	}
	var refusal error
	err := poll(ctx, func() (bool, error) {
		var version string
		if version, refusal = readVersion(ctx, s.url); refusal != nil {
			return false, s.host.failure(ctx)
		}
		if actual := kindOf(s.url, version); actual != s.kind {
			return false, fmt.Errorf("the server is %s", actual)
		}
		return true, nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w; the last attempt to connect: %w", err, refusal)
	}
	if err != nil {
		return fmt.Errorf("start %s: %w", s.kind, err)
	}
	return nil
}

// poll calls check until it is done or fails, or ctx ends.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// lastLines returns the end of a server's log, for an error message.
func lastLines(log []byte, password string) string {
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.ReplaceAll(strings.Join(lines[max(0, len(lines)-10):], "\n"), password, "xxxxx")
}
