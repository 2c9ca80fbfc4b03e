package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/quartzconfig"
)

func memoryStore(c *check) {
	chooser, wanted := c.quartz(storePrefix+"class"), txStoreClass
	if chooser.Value == "" && c.files.Boot() {
		chooser, wanted = c.spring(storeTypeKey), "jdbc"
	} else if c.springJDBC() {
		wanted = springStoreClass
	}
	fix, cause := c.set(chooser, wanted), "The job store is the in-memory one"
	if chooser.absent() {
		cause = "It is not set, so Spring Boot uses the in-memory job store"
	}
	switch {
	case c.store == foreignStore && isForeign(chooser.Value):
		c.skip(doctor.Error, chooser, "It names a class from outside Quartz, whose keys and behaviour are not known.")
	case c.store == undecidedStore && chooser.Value == "":
		c.skip(doctor.Error, chooser, "The files choose no job store. The default keeps jobs in memory, but code or another file may choose one.")
	case !c.resolved(chooser), c.store != inMemory:
	case c.hasJDBCKeys():
		c.found(doctor.Error, chooser, fix, "%s, which does not start with the JDBC keys that are set under %s*.", cause, storePrefix)
	case c.Nodes > 1:
		c.found(doctor.Error, chooser, fix, "%s, so each of the %d nodes fires every trigger, and a restart loses them.", cause, c.Nodes)
	default:
		c.found(doctor.Warning, chooser, fix, "%s, so a restart loses every job and trigger, and a second node would fire them all again.", cause)
	}
}

func dataSource(c *check) {
	switch class, kind := c.quartz(storePrefix+"class"), c.spring(storeTypeKey); {
	case c.store == txStore && c.springJDBC() && c.sourceKey().absent():
		c.found(doctor.Error, class, remove(class),
			"Since 2.5.7, Spring Boot leaves JobStoreTX in place of its own store and gives it no data source, so Quartz does not start.")
	case c.store == txStore:
		namesSource(c, c.storeKey("dataSource"))
	case c.store == cmtStore:
		namesSource(c, c.storeKey("dataSource"))
		namesSource(c, c.storeKey("nonManagedTXDataSource"))
	case c.store == springStore && c.files.Boot() && !c.springJDBC() && c.decided(kind):
		c.found(doctor.Error, kind, c.set(kind, "jdbc"), "Spring Boot gives its job store a data source only if this is jdbc, so Quartz does not start.")
	}
	for _, name := range c.sourceNames() {
		prefix := sourcesPrefix + name + "."
		switch url, driver := c.quartz(prefix+"URL"), c.quartz(prefix+"driver"); {
		case c.external(prefix):
		case url.absent():
			c.skip(doctor.Error, url, "Quartz does not start without it, but an application often adds the address in code.")
		case driver.Value == "" && c.decided(driver):
			c.found(doctor.Error, driver, "Set it to the JDBC driver's class.", "Quartz does not start with a data source that names no driver.")
		}
	}
}

func namesSource(c *check, s setting) {
	names := c.sourceNames()
	switch {
	case !c.resolved(s), slices.Contains(names, s.Value):
	case len(names) == 0 || !c.whole:
		c.skip(doctor.Error, s, "The files describe no data source for it. Quartz needs one, but code may supply it.")
	default:
		c.found(doctor.Error, s, c.set(s, names[0]), "It names none of the data sources under %s*, so Quartz cannot reach its tables.", sourcesPrefix)
	}
}

func dropsTables(c *check) {
	mode, script := c.spring(initializeKey), c.spring("spring.quartz.jdbc.schema")
	if mode.absent() || !c.resolved(mode) || !strings.EqualFold(mode.Value, "always") {
		return
	}
	switch kind := c.spring(storeTypeKey); {
	case !c.decided(kind), !c.springJDBC():
	case script.Value != "" && !strings.Contains(script.Value, "org/quartz/impl/jdbcjobstore/"):
		c.skip(doctor.Error, mode, "Every start runs your own script from "+script.name+", which is not read. It must drop nothing.")
	default:
		c.found(doctor.Error, mode, c.set(mode, "never"),
			"Every start of a node runs Quartz's own script, which begins by dropping the tables, with all jobs and triggers in them.")
	}
}

func delegate(c *check) {
	const standard, forPostgres = "StdJDBCDelegate", "PostgreSQLDelegate"
	s, product := c.storeKey("driverDelegateClass"), c.product()
	if c.Database != nil {
		product = products[string(c.Database.Dialect)]
	}
	name := strings.TrimPrefix(s.Value, jdbcPackage)
	switch {
	case !c.usesJDBC(), !c.resolved(s):
	case isForeign(s.Value):
		c.skip(doctor.Error, s, "It names a class from outside Quartz, which may or may not suit the database.")
	case name != "" && !slices.Contains(quartzconfig.Delegates(), name): // The rule on classes reports it.
	case product == "" && name == forPostgres:
		c.skip(doctor.Warning, s, "The files do not tell which database it is for; give --db.")
	case product == "":
		c.skip(doctor.Error, s, "The files do not tell which database it is for; give --db, or the URL's placeholders with --env-file.")
	case product != postgres && product != mysql:
		c.skip(doctor.Error, s, "The database is "+product+", which is unsupported: qbench knows PostgreSQL, MySQL and MariaDB.")
	case product == postgres:
		if name != forPostgres && name != "GaussDBDelegate" && c.decided(s) {
			c.found(doctor.Error, s, c.set(s, jdbcPackage+forPostgres),
				"The database is PostgreSQL, whose BYTEA job data needs %s. The default delegate fails on it, so nothing fires while the scheduler looks healthy.", forPostgres)
		}
	case name == "MSSQLDelegate", strings.HasPrefix(name, "oracle."):
		c.found(doctor.Error, s, c.set(s, jdbcPackage+standard), "The database is MySQL or MariaDB, which refuses the SQL that %s brings.", name)
	case name != "" && name != standard:
		c.found(doctor.Warning, s, c.set(s, jdbcPackage+standard), "The database is MySQL or MariaDB, and %s is written for another.", name)
	}
}

// spareConnections serve the scheduler's thread, the misfire handler and the check-in.
const spareConnections = 3

func poolSize(c *check) {
	if !c.usesJDBC() {
		return
	}
	pool, described := c.pool()
	if !described {
		c.skip(doctor.Warning, pool, "The files do not describe the job store's connection pool, so its size is not known.")
		return
	}
	size, ok := pool.number(defaultSize)
	if !c.decided(pool) || !ok {
		return
	}
	count := c.threadCount()
	springDefault := (c.files.Boot() || c.store == springStore) && !isForeign(c.quartz(threadsPrefix+"class").Value)
	if count.absent() && !springDefault {
		c.skip(doctor.Warning, count, "The files do not give the number of threads.")
		return
	}
	if threads, ok := count.number(defaultSize); c.decided(count) && ok && size < threads+spareConnections {
		c.found(doctor.Warning, pool, c.set(pool, strconv.Itoa(threads+spareConnections)),
			"The pool has %d connections for %d threads, and needs %d more than threads. Busy jobs can take them all; the check-in then waits, and peers take the node for dead.",
			size, threads, spareConnections)
	}
}
