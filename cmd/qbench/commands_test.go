package main

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

func TestListAndShow(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	var names, defaults []string
	for line := range strings.Lines(s.run(exitPass, "list").stdout()) {
		names = append(names, strings.Fields(line)[0])
		if strings.HasSuffix(line, "(default)\n") {
			defaults = append(defaults, strings.Fields(line)[0])
		}
	}
	if want := []string{"steady", "clock-skew", "node-kill", "db-latency", "missing-index"}; !slices.Equal(defaults, want) || !slices.Contains(names, "soak") {
		t.Errorf("want every built-in and the defaults %q, got %q and %q", want, names, defaults)
	}
	s.write("copy.yaml", s.run(exitPass, "show", "node-kill").stdout())
	if copied, err := scenarios.Load(s.path("copy.yaml"), nil, 0); err != nil || copied.Name != "node-kill" {
		t.Errorf("the copy loads as %+v, %v", copied, err)
	}
}

func TestCron(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for want, args := range map[string][]string{
		"2027-03-26T09:30:00+01:00\n2027-03-29T09:30:00+02:00\n": {"0 30 9 ? * MON-FRI", "--tz", "Europe/Berlin", "--after", "2027-03-25T08:30:00Z", "-n", "2"},
		"2028-02-29T00:00:00Z\n":                                 {"0 0 0 L 2 ? 2028", "--after", "2027-01-01T00:00:00Z"},
		"":                                                       {"0 0 0 30 2 ?"},
	} {
		if got := s.run(exitPass, append([]string{"cron"}, args...)...).stdout(); got != want {
			t.Errorf("%q: want %q, got %q", args, want, got)
		}
	}
	q := s.start("cron", "* * * * * ?", "-n", "100000000")
	q.await("a time", func() bool { return q.stdout() != "" })
	q.signal(syscall.SIGINT)
	s.wantIn(q.wantExit(exitInconclusive).stderr(), "interrupted")
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("key.yaml", short+"falts: []\n")
	s.write("duration.yaml", "name: x\n"+strings.Replace(short, "1s", "soon", 1))
	s.write("node.yaml", short+"faults:\n  - {at: 0s, fault: kill, node: 3}\n")
	s.write("syntax.yaml", short+"faults: [\n")
	for line, want := range map[string][]string{
		"run short.yaml key.yaml":              {"key.yaml:4", "falts", "unknown key"},
		"run duration.yaml":                    {"duration.yaml:2", "soon"},
		"run node.yaml":                        {"node.yaml:5", "node", "3"},
		"run syntax.yaml":                      {"syntax.yaml:4"},
		"run absent.yaml":                      {"absent.yaml"},
		"run stedy":                            {"stedy", "steady"},
		"run short.yaml --set cluster.nodes=0": {"--set cluster.nodes=0"},
		"run short.yaml --set nodes":           {"--set", "KEY=VALUE"},
		"run short.yaml --db=":                 {"--db is empty"},
		"run short.yaml --like=":               {"--like is empty"},
		"capacity short.yaml --engine=":        {"--engine is empty"},
		"run short.yaml --seed 0":              {"--seed"},
		"run short.yaml --engine cron":         {`unknown engine "cron"`},
		"run short.yaml --out short.yaml":      {`output folder "short.yaml"`},
		"run short.yaml --db oracle":           {`unknown database "oracle"`},
		"run short.yaml --image pg":            {"Docker is not available"},
		"run --verbose":                        {"--verbose", "qbench run --help"},
		"walk":                                 {`unknown command "walk"`},
		"show":                                 {"qbench show NAME"},
		"show \x1b[2J":                         {"no built-in scenario"},
		"list steady":                          {"steady"},
		"check":                                {"qbench check DIR"},
		"check absent":                         {"absent"},
		"check .":                              {"no saved run"},
		"schema":                               {"apply or print"},
		"schema print --dialect oracle":        {"oracle"},
		"schema print --indexes some":          {"stock, tuned or none"},
		"schema print --prefix x;":             {`"x;"`},
		"schema apply":                         {"--db needs the URL"},
		"schema apply --db sqlite:x.db --dialect mysql": {"--dialect is mysql"},
		"clean --db postgres":                           {"--db needs the URL"},
		"clean --db sqlite:x.db":                        {"x.db", "no such file"},
		"cron":                                          {"qbench cron EXPR"},
		"cron 0 0 * * * ?":                              {"quotes"},
		"cron daily":                                    {"6 or 7 fields"},
		"cron 0\t0\t*\t*\t*\t? --tz Mars":               {`"Mars"`},
		"cron 0\t0\t*\t*\t*\t? --after today":           {"RFC 3339"},
		"cron 0\t0\t*\t*\t*\t? -n 0":                    {"-n"},
		"node":                                          {"standard input ended"},
	} {
		q := s.run(exitBadInput, strings.Split(line, " ")...)
		s.wantIn(q.stderr(), want...)
		if !strings.HasPrefix(q.stderr(), "qbench: ") || strings.Contains(q.stderr(), "\x1b") || q.stdout() != "" {
			t.Errorf("%q: want nothing but a plain error, got %q", line, q.said())
		}
	}
	for _, name := range []string{"qbench-out", "x.db"} {
		if _, err := os.Stat(s.path(name)); err == nil {
			t.Errorf("bad input made %s", name)
		}
	}
}

func TestVerdictsAndExitCodes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		verdict result.Verdict
		code    int
		args    string
		reason  string
	}{
		{result.ThresholdMissed, exitThreshold, "short.yaml --set thresholds.fires_per_second=1000", "fires_per_second"},
		{result.Inconclusive, exitInconclusive, "short.yaml --set load.0.triggers=1", "next to no load"},
		{result.Violated, exitViolation, "endless.yaml --set duration=3s --set name=short", "1 phantom fire"},
	} {
		t.Run(string(c.verdict), func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			db := s.useDatabase(server.SQLite)
			q := s.start(strings.Fields("run " + c.args)...)
			if c.verdict == result.Violated {
				q.awaitLoad("qbench-out/short")
				ledger := db.query("SELECT name FROM sqlite_schema WHERE name LIKE '%LEDGER'")[0]
				db.query("INSERT INTO " + ledger + " VALUES ('simple-0', 1)")
			}
			s.wantIn(q.wantExit(c.code).stdout(), string(c.verdict), c.reason)
			if got := s.summary(s.run(c.code, "check", "qbench-out/short", "--json").stdout()).Verdict; got != c.verdict {
				t.Errorf("check says %s", got)
			}
		})
	}
}

func TestNodeThatCannotStartEndsTheSuite(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.command = []string{binary + "-removed"}
	must(t, os.Link(binary, s.command[0]))
	q := s.start("run", "short.yaml", "endless.yaml", "--db", server.SQLite, "--json", "--set", "duration=2s")
	q.awaitLoad("qbench-out/short")
	must(t, os.Remove(s.command[0]))
	s.wantIn(q.wantExit(exitBadInput).stderr(), "endless: start node", "no such file")
	if summary := s.summary(q.stdout()); summary.Verdict != result.Inconclusive || summary.Runs[0].Verdict != result.Pass {
		t.Errorf("want the first run's pass within an inconclusive suite:\n%s", q.stdout())
	}
	q.wantNothingLeft()
}
