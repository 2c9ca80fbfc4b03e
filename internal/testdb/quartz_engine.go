package testdb

import (
	"os"
	"os/exec"
	"testing"
)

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
