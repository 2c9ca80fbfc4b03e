package quartz

import (
	"fmt"
	"testing"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/cluster"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/internal/outdir"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// newCluster has one node of Quartz that checks in every 100 ms, on empty tables.
func newCluster(t *testing.T) *cluster.Cluster {
	t.Helper()
	testdb.NeedQuartz(t)
	url := testdb.Get(t, server.Postgres)
	testdb.ApplyQuartzScript(t, url)
	install, err := Find(t.Context(), nil)
	must(t, err)
	engine, err := New(install, nil)
	must(t, err)
	loaded, err := scenarios.LoadFor([]scenarios.Engine{engine.Profile()}, "steady", []string{"cluster.lease=7700ms"}, 0)
	must(t, err)
	launcher, err := engine.Launcher(t.Context(), loaded[0], node.Config{Node: 1, URL: url.Reveal(), Prefix: "QRTZ_", Cluster: "test"}, t.TempDir())
	must(t, err)
	out, err := outdir.Open(t.TempDir())
	must(t, err)
	c := cluster.New(cluster.Options{
		Launchers: []cluster.Launcher{launcher}, Out: out, Folder: "run", Crashed: func(err error) { t.Error(err) }, Slow: func(string) {},
	})
	t.Cleanup(func() {
		_, err := c.Close()
		must(t, err)
		must(t, out.Close())
	})
	return c
}

func awaitStatus(t *testing.T, c *cluster.Cluster, reached func(chaos.Status) bool) {
	t.Helper()
	testdb.Eventually(t, func() error {
		if status := c.Status(1); !reached(status) {
			return fmt.Errorf("the node stays at %+v", status)
		}
		return nil
	})
}

// A Quartz that looks for work before the load is stored can sleep through the run. That is a race, so it gets several chances.
func TestNodeClaimsOnlyAfterRun(t *testing.T) {
	c := newCluster(t)
	for range 6 {
		must(t, c.Start(t.Context(), 1))
		first := c.Status(1).Checkins
		awaitStatus(t, c, func(s chaos.Status) bool { return s.Checkins >= first+2 })
		must(t, c.Stop(t.Context(), 1))
	}
	if status := c.Status(1); status.Claims+status.FailedClaims != 0 {
		t.Fatalf("before run, the node got to %+v", status)
	}
	must(t, c.Start(t.Context(), 1))
	must(t, c.Fire())
	awaitStatus(t, c, func(s chaos.Status) bool { return s.Claims == 1 })
}
