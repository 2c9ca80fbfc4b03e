package quartz

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/internal/faketime"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// Name is the engine's name on the command line and in results.
const Name = "quartz"

const (
	clusteredKey = "org.quartz.jobStore.isClustered"
	checkinKey   = "org.quartz.jobStore.clusterCheckinInterval"
	lockKey      = "org.quartz.jobStore.acquireTriggersWithinLock"
	misfireKey   = "org.quartz.jobStore.misfireThreshold"
	delegateKey  = "org.quartz.jobStore.driverDelegateClass"
	textDataKey  = "org.quartz.jobStore.useProperties"
	threadsKey   = "org.quartz.threadPool.threadCount"
	nameKey      = "org.quartz.scheduler.instanceName"
	idKey        = "org.quartz.scheduler.instanceId"
	batchKey     = "org.quartz.scheduler.batchTriggerAcquisitionMaxCount"
	windowKey    = "org.quartz.scheduler.batchTriggerAcquisitionFireAheadTimeWindow"
	retryKey     = "org.quartz.scheduler.dbFailureRetryInterval"

	// headStart is how long before a trigger is due Quartz stops waiting for it.
	headStart = 2 * time.Millisecond
	// slowness brings the busiest steady built-in to 60 fires a second, which Quartz's defaults carry on two cores.
	slowness = 20
)

// numberDefaults are Quartz's own, for the numbers that a run depends on. Its thread count has none.
var numberDefaults = map[string]string{threadsKey: "", checkinKey: "7500", misfireKey: "60000", batchKey: "1", windowKey: "0", retryKey: "15000"}

// leastNumbers has those of them that may not be 0.
var leastNumbers = map[string]int{threadsKey: 1, misfireKey: 1}

// Engine is an installed Quartz with its configuration.
type Engine struct {
	install *Install
	config  quartzconfig.Run
	// ownConfig is set if the configuration is the user's.
	ownConfig bool
	numbers   map[string]int
}

// New configures Quartz from the user's files, or with nil, as it ships plus clustering.
func New(install *Install, files *quartzconfig.Config) (*Engine, error) {
	e := &Engine{install: install, ownConfig: files != nil, numbers: map[string]int{}, config: quartzconfig.Run{
		Properties: map[string]string{clusteredKey: "true", idKey: "AUTO", threadsKey: "10"},
		Pool:       quartzconfig.Pool{Provider: quartzconfig.C3P0, Size: 10},
	}}
	if e.ownConfig {
		var err error
		if e.config, err = files.ForRun(); err != nil {
			return nil, err
		}
		if !e.flag(textDataKey) {
			e.config.Notes = append(e.config.Notes, textDataKey+" is true in the run, because qbench stores job data as text.")
		}
		e.config.Notes = append(e.config.Notes, "The scheduler's name in the run is qbench's own.")
	}
	for _, key := range slices.Sorted(maps.Keys(numberDefaults)) {
		text, given := e.config.Properties[key]
		// Only the scheduler's own keys have a default for no text.
		if !given || text == "" && strings.HasPrefix(key, "org.quartz.scheduler.") {
			text = numberDefaults[key]
		}
		number, err := strconv.Atoi(text)
		if least := leastNumbers[key]; err != nil || number < least {
			return nil, fmt.Errorf("the configuration must set %s to a whole number of %d or more, or Quartz does not start", key, least)
		}
		e.numbers[key] = number
	}
	if e.config.Pool.Provider == quartzconfig.HikariCP {
		return e, install.require("com.zaxxer.hikari.HikariDataSource", "libhikaricp-java")
	}
	return e, install.require("com.mchange.v2.c3p0.ComboPooledDataSource", "libc3p0-java")
}

func (e *Engine) flag(key string) bool { return strings.EqualFold(e.config.Properties[key], "true") }

func (e *Engine) millis(key string) time.Duration {
	return time.Duration(e.numbers[key]) * time.Millisecond
}

// Profile gives the configuration as a scenario's defaults. The lease is the longest time that Quartz takes
// to notice a failure: a check-in interval and the margin, and then up to another interval until a peer looks.
func (e *Engine) Profile() scenarios.Engine {
	cluster := scenarios.DefaultCluster()
	cluster.Workers, cluster.Batch = e.numbers[threadsKey], e.numbers[batchKey]
	cluster.Lease, cluster.MisfireThreshold = 2*e.millis(checkinKey)+engine.JavaSlack, e.millis(misfireKey)
	if e.flag(lockKey) {
		cluster.Locking = scenarios.RowLock
	}
	refuses := map[chaos.Kind]string{
		"lost-commit": "finds a transaction by its text, which Quartz's drivers do not repeat",
		"plant":       "expects repairs that Quartz does not promise",
	}
	if _, err := faketime.Find(); err != nil {
		refuses["skew"] = err.Error()
	}
	return scenarios.Engine{
		Name: Name, Cluster: cluster, Slowness: slowness, NoTransactions: true, Refuses: refuses,
		MoreDefaults: []string{"acquire-race", "stale-claim"},
	}
}

