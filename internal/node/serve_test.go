package node

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// configureLine makes the tables that it names.
func configureLine(t *testing.T) string {
	t.Helper()
	url := testdb.Get(t, server.SQLite)
	db, err := url.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := (schema.Layout{Dialect: schema.SQLite, Prefix: "t_"}).Apply(t.Context(), db, nil); err != nil {
		t.Fatal(err)
	}
	return Config{Node: 4, URL: url.Reveal(), Prefix: "t_", Cluster: "c", Workers: 2, Batch: 2, Lease: time.Minute}.Command().Line()
}

// conversation is a node that runs in this process.
type conversation struct {
	*testing.T
	commands io.Writer
	journal  *journal.Reader
	seen     []journal.Entry
}

func converse(t *testing.T) *conversation {
	commandsIn, commands := io.Pipe()
	journalIn, journalOut := io.Pipe()
	go func() { journalOut.CloseWithError(Serve(commandsIn, journalOut, io.Discard, PlainStore)) }()
	limit := time.AfterFunc(time.Minute, func() { journalOut.CloseWithError(errors.New("the node is silent")) })
	t.Cleanup(func() { limit.Stop() })
	return &conversation{T: t, commands: commands, journal: journal.NewReader(journalIn)}
}

// send returns the first entry of a kind that follows the line.
func (c *conversation) send(line string, until journal.Kind) journal.Entry {
	c.Helper()
	go io.WriteString(c.commands, strings.TrimSpace(line)+"\n") //nolint:errcheck // A node that has ended fails the read below.
	for {
		entry, err := c.journal.Next()
		if err != nil {
			c.Fatalf("after %q: %v", line, err)
		}
		if c.seen = append(c.seen, entry); entry.Kind == until {
			return entry
		}
	}
}

// The lines are written out, as docs/nodes.md gives them.
func TestProtocol(t *testing.T) {
	c := converse(t)
	if ready := c.send(configureLine(t), journal.Ready); !strings.Contains(ready.Instance, "node4") {
		t.Errorf("the instance is %q", ready.Instance)
	}
	if behind := time.Since(time.UnixMilli(c.send("clock offset_ms=-3600000&drift=0", journal.Clock).NowMS)); behind.Round(10*time.Minute) != time.Hour {
		t.Errorf("the clock is %v behind", behind)
	}
	due := time.Now().UnixMilli() - 1000
	schedule := func(id int, name string) string {
		return "schedule id=" + strconv.Itoa(id) + "&trigger=" + name + "&job=" + name + "&group=g&siblings=1&priority=5&misfire=ignore&at_ms=" +
			strconv.FormatInt(due, 10) + "&end_ms=" + strconv.FormatInt(due+5000, 10) + "&recover=true&fail=true&work_ms=30.5&data_bytes=10"
	}
	for i, call := range []struct {
		line string
		want journal.Outcome
	}{
		{schedule(0, "kept"), journal.OK}, {schedule(1, "kept"), journal.Failed}, {schedule(2, "gone"), journal.OK},
		{"unschedule id=3&trigger=gone&group=g", journal.OK}, {"unschedule id=4&trigger=gone&group=g", journal.Absent},
		{"pause id=5&group=g", journal.OK}, {"resume id=6&group=g", journal.OK},
	} {
		if got := c.send(call.line, journal.Return); got.ID != int64(i) || got.Outcome != call.want {
			t.Errorf("%s: want %v, got %+v", call.line, call.want, got)
		}
	}
	for _, entry := range c.seen {
		if entry.Kind == journal.Claim {
			t.Fatalf("it claimed before run: %+v", entry)
		}
	}
	start := c.send("run", journal.Start)
	end := c.send("stop", journal.End)
	if start.Subject != "kept" || start.Scheduled != due || end.Outcome != journal.Failed || end.At-start.At < 30*time.Millisecond {
		t.Errorf("want the job to work for 30 ms and then fail, in spite of the stop; got %+v and %+v", start, end)
	}
	c.send("", journal.Stopped)
	if _, err := c.journal.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("after stopped: %v", err)
	}
}

func TestBadCommandEndsTheNode(t *testing.T) {
	configure := configureLine(t)
	for input, want := range map[string]string{
		"":                           "standard input ended",
		"run\n":                      "first command",
		"configure url=hunter2%zz\n": "not URL-encoded",
		strings.Replace(configure, "workers=2", "workers=x", 1):   "a number for workers",
		strings.Replace(configure, "prefix=t_", "prefix=u_", 1):   "u_",
		strings.Replace(configure, "locking=", "locking=none", 1): "Locking",
		configure:                         "standard input ended",
		configure + "dance\n":             `unknown command "dance"`,
		configure + "clock offset_ms=1\n": "a number for drift",
		configure + "pause group=g\n":     "a number for id",
	} {
		err := Serve(strings.NewReader(input), io.Discard, io.Discard, PlainStore)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: want %q, got %v", input, want, err)
		}
	}
}

func TestNodeEndsWithoutItsJournal(t *testing.T) {
	full := errors.New("disk full")
	reader, out := io.Pipe()
	reader.CloseWithError(full)
	if err := Serve(strings.NewReader(configureLine(t)+"stop\n"), out, io.Discard, PlainStore); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}
