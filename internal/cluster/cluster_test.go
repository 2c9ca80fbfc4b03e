package cluster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/outdir"
)

// obedient is a node that checks in once, and logs its commands until the one to stop.
const obedient = `echo "checkin 1 ok"; while read -r verb args; do echo "$verb $args" >&2; [ "$verb" = stop ] && exit 0; done`

func newCluster(t *testing.T, nodes int, script string) (*Cluster, chan error) {
	out, err := outdir.Open(t.TempDir())
	must(t, err)
	crashes := make(chan error, 100)
	launcher := func() (Launch, error) {
		return Launch{Command: []string{"/bin/sh", "-c", script}, Configure: node.Config{}.Command()}, nil
	}
	c := New(Options{
		Launchers: slices.Repeat([]Launcher{launcher}, nodes), Out: out, Folder: "run",
		Crashed: func(err error) { crashes <- err }, Slow: func(string) {},
	})
	t.Cleanup(func() {
		_, err := c.Close()
		must(t, err)
		must(t, out.Close())
	})
	return c, crashes
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func exits(t *testing.T, c *Cluster) (all []journal.Exit) {
	processes, err := c.Close()
	must(t, err)
	for _, p := range processes {
		all = append(all, p.Exit)
	}
	return all
}

// verbs lists what an obedient node's process was told.
func verbs(t *testing.T, c *Cluster, process string) (all []string) {
	log, err := os.ReadFile(filepath.Join(c.dir(), process+".log"))
	must(t, err)
	for line := range strings.Lines(string(log)) {
		all = append(all, strings.Fields(line)[0])
	}
	return all
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestLivesOfANode(t *testing.T) {
	c, crashes := newCluster(t, 1, obedient)
	ctx := t.Context()
	must(t, c.Start(ctx, 1), c.Start(ctx, 1), c.Fire(), c.SetClock(ctx, 1, time.Minute, 0), c.Kill(1))
	if err := c.Freeze(1); err == nil || c.Status(1).Running {
		t.Errorf("a killed node is %+v, and freezing it gives %v", c.Status(1), err)
	}
	must(t, c.Start(ctx, 1), c.Stop(ctx, 1), c.Start(ctx, 1))
	if got := verbs(t, c, "node-1.2"); !slices.Equal(got, []string{"configure", "clock", "run", "stop"}) {
		t.Errorf("a new process must get the node's clock before it may claim, but got %q", got)
	}
	if got := exits(t, c); !slices.Equal(got, []journal.Exit{journal.Killed, journal.Graceful, journal.Abandoned}) || len(crashes) > 0 || c.Status(1).Checkins != 3 {
		t.Errorf("got the exits %q, %d crashes and %+v", got, len(crashes), c.Status(1))
	}
}

func TestCallsGoOnlyToNodesThatCanTakeThem(t *testing.T) {
	c, _ := newCluster(t, 3, obedient)
	ctx, call := t.Context(), node.NewCommand("pause")
	must(t, c.Start(ctx, 1), c.Start(ctx, 2), c.Freeze(1))
	if c.CallsPending() || !c.Call(call) || !c.Call(call) || !c.CallsPending() {
		t.Error("node 2 should take both calls, and owe their returns")
	}
	must(t, c.Stop(ctx, 2))
	if c.Call(call) || c.CallsPending() {
		t.Error("a frozen, a stopped and an absent node should neither take nor owe a call")
	}
	must(t, c.Thaw(1), c.Stop(ctx, 1))
	if first, second := verbs(t, c, "node-1.1"), verbs(t, c, "node-2.1"); len(first) != 2 || len(second) != 4 {
		t.Errorf("node 1 got %q, and node 2 %q", first, second)
	}
}

func TestSilentNodeIsGivenUpWithItsLastWords(t *testing.T) {
	c, _ := newCluster(t, 1, `printf 'trying\ntoo many connections\n\tat Pool.open\n' >&2; cat >/dev/null`)
	_, err := c.launch(1)
	must(t, err)
	for len(verbs(t, c, "node-1.1")) < 3 {
		time.Sleep(pollEvery)
	}
	for _, err := range []error{c.Start(briefly(t), 1), c.Stop(briefly(t), 1)} {
		if err == nil || !strings.HasSuffix(err.Error(), "node-1.1.log ends with: too many connections") {
			t.Errorf("got %v", err)
		}
	}
	if got := exits(t, c); !slices.Equal(got, []journal.Exit{journal.Abandoned}) {
		t.Errorf("got the exits %q", got)
	}
}

func TestNodeThatDoesNotCheckInIsExplainedByItsJournal(t *testing.T) {
	for output, cause := range map[string]string{
		"":                              `has not written "ready"`,
		`ready 1 a\n`:                   `no "checkin"`,
		`ready 1 a\ncheckin 2 failed\n`: "1 check-in failed",
		`checkin ok\n`:                  `line 1, "checkin ok": missing or malformed time`,
	} {
		c, _ := newCluster(t, 1, "printf '"+output+"'; echo written >&2; cat >/dev/null")
		_, err := c.launch(1)
		must(t, err)
		for len(verbs(t, c, "node-1.1")) == 0 {
			time.Sleep(pollEvery)
		}
		if err := c.Start(briefly(t), 1); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestFailedStopIsACrash(t *testing.T) {
	c, crashes := newCluster(t, 1, strings.Replace(obedient, "exit 0", "exit 7", 1))
	must(t, c.Start(t.Context(), 1), c.Stop(t.Context(), 1))
	if err := <-crashes; !strings.Contains(err.Error(), "exit status 7") || exits(t, c)[0] != journal.Crashed {
		t.Errorf("got %v and the exits %q", err, exits(t, c))
	}
}

// Faults may overlap on one node, and none may make another's work look like a crash.
func TestOverlappingFaultsAreNoCrash(t *testing.T) {
	c, _ := newCluster(t, 1, obedient)
	for round := range 200 {
		must(t, c.Start(t.Context(), 1))
		var faults sync.WaitGroup
		faults.Go(func() { _ = c.Stop(t.Context(), 1) })
		faults.Go(func() {
			time.Sleep(time.Duration(round) * 2 * time.Microsecond)
			if round%4 == 0 {
				_ = c.Kill(1)
			} else if c.Freeze(1) == nil {
				_ = c.Thaw(1)
			}
		})
		faults.Wait()
	}
	if got := exits(t, c); slices.Contains(got, journal.Crashed) {
		t.Errorf("got the exits %q", got)
	}
}
