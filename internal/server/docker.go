package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"

	"github.com/qbench/qbench/internal/reaper"
)

const dockerTimeout = 30 * time.Second

// image follows the conventions of the official images.
type image struct {
	name string
	port string
	// command comes before the settings. It is empty where the entry point supplies the program.
	command          []string
	passwordVariable string
	environment      map[string]string
}

func kindOfImage(reference string) string {
	for _, kind := range []string{MariaDB, MySQL} {
		if strings.Contains(path.Base(reference), kind) {
			return kind
		}
	}
	return Postgres
}

// docker hosts a server in a container.
type docker struct {
	client    *testcontainers.DockerClient
	container *testcontainers.DockerContainer
	password  string
}

func (s *Server) startContainer(ctx context.Context, p product, reference, password string, flags []string) error {
	engine, err := connectDocker(ctx)
	if err != nil {
		return fmt.Errorf("Docker is %w: %w", ErrUnavailable, err) //nolint:staticcheck // Docker is a name.
	}
	s.onClose(engine.Close)
	s.origin, s.noClock = "throwaway, in Docker from "+reference, errors.New("the clock of a server in Docker cannot be stepped")
	port, err := s.chooseAddress(p, password)
	if err != nil {
		return err
	}

	// Testcontainers removes what a killed program leaves, but only if it can run a container of its own.
	name := "qbench-" + strings.ToLower(rand.Text())
	unguard, err := reaper.OnDeath("docker", "rm", "--force", "--volumes", name)
	if err != nil {
		return err
	}
	s.onClose(func() error { unguard(); return nil })

	created, err := testcontainers.Run(ctx, reference,
		testcontainers.WithName(name),
		testcontainers.WithNoStart(),
		testcontainers.WithCmd(slices.Concat(p.image.command, flags)...),
		testcontainers.WithEnv(p.image.environment),
		testcontainers.WithEnv(map[string]string{p.image.passwordVariable: password}),
		testcontainers.WithExposedPorts(p.image.port),
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			// A port that Docker chose would change at a restart.
			config.PortBindings = network.PortMap{
				network.MustParsePort(p.image.port): {{HostIP: netip.MustParseAddr(loopback), HostPort: port}},
			}
		}))
	if created != nil {
		s.onClose(func() error { return testcontainers.TerminateContainer(created, testcontainers.StopTimeout(0)) })
	}
	if err != nil {
		return fmt.Errorf("a container of %s is %w: %w", reference, ErrUnavailable, err)
	}
	s.host = &docker{client: engine, container: created, password: password}
	return s.boot(ctx)
}

func connectDocker(ctx context.Context) (*testcontainers.DockerClient, error) {
	ctx, cancel := context.WithTimeout(ctx, dockerTimeout)
	defer cancel()
	// If the engine that the user named does not answer, testcontainers would quietly use another.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err != nil {
			return nil, err
		}
		defer named.Close()
		if _, err := named.Ping(ctx, client.PingOptions{}); err != nil {
			return nil, err
		}
	}
	return testcontainers.NewDockerClientWithOpts(ctx)
}

func (d *docker) start(ctx context.Context) error { return d.container.Start(ctx) }

func (d *docker) failure(ctx context.Context) error {
	state, err := d.container.State(ctx)
	if err != nil || state.Running {
		return err
	}
	logs, err := d.container.Logs(ctx)
	if err != nil {
		return err
	}
	defer logs.Close()
	log, _ := io.ReadAll(logs) // Any part of the log helps.
	return fmt.Errorf("the container ended with status %d:\n%s", state.ExitCode, lastLines(log, d.password))
}

func (d *docker) kill(ctx context.Context) error {
	if _, err := d.client.ContainerKill(ctx, d.container.ID, client.ContainerKillOptions{Signal: "KILL"}); err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		state, err := d.container.State(ctx)
		return err == nil && !state.Running, err
	})
}
