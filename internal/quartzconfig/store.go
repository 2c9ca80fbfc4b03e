package quartzconfig

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	jdbcPackage = "org.quartz.impl.jdbcjobstore."
	txStore     = jdbcPackage + "JobStoreTX"
	cmtStore    = jdbcPackage + "JobStoreCMT"
	springStore = "org.springframework.scheduling.quartz.LocalDataSourceJobStore"
	memoryStore = "org.quartz.simpl.RAMJobStore"
	delegateKey = storePrefix + "driverDelegateClass"
)

// store describes the job store that the application runs.
type store struct {
	// managed is true for JobStoreCMT and Spring's subclass of it.
	managed bool
	// spring tells that Spring supplies the connections.
	spring bool
}

func (b *builder) chooseStore() store {
	class, kind := take(b.quartz, storePrefix+"class"), take(b.spring, bootPrefix+"jobstoretype")
	name, springJDBC := b.value(class), strings.EqualFold(b.value(kind), "jdbc")
	hasAny := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return b.quartz[storePrefix+key].State != Unset })
	}
	looksJDBC := hasAny("driverDelegateClass", "tablePrefix", "dataSource")
	fromSpring := store{managed: true, spring: true}
	b.run.Properties[storePrefix+"class"] = txStore
	switch files := strings.Join(b.files, ", "); {
	case class.State == Unset && b.RequireKeys() != nil:
		b.fail(b.RequireKeys())
	case kind.Value != "" && !springJDBC && !strings.EqualFold(kind.Value, "memory"):
		b.fail(fmt.Errorf("%s must be jdbc or memory%s", kind.Origin, quotesHint(kind)))
	case name == memoryStore, name == "" && kind.Value != "" && !springJDBC:
		b.fail(fmt.Errorf("%s chooses the in-memory job store, which has no database and no cluster to test", cmp.Or(class.Origin, kind.Origin)))
	case name == springStore, name == "" && springJDBC:
		b.notef("Spring's LocalDataSourceJobStore is replaced by JobStoreTX.")
		return fromSpring
	case name == "" && (looksJDBC || hasAny("isClustered")):
		b.notef("No job store is chosen, and the default in-memory one does not start with these keys; the application's code is assumed to give Spring a data source, and JobStoreTX is used.")
		return fromSpring
	case name == "":
		b.fail(b.withNotes(fmt.Sprintf("%s: the job store is the default in-memory one, which has no database and no cluster to test; set spring.quartz.job-store-type or %sclass", files, storePrefix)))
	case name == txStore && springJDBC && !hasAny("dataSource"):
		b.notef("%s names JobStoreTX without a data source, with which current Spring Boot does not start; an older one is assumed, which puts its own store in that place.", class.Origin)
		return fromSpring
	case name == txStore:
	case name == cmtStore:
		b.notef("JobStoreCMT is replaced by JobStoreTX.")
		return store{managed: true}
	case looksJDBC && !strings.HasPrefix(name, quartzPrefix):
		b.notef("%s names a class of the application, which is replaced by JobStoreTX.", class.Origin)
	default:
		b.fail(fmt.Errorf("%s must name JobStoreTX or JobStoreCMT in %s*, or Spring's LocalDataSourceJobStore%s", class.Origin, jdbcPackage, quotesHint(class)))
	}
	return store{}
}

// withNotes adds what the reader noticed, such as a misplaced key, which is often the cause.
func (c *Config) withNotes(problem string) error {
	const most = 5
	return errors.New(strings.Join(append([]string{problem}, c.notes[:min(most, len(c.notes))]...), "\n"))
}

