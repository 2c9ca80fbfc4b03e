package scenarios

import (
	"cmp"
	"strings"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
)

// Limits far above real use. Packages loadgen and chaos have the others.
const (
	maxFileSize = 8 << 20
	maxDuration = 24 * time.Hour
	maxWorkers  = 100_000
	maxName     = 200
)

// MaxNodes is the size of the largest cluster.
const MaxNodes = 64

// Validate checks a scenario that was built or changed in code. Load has checked the ones that it returns.
func (s *Scenario) Validate() error {
	err := cmp.Or(
		s.validateName(),
		s.validateDuration(),
		s.validateSaturation(),
		field.Between("drain", s.Drain, time.Second, maxDuration),
		field.Under("tables", s.Tables.Validate()),
		field.Under("indexes", s.validateIndexes()),
		field.Under("cluster", s.Cluster.validate()),
		field.Under("random_faults", s.RandomFaults.validate(s.Cluster)),
	)
	for i := 0; err == nil && i < len(s.Accept); i++ {
		err = field.OneOf(field.Item("accept", i), s.Accept[i], result.Classes()...)
	}
	if err != nil {
		return err
	}
	return cmp.Or(loadgen.Validate(s.Load, s.Duration), chaos.Validate(s.Faults, s.Cluster.Nodes, s.Duration))
}

func (s *Scenario) validateName() error {
	if strings.TrimSpace(s.Name) == "" || len(s.Name) > maxName {
		return field.Errorf("name", "needs from 1 to %d bytes of text", maxName)
	}
	return nil
}

func (s *Scenario) validateDuration() error {
	if s.Duration%time.Millisecond != 0 {
		return field.Errorf("duration", "must be whole milliseconds")
	}
	return field.Between("duration", s.Duration, time.Second, maxDuration)
}

// validateSaturation keeps the backlog in the order of scheduled times, by which the checker finds a starved trigger.
func (s *Scenario) validateSaturation() error {
	for i, w := range s.Load {
		if s.Saturate && cmp.Or(w.Misfire, "ignore") != "ignore" {
			return field.Errorf(field.Join(field.Item("load", i), "misfire"), "must be ignore with saturate: another rule sheds the backlog")
		}
	}
	return nil
}

func (c Cluster) validate() error {
	return cmp.Or(
		field.Between("nodes", c.Nodes, 1, MaxNodes),
		field.Between("workers", c.Workers, 1, maxWorkers),
		field.Between("batch", c.Batch, 1, maxWorkers),
		field.OneOf("locking", c.Locking, SkipLocked, RowLock),
		field.Between("lease", c.Lease, 100*time.Millisecond, time.Hour),
		field.Between("misfire_threshold", c.MisfireThreshold, time.Millisecond, maxDuration),
	)
}
