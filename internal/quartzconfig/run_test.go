package quartzconfig

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"
)

const dangerousKeys = `org.quartz.plugin.history.class=com.shop.History
org.quartz.jobListener.audit.class=com.shop.Audit
org.quartz.triggerListener.audit.class=${UNKNOWN}
org.quartz.threadExecutor.class=com.shop.Executor
org.quartz.context.key.token=hunter2
org.quartz.scheduler.jobFactory.class=com.shop.Factory
org.quartz.scheduler.classLoadHelper.class=com.shop.Loader
org.quartz.scheduler.rmi.proxy=true
org.quartz.scheduler.rmi.registryHost=rmi.invalid
org.quartz.scheduler.jmx.export=true
org.quartz.scheduler.userTransactionURL=ldap://jndi.invalid
org.quartz.scheduler.wrapJobExecutionInUserTransaction=true
org.quartz.managementRESTService.enabled=true
org.quartz.jobStore.TablePrefix=shop_
org.quartz.jobStore.driverDelegateInitString=triggerPersistenceDelegateClasses=com.shop.Rows
org.quartz.jobStore.selectWithLockSQL=SELECT * FROM shop.qrtz_locks FOR UPDATE
org.quartz.dataSource.other.jndiURL=ldap://jndi.invalid
org.quartz.dataSource.db.jdbcUrl=jdbc:postgresql://db.invalid/shop
org.quartz.dataSource.db.connectionCustomizerClassName=com.shop.Customizer
org.quartz.dataSource.db.overrideDefaultPassword=hunter2
org.quartz.dataSource.db.automaticTestTable=pings
org.quartz.dataSource.db.preferredTestQuery=DELETE FROM orders
`

// flat puts a run in one map, without the prefix org.quartz and with the pool's keys under pool.
func flat(run Run) map[string]string {
	all := map[string]string{"isolation": run.Pool.Isolation}
	for key, value := range run.Properties {
		all[strings.TrimPrefix(key, quartzPrefix)] = value
	}
	for key, value := range run.Pool.Properties {
		all["pool."+key] = value
	}
	return all
}

func TestPlainRunKeepsNothingThatReachesOut(t *testing.T) {
	run, err := forRun(t, files{"quartz.properties": plainFile + dangerousKeys})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{storePrefix + "class": txStore, storePrefix + "isClustered": "true", threads: "4"}
	pool := Pool{Provider: C3P0, Size: 10, SocketTimeout: 30 * time.Second, Properties: map[string]string{"provider": "c3p0", "maxConnections": "10"}}
	if !maps.Equal(run.Properties, want) || !reflect.DeepEqual(run.Pool, pool) {
		t.Errorf("got %v and %+v", run.Properties, run.Pool)
	}
	for line := range strings.Lines(dangerousKeys) {
		if key, _, _ := strings.Cut(line, "="); !strings.Contains(strings.ToLower(strings.Join(run.Notes, " ")), strings.ToLower(key)) {
			t.Errorf("no note names %s", key)
		}
	}
}

func TestBootRunHasSpringsDefaults(t *testing.T) {
	run, err := forRun(t, files{"application.yml": bootFile})
	want := map[string]string{
		"jobStore.class": txStore, "jobStore.isClustered": "true", "threadPool.threadCount": "10",
		"scheduler.instanceName": "quartzScheduler", "pool.provider": "hikaricp", "pool.maxConnections": "10", "isolation": "",
	}
	if err != nil || !maps.Equal(flat(run), want) || run.Pool.ConnectTimeout != 1500*time.Millisecond {
		t.Errorf("got %+v, %v", run, err)
	}
}

// withLines overrides a base file. In lines, q. stands for org.quartz., and s. for the same under Spring Boot's root.
func withLines(base, lines string) files {
	name := "a.properties"
	if base == bootFile {
		name = "a.yml"
	}
	lines = strings.NewReplacer("\nq.", "\n"+quartzPrefix, "\ns.", "\n"+bootRoot+quartzPrefix).Replace("\n" + lines)
	return files{name: base, "b.properties": lines[1:]}
}

