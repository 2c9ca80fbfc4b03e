package testdb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestMain(m *testing.M) { Main(m) }

func TestEveryDatabaseIsFresh(t *testing.T) {
	for _, kind := range []string{"postgres", "mysql", "mariadb", "sqlite", PgBouncer} {
		t.Run(kind, func(t *testing.T) {
			// The second would fail if it saw the first one's table.
			execute(t, Get(t, kind), "CREATE TABLE one (n INTEGER)")
			execute(t, Get(t, kind), "CREATE TABLE one (n INTEGER)")
		})
	}
}

func TestPgBouncerDoesNotKeepPreparedStatementsApart(t *testing.T) {
	url := Get(t, PgBouncer)
	prepare := func() error {
		conn, err := pgx.Connect(t.Context(), url.DSN())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		_, err = conn.Prepare(t.Context(), "named", "SELECT 1")
		return err
	}
	var err error
	for attempt := 0; err == nil && attempt < 10; attempt++ {
		err = prepare()
	}
	if err == nil || !strings.Contains(err.Error(), "already exists") {
		t.Fatalf("clients should have met each other's statement, got %v", err)
	}
}

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	outcomes []string
}

func (r *recorder) Skip(args ...any) { r.outcomes = append(r.outcomes, "skip: "+fmt.Sprint(args...)) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.outcomes = append(r.outcomes, "fail: "+fmt.Sprintf(format, args...))
}

func TestNeed(t *testing.T) {
	log := filepath.Join(t.TempDir(), "skips")
	t.Setenv("QBENCH_SKIP_LOG", log)
	t.Setenv("QBENCH_REQUIRE_SERVERS", "")
	r := &recorder{TB: t}
	Need(r, "postgres", nil)
	Need(r, "mysql", errors.New("not\ninstalled"))
	logged, err := os.ReadFile(log)
	if err != nil || string(logged) != "skipped mysql: not installed\n" {
		t.Errorf("log %q, %v", logged, err)
	}
	t.Setenv("QBENCH_REQUIRE_SERVERS", "1")
	Need(r, "mariadb", errors.New("not installed"))
	if len(r.outcomes) < 2 || !strings.HasPrefix(r.outcomes[0], "skip: skipped mysql") || !strings.HasPrefix(r.outcomes[1], "fail: ") {
		t.Errorf("outcomes %q", r.outcomes)
	}
}
