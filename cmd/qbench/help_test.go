package main

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios"
)

func TestVersionAndOverview(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.wantIn(s.run(exitPass, "--version").stdout(), testVersion)
	s.wantIn(s.run(exitPass, "--help").stdout(), exitCodeHelp, " run ", " doctor ", " completion ")
	s.wantIn(s.run(exitPass, "help", "schema", "print").stdout(), "Examples: qbench schema print")
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			found, rest, err := rootCommand().Find(strings.Fields(line)[1:])
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(rootCommand())
}

func TestMistypedNamesGetASuggestion(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	for line, want := range map[string]string{
		"docter --db x":                  "mean this? doctor",
		"help capcity":                   "mean this? capacity",
		"schema aply":                    `mean "apply"?`,
		"completion bsh":                 `mean "bash"?`,
		"run --engin go":                 "mean --engine?",
		"run -db=mysql":                  "mean --db?",
		"schema print --dialekt mysql":   "mean --dialect?",
		"run node-kil":                   `mean "node-kill"?`,
		"show stedy":                     `mean "steady"?`,
		"capacity stedy":                 `mean "steady"?`,
		"run --engine go,quarz":          `mean "quartz"?`,
		"run --db postgresql":            `mean "postgres"?`,
		"capacity --db msql":             `mean "mysql"?`,
		"run --db postgress://h/d":       `mean "postgres:"?`,
		"clean --db postgress://h/d":     `mean "postgres:"?`,
		"doctor --db sqllite:x.db":       `mean "sqlite:"?`,
		"snapshot --db jdbc:msql://h/d":  `mean "mysql:"?`,
		"schema apply --db maria://h/d":  `mean "mariadb:"?`,
		"run steady --set indexes=tunde": `mean "tuned"?`,
		"schema print --dialect myslq":   `mean "mysql"?`,
		"schema print --indexes stok":    `mean "stock"?`,
		"doctor --db x:y --format jsno":  `mean "json"?`,
	} {
		s.wantIn(s.run(exitBadInput, strings.Fields(line)...).stderr(), want)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.wantIn(s.run(exitPass, "completion", "bash").stdout(), cobra.ShellCompRequestCmd)
	for line, want := range map[string]string{
		"cap":                     "capacity",
		"run --eng":               "--engine",
		"run steady ":             "node-kill",
		"run s":                   "short.yaml",
		"show ":                   "node-kill",
		"capacity --db ":          "mariadb",
		"run --engine ":           "go,quartz",
		"schema print --dialect ": "sqlite",
		"schema apply --indexes ": "tuned",
		"doctor --format ":        "prometheus",
		"doctor --fail-on ":       "warning",
		"doctor --ignore ":        ruleIDs()[0],
		"compare --gate ":         "acquire_p99",
	} {
		offered := s.run(exitPass, strings.Split(cobra.ShellCompNoDescRequestCmd+" "+line, " ")...).stdout()
		if !slices.Contains(strings.Fields(offered), want) {
			t.Errorf("after %q: want %s among %q", line, want, offered)
		}
	}
}

func TestShowPrintsTheJSONSchema(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	want, err := scenarios.JSONSchema()
	must(t, err)
	if got := s.run(exitPass, "show", "--json-schema").stdout(); got != string(want) {
		t.Errorf("got %s", got)
	}
	s.wantIn(s.run(exitBadInput, "show", "steady", "--json-schema").stderr(), "takes no name")
}

func TestNoControlCodesWithoutATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.env = []string{"TERM=xterm-256color"}
	said := s.run(exitPass, "run", "short.yaml", "--db", server.SQLite, "--set", "name=red\x1b[31m\rname").said()
	if strings.ContainsFunc(said, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
		t.Errorf("got %q", said)
	}
}
