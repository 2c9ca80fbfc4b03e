package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/scenarios/snapshot"
)

func TestSnapshotOfRealQuartzReplaysItsPeak(t *testing.T) {
	s, url := newSandbox(t), testdb.Get(t, server.Postgres)
	testdb.ApplyQuartzScript(t, url)
	jdbc, err := url.JDBC(t.Context(), testdb.DebianDrivers[url.Dialect()], t.TempDir())
	must(t, err)
	noon := time.Date(time.Now().Year()+1, time.January, 15, 12, 0, 0, 0, time.UTC)
	fill := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-cp", testdb.CompileJava(t, "testdata/Fill.java"),
		"Fill", fmt.Sprint(noon.UnixMilli()), "1")
	fill.Stdin = testdb.JavaInput(jdbc)
	printed, err := fill.Output()
	must(t, err)
	var peak, fires int64
	_, err = fmt.Sscan(string(printed), &peak, &fires)
	must(t, err)

	s.env = []string{"QBENCH_DB=" + url.Reveal()}
	take := []string{"snapshot", "--from", noon.Format(time.RFC3339), "--window=4s", "--java-zone=Europe/Berlin", "--json"}
	var taken snapshot.Snapshot
	must(t, json.Unmarshal([]byte(s.run(exitPass, take...).stdout()), &taken))
	if f := taken.Forecast; f.Peak() != peak || f.Fires != fires || !f.Busiest[0].At.Equal(noon.Add(11*time.Hour)) {
		t.Errorf("the forecast is %+v; Quartz has %d fires, and %d at midnight", f, fires, peak)
	}
	file := s.read("snapshot.yaml")
	s.wantIn(file, "0 0 0 * * ?", "Asia/Tokyo", "calendar-interval", "daily-interval", "priority: 9", "nonconcurrent: true", "misfire: skip", "--work")
	if strings.Contains(file, "secret") || strings.Contains(file, "billing") {
		t.Errorf("the file has a name:\n%s", file)
	}

	s.write("snapshot.yaml", "mine")
	s.wantIn(s.run(exitBadInput, take...).stderr(), "--force")
	if s.read("snapshot.yaml") != "mine" {
		t.Error("the file was replaced")
	}
	s.run(exitPass, append(take, "--force")...)

	run := s.summary(s.run(exitPass, "run", "snapshot.yaml", "--json", "--set=cluster.nodes=1").stdout()).Runs[0]
	s.run(exitPass, "check", "qbench-out", "--fires", "fires.csv")
	rows, err := csv.NewReader(strings.NewReader(s.read("fires.csv"))).ReadAll()
	must(t, err)
	perSecond := map[int]int64{}
	for _, row := range rows[1:] {
		scheduled, err := strconv.Atoi(row[1])
		must(t, err)
		perSecond[scheduled/1000]++
	}
	if run.Engine != "quartz" || run.Counts.Fired != taken.Replay.Fires || slices.Max(slices.Collect(maps.Values(perSecond))) != peak {
		t.Errorf("%s fired %v; want %d in all, and a peak of %d", run.Engine, perSecond, taken.Replay.Fires, peak)
	}
}
