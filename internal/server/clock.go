package server

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/qbench/qbench/internal/reaper"
)

const offsetFile = "clock-offset"

// faketimeLibraries are patterns for the thread-safe build of libfaketime.
var faketimeLibraries = []string{
	"/usr/lib/*/faketime/libfaketimeMT.so.1",
	"/usr/lib*/faketime/libfaketimeMT.so.1",
	"/usr/local/lib/faketime/libfaketimeMT.so.1",
}

// fakeClock shifts a server's wall clock through libfaketime. A nil one leaves the clock alone.
type fakeClock struct {
	workspace workspace
	library   string
	// leftovers are the files that the library makes for the running server, and removes only on a clean exit.
	leftovers []string
	unguard   func()
}

func newFakeClock(w workspace, wanted bool) (*fakeClock, error) {
	if !wanted {
		return nil, errors.New("the server was not started with a steppable clock")
	}
	for _, pattern := range faketimeLibraries {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			c := &fakeClock{workspace: w, library: found[0]}
			if err := c.set(0); err != nil {
				return nil, err
			}
			return c, nil
		}
	}
	return nil, errors.New("stepping the server's clock needs libfaketime, on Linux (apt-get install libfaketime)")
}

func (c *fakeClock) set(offset time.Duration) error {
	return c.workspace.write(offsetFile, fmt.Sprintf("%+.3f\n", offset.Seconds()))
}

func (c *fakeClock) environment() []string {
	if c == nil {
		return nil
	}
	return []string{
		"LD_PRELOAD=" + c.library,
		"FAKETIME_TIMESTAMP_FILE=" + c.workspace.path(offsetFile),
		// The library then reads the file again in each new second, rather than at each call.
		"FAKETIME_CACHE_DURATION=0",
		"FAKETIME_DONT_FAKE_MONOTONIC=1",
		// This workaround, on by default with some C libraries, makes timed waits end too early or too late.
		"FAKETIME_FORCE_MONOTONIC_FIX=0",
		"NO_FAKE_STAT=1",
	}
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
