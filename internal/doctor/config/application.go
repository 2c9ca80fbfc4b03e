package config

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/qbench/qbench/internal/quartzconfig"
)

const (
	quartzPrefix    = "org.quartz."
	schedulerPrefix = quartzPrefix + "scheduler."
	threadsPrefix   = quartzPrefix + "threadPool."
	storePrefix     = quartzPrefix + "jobStore."
	lockPrefix      = storePrefix + "lockHandler."
	sourcesPrefix   = quartzPrefix + "dataSource."

	storeTypeKey  = "spring.quartz.job-store-type"
	initializeKey = "spring.quartz.jdbc.initialize-schema"
	springPoolKey = "spring.datasource.hikari.maximum-pool-size"

	jdbcPackage      = "org.quartz.impl.jdbcjobstore."
	txStoreClass     = jdbcPackage + "JobStoreTX"
	cmtStoreClass    = jdbcPackage + "JobStoreCMT"
	memoryStoreClass = "org.quartz.simpl.RAMJobStore"
	springStoreClass = "org.springframework.scheduling.quartz.LocalDataSourceJobStore"
	simplePoolClass  = "org.quartz.simpl.SimpleThreadPool"

	// defaultSize is Spring's number of threads, and the size of each kind of connection pool.
	defaultSize = 10
)

type storeKind int

const (
	// undecidedStore is one that the files do not choose, or choose by a placeholder without a value.
	undecidedStore storeKind = iota
	inMemory
	txStore
	cmtStore
	springStore
	// foreignStore is a class that qbench does not know.
	foreignStore
)

// application is what the files say of the scheduler as a whole.
type application struct {
	Options
	files *quartzconfig.Config
	store storeKind
	// whole tells that the files choose the store and its connections, so a key that they lack has its default.
	whole bool
}

func describe(files *quartzconfig.Config, options Options) *application {
	a := &application{Options: options, files: files}
	a.store = a.chooseStore()
	a.whole = a.store != undecidedStore && !files.LacksFiles() &&
		(files.Boot() || a.store == inMemory || a.store == springStore || len(a.sourceNames()) > 0)
	return a
}

func (a *application) quartz(key string) setting { return setting{a.files.Quartz(key), key} }
func (a *application) spring(key string) setting { return setting{a.files.Spring(key), key} }
func (a *application) storeKey(name string) setting {
	return setting{a.files.Setter(storePrefix, name), storePrefix + name}
}

func (a *application) threadCount() setting {
	return setting{a.files.Setter(threadsPrefix, "threadCount"), threadsPrefix + "threadCount"}
}

func (a *application) springJDBC() bool {
	return strings.EqualFold(a.spring(storeTypeKey).Value, "jdbc")
}

func (a *application) chooseStore() storeKind {
	class, kind := a.quartz(storePrefix+"class"), a.spring(storeTypeKey)
	known := map[string]storeKind{memoryStoreClass: inMemory, txStoreClass: txStore, cmtStoreClass: cmtStore, springStoreClass: springStore}
	switch {
	case class.unknown():
		return undecidedStore
	case class.Value != "":
		return cmp.Or(known[class.Value], foreignStore)
	case a.springJDBC():
		return springStore
	case strings.EqualFold(kind.Value, "memory"):
		return inMemory
	case kind.absent() && a.files.Boot() && !a.springURL().absent() && !a.files.LacksFiles():
		return inMemory
	}
	return undecidedStore
}

// hasJDBCKeys tells that the files set something that only a JDBC store has.
func (a *application) hasJDBCKeys() bool {
	for name := range jdbcStoreKeys {
		if _, shared := memoryStoreKeys[name]; !shared && !a.storeKey(name).absent() {
			return true
		}
	}
	return false
}

// usesJDBC tells that the store is, or is meant to be, one of Quartz's JDBC stores.
func (a *application) usesJDBC() bool {
	if a.store == undecidedStore || a.store == foreignStore {
		return a.hasJDBCKeys()
	}
	return a.store != inMemory
}

