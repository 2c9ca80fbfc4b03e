package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIndexesOfRecordedTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "peak.yaml")
	err := os.WriteFile(path, []byte(`duration: 1s
indexes: recorded
load: [{type: burst, triggers: 1}]
tables:
  server: mariadb
  definitions:
    - table: triggers
      columns: [{name: sched_name, type: varchar(120)}, {name: priority, type: int}]
      indexes: [{columns: [sched_name, priority desc]}]
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	if RecordedServer(path) != "mariadb" || RecordedServer("steady") != "" {
		t.Errorf("the servers are %q and %q", RecordedServer(path), RecordedServer("steady"))
	}
	unfinished := filepath.Join(t.TempDir(), "unfinished.yaml")
	if err := os.WriteFile(unfinished, []byte("tables: {server: mysql, definitions: [{table: locks, columns: [{name: a, type: int}]}]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := RecordedServer(unfinished); got != "mysql" {
		t.Errorf("a file that needs overrides has the server %q", got)
	}
	for override, want := range map[string]string{
		"seed=2":                              "1 recorded and 0 others",
		"indexes=stock":                       "0 recorded and 20 others",
		"indexes.add=[{columns: [job_name]}]": "1 recorded and 1 others",
		"indexes.drop=[{columns: [priority desc]}]":  "0 recorded and 0 others",
		"indexes.drop=[{columns: [job_name]}]":       "the recorded profile has no index",
		"tables=null":                                "recorded needs the tables",
		"tables.definitions.0.columns.1.type=serial": `tables.definitions.0.columns.1.type: "serial" is not`,
	} {
		s, err := Load(path, []string{override}, 0)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d recorded and %d others", len(s.OwnTables().Indexes()), len(s.Indexes.List()))
		}
		if !strings.Contains(got, want) {
			t.Errorf("with %s: got %s, want %s", override, got, want)
		}
	}
}
