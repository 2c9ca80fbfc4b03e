package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/schema"
)

const secret = "hunter2"

// Both files are healthy. In them and in the cases, ~ stands for "org.quartz.", and ^ for Spring Boot's root and that.
const (
	plain = `~scheduler.instanceName=shop
~scheduler.instanceId=AUTO
~threadPool.threadCount=4
~jobStore.class=~impl.jdbcjobstore.JobStoreTX
~jobStore.driverDelegateClass=~impl.jdbcjobstore.PostgreSQLDelegate
~jobStore.isClustered=true
~jobStore.acquireTriggersWithinLock=true
~jobStore.dataSource=db
~dataSource.db.driver=org.postgresql.Driver
~dataSource.db.URL=jdbc:postgresql://db.invalid/shop?password=hunter2
~dataSource.db.password=hunter2
`
	boot = `spring.datasource.url=jdbc:mysql://app:hunter2@${DB_HOST}/shop
spring.datasource.password=${DB_PASSWORD}
spring.datasource.hikari.maximumPoolSize=13
spring.quartz.jobStoreType=JDBC
^scheduler.instanceId=AUTO
^jobStore.isClustered=true
^jobStore.acquireTriggersWithinLock=true
`
)

var expand = strings.NewReplacer("~", "org.quartz.", "^", "spring.quartz.properties.org.quartz.").Replace

// edit appends each change to a file. One that begins with a dash removes the lines that hold the rest.
func edit(file string, changes ...string) string {
	lines := strings.Split(strings.TrimSpace(file), "\n")
	for _, change := range changes {
		if part, removes := strings.CutPrefix(change, "-"); removes {
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, part) })
		} else {
			lines = append(lines, change)
		}
	}
	return expand(strings.Join(lines, "\n")) + "\n"
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func examine(t testing.TB, text string, options Options) doctor.Report {
	t.Helper()
	return examineFile(t, write(t, filepath.Join(t.TempDir(), "shop.properties"), text), options)
}

func load(t testing.TB, path string) *quartzconfig.Config {
	t.Helper()
	files, err := quartzconfig.Load([]string{path}, quartzconfig.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// examineFile also fails if the report shows the secret.
func examineFile(t testing.TB, path string, options Options) doctor.Report {
	t.Helper()
	report, err := Examine(load(t, path), options)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := json.Marshal(report); err != nil || strings.Contains(string(text), secret) {
		t.Errorf("the report shows a secret, or is no JSON (%v): %s", err, text)
	}
	return report
}

// outline gives a report in the cases' notation. An unchecked rule is "error?" or "warning?".
func outline(report doctor.Report) string {
	var lines []string
	add := func(level, rule, subject string) {
		lines = append(lines, level+" "+strings.TrimPrefix(rule, "config-")+" "+strings.TrimPrefix(subject, quartzPrefix))
	}
	for _, f := range report.Findings {
		add(string(f.Severity), f.Rule, f.Subject)
	}
	for _, u := range report.Unchecked {
		add(map[bool]string{true: "error?", false: "warning?"}[u.CouldBeError], u.Rule, u.Subject)
	}
	return strings.Join(lines, "; ")
}

// server is a database with one set of tables, in which two nodes of one scheduler are checking in.
func server(dialect schema.Dialect, prefix, scheduler string) Options {
	owner, _, qualified := strings.Cut(prefix, ".")
	if !qualified {
		owner = "public"
	}
	return Options{Database: &doctor.Database{
		Dialect: dialect, CaseSensitiveNames: dialect == schema.MySQL,
		Tables: []doctor.TableSet{{Prefix: prefix, Schema: owner, Schedulers: []doctor.Scheduler{{Name: scheduler, Triggers: 5, Nodes: 2}}}},
	}}
}

func ignoringCase(options Options) Options {
	options.Database.Tables[0].SchedulersIgnoreCase = true
	return options
}
