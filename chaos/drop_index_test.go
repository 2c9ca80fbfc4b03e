package chaos

import (
	"slices"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestDropIndexRestoresAnExpressionIndex(t *testing.T) {
	t.Parallel()
	target := newCluster(t, testdb.Get(t, server.Postgres), 1)
	_, err := target.DB.ExecContext(t.Context(),
		"CREATE INDEX for_java ON "+target.Layout.Name(schema.Triggers)+" (sched_name, trigger_state, (next_fire_time::numeric))")
	must(t, err)
	mustTakeEffect(t, target, Spec{Fault: "drop-index", For: 2 * time.Second})
	live, err := target.Layout.Inspect(t.Context(), target.DB)
	must(t, err)
	if !slices.ContainsFunc(live.Indexes, func(ix schema.Index) bool { return ix.Name == "for_java" }) {
		t.Errorf("it is not among %v", live.Indexes)
	}
}
