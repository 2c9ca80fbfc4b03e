package engine

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Config sets a [Scheduler] up. Only Jobs is required.
type Config struct {
	// Jobs maps each [Job.Type] to its body. The node leaves jobs of other types to other nodes.
	Jobs map[string]JobFunc
	// Name labels the node in its instance id, which is always made unique. Default: the host name.
	Name string
	// Workers is how many jobs may run at once. Default 100.
	Workers int
	// Batch is the most fires that one transaction claims. Default 500, and never more than Workers.
	Batch int
	// Lease is how long a silent node keeps its fires; it checks in five times in each.
	// A longer one rides out longer pauses, and delays recovery as much. Default 5 s, at least 100 ms.
	Lease time.Duration
	// MisfireThreshold is how late a fire may be before its misfire rule applies. Default 60 s.
	MisfireThreshold time.Duration
	// PollInterval bounds how long a change made by another process goes unnoticed. Default 200 ms.
	PollInterval time.Duration
	// StopTimeout is how long a stop waits for running jobs before it cancels and requeues them. Default 30 s.
	StopTimeout time.Duration
	// Standby starts the scheduler as if [Scheduler.Standby] had been called.
	Standby bool
	// Listeners are told of the node's work, in this order.
	Listeners []Listener
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Clock defaults to the system's.
	Clock Clock
}

const (
	checkInsPerLease = 5
	shortestLease    = 100 * time.Millisecond
)

func (c Config) withDefaults() (Config, error) {
	if err := c.check(); err != nil {
		return c, fmt.Errorf("%w scheduler configuration: %w", ErrInvalid, err)
	}
	c.Jobs = maps.Clone(c.Jobs)
	c.Listeners = slices.Clone(c.Listeners)
	c.Workers = cmp.Or(c.Workers, 100)
	c.Batch = min(cmp.Or(c.Batch, 500), c.Workers)
	c.Lease = cmp.Or(c.Lease, 5*time.Second)
	c.MisfireThreshold = cmp.Or(c.MisfireThreshold, time.Minute)
	c.PollInterval = cmp.Or(c.PollInterval, 200*time.Millisecond)
	c.StopTimeout = cmp.Or(c.StopTimeout, 30*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Clock == nil {
		c.Clock = newSystemClock()
	}
	if c.Name == "" {
		c.Name, _ = os.Hostname() // It is only a label.
	}
	return c, nil
}

func (c Config) check() error {
	if len(c.Jobs) == 0 {
		return fmt.Errorf("field Jobs is empty; use NewClient to schedule without running jobs")
	}
	for jobType, body := range c.Jobs {
		if body == nil {
			return fmt.Errorf("field Jobs has no function for %q", jobType)
		}
	}
	for field, negative := range map[string]bool{
		"Workers": c.Workers < 0, "Batch": c.Batch < 0, "MisfireThreshold": c.MisfireThreshold < 0,
		"PollInterval": c.PollInterval < 0, "StopTimeout": c.StopTimeout < 0,
	} {
		if negative {
			return fmt.Errorf("field %s is negative", field)
		}
	}
	if c.Lease != 0 && c.Lease < shortestLease {
		return fmt.Errorf("field Lease is %v, under the least of %v", c.Lease, shortestLease)
	}
	return nil
}

// checkInInterval is rounded up to the millisecond of its column, from which peers work the lease out.
func (c Config) checkInInterval() time.Duration {
	return (c.Lease/checkInsPerLease + time.Millisecond - 1).Truncate(time.Millisecond)
}

// InstanceMarker begins the id of every Go node. No host name, and so no id of Quartz's, has its colon.
const InstanceMarker = "go:"

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9.-]+`)

func newInstanceID(name string) string {
	name = unsafeInName.ReplaceAllString(name, "-")
	return fmt.Sprintf("%s%.20s-%s", InstanceMarker, name, strings.ToLower(rand.Text()[:10]))
}