// sourceNames lists the data sources under org.quartz.dataSource.
func (a *application) sourceNames() []string { return a.groups(sourcesPrefix) }

// groups lists each NAME of the keys prefix.NAME.*.
func (a *application) groups(prefix string) (names []string) {
	for _, key := range a.files.QuartzNames(prefix) {
		if name, _, found := strings.Cut(key, "."); found && (len(names) == 0 || names[len(names)-1] != name) {
			names = append(names, name)
		}
	}
	return names
}

// sourceKey names the data source of the scheduler's own threads.
func (a *application) sourceKey() setting {
	if a.store == cmtStore {
		return a.storeKey("nonManagedTXDataSource")
	}
	return a.storeKey("dataSource")
}

// ownSource returns the prefix of the keys of the store's data source, or "" if it is not one that Quartz's keys describe.
func (a *application) ownSource() string {
	prefix := sourcesPrefix + a.sourceKey().Value + "."
	if a.store == springStore || len(a.files.QuartzNames(prefix)) == 0 {
		return ""
	}
	return prefix
}

// external tells that the data source with this prefix comes from JNDI or from a class of the application.
func (a *application) external(prefix string) bool {
	return !a.quartz(prefix+"jndiURL").absent() || !a.quartz(prefix+"connectionProvider.class").absent()
}

func firstSet(settings ...setting) setting {
	for _, s := range settings {
		if !s.absent() {
			return s
		}
	}
	return settings[0]
}

func (a *application) springURL() setting {
	return firstSet(a.spring("spring.datasource.url"), a.spring("spring.datasource.hikari.jdbc-url"))
}

// address returns the keys that say where the store's connections go.
func (a *application) address() (url, driver setting) {
	if prefix := a.ownSource(); prefix != "" {
		return a.quartz(prefix + "URL"), a.quartz(prefix + "driver")
	}
	if a.store != springStore && a.sourceKey().Value != "" && !a.springJDBC() {
		return setting{}, setting{}
	}
	return a.springURL(), a.spring("spring.datasource.driver-class-name")
}

const postgres, mysql = "PostgreSQL", "MySQL"

var (
	products    = map[string]string{"postgresql": postgres, "postgres": postgres, "mysql": mysql, "mariadb": mysql, "sqlite": "sqlite"}
	driverName  = regexp.MustCompile(`^(?:org|com)\.(postgresql|mysql|mariadb)\.`)
	subprotocol = regexp.MustCompile(`^jdbc:([a-z][a-z0-9]{1,15}):`)
)

// product names the kind of database that the files are for, or is empty. MySQL includes MariaDB.
func (a *application) product() string {
	url, driver := a.address()
	if name := quartzconfig.DatabaseOf(url.Value); name != "" {
		return products[name]
	}
	if match := driverName.FindStringSubmatch(driver.Value); match != nil {
		return products[match[1]]
	}
	if match := subprotocol.FindStringSubmatch(url.Value); match != nil {
		return match[1]
	}
	return ""
}

// pool returns the key that sizes the store's connection pool. It is false if the files do not describe that pool.
func (a *application) pool() (setting, bool) {
	if prefix := a.ownSource(); prefix != "" {
		size := a.quartz(prefix + "maxConnections")
		// The pool's own key is applied last.
		if own := firstSet(a.quartz(prefix+"maxPoolSize"), a.quartz(prefix+"maximumPoolSize")); !own.absent() {
			size = own
		}
		return size, !a.external(prefix) || !size.absent()
	}
	size, kind := a.spring(springPoolKey), a.spring("spring.datasource.type")
	if !a.springJDBC() && a.store != springStore {
		return a.sourceKey(), false
	}
	hikari := (kind.absent() || strings.HasSuffix(kind.Value, ".HikariDataSource")) && a.spring("spring.datasource.jndi-name").absent()
	return size, hikari && (!size.absent() || !a.springURL().absent())
}
