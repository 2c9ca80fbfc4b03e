package testdb

import (
	"archive/zip"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/schema"
)

// quartzJar is where Debian's libquartz2-java puts Quartz.
const quartzJar = "/usr/share/java/quartz2.jar"

var (
	quartzScripts = map[schema.Dialect]string{schema.Postgres: "tables_postgres.sql", schema.MySQL: "tables_mysql_innodb.sql"}
	commentLine   = regexp.MustCompile(`(?m)^\s*(--|#).*$`)
)

// ApplyQuartzScript makes the QRTZ_ tables with Quartz's own script. It skips the test on SQLite, for which
// Quartz has none.
func ApplyQuartzScript(t testing.TB, url dburl.URL) {
	t.Helper()
	name, exists := quartzScripts[url.Dialect()]
	if !exists {
		t.Skipf("Quartz has no script for %s", url.Dialect())
	}
	var statements []string
	for statement := range strings.SplitSeq(commentLine.ReplaceAllString(QuartzScript(t, name), ""), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	execute(t, url, statements...)
}

// QuartzScript returns one of the SQL scripts in Quartz's jar, such as tables_postgres.sql.
func QuartzScript(t testing.TB, name string) string {
	t.Helper()
	jar, err := zip.OpenReader(quartzJar)
	Need(t, "libquartz2-java", err)
	defer jar.Close()
	script, err := fs.ReadFile(jar, "org/quartz/impl/jdbcjobstore/"+name)
	must(t, err)
	return string(script)
}
