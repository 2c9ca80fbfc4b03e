package config

import (
	"regexp"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
)

func notClustered(c *check) {
	s := c.storeKey("isClustered")
	if !c.usesJDBC() || s.isTrue() || c.Nodes == 1 && c.checkingIn() == 0 || !c.decided(s) {
		return
	}
	const consequence = "Nodes that share tables without it fire triggers twice, and each start takes over the running jobs of the others."
	switch fix := c.set(s, "true"); {
	case c.checkingIn() > 0:
		c.found(doctor.Error, s, fix, "Clustering is off, but clustered nodes are checking in under this scheduler's name. %s", consequence)
	case c.Nodes > 1:
		c.found(doctor.Error, s, fix, "Clustering is off on %d nodes. %s", c.Nodes, consequence)
	default:
		c.found(doctor.Warning, s, fix, "Clustering is off. %s If two never run at once, even during a deployment, give --nodes 1.", consequence)
	}
}

// clustered tells that the rules for a cluster apply. If that is not known, notClustered says so.
func (a *application) clustered() bool { return a.usesJDBC() && a.storeKey("isClustered").isTrue() }

func instanceID(c *check) {
	s := c.quartz(schedulerPrefix + "instanceId")
	if !c.clustered() || s.Value == "AUTO" || s.Value == "SYS_PROP" || c.Nodes == 1 {
		return
	}
	const consequence = "Nodes that share an id recover each other's running jobs when they start, and none notices when another dies."
	switch fix := c.set(s, "AUTO"); {
	case s.unknown(), s.External && s.Value != "":
		c.skip(doctor.Error, s, "It comes from a placeholder, and must differ on each node. If it does, give the placeholder the value AUTO with --env-file.")
	case !c.decided(s):
	case s.Value == "", s.Value == "NON_CLUSTERED":
		c.found(doctor.Error, s, fix, "Every node has the default id NON_CLUSTERED. %s", consequence)
	case strings.EqualFold(bare(s.Value), "AUTO"):
		c.found(doctor.Error, s, fix, "Only exactly AUTO generates an id%s, so every node has this text as its id. %s", syntaxHint(s.Value), consequence)
	case c.Nodes > 1:
		c.found(doctor.Error, s, fix, "All %d nodes have the same fixed id. %s", c.Nodes, consequence)
	default:
		c.found(doctor.Warning, s, fix, "The id is fixed, which is right only if each node has a file of its own. %s", consequence)
	}
}

func acquireLock(c *check) {
	if s := c.storeKey("acquireTriggersWithinLock"); c.clustered() && c.Nodes != 1 && !s.isTrue() && c.decided(s) {
		c.found(doctor.Warning, s, c.set(s, "true"),
			"A node acquires a single trigger without the lock, so two nodes can fire the same occurrence. A larger batch does not help, as one free thread still skips the lock.")
	}
}

var lockingRead = regexp.MustCompile(`(?i)\bFOR\s+(NO\s+KEY\s+)?UPDATE\b`)

func clusterLock(c *check) {
	if !c.clustered() {
		return
	}
	const consequence = "Nothing keeps the nodes apart, so they fire triggers twice."
	handler := c.quartz(lockPrefix + "class")
	if name := strings.TrimPrefix(handler.Value, jdbcPackage); name == "SimpleSemaphore" || name == "JTANonClusteredSemaphore" {
		c.found(doctor.Error, handler, remove(handler), "%s locks only within one process. %s", name, consequence)
	}
	statement := c.storeKey("selectWithLockSQL")
	if handler.Value != "" {
		statement = c.quartz(lockPrefix + "selectWithLockSQL")
	}
	if statement.Value == "" || !c.resolved(statement) || lockingRead.MatchString(statement.Value) {
		return
	}
	switch product := c.product(); {
	case c.Database != nil, product == postgres, product == mysql:
		c.found(doctor.Error, statement, remove(statement), "Without FOR UPDATE the statement locks nothing on this database, where UPDLOCK is only an alias. %s", consequence)
	default:
		c.skip(doctor.Error, statement, "It has no FOR UPDATE, and qbench cannot tell whether it locks on this database.")
	}
}
