package main

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/result"
)

func (s *sandbox) readCSV(name string) [][]string {
	s.Helper()
	rows, err := csv.NewReader(strings.NewReader(s.read(name))).ReadAll()
	must(s.T, err)
	return rows
}

func TestSavedSuite(t *testing.T) {
	t.Parallel()
	original := newSandbox(t)
	// Its name sorts after the second run's, and would be a path or a terminal command if it were not kept as text.
	original.write("first.yaml", short+`name: "../Zulu\e[2J"`)
	q := original.run(exitPass, "run", "first.yaml", "short.yaml", "--db", server.SQLite, "--seed", "7", "--json", "--out", "out")
	q.wantNothingLeft()
	saved := original.read("out/summary.json")
	runs := original.summary(saved).Runs
	if q.stdout() != saved || runs[0].Folder != "zulu-2j" || runs[1].Seed != 7 || runs[1].Counts != (result.Counts{Expected: 40, Fired: 40}) {
		t.Fatalf("saved:\n%s\nprinted:\n%s", saved, q.stdout())
	}
	if strings.Contains(q.stderr(), "\x1b") {
		t.Errorf("the name reached the terminal: %q", q.stderr())
	}
	withCopy := func(name string, test func(*sandbox)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			must(t, os.CopyFS(s.path("out"), os.DirFS(original.path("out"))))
			test(s)
		})
	}

	withCopy("check repeats the run's reports", func(s *sandbox) {
		must(s.T, os.Remove(s.path("out/summary.json")))
		must(s.T, os.Remove(s.path("out/report.html")))
		if got := s.run(exitPass, "check", "out", "--json").stdout(); got != saved {
			s.Errorf("want %s, got %s", saved, got)
		}
		for _, name := range []string{"out/summary.json", "out/report.html"} {
			if s.read(name) != original.read(name) {
				s.Errorf("%s differs from the run's", name)
			}
		}
		s.run(exitPass, "check", "out/short", "--out", "single")
		s.wantIn(s.read("single/throughput.svg"), "<svg")
	})

	withCopy("fires", func(s *sandbox) {
		s.run(exitPass, "check", "out/short", "--fires", "fires.csv")
		rows := s.readCSV("fires.csv")
		if want := []string{"trigger", "scheduled_ms", "started_ms", "node", "recovery", "run"}; !slices.Equal(rows[0], want) {
			s.Fatalf("the header is %q", rows[0])
		}
		occurrences, starts := map[[2]string]bool{}, map[string]int64{}
		for _, row := range rows[1:] {
			occurrences[[2]string(row)] = true
			starts[row[3]]++
			scheduled, _ := strconv.ParseFloat(row[1], 64)
			started, _ := strconv.ParseFloat(row[2], 64)
			// Both times are rounded to the millisecond.
			if late := started - scheduled; scheduled == 0 || late < -1 || late > runs[1].LatenessMS.Max*1.01+1 || row[4] != "false" || row[5] != "short" {
				s.Errorf("row %q does not fit the summary's lateness %+v", row, runs[1].LatenessMS)
			}
		}
		if len(rows) != 41 || len(occurrences) != 40 || starts["1"] != runs[1].Nodes[0].Starts {
			s.Errorf("%d rows have %d occurrences, by node %v; the summary has %+v", len(rows), len(occurrences), starts, runs[1].Nodes)
		}
	})

	remove := func(s *sandbox, name string) { must(s.T, os.RemoveAll(s.path(name))) }
	cut := func(s *sandbox, name string) { s.write(name, s.read(name)[:20]) }
	alter := func(s *sandbox, name string) { s.write(name, strings.Replace(s.read(name), " ok\n", " OK\n", 1)) }
	ofNode2 := int(runs[1].Nodes[1].Starts)
	for _, c := range []struct {
		how    string
		damage func(*sandbox, string)
		name   string
		starts int
	}{
		{"missing", remove, "short/node-1.1.journal", 40 + ofNode2},
		{"cut", cut, "short/node-1.1.journal", 40 + ofNode2},
		{"altered", alter, "short/node-1.1.journal", 40 + ofNode2},
		{"missing", remove, "short/tables.gz", 80},
		{"missing", remove, "short/run.json", 40},
		{"cut", cut, "short/run.json", 40},
		{"missing", remove, "short", 40},
	} {
		withCopy(c.how+" "+c.name, func(s *sandbox) {
			c.damage(s, "out/"+c.name)
			q := s.run(exitInconclusive, "check", "out", "--json", "--fires", "fires.csv")
			if runs := s.summary(q.stdout()).Runs; len(runs) != 2 || runs[0].Verdict != result.Pass || runs[1].Verdict != result.Inconclusive {
				s.Errorf("want only the second run inconclusive:\n%s", q.stdout())
			}
			if got, warned := len(s.readCSV("fires.csv"))-1, strings.Contains(q.stderr(), "lacks some starts"); got != c.starts || warned != (got < 80) {
				s.Errorf("want %d starts, and a warning if that is not all; got %d and %q", c.starts, got, q.stderr())
			}
			if c.name == "short" { // The summary that check wrote must still list it.
				s.run(exitInconclusive, "check", "out")
			}
		})
	}

	withCopy("the user's files stay", func(s *sandbox) {
		mine := []string{"out/notes.txt", "out/zulu-2j/notes.txt", "out/zulu-2j/throughput.svg", "out/report.html"}
		for _, name := range mine {
			s.write(name, "mine")
		}
		s.wantIn(s.run(exitPass, "check", "out").stderr(), "report.html")
		s.wantIn(s.run(exitBadInput, "run", "short.yaml", "--db", server.SQLite, "--out", "out").stderr(), "report.html", "--out")
		if s.read("out/summary.json") != saved {
			s.Error("the refused run changed the earlier results")
		}
		must(s.T, os.Rename(s.path("out/report.html"), s.path("out/old.html")))
		s.run(exitPass, "run", "short.yaml", "--db", server.SQLite, "--out", "out")
		for _, name := range append(mine[:3], "out/old.html") {
			if s.read(name) != "mine" {
				s.Errorf("%s has changed", name)
			}
		}
		if left, _ := os.ReadDir(s.path("out/zulu-2j")); len(left) != 2 {
			s.Errorf("want only the user's files left of the earlier run, got %v", left)
		}
	})
}

func TestOutRefusesToReplaceUsersFiles(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"summary.json", "short", "short/run.json", "short/lateness.hlog", "short/node-1.1.journal"} {
		s := newSandbox(t)
		s.write(name, "mine")
		s.wantIn(s.run(exitBadInput, "run", "short.yaml", "--db", server.SQLite, "--out", ".").stderr(), name)
		if s.read(name) != "mine" || s.read("short.yaml") != short {
			t.Errorf("with %s in the way, a file of the user's changed", name)
		}
	}
}
