package scenarios

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

const eveningPeak = `name: evening-peak
duration: 20s
indexes: stock
cluster: {nodes: 3, workers: 100}
load:
  - {type: simple, triggers: 2000, every: 2s, work: 20ms}
  - {type: cron, triggers: 300, cron: "0/5 * * * * ?", nonconcurrent: true}
  - {type: once, rate: 200, delay: 3s}
faults:
  - {at: 4s, fault: kill, node: 1, for: 5s}
  - {at: 5s, fault: skew, node: 2, by: 8m}
  - {at: 10s, fault: latency, delay: 20ms, for: 4s}
  - {at: 11s, fault: freeze, node: 3, for: 7s}
  - {at: 15s, fault: drop-index, for: 3s}
thresholds: {lateness_p99: 15s, acquire_p99: 2s}
accept: []
`

func eveningPeakLoaded() *Scenario {
	const s = time.Second
	return &Scenario{
		Name: "evening-peak", Duration: 20 * s, Drain: 30 * s, Seed: 1, Indexes: Indexes{Profile: schema.Stock},
		Cluster: Cluster{Nodes: 3, Workers: 100, Batch: 500, Locking: "skip-locked", Lease: 5 * s, MisfireThreshold: 60 * s},
		Load: []loadgen.Workload{
			{Type: loadgen.Simple, Triggers: 2000, Every: 2 * s, Work: s / 50},
			{Type: loadgen.Cron, Triggers: 300, Cron: "0/5 * * * * ?", Nonconcurrent: true},
			{Type: loadgen.Once, Rate: 200, Delay: 3 * s},
		},
		Faults: []chaos.Spec{
			{At: 4 * s, Fault: "kill", Node: 1, For: 5 * s},
			{At: 5 * s, Fault: "skew", Node: 2, By: 8 * time.Minute},
			{At: 10 * s, Fault: "latency", Delay: s / 50, For: 4 * s},
			{At: 11 * s, Fault: "freeze", Node: 3, For: 7 * s},
			{At: 15 * s, Fault: "drop-index", For: 3 * s},
		},
		Limits: []result.Limit{{Name: "lateness_p99", Value: 15000}, {Name: "acquire_p99", Value: 2000}},
	}
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(eveningPeak) }

func TestFileAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":      eveningPeak,
		"BOM, CRLF":  "\ufeff" + edited("\n", "\r\n"),
		"UTF-16":     "\xff\xfe" + strings.Join(strings.Split(eveningPeak, ""), "\x00") + "\x00",
		"upper case": strings.Replace(strings.ToUpper(eveningPeak), "EVENING-PEAK", "evening-peak", 1),
		"spaces":     edited("\n", " \t\n\n", "20s", `" 20 s "`, "kill,", "kill\u00a0 ,", "2000", "2_000", "name: ", "name :\u00a0"),
		"markers":    "# Café\n---\n" + eveningPeak + "---\n",
		"spelt out":  edited("true", "Yes", "fault: latency,", "fault: latency, node: All,", "accept: []", "accept:", "stock", "{profile: stock}"),
		"merge key":  edited("- {at: 4s", "- &first {at: 4s", "{at: 11s, fault: freeze,", "{<<: *first, at: 11s, fault: freeze,"),
	} {
		if got, err := parseText(text); err != nil || !reflect.DeepEqual(got, eveningPeakLoaded()) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got  %v\nwant %s", err, want)
	}
}

