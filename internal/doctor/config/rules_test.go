package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/schema"
)

var (
	alone      Options
	oneNode    = Options{Nodes: 1}
	threeNodes = Options{Nodes: 3}
	onPostgres = server(schema.Postgres, "qrtz_", "shop")
	onMySQL    = server(schema.MySQL, "QRTZ_", "quartzScheduler")
)

const (
	inMemoryFile = "~threadPool.threadCount=2\n~jobStore.class=~simpl.RAMJobStore"
	aliasLock    = "^jobStore.selectWithLockSQL=SELECT * FROM {0}LOCKS UPDLOCK WHERE LOCK_NAME = ?"
)

// Each case lists all that is reported, so it also shows that no other rule trips.
var cases = []struct {
	file    string
	options Options
	want    string
}{
	{edit(plain), alone, ""},
	{edit(plain), onPostgres, ""},
	{edit(boot), threeNodes, ""},
	{edit(boot), onMySQL, ""},

	{edit(inMemoryFile), alone, "warning memory-store jobStore.class"},
	{edit(inMemoryFile), threeNodes, "error memory-store jobStore.class"},
	{edit(boot, "-jobStoreType"), alone, "error memory-store spring.quartz.job-store-type"},
	{edit(boot, "-jobStoreType", "-spring.datasource", "-jobStore."), alone, "error? memory-store spring.quartz.job-store-type"},
	{edit(boot, "spring.quartz.job-store-type=${STORE}"), alone, "error? memory-store spring.quartz.job-store-type; warning? pool-size jobStore.dataSource"},
	{edit(plain, "~jobStore.class=com.shop.Store", "~jobStore.own=1"), alone, "error? memory-store jobStore.class"},
	{edit("~scheduler.instanceName=shop"), threeNodes, "error? memory-store jobStore.class; error? value threadPool.threadCount"},
	{edit("~threadPool.threadCount=4\n~jobStore.isClustered=true"), threeNodes, "error? memory-store jobStore.class; error? delegate jobStore.driverDelegateClass; " +
		"error? instance-id scheduler.instanceId; warning? acquire-lock jobStore.acquireTriggersWithinLock; warning? pool-size jobStore.dataSource"},

	{edit(boot, "^jobStore.class=~impl.jdbcjobstore.JobStoreTX"), alone, "error data-source jobStore.class"},
	{edit(boot, "^jobStore.class="+springStoreClass), alone, ""},
	{edit(boot, "^jobStore.class="+springStoreClass, "-jobStoreType"), alone, "error data-source spring.quartz.job-store-type"},
	{edit(plain, "~jobStore.dataSource=DB"), alone, "error data-source jobStore.dataSource; warning? delegate jobStore.driverDelegateClass; warning? pool-size jobStore.dataSource"},
	{edit(plain, "-db.driver"), alone, "error data-source dataSource.db.driver"},
	{edit(plain, "-db.URL"), alone, "error? data-source dataSource.db.URL"},
	{edit(plain, "-dataSource.db", "~dataSource.db.jndiURL=java:/shop"), onPostgres, "warning? pool-size dataSource.db.maxConnections"},

	{edit(plain, "~jobStore.driverDelegateClass=~impl.jdbcjobstore.PostgresDelegate"), alone, "error class jobStore.driverDelegateClass"},
	{edit(plain, `~jobStore.class="~impl.jdbcjobstore.JobStoreTX"`), alone, "error class jobStore.class"},
	{edit(boot, "^jobStore.driverDelegateClass=${DELEGATE:}"), alone, "error class jobStore.driverDelegateClass"},
	{edit(plain, "~plugin.history.message=x"), alone, "error class plugin.history.class"},
	{edit(plain, "~plugin.history.message=x", "~plugin.history.class=com.shop.History"), alone, ""},

	{edit(boot, "^jobStore.table-prefix=A_"), alone, "error unknown-key jobStore.table-prefix"},
	{edit(plain, "~dataSource.db.Password=hunter2", "~jobStore.TablePrefix=QRTZ_"), onPostgres, ""},
	{edit(plain, "~dataSource.db.username=hunter2"), alone, "error unknown-key dataSource.db.username"},
	{edit(plain, "~dataSource.db.username=hunter2", "~dataSource.db.provider=hikaricp"), alone, ""},

	{edit(boot, "^jobStore.misfireThreshold=1m"), alone, "error value jobStore.misfireThreshold"},
	{edit(boot, "^threadPool.threadCount=hunter2"), alone, "error value threadPool.threadCount"},
	{edit(boot, "^scheduler.idleWaitTime=999"), alone, "error value scheduler.idleWaitTime"},
	{edit(boot, "^scheduler.idleWaitTime=${WAIT:1000}"), alone, ""},
	{edit(boot, "^scheduler.idleWaitTime=${WAIT}"), alone, "error? value scheduler.idleWaitTime"},
	{edit(boot, "^jobStore.tablePrefix=QRTZ_ # ours"), alone, "error value jobStore.tablePrefix"},
	{edit(boot, "spring.quartz.jdbc.initialize-schema=sometimes"), alone, "error value " + initializeKey},
	{edit(plain, "-threadCount"), alone, "error value threadPool.threadCount; warning? pool-size threadPool.threadCount"},

	{edit(plain, "~jobStore.useProperties=yes"), alone, "warning boolean jobStore.useProperties"},
	{edit(plain, "~jobStore.useProperties=TRUE"), alone, ""},

	{edit(boot, "^scheduler.instance-name=shop"), alone, "warning ignored-key scheduler.instance-name"},
	{edit(plain, "~jobstore.misfireThreshold=1"), alone, "warning ignored-key jobstore.misfireThreshold"},
	{edit(plain, "~jobStore.instanceId=AUTO"), alone, "warning ignored-key jobStore.instanceId"},
	{edit(plain, "~dataSource.db.provider=HikariCP"), alone, "warning ignored-key dataSource.db.provider"},
	{edit(boot, "spring.quartz.initialize-schema=never"), alone, "warning ignored-key spring.quartz.initialize-schema"},
	{edit(plain, "~scheduler.skipUpdateCheck=true", "~context.key.a=hunter2"), alone, "info ignored-key scheduler.skipUpdateCheck"},

	{edit(boot, "spring.properties.~threadPool.threadCount=50"), alone, "warning misplaced-key threadPool.threadCount"},
	{edit(boot, "logging.level.~core=debug"), alone, ""},

	{edit(boot, "spring.profiles.active=Prod", "#---", "spring.config.activate.on-profile=prod"), alone, "warning profile spring.profiles.active; error? profile spring.profiles.active"},
	{edit(boot, "spring.profiles.active=test", "#---", "spring.config.activate.on-profile=prod"), alone, ""},

	{edit(boot, initializeKey+"=ALWAYS"), alone, "error drops-tables " + initializeKey},
	{edit(boot, initializeKey+"=always", "spring.quartz.jdbc.schema=classpath:own.sql"), alone, "error? drops-tables " + initializeKey},
	{edit(boot, initializeKey+"=embedded"), alone, ""},

	{edit(plain, "-Delegate"), alone, "error delegate jobStore.driverDelegateClass"},
	{edit(boot, "spring.datasource.url=jdbc:aws-wrapper:postgresql://h/db"), alone, "error delegate jobStore.driverDelegateClass"},
	{edit(boot, "^jobStore.driverDelegateClass=~impl.jdbcjobstore.PostgreSQLDelegate"), alone, "warning delegate jobStore.driverDelegateClass"},
	{edit(boot, "^jobStore.driverDelegateClass=~impl.jdbcjobstore.MSSQLDelegate"), alone, "error delegate jobStore.driverDelegateClass"},
	{edit(boot, "spring.datasource.url=jdbc:oracle:thin:app/hunter2@h"), alone, "error? delegate jobStore.driverDelegateClass"},
	{edit(boot, "spring.datasource.url=${URL}"), alone, "error? delegate jobStore.driverDelegateClass"},
	{edit(boot, "spring.datasource.url=${URL}", "spring.quartz.scheduler-name=shop"), onPostgres, "error delegate jobStore.driverDelegateClass"},

	{edit(plain, "-isClustered"), alone, "warning not-clustered jobStore.isClustered"},
	{edit(plain, "-isClustered"), oneNode, ""},
	{edit(plain, "-isClustered"), threeNodes, "error not-clustered jobStore.isClustered"},
	{edit(plain, "-isClustered"), onPostgres, "error not-clustered jobStore.isClustered"},

	{edit(boot, "-instanceId"), alone, "error instance-id scheduler.instanceId"},
	{edit(boot, "-instanceId", "spring.config.import=configserver:"), alone, "error? instance-id scheduler.instanceId; warning? pool-size threadPool.threadCount"},
	{edit(plain, "~scheduler.instanceId=auto"), alone, "error instance-id scheduler.instanceId"},
	{edit(plain, "~scheduler.instanceId=hunter2"), alone, "warning instance-id scheduler.instanceId"},
	{edit(plain, "~scheduler.instanceId=one"), threeNodes, "error instance-id scheduler.instanceId"},
	{edit(boot, "^scheduler.instanceId=${POD:one}"), threeNodes, "error? instance-id scheduler.instanceId"},
	{edit(boot, "app=shop", "^scheduler.instanceId=${app}"), threeNodes, "error instance-id scheduler.instanceId"},
	{edit(plain, "~scheduler.instanceId=SYS_PROP"), threeNodes, ""},

	{edit(plain, "-WithinLock", "~scheduler.batchTriggerAcquisitionMaxCount=4"), alone, "warning acquire-lock jobStore.acquireTriggersWithinLock"},

	{edit(plain, "~jobStore.lockHandler.class=~impl.jdbcjobstore.SimpleSemaphore"), alone, "error cluster-lock jobStore.lockHandler.class"},
	{edit(boot, aliasLock), alone, "error cluster-lock jobStore.selectWithLockSQL"},
	{edit(boot, aliasLock+" for update"), alone, ""},

	{edit(plain, "~threadPool.threadCount=7"), alone, ""},
	{edit(plain, "~threadPool.threadCount=8"), alone, "warning pool-size dataSource.db.maxConnections"},
	{edit(plain, "~dataSource.db.maxConnections=20", "~dataSource.db.maxPoolSize=5"), alone, "warning pool-size dataSource.db.maxPoolSize"},
	{edit(boot, "-PoolSize"), alone, "warning pool-size " + springPoolKey},
	{edit(boot, "spring.datasource.type=org.apache.tomcat.jdbc.pool.DataSource"), alone, "warning? pool-size " + springPoolKey},

	{edit(plain), server(schema.MySQL, "QRTZ_", "shop"), "warning delegate jobStore.driverDelegateClass; warning other-database dataSource.db.URL"},

	{edit(boot, "^jobStore.tablePrefix=qrtz_"), onMySQL, "error prefix jobStore.tablePrefix"},
	{edit(plain, "~jobStore.tablePrefix=SHOP_"), onPostgres, "error prefix jobStore.tablePrefix"},
	{edit(plain, "~jobStore.tablePrefix=public.QRTZ_"), onPostgres, ""},
	{edit(plain), server(schema.Postgres, "jobs.qrtz_", "shop"), "error? prefix jobStore.tablePrefix"},
	{edit(plain, "~dataSource.db.URL=jdbc:postgresql://h/db?currentSchema=jobs"), server(schema.Postgres, "jobs.qrtz_", "shop"), ""},

	{edit(plain, "~scheduler.instanceName=Shop"), onPostgres, "warning scheduler-name scheduler.instanceName"},
	{edit(boot), server(schema.MySQL, "QRTZ_", "QuartzScheduler"), "warning scheduler-name scheduler.instanceName"},
	{edit(boot), ignoringCase(server(schema.MySQL, "QRTZ_", "QuartzScheduler")), ""},
}

