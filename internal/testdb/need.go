package testdb

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

// Need skips the test, naming what it lacks, if err is not nil. With QBENCH_REQUIRE_SERVERS=1 it fails instead.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("QBENCH_REQUIRE_SERVERS") == "1" {
		t.Fatalf("QBENCH_REQUIRE_SERVERS=1, but %s is missing: %v", what, err)
	}
	Skip(t, what, err.Error())
}

// Skip skips a test that even CI may leave out. As go test shows skips only with -v, it also adds a line to
// the file that QBENCH_SKIP_LOG names, which make test prints.
func Skip(t testing.TB, what, reason string) {
	t.Helper()
	line := fmt.Sprintf("skipped %s: %s", what, strings.Join(strings.Fields(reason), " "))
	if path := os.Getenv("QBENCH_SKIP_LOG"); path != "" {
		if err := appendLine(path, line); err != nil {
			t.Fatal(err)
		}
	}
	t.Skip(line)
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