func TestErrorsNameFileLineAndCause(t *testing.T) {
	bomb := "a: &a [" + strings.Repeat("x,", 200) + "]\nb: &b [" + strings.Repeat("*a,", 200) + "]\nc: [" + strings.Repeat("*b,", 200) + "]"
	for _, c := range [][2]string{
		{"# nothing\n", "f.yaml is empty"},
		{eveningPeak + "---\nname: two\n", "f.yaml:17: a second document"},
		{"- a\n", "f.yaml:1: must be keys with values"},
		{bomb, "f.yaml:1: the scenario has more than 1000000 values"},
		{"a: &a " + strings.Repeat("x", maxText) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "f.yaml:1: the scenario is larger than 8 MiB"},
		{edited("20s", strings.Repeat("_", maxText)+"20s"), "f.yaml:2: a key or value has 10003 bytes"},
		{edited("accept: [", "accept: ["+strings.Repeat("lost,", maxItems+1)), "f.yaml:16: a list or mapping has 50001 items"},
		{strings.Repeat("[,", maxValues), "f.yaml: the scenario has more than 1000000 values"},
		{strings.Repeat("%TAG ! a\n", 101), "f.yaml: the scenario has too many %TAG"},
		{"a: &a [*a]", "f.yaml:1: the scenario nests its values too deeply"},
		{"name: caf\xe9\n", "f.yaml: not valid YAML: incomplete UTF-8 octet sequence (save the file as UTF-8)"},
		{edited("  - {type: once", "\t- {type: once"), "f.yaml:8: not valid YAML: found character that cannot start any token (a tab as indentation"},
		{edited("duration", "durration"), `f.yaml:2: durration: unknown key; did you mean "duration"?`},
		{edited("duration: 20s\n", ""), "f.yaml:1: duration: is missing"},
		{edited("duration: 20s", "duration:"), "f.yaml:2: duration: has no value"},
		{edited("20s", "20"), "f.yaml:2: duration: 20 needs a unit"},
		{edited("20s", "20 seconds"), `f.yaml:2: duration: "20 seconds" is not a duration`},
		{edited("20s", "25h"), "f.yaml:2: duration: must be from 1s to 24h"},
		{edited("accept: []", "Duration: 5s"), "f.yaml:16: duration: is given twice, first on line 2"},
		{edited("accept: []", "accept: lost"), "f.yaml:16: accept: must be a list"},
		{edited("accept: []", "accept: [double]"), `f.yaml:16: accept.0: unknown value "double"; did you mean "doubled"?`},
		{"duration: 24h\nload: [{type: idle, triggers: 1}]\nrandom_faults: {gap: 200ms, kinds: [skew]}\ncluster: {lease: 100ms}", "f.yaml:3: random_faults: with what it draws, faults: has "},
		{edited("stock", "stok"), `f.yaml:3: indexes.profile: unknown value "stok"`},
		{edited("stock", "{drop: [{columns: [priority]}]}"), "f.yaml:3: indexes.drop.0: the stock profile has no index on TRIGGERS (SCHED_NAME, PRIORITY)"},
		{edited("nodes: 3", "nodes: 0"), "f.yaml:4: cluster.nodes: must be from 1 to 64, not 0"},
		{edited("nodes: 3", "nodes:3"), "f.yaml:4: cluster.nodes:3: needs a space after the colon"},
		{edited("2000", "2,000"), "f.yaml:6: load.0.000: unknown key; within braces a comma ends a value"},
		{edited("2000", "2 5"), `f.yaml:6: load.0.triggers: "2 5" is not a whole number`},
		{edited("every: 2s, ", ""), "f.yaml:6: load.0.every: is missing"},
		{edited("every: 2s", "rate: 2"), "f.yaml:6: load.0.rate: does not apply to this item, which takes triggers, every,"},
		{edited("type: simple, ", ""), "f.yaml:6: load.0.type: is missing; choose from simple,"},
		{edited("0/5 * * * * ?", "*/5 * * * *"), "f.yaml:7: load.1.cron: cron expression"},
		{edited("true", "maybe"), `f.yaml:7: load.1.nonconcurrent: "maybe" is not true or false`},
		{edited("at: 4s, ", ""), "f.yaml:10: faults.0.at: is missing"},
		{edited("node: 1", "node: 0"), `f.yaml:10: faults.0.node: "0" is not a node`},
		{edited("node: 1", "node: 4"), "f.yaml:10: faults.0.node: there is no node 4"},
		{edited("for: 5s", "for: 0s"), "f.yaml:10: faults.0.for: must be above 0s"},
		{edited("for: 5s", "by: 0s"), "f.yaml:10: faults.0.by: does not apply to this item, which takes at, fault, node, for"},
		{edited("at: 15s", "at: 20s"), "f.yaml:14: faults.4.at: 20s is not before the end of the load"},
		{edited("15s, acq", "15, acq"), "f.yaml:15: thresholds.lateness_p99: threshold lateness_p99 needs a duration"},
	} {
		_, err := parseText(c[0])
		checkError(t, err, c[1])
	}
}

