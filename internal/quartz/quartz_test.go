package quartz

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %q", part, text)
		}
	}
}

// writeJar takes pairs of name and content.
func writeJar(t *testing.T, name string, files ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	file, err := os.Create(path)
	must(t, err)
	jar := zip.NewWriter(file)
	for i := 0; i < len(files); i += 2 {
		out, err := jar.Create(files[i])
		must(t, err)
		_, err = out.Write([]byte(files[i+1]))
		must(t, err)
	}
	must(t, errors.Join(jar.Close(), file.Close()))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func TestSpringBootJar(t *testing.T) {
	testdb.NeedQuartz(t)
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("HOME", cache)
	boot := writeJar(t, "app.jar",
		"BOOT-INF/lib/quartz-2.3.2.jar", read(t, debianFolder+"/quartz2.jar"),
		"BOOT-INF/lib/logback.jar", read(t, writeJar(t, "logback.jar", loggerMarks[1], "")),
		"BOOT-INF/lib/connector.jar", read(t, writeJar(t, "connector.jar", "com/mysql/cj/jdbc/Driver.class", "")))
	install, err := Find(t.Context(), []string{boot})
	must(t, err)
	wantIn(t, install.Version+" "+install.Origin, "2.3.2 "+boot+"/BOOT-INF/lib/quartz-2.3.2.jar")
	if path := install.classpath.String(); strings.Contains(path, "logback") || strings.Contains(path, "quartz2.jar") {
		t.Errorf("the class path has the application's logging or Debian's Quartz: %s", path)
	}
	url, err := dburl.Parse("mysql://app@localhost/jobs")
	must(t, err)
	if driver, err := (&Engine{install: install}).driverFor(url); driver != dburl.MySQLDriver {
		t.Errorf("the driver is %s (%v), not the application's", driver, err)
	}

	compiled := filepath.Join(install.classpath.holder("qbench.Node").path, "qbench", "Node.class")
	must(t, os.WriteFile(compiled, []byte("kept"), 0o600))
	again, err := Find(t.Context(), []string{boot})
	must(t, err)
	if again.classpath.String() != install.classpath.String() || read(t, compiled) != "kept" {
		t.Error("the node was compiled again")
	}
}

func TestClasspathTakesListsAndFolders(t *testing.T) {
	first, second := writeJar(t, "a.jar", "a/A.class", ""), writeJar(t, "b.jar", "b/B.class", "")
	for _, given := range [][]string{{first, second}, {first + ":" + filepath.Dir(second)}, {first, filepath.Dir(second) + "/*"}} {
		c, err := readClasspath(given)
		must(t, err)
		if a, b := c.holder("a.A"), c.holder("b.B"); a == nil || b == nil || a.path != first || b.path != second {
			t.Errorf("%q gives %s", given, c)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	testdb.NeedQuartz(t)
	old := writeJar(t, "old.jar", "org/quartz/Scheduler.class", "", "org/quartz/core/quartz-build.properties", "version=2.2.3")
	for entry, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent.jar"): "no such file", t.TempDir(): "has no Quartz", "install.go": "neither a folder nor a jar", old: "2.3 or later",
	} {
		_, err := Find(t.Context(), []string{entry})
		wantIn(t, fmt.Sprint(err), want)
	}
	url, err := dburl.Parse("postgres://app@localhost/jobs")
	must(t, err)
	wantIn(t, fmt.Sprint((&Engine{install: &Install{}}).Check(url)), "libpostgresql-jdbc-java")
	_, err = New(&Install{}, nil)
	wantIn(t, fmt.Sprint(err), "libc3p0-java")
	t.Setenv("JAVA_HOME", t.TempDir())
	_, err = Find(t.Context(), nil)
	wantIn(t, fmt.Sprint(err), "needs a JDK", "default-jdk-headless")
}

const usersFile = `spring.quartz.job-store-type=jdbc
spring.datasource.url=jdbc:postgresql://db.invalid/app?socketTimeout=30
spring.datasource.hikari.maximum-pool-size=4
spring.quartz.properties.org.quartz.jobStore.driverDelegateClass=org.quartz.impl.jdbcjobstore.PostgreSQLDelegate
spring.quartz.properties.org.quartz.jobStore.isClustered=true
spring.quartz.properties.org.quartz.jobStore.clusterCheckinInterval=20000
spring.quartz.properties.org.quartz.scheduler.instanceId=fixed
spring.quartz.properties.org.quartz.scheduler.batchTriggerAcquisitionFireAheadTimeWindow=500
`

func configOf(t *testing.T, properties string) *quartzconfig.Config {
	t.Helper()
	file := filepath.Join(t.TempDir(), "application.properties")
	must(t, os.WriteFile(file, []byte(properties), 0o600))
	config, err := quartzconfig.Load([]string{file}, quartzconfig.Options{})
	must(t, err)
	return config
}

// The run sets these keys itself, so a value with which Quartz does not start would go unseen.
func TestNumbersThatStopQuartzAreRefused(t *testing.T) {
	const accepted = "libhikaricp-java" // What an empty install lacks next.
	for line, want := range map[string]string{
		checkinKey + "=": checkinKey, misfireKey + "=": misfireKey, misfireKey + "=0": misfireKey, threadsKey + "=0": threadsKey,
		threadsKey + "=ten": threadsKey, batchKey + "=": accepted, windowKey + "=0": accepted,
	} {
		_, err := New(&Install{}, configOf(t, usersFile+"spring.quartz.properties."+line))
		wantIn(t, fmt.Sprint(err), want)
	}
}

func TestUsersSettingsReachTheNodeAndTheChecker(t *testing.T) {
	testdb.NeedQuartz(t)
	install, err := Find(t.Context(), nil)
	must(t, err)
	engine, err := New(install, configOf(t, usersFile))
	must(t, err)
	loaded, err := scenarios.LoadFor([]scenarios.Engine{engine.Profile()}, "steady", []string{"cluster.batch=7"}, 0)
	must(t, err)
	s := loaded[0]

	var record journal.Record
	must(t, engine.Describe(s, &record))
	if s.Cluster.Lease != 47500*time.Millisecond || record.EarlyAllowance != 502*time.Millisecond {
		t.Errorf("the lease is %v, and the allowance %v", s.Cluster.Lease, record.EarlyAllowance)
	}
	wantIn(t, strings.Join(record.Notes, " "), batchKey+" to 7, in place of 1", textDataKey)
	wantIn(t, record.Advice.TakenForDead, idKey+"=AUTO")

	launcher, err := engine.Launcher(t.Context(), s, node.Config{Node: 1, URL: "postgres://app:hunter2@127.0.0.1/jobs", Prefix: "own_"}, t.TempDir())
	must(t, err)
	launch, err := launcher()
	must(t, err)
	wantIn(t, launch.Configure.Line(),
		"jdbc.password=hunter2", "jdbc.socketTimeout=30", "maxConnections=4", "instanceId=fixed", "CheckinInterval=20000", "MaxCount=7", "tablePrefix=own_")
	if strings.Contains(fmt.Sprint(launch.Command, launch.Env, record), "hunter2") || strings.Contains(fmt.Sprint(launch, record), "db.invalid") {
		t.Errorf("the password or the user's address got out: %v", launch)
	}
	s.Cluster.Lease = 5 * time.Second
	wantIn(t, fmt.Sprint(engine.Describe(s, &record)), "7.5s")
}
