package quartzconfig

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The pools that Quartz has, as its provider key names them.
const (
	HikariCP = "hikaricp"
	C3P0     = "c3p0"
)

const (
	springPoolPrefix = "spring.datasource."
	hikariPrefix     = springPoolPrefix + "hikari."
	defaultPoolSize  = 10
)

// Pool describes the job store's connections, without their address, driver or credentials.
type Pool struct {
	// Provider is HikariCP or C3P0.
	Provider string
	Size     int
	// Isolation is the name of a java.sql.Connection constant, or empty for the server's default.
	Isolation string
	// ConnectTimeout and SocketTimeout are options of the JDBC driver. They are 0 if they are unset or unlimited.
	ConnectTimeout, SocketTimeout time.Duration
	// Properties goes under org.quartz.dataSource.NAME as it is. It holds the pool's own time-outs and other keys,
	// and repeats Provider, Size and, for HikariCP, Isolation. c3p0 has no key for isolation.
	Properties map[string]string
}

func (b *builder) choosePool(store store) {
	p := &b.run.Pool
	p.Provider, p.Size, p.Properties = HikariCP, defaultPoolSize, map[string]string{}
	source := b.quartz[storePrefix+"dataSource"]
	if own := b.quartz[storePrefix+"nonManagedTXDataSource"]; store.managed && own.State != Unset {
		source = own
	}
	if len(under(b.quartz, poolsPrefix)) > 0 && !store.spring {
		b.fail(source.known())
	}
	prefix := poolsPrefix + source.Value + "."
	described := len(under(b.quartz, prefix)) > 0
	switch hasSpringPool := len(under(b.spring, springPoolPrefix)) > 0; {
	case described && (!store.spring || !b.boot && !hasSpringPool):
		b.quartzPool(prefix)
	case !store.spring && len(under(b.quartz, poolsPrefix)) > 0:
		b.fail(fmt.Errorf("%s: %sdataSource names none of the data sources under %s*, so Quartz would not start", cmp.Or(source.File, b.files[0]), storePrefix, poolsPrefix))
	case hasSpringPool || b.boot:
		b.springPool()
	default:
		b.notef("The files describe no connection pool; HikariCP with %d connections is assumed.", p.Size)
	}
	b.leaveOutAll(b.spring, springPoolPrefix, unusedPool)

	p.Isolation = strings.ToUpper(p.Properties["transactionIsolation"]) // HikariCP takes it in either case.
	p.Properties["provider"], p.Properties["maxConnections"] = p.Provider, strconv.Itoa(p.Size)
}

var (
	// addressKeys are the spellings that Quartz accepts, by provider.
	addressKeys = map[string][]string{
		HikariCP: {"uRL", "driver", "user", "password", "jdbcUrl", "driverClassName", "username"},
		C3P0:     {"uRL", "driver", "user", "password", "jdbcUrl", "driverClass"},
	}
	addressKey  = regexp.MustCompile(`(?i)^((jdbc)?url|driver(class(name)?)?|user(name)?|password)$`)
	sizeKeys    = map[string]string{HikariCP: "maximumPoolSize", C3P0: "maxPoolSize"}
	outsideKey  = regexp.MustCompile(`(?i)class|factory|jndi|mbean|user|^(catalog|schema|automaticTestTable)$`)
	plainValue  = regexp.MustCompile(`^[\w -]*$`)
	testQuery   = regexp.MustCompile(`(?is)^(/\* ping \*/\s*)?(select|values|show)\b[^;]*;?$`)
	sessionSQL  = regexp.MustCompile(`(?i)^(\s*set\s[^;]*;?)+$`)
	reachingSQL = regexp.MustCompile(`(?i)search_path|schema|global|persist|role|authorization|password`)
)