func TestRun(t *testing.T) {
	const absent = "(absent)"
	for name, c := range map[string]struct {
		base, lines string
		want        map[string]string
		note        string
	}{
		"mistakes stay": {plainFile, "q.jobStore.misfire-threshold=5\nq.jobStore.clusterCheckinInterval=15s\nq.dataSource.db.maxConection=3\nq.scheduler.instanceId=one",
			files{"jobStore.misfire-threshold": "5", "jobStore.clusterCheckinInterval": "15s", "pool.maxConection": "3", "scheduler.instanceId": "one"}, ""},
		"a secret mistake":  {plainFile, "q.jobStore.password=hunter2", files{"jobStore.password": ""}, "without its value"},
		"an ignored key":    {plainFile, "q.scheduler.instanceID=AUTO", files{"scheduler.instanceID": absent}, "Quartz ignores"},
		"quotes":            {plainFile, `q.jobStore.isClustered="true"`, files{"jobStore.isClustered": `"true"`}, "quotes are part"},
		"UTF-8":             {plainFile, "q.scheduler.instanceName=é", files{"scheduler.instanceName": "Ã©"}, "ISO-8859-1"},
		"lock statement":    {plainFile, "q.jobStore.selectWithLockSQL=SELECT * FROM {0}LOCKS", files{"jobStore.selectWithLockSQL": "SELECT * FROM {0}LOCKS"}, ""},
		"own lock handler":  {plainFile, "q.jobStore.lockHandler.class=" + jdbcPackage + "UpdateLockRowSemaphore", files{"jobStore.lockHandler.class": jdbcPackage + "UpdateLockRowSemaphore"}, ""},
		"foreign locks":     {plainFile, "q.jobStore.lockHandler.class=com.shop.Lock\nq.jobStore.lockHandler.host=x", files{"jobStore.lockHandler.host": absent}, "own locks"},
		"foreign delegate":  {plainFile, "q.jobStore.DriverDelegateClass=com.shop.Delegate", files{"jobStore.driverDelegateClass": jdbcPackage + "PostgreSQLDelegate"}, "replaced by PostgreSQLDelegate"},
		"foreign threads":   {plainFile, "q.threadPool.class=com.shop.Threads\nq.threadPool.queue=9", files{"threadPool.threadCount": "4", "threadPool.queue": absent}, "SimpleThreadPool"},
		"foreign store":     {plainFile, "q.jobStore.class=com.shop.Store", files{"jobStore.class": txStore}, "replaced by JobStoreTX"},
		"foreign generator": {plainFile, "q.scheduler.instanceId=AUTO\nq.scheduler.instanceIdGenerator.class=com.shop.IDs", files{"scheduler.instanceId": "AUTO"}, "default generator"},
		"SYS_PROP":          {plainFile, "q.scheduler.instanceId=SYS_PROP", files{"scheduler.instanceId": "AUTO"}, "in place of SYS_PROP"},
		"JNDI":              {plainFile, "q.dataSource.db.jndiURL=ldap://jndi.invalid", files{"pool.provider": "hikaricp"}, "is not followed"},
		"own provider":      {plainFile, "q.dataSource.db.connectionProvider.class=com.shop.Pool\nq.dataSource.db.maxConnections=3", files{"pool.maxConnections": "3"}, "is not followed"},
		"provider's case":   {plainFile, "q.dataSource.db.provider=HikariCP", files{"pool.provider": "c3p0"}, "not exactly hikaricp"},
		"Quartz's HikariCP": {plainFile, "q.dataSource.db.provider=hikaricp\nq.dataSource.db.maxConnections=3\nq.dataSource.db.maximumPoolSize=5\nq.dataSource.db.validationQuery=select 1",
			files{"pool.provider": "hikaricp", "pool.maxConnections": "5", "pool.validationQuery": "select 1"}, ""},
		"JobStoreCMT": {plainFile, "q.jobStore.class=" + cmtStore + "\nq.jobStore.nonManagedTXDataSource=own\nq.dataSource.own.maxConnections=6\nq.jobStore.dontSetAutoCommitFalse=true\nq.jobStore.isClustered=false",
			files{"pool.maxConnections": "6", "jobStore.nonManagedTXDataSource": absent, "jobStore.dontSetAutoCommitFalse": absent, "jobStore.useDBLocks": "true"}, "JobStoreCMT is replaced"},
		"partial file": {"", "q.jobStore.isClustered=true", files{"jobStore.class": txStore, "threadPool.threadCount": "10"}, "code is assumed"},
		"read committed": {bootFile, "s.jobStore.txIsolationLevelReadCommitted=true",
			files{"jobStore.txIsolationLevelReadCommitted": absent, "isolation": "TRANSACTION_READ_COMMITTED", "pool.transactionIsolation": "TRANSACTION_READ_COMMITTED"}, "isolation level"},
		"Spring's HikariCP": {bootFile, "spring.datasource.hikari.maximum_pool_size=3\nspring.datasource.hikari.connection-timeout=250\nspring.datasource.hikari.minimumIdle=1\nspring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE\nspring.datasource.hikari.schema=shop",
			files{"pool.maxConnections": "3", "pool.connectionTimeout": "250", "pool.idleTimeout": "600000", "isolation": "TRANSACTION_SERIALIZABLE", "pool.schema": absent}, "hikari.schema"},
		"isolation's case": {bootFile, "spring.datasource.hikari.transaction-isolation=transaction_serializable", files{"isolation": "TRANSACTION_SERIALIZABLE"}, ""},
		"session limit":    {bootFile, "spring.datasource.hikari.connection-init-sql=SET lock_timeout = '2s'", files{"pool.connectionInitSql": "SET lock_timeout = '2s'"}, ""},
		"search path":      {bootFile, "spring.datasource.hikari.connection-init-sql=SET search_path = shop", files{"pool.connectionInitSql": absent}, "connection-init-sql"},
		"scheduler-name":   {bootFile, "spring.quartz.scheduler-name=a\ns.scheduler.instanceName=b", files{"scheduler.instanceName": "a"}, ""},
		"old Spring Boot":  {bootFile, "s.jobStore.class=" + txStore, files{"pool.provider": "hikaricp"}, "an older one is assumed"},
		"misplaced key":    {bootFile, "spring.properties." + threads + "=3", files{"threadPool.threadCount": "10"}, "b.properties:1: spring.properties." + threads},
		"unused profile":   {bootFile, "spring.profiles.active=Prod", nil, "No document or file is specific to the profile Prod"},
		"other database":   {bootFile, "spring.datasource.url=jdbc:oracle:thin:shop/hunter2@db.invalid", nil, "another kind of database"},
	} {
		t.Run(name, func(t *testing.T) {
			run, err := forRun(t, withLines(c.base, c.lines))
			if err != nil {
				t.Fatal(err)
			}
			for key, want := range c.want {
				if got, ok := flat(run)[key]; ok == (want == absent) || ok && got != want {
					t.Errorf("%s is %q (present: %v), want %q", key, got, ok, want)
				}
			}
			if notes := strings.Join(run.Notes, "\n"); !strings.Contains(notes, c.note) {
				t.Errorf("no note has %q:\n%s", c.note, notes)
			}
		})
	}
}

func TestRunIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ base, lines, want string }{
		"no keys":            {"", "server.port=1", "no org.quartz.* or spring.quartz.* key"},
		"default store":      {"", "q.threadPool.threadCount=1", "default in-memory one"},
		"RAMJobStore":        {plainFile, "q.jobStore.class=" + memoryStore, "b.properties:1: org.quartz.jobStore.class chooses the in-memory"},
		"memory":             {bootFile, "spring.quartz.job-store-type=memory", "chooses the in-memory"},
		"another store":      {"", "q.jobStore.class=com.shop.MongoStore", "must name JobStoreTX"},
		"misspelled class":   {plainFile, "q.jobStore.driverDelegateClass=" + jdbcPackage + "PostgresDelegate", "names no class"},
		"misspelled URL":     {plainFile, "q.dataSource.db.url=jdbc:mysql://db.invalid", "db.url is not a key of c3p0"},
		"wrong data source":  {plainFile, "q.jobStore.dataSource=main", "names none of the data sources"},
		"size":               {plainFile, "q.dataSource.db.maxConnections=ten", "whole number"},
		"unknown threads":    {bootFile, "\ns.threadPool.threadCount=${TOKENS}", "b.properties:2: spring.quartz.properties." + threads + " needs ${TOKENS}"},
		"unknown size":       {bootFile, "spring.datasource.hikari.maximum-pool-size=${N}", "maximum-pool-size needs ${N}"},
		"unknown id":         {bootFile, "s.scheduler.instanceId=${HOSTNAME}", "AUTO stands for"},
		"unknown time limit": {bootFile, "spring.datasource.url=jdbc:mysql://db.invalid/?socketTimeout=${T}", "url needs ${T}"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := forRun(t, withLines(c.base, c.lines)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
