// Package config judges a Quartz configuration, alone or against its database. It connects to nothing, and repeats
// no value of the files but numbers and plain names, so that a finding holds no secret.
package config

import (
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/quartzconfig"
)

// Options is what is known besides the files.
type Options struct {
	// Nodes is how many nodes run with this configuration, or 0 if that is not known.
	Nodes int
	// Database is nil if none was examined.
	Database *doctor.Database
	// OnePrefix tells that Database lists only the tables that the user asked for.
	OnePrefix bool
}

var rules = []struct {
	id    string
	worst doctor.Severity
	check func(*check)
}{
	{"config-memory-store", doctor.Error, memoryStore},
	{"config-data-source", doctor.Error, dataSource},
	{"config-class", doctor.Error, classes},
	{"config-unknown-key", doctor.Error, unknownKeys},
	{"config-value", doctor.Error, values},
	{"config-boolean", doctor.Warning, booleans},
	{"config-ignored-key", doctor.Warning, ignoredKeys},
	{"config-misplaced-key", doctor.Warning, misplacedKeys},
	{"config-profile", doctor.Warning, profiles},
	{"config-drops-tables", doctor.Error, dropsTables},
	{"config-delegate", doctor.Error, delegate},
	{"config-not-clustered", doctor.Error, notClustered},
	{"config-instance-id", doctor.Error, instanceID},
	{"config-acquire-lock", doctor.Warning, acquireLock},
	{"config-cluster-lock", doctor.Error, clusterLock},
	{"config-pool-size", doctor.Warning, poolSize},
	{"config-other-database", doctor.Warning, otherDatabase},
	{"config-prefix", doctor.Error, tablePrefix},
	{"config-scheduler-name", doctor.Warning, schedulerName},
}

// Rules lists the rules.
func Rules() (list []doctor.Rule) {
	for _, rule := range rules {
		list = append(list, doctor.Rule{ID: rule.id, Worst: rule.worst})
	}
	return list
}

// Examine applies every rule. It fails if nothing in the files is about Quartz.
func Examine(files *quartzconfig.Config, options Options) (doctor.Report, error) {
	if err := files.RequireKeys(); err != nil && len(files.Misplaced()) == 0 {
		return doctor.Report{}, err
	}
	report := doctor.Report{Notes: files.Notes()}
	app := describe(files, options)
	for _, rule := range rules {
		rule.check(&check{application: app, rule: doctor.Rule{ID: rule.id, Worst: rule.worst}, report: &report})
	}
	return report, nil
}

// PoolSize returns how many connections the job store of one node may open, or 0 if the files do not tell.
func PoolSize(files *quartzconfig.Config) int {
	app := describe(files, Options{})
	pool, described := app.pool()
	if size, ok := pool.number(defaultSize); ok && described && app.usesJDBC() && (app.whole || !pool.absent()) {
		return max(size, 0)
	}
	return 0
}

// TablePrefix returns the tablePrefix that the files give, or "" if a placeholder hides it or it is no name.
func TablePrefix(files *quartzconfig.Config) string {
	app := describe(files, Options{})
	if s := app.storeKey("tablePrefix"); s.unknown() || notAName.MatchString(s.Value) {
		return ""
	}
	return app.prefix()
}