func TestRules(t *testing.T) {
	for i, c := range cases {
		if got := outline(examine(t, c.file, c.options)); got != c.want {
			t.Errorf("case %d gave\n  %s\nnot\n  %s\nfor\n%s", i, got, c.want, c.file)
		}
	}
}

func TestEveryRuleIsTrippedAndDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/doctor.md")
	if err != nil {
		t.Fatal(err)
	}
	var found []doctor.Finding
	for _, c := range cases {
		found = append(found, examine(t, c.file, c.options).Findings...)
	}
	for _, rule := range Rules() {
		if !slices.ContainsFunc(found, func(f doctor.Finding) bool { return f.Rule == rule.ID && f.Severity == rule.Worst }) {
			t.Errorf("no case has %s report its worst", rule.ID)
		}
		if !strings.Contains(string(page), "| `"+rule.ID+"` |") {
			t.Errorf("the docs lack %s", rule.ID)
		}
	}
}

func TestWritingTheFixEndsTheFinding(t *testing.T) {
	fixed := 0
	for i, c := range cases {
		for _, f := range examine(t, c.file, c.options).Findings {
			if !strings.Contains(f.Fix, "=") {
				continue
			}
			fixed++
			if slices.ContainsFunc(examine(t, c.file+f.Fix, c.options).Findings, func(again doctor.Finding) bool {
				return again.Rule == f.Rule && again.Subject == f.Subject
			}) {
				t.Errorf("case %d: %s remains after %s", i, f.Rule, f.Fix)
			}
		}
	}
	if fixed < len(Rules()) {
		t.Errorf("only %d fixes were lines to write", fixed)
	}
}

