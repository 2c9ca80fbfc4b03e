package testdb

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/schema"
)

// debianJars maps each jar that a test program may use to its package.
var debianJars = map[string]string{
	quartzJar:                                 "libquartz2-java",
	"/usr/share/java/slf4j-api.jar":           "libslf4j-java",
	"/usr/share/java/slf4j-simple.jar":        "libslf4j-java",
	"/usr/share/java/postgresql.jar":          "libpostgresql-jdbc-java",
	"/usr/share/java/HikariCP.jar":            "libhikaricp-java",
	"/usr/share/java/mariadb-java-client.jar": "libmariadb-java",
}

// DebianDrivers are the JDBC drivers on the class path that CompileJava returns.
var DebianDrivers = map[schema.Dialect]dburl.JavaDriver{schema.Postgres: dburl.PostgresDriver, schema.MySQL: dburl.MariaDBDriver}

// NeedQuartz skips a test that runs the quartz engine, unless a JDK and Debian's jars are installed.
func NeedQuartz(t testing.TB) {
	t.Helper()
	_, err := exec.LookPath("javac")
	Need(t, "a JDK", err)
	for jar, debianPackage := range debianJars {
		_, err := os.Stat(jar)
		Need(t, debianPackage, err)
	}
}

// CompileJava compiles a source file against Debian's Quartz and JDBC drivers, and returns the class path to run it.
func CompileJava(t testing.TB, source string) string {
	t.Helper()
	NeedQuartz(t)
	classes := t.TempDir()
	entries := []string{classes}
	for jar := range debianJars {
		entries = append(entries, jar)
	}
	classPath := strings.Join(entries, string(filepath.ListSeparator))
	javac := exec.CommandContext(t.Context(), "javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-cp", classPath, "-d", classes, source)
	if output, err := javac.CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, output)
	}
	return classPath
}

// JavaInput returns the URL and then each property as KEY=VALUE, on lines of their own, for a test program's standard input.
func JavaInput(j dburl.JDBC) *strings.Reader {
	text := j.URL + "\n"
	for key, value := range j.Properties {
		text += key + "=" + value + "\n"
	}
	return strings.NewReader(text)
}
