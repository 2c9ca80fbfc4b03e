package database

import (
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/schema"
)

// rule has one of two checks. A check that returns an error is listed as unchecked, beside any findings.
type rule struct {
	id       string
	worst    doctor.Severity
	dialects []schema.Dialect
	server   func(*exam) ([]doctor.Finding, error)
	tables   func(*tableSet) ([]doctor.Finding, error)
}

var (
	everywhere = []schema.Dialect{schema.Postgres, schema.MySQL, schema.SQLite}
	onServers  = []schema.Dialect{schema.Postgres, schema.MySQL}
	onPostgres = []schema.Dialect{schema.Postgres}
	onMySQL    = []schema.Dialect{schema.MySQL}
)

// caseRule renames tables.
const caseRule = "table-case"

// Within one severity, fixes are listed and run in this order.
//
// Rules that need more than SELECT stop at a warning, so that such an account can still get a clean result.
var rules = []rule{
	{"no-tables", doctor.Error, everywhere, checkAnyTables, nil},
	{"table-missing", doctor.Error, everywhere, nil, checkMissingTables},
	{caseRule, doctor.Error, onServers, nil, withCatalog(checkCase)},
	{"table-storage", doctor.Error, onServers, nil, withCatalog(checkStorage)},
	{"column-missing", doctor.Error, everywhere, nil, withCatalog(checkMissingColumns)},
	{"column-extra", doctor.Error, onServers, nil, withCatalog(checkExtraColumns)},
	{"column-not-null", doctor.Error, onServers, nil, withCatalog(checkNulls)},
	{"column-enum", doctor.Error, onServers, nil, withCatalog(checkEnums)},
	{"column-time", doctor.Error, onServers, nil, withCatalog(checkTimes)},
	{"column-type", doctor.Error, onServers, nil, withCatalog(checkFlagsAndBlobs)},
	{"instance-name-width", doctor.Error, onServers, nil, withCatalog(checkInstanceName)},
	{"primary-key", doctor.Error, everywhere, nil, withCatalog(checkPrimaryKeys)},
	{"unique-key", doctor.Error, everywhere, nil, withCatalog(checkUniqueKeys)},
	{"collation", doctor.Warning, onMySQL, nil, withCatalog(checkCollation)},
	{"charset", doctor.Warning, onMySQL, nil, withCatalog(checkCharset)},
	// A key that is added first would stop the conversion of the two rules above.
	{"foreign-key", doctor.Warning, onServers, nil, withCatalog(checkForeignKeys)},
	{"job-data-size", doctor.Error, onMySQL, nil, checkDataSize},

	{"index-acquire", doctor.Warning, everywhere, nil, withCatalog(checkAcquireIndex)},
	{"index-missing", doctor.Warning, everywhere, nil, withCatalog(checkJobIndexes)},
	{"index-numeric", doctor.Warning, onPostgres, nil, checkNumericIndex},
	{"index-invalid", doctor.Warning, onServers, nil, withCatalog(checkInvalidIndexes)},
	{"index-redundant", doctor.Warning, everywhere, nil, withCatalog(checkRedundantIndexes)},
	{"query-plan", doctor.Warning, onServers, nil, checkPlans},

	{"durability", doctor.Error, onServers, withSettings(checkDurability), nil},
	{"isolation", doctor.Error, onServers, withSettings(checkIsolation), nil},
	{"lock-wait-limit", doctor.Warning, onServers, withSettings(checkLockWait), nil},
	{"idle-transaction-limit", doctor.Warning, onServers, withSettings(checkIdleTransactions), nil},
	{"sql-mode", doctor.Warning, onMySQL, withSettings(checkSQLMode), nil},
	{"read-only", doctor.Error, onServers, withSettings(checkReadOnly), nil},
	{"multi-writer", doctor.Warning, onMySQL, withSettings(checkWriters), nil},
	{"packet-size", doctor.Warning, onMySQL, checkPacketSize, nil},
	{"connection-limit", doctor.Error, onServers, checkConnections, nil},
	{"dead-rows", doctor.Warning, onServers, nil, checkDeadRows},
	{"old-snapshot", doctor.Warning, onServers, checkOldSnapshots, nil},

	{"trigger-overdue", doctor.Error, everywhere, nil, eachScheduler(checkOverdue)},
	{"trigger-stuck", doctor.Error, everywhere, nil, checkStuck},
	{"trigger-incomplete", doctor.Error, everywhere, nil, eachScheduler(checkIncomplete)},
	{"trigger-error", doctor.Error, everywhere, nil, eachScheduler(checkErrorState)},
	{"trigger-unreadable", doctor.Warning, everywhere, nil, eachScheduler(checkUnreadable)},
	{"fired-bloat", doctor.Warning, everywhere, nil, checkFiredBloat},
	{"fired-orphan", doctor.Error, everywhere, nil, checkOrphans},
	{"fire-long", doctor.Warning, everywhere, nil, checkLongFires},
	{"node-dead", doctor.Error, everywhere, nil, checkDeadNodes},
	{"node-skew", doctor.Error, onServers, nil, checkSkew},
	{"lock-holder", doctor.Warning, onServers, nil, checkLockHolders},
	{"group-paused", doctor.Warning, everywhere, nil, checkPausedGroups},
	{"burst", doctor.Warning, everywhere, nil, eachScheduler(checkBurst)},
	{"dst-skip", doctor.Warning, onServers, nil, eachScheduler(checkDST)},
}

// Rules lists what Examine checks.
func Rules() []doctor.Rule {
	return each(rules, func(r rule) doctor.Rule { return doctor.Rule{ID: r.id, Worst: r.worst} })
}