// quartzPool reads org.quartz.dataSource.NAME.*.
func (b *builder) quartzPool(prefix string) {
	p := &b.run.Pool
	b.readURL(b.quartz[prefix+"URL"])
	b.setSize(take(b.quartz, prefix+"maxConnections"))
	if external := cmp.Or(b.quartz[prefix+"connectionProvider.class"], b.quartz[prefix+"jndiURL"]); external.State != Unset {
		b.notef("%s is not followed; HikariCP with %d connections is assumed in place of that pool.", external.Origin, p.Size)
		b.leaveOutAll(b.quartz, prefix, ownDatabase)
		return
	}
	if provider := take(b.quartz, prefix+"provider"); b.value(provider) != HikariCP {
		p.Provider = C3P0
		if provider.Value != "" && provider.Value != C3P0 {
			b.notef("%s is not exactly hikaricp, so Quartz uses c3p0.", provider.Origin)
		}
	}
	for _, name := range under(b.quartz, prefix) {
		switch s := take(b.quartz, prefix+name); {
		case slices.Contains(addressKeys[p.Provider], lowerFirst(name)):
			b.leaveOut(s, ownDatabase)
		case addressKey.MatchString(name):
			b.fail(fmt.Errorf("%s is not a key of %s, so Quartz would not start; its spellings are URL, driver, user and password", s.Origin, p.Provider))
		case lowerFirst(name) == sizeKeys[p.Provider]:
			b.setSize(s)
		default:
			b.setPoolKey(name, s)
		}
	}
}

var hikariKeys = strings.Fields(`allowPoolSuspension autoCommit connectionInitSql connectionTestQuery connectionTimeout
	idleTimeout initializationFailTimeout isolateInternalQueries leakDetectionThreshold maxLifetime minimumIdle poolName
	readOnly transactionIsolation validationTimeout`)

// springPool reads spring.datasource.*.
func (b *builder) springPool() {
	p := &b.run.Pool
	url := cmp.Or(b.spring[hikariPrefix+"jdbcurl"], b.spring[springPoolPrefix+"url"])
	for _, option := range []string{"connectTimeout", "socketTimeout"} {
		s := take(b.spring, relaxed(hikariPrefix+"dataSourceProperties."+option))
		b.setTimeout(option, b.value(s), url.Value, s.Origin)
	}
	b.readURL(url)
	if size := take(b.spring, hikariPrefix+"maximumpoolsize"); size.State != Unset {
		b.setSize(size)
	} else {
		b.notef("%smaximum-pool-size is not set, so the pool is HikariCP with its default of %d connections.", hikariPrefix, p.Size)
	}
	for _, name := range hikariKeys {
		if s := take(b.spring, relaxed(hikariPrefix+name)); s.State != Unset {
			b.setPoolKey(name, s)
		}
	}
	if p.Properties["minimumIdle"] != "" {
		// Quartz would turn off what is ten minutes under Spring.
		p.Properties["idleTimeout"] = cmp.Or(p.Properties["idleTimeout"], "600000")
	}
	for _, name := range under(b.spring, springPoolPrefix) {
		if s := take(b.spring, springPoolPrefix+name); addressKey.MatchString(strings.TrimPrefix(name, "hikari.")) {
			b.leaveOut(s, ownDatabase)
		} else {
			b.leaveOut(s, "only HikariCP's own sizes, time-outs and connection settings carry over from Spring")
		}
	}
}

func (b *builder) setSize(s Setting) {
	if b.value(s) == "" {
		return
	}
	size, err := strconv.ParseInt(s.Value, 10, 32)
	if err != nil || size < 1 {
		b.fail(fmt.Errorf("%s must be a whole number above 0, or the pool does not start%s", s.Origin, quotesHint(s)))
	}
	b.run.Pool.Size = int(size)
}

// setPoolKey passes on a key, even one that the pool will refuse, unless it can lead out of the run's own tables.
func (b *builder) setPoolKey(name string, s Setting) {
	const reaches = "that may name a class, an address, a secret or the application's own tables"
	if outsideKey.MatchString(name) || privateKey.MatchString(name) {
		b.leaveOut(s, reaches)
		return
	}
	value := b.value(s)
	safe := plainValue.MatchString(value)
	switch lowerFirst(name) {
	case "validationQuery", "connectionTestQuery", "preferredTestQuery":
		safe = testQuery.MatchString(value)
	case "connectionInitSql":
		safe = sessionSQL.MatchString(value) && !reachingSQL.MatchString(value)
	}
	if safe || value == "" {
		b.run.Pool.Properties[name] = value
	} else {
		b.leaveOut(s, reaches)
	}
}
