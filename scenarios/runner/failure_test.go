package runner_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/result"
)

// endless would outlast the test's time limit, were it not ended early.
const endless = "duration=1h"

func wantInconclusive(t *testing.T, run result.Run, reason string) {
	t.Helper()
	if run.Verdict != result.Inconclusive || !strings.Contains(strings.Join(run.Reasons, " "), reason) {
		t.Errorf("want an inconclusive run that says %q, got %s", reason, describe(run))
	}
}

func TestNodeThatNeverStartsEndsTheSuite(t *testing.T) {
	t.Parallel()
	for cause, command := range map[string][]string{
		"no such file":    {filepath.Join(t.TempDir(), "absent")},
		"no licence":      {"/bin/sh", "-c", "echo no licence >&2; exit 1"},
		"ended by itself": {"/bin/sh", "-c", "exit 0"},
	} {
		summary, _, err := runSuite(t, server.SQLite, command, scenario(t, steady, endless), scenario(t, steady))
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Fatalf("want an error that says %q, got %v", cause, err)
		}
		wantInconclusive(t, summary.Runs[0], cause)
		wantInconclusive(t, summary.Runs[1], "The suite ended before")
	}
}

func TestNodeThatCrashesEndsOnlyItsRun(t *testing.T) {
	t.Parallel()
	summary, _, err := runSuite(t, server.SQLite, nodeWith(t, "crashes"), scenario(t, steady, endless), scenario(t, steady, endless))
	if err != nil {
		t.Fatal(err)
	}
	for i, folder := range []string{"story", "story-2"} {
		wantInconclusive(t, summary.Runs[i], crashMessage)
		if summary.Runs[i].Folder != folder {
			t.Errorf("want the folder %s, got %s", folder, summary.Runs[i].Folder)
		}
	}
}
