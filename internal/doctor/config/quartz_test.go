package config

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/testdb"
)

// TestErrorsAreWhatQuartzRefuses has real Quartz judge each file too.
func TestErrorsAreWhatQuartzRefuses(t *testing.T) {
	changes := []string{
		"", "-threadCount", "-db.driver", "-jobStore.dataSource", "~plugin.p.x=1", "~scheduler.nonsense=1", "~nonsense.x=1",
		"~threadPool.threadCount=0", "~threadPool.threadCount=", "~threadPool.threadCount=+2", "~threadPool.threadCount=2.0",
		"~threadPool.ThreadCount=2", "~threadPool.thread-count=2", "~threadPool.threadPriority=9", "~threadPool.threadPriority=10",
		"~threadPool.threadPriority=0", "~threadPool.class=~simpl.SimplePool", "~threadPool.Class=x",
		"~scheduler.idleWaitTime=999", "~scheduler.idleWaitTime=1000", "~scheduler.idleWaitTime=0", "~scheduler.idleWaitTime=-5",
		"~scheduler.idleWaitTime=", "~scheduler.dbFailureRetryInterval=-1", "~scheduler.dbFailureRetryInterval=0",
		"~scheduler.batchTriggerAcquisitionMaxCount=3000000000", "~jobStore.clusterCheckinInterval=3000000000",
		"~jobStore.misfireThreshold=0", "~jobStore.misfireThreshold=", "~jobStore.misfireThreshold=5 # ms", "~jobStore.misfireThreshold=1_000",
		"~jobStore.clusterCheckinInterval=", "~jobStore.useProperties=perhaps", "~jobStore.nonManagedTXDataSource=db",
		"~jobStore.class=~simpl.RAMJobStore", "~jobStore.class=~impl.jdbcjobstore.JobStoreCMT",
		"~jobStore.lockHandler.class=~impl.jdbcjobstore.RowLock", "~jobStore.lockHandler.class=~impl.jdbcjobstore.UpdateLockRowSemaphore",
		"~dataSource.db.url=x", "~dataSource.db.username=x", "~dataSource.db.User=x", "~dataSource.db.MaxConnections=20",
		"~dataSource.db.maxConnections=many", "~dataSource.db.maxConnections=", "~dataSource.db.maxIdleTime=60", "~dataSource.db.discardIdleConnectionsSeconds=60",
		"~dataSource.db.validateOnCheckout=true", "~dataSource.db.checkoutTimeout=5s", "~dataSource.db.minimumIdle=1",
	}
	for prefix, set := range map[string]keySet{storePrefix: jdbcStoreKeys, threadsPrefix: threadPoolKeys} {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if set[name] != text && name != "useEnhancedStatements" { // That one is newer than Debian's Quartz.
				changes = append(changes, prefix+name+"=5")
			}
		}
	}
	dir := t.TempDir()
	var paths []string
	for i, change := range changes {
		file := edit(plain, "~threadPool.threadCount=1", "~dataSource.db.URL=jdbc:none:", change)
		paths = append(paths, write(t, filepath.Join(dir, fmt.Sprint(i, ".properties")), file))
	}
	classPath := testdb.CompileJava(t, "testdata/Starts.java") + string(filepath.ListSeparator) + "/usr/share/java/c3p0.jar"
	output, err := exec.CommandContext(t.Context(), "java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", classPath, "Starts"}, paths...)...).Output()
	verdicts := strings.Fields(string(output))
	if err != nil || len(verdicts) != len(changes) {
		t.Fatalf("java: %v\n%s", err, output)
	}
	for i, path := range paths {
		if report := examineFile(t, path, oneNode); report.Fails(doctor.Error) != (verdicts[i] == "refuses") {
			t.Errorf("with %q Quartz %s, but the doctor says: %s", changes[i], verdicts[i], outline(report))
		}
	}
}
