package config

import (
	"maps"
	"slices"
	"strings"
)

// valueType is how Quartz reads a key's text.
type valueType int

const (
	text valueType = iota
	boolean
	int32Value
	int64Value
)

// keySet holds the names that one class takes.
type keySet map[string]valueType

func keys(kind valueType, names string) keySet {
	set := keySet{}
	for name := range strings.FieldsSeq(names) {
		set[name] = kind
	}
	return set
}

func union(sets ...keySet) keySet {
	all := keySet{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// The keys of Quartz 2.3 to 2.5, and of the pools that they ship with.
var (
	schedulerKeys = union(
		keys(text, `instanceName instanceId instanceIdGenerator.class threadName userTransactionURL classLoadHelper.class
			jobFactory.class jmx.objectName jmx.proxy.class rmi.registryHost rmi.createRegistry rmi.bindName`),
		keys(boolean, `makeSchedulerThreadDaemon threadsInheritContextClassLoaderOfInitializer interruptJobsOnShutdown
			interruptJobsOnShutdownWithWait wrapJobExecutionInUserTransaction jmx.export jmx.proxy rmi.export rmi.proxy`),
		keys(int32Value, `batchTriggerAcquisitionMaxCount rmi.registryPort rmi.serverPort`),
		keys(int64Value, `idleWaitTime dbFailureRetryInterval batchTriggerAcquisitionFireAheadTimeWindow`))

	threadPoolKeys = union(
		keys(text, `class threadNamePrefix instanceId instanceName`),
		keys(boolean, `makeThreadsDaemons threadsInheritContextClassLoaderOfInitializingThread threadsInheritGroupOfInitializingThread`),
		keys(int32Value, `threadCount threadPriority`))

	memoryStoreKeys = union(keys(text, `class instanceId instanceName`), keys(int32Value, `threadPoolSize`), keys(int64Value, `misfireThreshold`))
	jdbcStoreKeys   = union(memoryStoreKeys,
		keys(text, `dataSource tablePrefix driverDelegateClass driverDelegateInitString selectWithLockSQL`),
		keys(boolean, `useProperties isClustered useDBLocks lockOnInsert dontSetAutoCommitFalse txIsolationLevelSerializable
			acquireTriggersWithinLock makeThreadsDaemons threadsInheritInitializersClassLoadContext doubleCheckLockMisfireHandler
			useEnhancedStatements`),
		keys(int32Value, `maxMisfiresToHandleAtATime`),
		keys(int64Value, `clusterCheckinInterval dbRetryInterval`))
	managedStoreKeys = union(jdbcStoreKeys,
		keys(text, `nonManagedTXDataSource`), keys(boolean, `dontSetNonManagedTXConnectionAutoCommitFalse txIsolationLevelReadCommitted`))

	sourceKeys = union(keys(text, `provider driver URL user password validationQuery`), keys(int32Value, `maxConnections`))
	c3p0Keys   = union(sourceKeys,
		keys(text, `automaticTestTable connectionCustomizerClassName connectionTesterClassName contextClassLoaderSource dataSourceName
			description driverClass factoryClassLocation identityToken jdbcUrl overrideDefaultPassword overrideDefaultUser
			preferredTestQuery userOverridesAsString`),
		keys(boolean, `validateOnCheckout autoCommitOnClose breakAfterAcquireFailure debugUnreturnedConnectionStackTraces
			forceIgnoreUnresolvedTransactions forceSynchronousCheckins forceUseNamedDriverClass privilegeSpawnedThreads
			testConnectionOnCheckin testConnectionOnCheckout usesTraditionalReflectiveProxies`),
		keys(int32Value, `maxCachedStatementsPerConnection idleConnectionValidationSeconds acquireIncrement acquireRetryAttempts
			acquireRetryDelay checkoutTimeout idleConnectionTestPeriod initialPoolSize loginTimeout maxAdministrativeTaskTime
			maxConnectionAge maxIdleTime maxIdleTimeExcessConnections maxPoolSize maxStatements maxStatementsPerConnection minPoolSize
			numHelperThreads propertyCycle statementCacheNumDeferredCloseThreads unreturnedConnectionTimeout`))
	hikariKeys = union(sourceKeys,
		keys(text, `catalog connectionInitSql connectionTestQuery dataSourceClassName dataSourceJNDI driverClassName
			exceptionOverrideClassName jdbcUrl poolName schema transactionIsolation username`),
		keys(boolean, `allowPoolSuspension autoCommit initializationFailFast isolateInternalQueries jdbc4ConnectionTest readOnly registerMbeans`),
		keys(int32Value, `loginTimeout maximumPoolSize minimumIdle`),
		keys(int64Value, `connectionTimeout idleTimeout initializationFailTimeout keepaliveTime leakDetectionThreshold maxLifetime validationTimeout`))
)

// readByName are the keys that have no setter, so that their first letter cannot be a capital.
var readByName = strings.Fields(`class provider driver validationQuery maxConnections validateOnCheckout
	maxCachedStatementsPerConnection idleConnectionValidationSeconds`)

// group is the keys under one prefix, of a class whose keys are known.
type group struct {
	prefix string
	// owner names the class in a message.
	owner string
	keys  keySet
	// setters tells that Quartz calls a setter for each key, and so refuses one that has none.
	setters bool
}

// keyGroups leaves out what a class of the application reads.
func (a *application) keyGroups() []group {
	groups := []group{{schedulerPrefix, "the scheduler", schedulerKeys, false}}
	if class := a.quartz(threadsPrefix + "class").Value; class == "" || class == simplePoolClass {
		groups = append(groups, group{threadsPrefix, "SimpleThreadPool", threadPoolKeys, true})
	}
	switch {
	case a.store == foreignStore:
	case a.store == txStore && !a.springJDBC():
		groups = append(groups, group{storePrefix, "JobStoreTX", jdbcStoreKeys, true})
	default:
		// The rule on the in-memory store reports its JDBC keys, as one finding.
		groups = append(groups, group{storePrefix, "the job store", managedStoreKeys, true})
	}
	for _, name := range a.sourceNames() {
		prefix := sourcesPrefix + name + "."
		switch provider := a.quartz(prefix + "provider"); {
		case a.external(prefix):
		case provider.unknown():
			groups = append(groups, group{prefix, "the pool", union(c3p0Keys, hikariKeys), true})
		case provider.Value == "hikaricp":
			groups = append(groups, group{prefix, "HikariCP", hikariKeys, true})
		default:
			groups = append(groups, group{prefix, "c3p0", c3p0Keys, true})
		}
	}
	return groups
}

// member is a key of the files within its group.
type member struct {
	setting
	group
	// short is the name after the prefix, as the group spells it if it is known.
	short string
	kind  valueType
	known bool
}

// members returns each key of the files that belongs to a group.
func (a *application) members() (all []member) {
	for _, g := range a.keyGroups() {
		for _, name := range a.files.QuartzNames(g.prefix) {
			if name == "" || strings.HasPrefix(g.prefix+name, lockPrefix) {
				continue
			}
			m := member{setting: a.quartz(g.prefix + name), group: g, short: name}
			lower := strings.ToLower(name[:1]) + name[1:]
			if _, known := g.keys[lower]; known && g.setters && !slices.Contains(readByName, lower) {
				m.short = lower
			}
			m.kind, m.known = g.keys[m.short]
			all = append(all, m)
		}
	}
	return all
}
