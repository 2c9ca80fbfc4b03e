package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/qbench/qbench/internal/faketime"
	"github.com/qbench/qbench/internal/reaper"
)

const offsetFile = "clock-offset"

// fakeClock shifts a server's wall clock through libfaketime. A nil one leaves the clock alone.
type fakeClock struct {
	workspace workspace
	library   faketime.Library
	// leftovers are the files that the library makes for the running server, and removes only on a clean exit.
	leftovers []string
	unguard   func()
}

func newFakeClock(w workspace, wanted bool) (*fakeClock, error) {
	if !wanted {
		return nil, errors.New("the server was not started with a steppable clock")
	}
	library, err := faketime.Find()
	if err != nil {
		return nil, fmt.Errorf("stepping the server's clock %w", err)
	}
	c := &fakeClock{workspace: w, library: library}
	if err := c.set(0); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *fakeClock) set(offset time.Duration) error {
	return c.workspace.write(offsetFile, faketime.Offset(offset))
}

func (c *fakeClock) environment(forks bool) []string {
	if c == nil {
		return nil
	}
	variables := c.library.Environment(c.workspace.path(offsetFile))
	if forks {
		// Each process has its own cache, so they would take a step up to a second apart, and the server would have no one clock.
		variables = append(variables, "FAKETIME_NO_CACHE=1")
	}
	return variables
}

// guard sees to it that the library's files for a server process go, even if this program is killed.
func (c *fakeClock) guard(pid int) (err error) {
	if c == nil {
		return nil
	}
	c.leftovers = []string{fmt.Sprint("/dev/shm/faketime_shm_", pid), fmt.Sprint("/dev/shm/sem.faketime_sem_", pid)}
	c.unguard, err = reaper.OnDeath(append([]string{"rm", "-f"}, c.leftovers...)...)
	return err
}

// sweep removes those files once the server has ended.
func (c *fakeClock) sweep() error {
	if c == nil || c.unguard == nil {
		return nil
	}
	var failures error
	for _, path := range c.leftovers {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	c.unguard()
	c.unguard = nil
	return failures
}