// scenarioProperties returns what a scenario's cluster means to Quartz.
func scenarioProperties(c scenarios.Cluster) map[string]string {
	return map[string]string{
		threadsKey: strconv.Itoa(c.Workers), batchKey: strconv.Itoa(c.Batch), lockKey: strconv.FormatBool(c.Locking == scenarios.RowLock),
		checkinKey: strconv.FormatInt((c.Lease-engine.JavaSlack).Milliseconds()/2, 10), misfireKey: strconv.FormatInt(c.MisfireThreshold.Milliseconds(), 10),
	}
}

// properties returns those that do not depend on the database or the node.
func (e *Engine) properties(c scenarios.Cluster) map[string]string {
	properties := maps.Clone(e.config.Properties)
	maps.Copy(properties, scenarioProperties(c))
	properties[textDataKey] = "true"
	delete(properties, nameKey)
	return properties
}

// Describe tells the checker and the reader how Quartz behaves in a scenario, or says why it cannot run it.
func (e *Engine) Describe(s *scenarios.Scenario, record *journal.Record) error {
	if s.Cluster.Lease < engine.JavaSlack+2*time.Millisecond {
		return errors.New("cluster.lease must be above 7.5s for Quartz, which adds that much to two check-in intervals")
	}
	record.EarlyAllowance, record.WritesCompletions = headStart+e.millis(windowKey), true
	record.Habits = journal.Habits{
		OwnClock: true, RetryPause: e.millis(retryKey), KeepsCompleted: true, LeavesAcquired: true, RecoveryIsOptIn: true,
	}
	record.Advice = e.advice(s)
	record.Notes = append(record.Notes, e.config.Notes...)

	configured, properties := scenarioProperties(e.Profile().Cluster), e.properties(s.Cluster)
	settings := []result.Setting{
		{Name: "quartz", Value: e.install.Version + ", from " + e.install.Origin}, {Name: "java", Value: e.install.JavaVersion},
		{Name: "pool", Value: fmt.Sprintf("%s, %d connections", e.config.Pool.Provider, e.config.Pool.Size)},
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		settings = append(settings, result.Setting{Name: key, Value: properties[key]})
		if was, settable := configured[key]; e.ownConfig && settable && was != properties[key] {
			record.Notes = append(record.Notes, fmt.Sprintf("The scenario sets %s to %s, in place of %s.", key, properties[key], was))
		}
	}
	record.Environment.Settings = append(record.Environment.Settings, settings...)
	return nil
}

func (e *Engine) advice(s *scenarios.Scenario) journal.Advice {
	advice := journal.Advice{
		TakenForDead: "Quartz recovered a node that was alive. It compares check-ins across the nodes' own clocks, and a check-in " +
			"waits for the same pool as the jobs: keep the clocks within a second, and leave the pool room.",
		Early: "Quartz goes by each node's own clock, so a node that runs ahead fires early. No setting prevents that: keep the clocks synchronized.",
		Overlapped: "Quartz can start a non-concurrent job that is still running when the job has several triggers, a recovery among them: " +
			"a node that releases one also unblocks it. It also never cancels a job whose node was taken for dead.",
	}
	switch {
	case s.Cluster.Nodes > 1 && !e.flag(clusteredKey):
		advice.StartedTwice = "The nodes share their tables without clustering. Set " + clusteredKey + "=true."
		advice.TakenForDead = advice.StartedTwice
	case s.Cluster.Nodes > 1 && e.config.Properties[idKey] != "AUTO":
		advice.TakenForDead = "The nodes share one instance id, so each that starts recovers the jobs of the others. Set " + idKey + "=AUTO."
	}
	if advice.StartedTwice == "" && s.Cluster.Locking != scenarios.RowLock {
		advice.StartedTwice = "Quartz acquires a single trigger without a lock, so two nodes can fire the same occurrence. Set " + lockKey +
			"=true, which --set cluster.locking=row-lock tries."
	}
	return advice
}