func TestOverrides(t *testing.T) {
	got, err := parseText(eveningPeak,
		"Cluster.Nodes=5", "cluster.locking=Row-Lock", "duration=1m", "name=a: <b> = c", "load.1.cron=*/2 * * * * ?", "load.2=null",
		"load.0.pause.at=1s", "load.0.pause.for=2s", "load.0.recovery=false", "faults=[]", "faults.0={at: 0s, fault: terminate}",
		"thresholds.acquire_p99=null", "thresholds.recovered=1", "accept.0=lost", "database.auto_explain.log_format=JSON",
		"indexes=tuned", "indexes.add=[{table: qrtz_fired_triggers, columns: [sched_time desc]}]", "indexes.drop.0.columns=[job_name, job_group]")
	want := eveningPeakLoaded()
	want.Cluster.Nodes, want.Cluster.Locking, want.Duration, want.Name = 5, RowLock, time.Minute, "a: <b> = c"
	want.Load = want.Load[:2]
	want.Load[1].Cron, want.Load[0].Recovery = "*/2 * * * * ?", new(false)
	want.Load[0].Pause = &loadgen.PauseWindow{At: time.Second, For: 2 * time.Second}
	want.Faults = []chaos.Spec{{Fault: "terminate"}}
	want.Limits[1] = result.Limit{Name: "recovered", Value: 1}
	want.Accept, want.Database = []result.Class{result.Lost}, map[string]string{"auto_explain.log_format": "JSON"}
	want.Indexes = Indexes{
		Profile: schema.Tuned,
		Add:     []chaos.Index{{Table: "qrtz_fired_triggers", Columns: []string{"sched_time desc"}}},
		Drop:    []chaos.Index{{Columns: []string{"job_name", "job_group"}}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v, %v\nwant %+v", got, err, want)
	}
	checkReplays(t, got)

	const added, dropped = "FIRED_TRIGGERS (SCHED_NAME, SCHED_TIME DESC)", "TRIGGERS (SCHED_NAME, JOB_NAME, JOB_GROUP)"
	list := got.Indexes.List()
	if len(list) != len(schema.Tuned.Indexes()) || list[len(list)-1].String() != added || got.Indexes.String() != "tuned, without "+dropped+", with "+added {
		t.Errorf("%s gives %v", got.Indexes, list)
	}
}

func TestOverrideErrorsNameTheArgument(t *testing.T) {
	for override, want := range map[string]string{
		"nodes":           "write KEY=VALUE",
		"cluster.node=5":  `cluster.node: unknown key; did you mean "nodes"?`,
		"cluster.nodes=":  "cluster.nodes: has no value",
		"cluster.nodes=0": "cluster.nodes: must be from 1",
		"load.7.work=1s":  "load is a list of length 3",
		"load.0.work=5":   "load.0.work: 5 needs a unit",
		"duration.x=1":    "duration is a single value",
		"faults=[":        "the value is not valid YAML",
		"drain=null":      "the scenario has no drain to remove",
	} {
		_, err := parseText(eveningPeak, "seed=2", override)
		checkError(t, err, "--set "+override+": "+want)
	}
	_, err := parseText(eveningPeak, "duration=5s")
	checkError(t, err, "f.yaml:11: faults.1.at: 5s is not before the end of the load (duration 5s); move it earlier, or raise the duration "+
		"(this is with --set duration=5s; --set faults.1.at=VALUE changes this value too)")
}

func TestLoadFindsFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "café.yaml")
	if err := os.WriteFile(path, []byte(edited("name: evening-peak\n", "")), 0o600); err != nil {
		t.Fatal(err)
	}
	if name := mustLoad(t, path).Name; name != "café" {
		t.Errorf("the name is %q", name)
	}
	if err := os.Truncate(path, maxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		path:           path + " is larger than the limit",
		"node-kil":     `"node-kil" is neither a file nor a built-in scenario; did you mean "node-kill"?`,
		"missing.yaml": "open missing.yaml: no such file",
	} {
		_, err := Load(name, nil, 0)
		checkError(t, err, want)
	}
}

func FuzzWhatLoadsReplays(f *testing.F) {
	f.Add(eveningPeak, "name=null ")
	f.Add(eveningPeak, "random_faults.gap=1s")
	f.Add(eveningPeak, "indexes.add.0.columns=[priority]")
	f.Add(eveningPeak, `description="a\n b"`)
	f.Add(eveningPeak, `database={"null": "~", "<<": ""}`)
	f.Fuzz(func(t *testing.T, text, override string) {
		if s, err := parseText(text, override); err == nil {
			checkReplays(t, s)
		}
	})
}
