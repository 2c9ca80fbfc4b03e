package runner_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

// inOwnMounts runs the test again in a mount namespace of its own, and reports whether this is that process.
func inOwnMounts(t *testing.T) bool {
	t.Helper()
	const mark = "QBENCH_TEST_OWN_MOUNTS"
	if os.Getenv(mark) != "" {
		return true
	}
	unshare := []string{"--mount"}
	if os.Geteuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	if said, err := exec.Command("unshare", append(unshare, "mount", "-t", "tmpfs", "none", t.TempDir())...).CombinedOutput(); err != nil {
		testdb.Skip(t, "a full disk", "no private mounts: "+err.Error()+" "+string(said))
	}
	again := exec.Command("unshare", append(unshare, os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")...)
	again.Env = append(os.Environ(), mark+"=1")
	if said, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, said)
	}
	return false
}

// filler fills a disk once the load shows its first fault.
type filler struct{ dir string }

func (f filler) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "skew") {
		// That this fails is its purpose.
		_ = os.WriteFile(filepath.Join(f.dir, "ballast"), make([]byte, 16<<20), 0o600)
	}
	return len(line), nil
}

func TestFullDiskEndsTheSuite(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	for _, full := range []string{"the output folder", "the database's folder"} {
		small := t.TempDir()
		if err := syscall.Mount("none", small, "tmpfs", 0, "size=16m"); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(small, syscall.MNT_DETACH) }) // Removing the folder reports a failure.
		options := runner.Options{
			DB: server.SQLite, Out: small, Progress: progress.New(filler{small}),
			Engines: []runner.Engine{runner.Program{Name: runner.GoEngine, Command: nodeWith(t, plain)}},
		}
		if full == "the database's folder" {
			options.DB, options.Out = "sqlite:"+filepath.Join(small, "jobs.db"), t.TempDir()
		}
		suite := []*scenarios.Scenario{scenario(t, steady, endless, "faults=[{at: 200ms, fault: skew, node: 1, by: 1s}]"), scenario(t, steady)}
		summary, err := runner.Run(t.Context(), suite, options)
		if err == nil || !strings.Contains(err.Error(), "no space left in "+full) || summary.Verdict != result.Inconclusive {
			t.Fatalf("with no space in %s: %s, %v", full, summary.Verdict, err)
		}
		wantInconclusive(t, summary.Runs[0], "no space left in "+full)
		wantInconclusive(t, summary.Runs[1], "The suite ended before")
	}
}

func TestOtherProgramsWritesAreFlushedBeforeTheLoad(t *testing.T) {
	t.Parallel()
	file, err := os.Create(filepath.Join(t.TempDir(), "build-output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Write(make([]byte, 1<<20)); err != nil {
		t.Fatal(err)
	}
	run, _ := runOne(t, server.SQLite, plain, scenario(t, steady, "duration=1s"))
	wantPass(t, run, 40)
	var pages unix.Cachestat_t
	if err := unix.Cachestat(uint(file.Fd()), &unix.CachestatRange{}, &pages, 0); err != nil {
		testdb.Skip(t, "unwritten pages", "counting them needs Linux 6.5: "+err.Error())
	}
	if pages.Dirty > 0 {
		t.Errorf("%d pages of a file beside the database were left unwritten", pages.Dirty)
	}
}