// unmanage makes JobStoreTX treat its connections as JobStoreCMT treats those that its scheduler threads use.
func (b *builder) unmanage() {
	const containerOnly = "JobStoreCMT applies that only to the application's own transactions"
	b.leaveOut(take(b.quartz, storePrefix+"nonManagedTXDataSource"), ownDatabase)
	b.leaveOut(take(b.quartz, storePrefix+"dontSetAutoCommitFalse"), containerOnly)
	b.leaveOut(take(b.quartz, storePrefix+"txIsolationLevelSerializable"), containerOnly)
	if s := take(b.quartz, storePrefix+"dontSetNonManagedTXConnectionAutoCommitFalse"); s.State != Unset {
		b.quartz[storePrefix+"dontSetAutoCommitFalse"] = s
		b.notef("%s becomes dontSetAutoCommitFalse.", s.Origin)
	}
	if s := take(b.quartz, storePrefix+"txIsolationLevelReadCommitted"); strings.EqualFold(b.value(s), "true") {
		b.run.Pool.Isolation = "TRANSACTION_READ_COMMITTED"
		if b.run.Pool.Provider == HikariCP {
			b.run.Pool.Properties["transactionIsolation"] = b.run.Pool.Isolation
		}
		b.notef("%s becomes the pool's isolation level.", s.Origin)
	}
	if !strings.EqualFold(b.quartz[storePrefix+"isClustered"].Value, "true") {
		b.notef("%suseDBLocks is true, as the replaced store locks in the database even without clustering.", storePrefix)
		b.set(storePrefix+"useDBLocks", "true")
	}
}

var (
	delegates = strings.Fields(`StdJDBCDelegate PostgreSQLDelegate MSSQLDelegate HSQLDBDelegate DB2v6Delegate DB2v7Delegate
		DB2v8Delegate CUBRIDDelegate CacheDelegate GaussDBDelegate PointbaseDelegate SybaseDelegate WebLogicDelegate
		oracle.OracleDelegate oracle.weblogic.WebLogicOracleDelegate`)
	lockHandlers = []string{"StdRowLockSemaphore", "UpdateLockRowSemaphore", "SimpleSemaphore"}
)

// checkClasses leaves only classes of Quartz itself among the keys that the run keeps.
func (b *builder) checkClasses() {
	if s, foreign := b.takeForeign(delegateKey, jdbcPackage, delegates); foreign {
		delegate := "StdJDBCDelegate"
		if strings.Contains(strings.ToLower(s.Value), "postgres") || b.mentionsPostgres() {
			delegate = "PostgreSQLDelegate"
		}
		b.set(delegateKey, jdbcPackage+delegate)
		b.notef("%s names a class of the application, which is replaced by %s.", s.Origin, delegate)
	}

	const lockPrefix = storePrefix + "lockHandler."
	if b.quartz[lockPrefix+"class"].Value == jdbcPackage+"JTANonClusteredSemaphore" {
		b.leaveOutAll(b.quartz, lockPrefix, noNetwork)
	} else if s, foreign := b.takeForeign(lockPrefix+"class", jdbcPackage, lockHandlers); foreign {
		b.leaveOutAll(b.quartz, lockPrefix, ownCode)
		b.notef("%s names a class of the application, which is replaced by Quartz's own locks.", s.Origin)
	}

	if s, foreign := b.takeForeign(threadsPrefix+"class", "org.quartz.simpl.", []string{"SimpleThreadPool", "ZeroSizeThreadPool"}); foreign {
		count := take(b.quartz, threadsPrefix+"threadCount")
		b.leaveOutAll(b.quartz, threadsPrefix, ownCode)
		b.notef("%s names a class of the application, which is replaced by SimpleThreadPool.", s.Origin)
		b.quartz[threadsPrefix+"threadCount"] = count
		b.assume(threadsPrefix+"threadCount", "10", "the usual size")
	}
}

// takeForeign removes a key that names a class from outside Quartz.
func (b *builder) takeForeign(key, pkg string, allowed []string) (Setting, bool) {
	s := b.quartz[key]
	name, inPackage := strings.CutPrefix(b.value(s), pkg)
	if s.Value == "" || inPackage && slices.Contains(allowed, name) {
		return s, false
	}
	if strings.HasPrefix(s.Value, quartzPrefix) || !className.MatchString(s.Value) {
		b.fail(fmt.Errorf("%s names no class that Quartz has for this%s, so Quartz would not start; it has %s in %s*", s.Origin, quotesHint(s), strings.Join(allowed[:2], " and "), pkg))
	}
	return take(b.quartz, key), true
}

var className = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_$]*)+$`)

func (b *builder) mentionsPostgres() bool {
	for _, settings := range []map[string]Setting{b.quartz, b.spring} {
		for _, s := range settings {
			if DatabaseOf(s.Value) == "postgresql" {
				return true
			}
		}
	}
	return false
}

func (b *builder) leaveOutAll(settings map[string]Setting, prefix, reason string) {
	for _, name := range under(settings, prefix) {
		b.leaveOut(take(settings, prefix+name), reason)
	}
}