func TestFixKeepsWhatWasMeant(t *testing.T) {
	for line, want := range map[string]string{
		"spring.quartz.overwrite-existing-jobs=false # careful":                         "spring.quartz.overwrite-existing-jobs=false",
		`spring.quartz.auto-startup="false"`:                                            "spring.quartz.auto-startup=false",
		"spring.quartz.overwrite-existing-jobs=never":                                   "Write one of those words.",
		"^jobStore.tablePrefix=SHOP_ # ours":                                            "Write the prefix alone, without quotes, blanks or a comment.",
		"^jobStore.driverDelegateClass=~impl.jdbcjobstore.PostgreSQLDelegate # for now": "^jobStore.driverDelegateClass=~impl.jdbcjobstore.PostgreSQLDelegate",
		"^threadPool.threadCount='5' ; few":                                             "^threadPool.threadCount=5",
	} {
		if found := examine(t, edit(boot, line), alone).Findings; len(found) != 1 || found[0].Fix != expand(want) {
			t.Errorf("%s gives %+v", line, found)
		}
	}
}

func TestPoolSize(t *testing.T) {
	for file, want := range map[string]int{
		edit(boot): 13, edit(plain): 10, edit(inMemoryFile): 0, edit(boot, "-spring.datasource"): 0, edit(plain, "~dataSource.db.maxConnections=${N}"): 0,
	} {
		if got := PoolSize(load(t, write(t, filepath.Join(t.TempDir(), "shop.properties"), file))); got != want {
			t.Errorf("got %d, not %d, for\n%s", got, want, file)
		}
	}
}

func TestProfileFileAloneIsPartial(t *testing.T) {
	dir := t.TempDir()
	overlay := write(t, filepath.Join(dir, "application-prod.properties"), edit(boot, "-instanceId"))
	write(t, filepath.Join(dir, "application.yml"), "")
	if got := outline(examineFile(t, overlay, alone)); got != "error? instance-id scheduler.instanceId; warning? pool-size threadPool.threadCount" {
		t.Errorf("got %s", got)
	}
}

func TestNoKeyShowsItsValue(t *testing.T) {
	var names []string
	for prefix, set := range map[string]keySet{schedulerPrefix: schedulerKeys, threadsPrefix: threadPoolKeys, storePrefix: managedStoreKeys, sourcesPrefix + "db.": c3p0Keys} {
		for name := range set {
			names = append(names, prefix+name, prefix+name+"x")
		}
	}
	slices.Sort(names)
	path := filepath.Join(t.TempDir(), "shop.properties")
	rapid.Check(t, func(r *rapid.T) {
		file := edit(plain)
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 1, 20).Draw(r, "keys") {
			file += name + "=" + rapid.SampledFrom([]string{secret, `"` + secret + `"`, "", "0", "${X}" + secret, "1 # " + secret}).Draw(r, "value") + "\n"
		}
		examineFile(t, write(t, path, file), rapid.SampledFrom([]Options{alone, onPostgres, onMySQL}).Draw(r, "options"))
	})
}
