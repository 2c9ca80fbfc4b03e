// Package node is a process under test: the commands that it reads, and the engine behind them.
// docs/nodes.md describes the protocol.
package node

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The verbs, besides those of loadgen.Op.
const (
	Configure = "configure"
	Run       = "run"
	Stop      = "stop"
	SetClock  = "clock"
	Hold      = "hold"
)

// Command is one line of a node's standard input: a verb, a space, and URL-encoded arguments.
type Command struct {
	Verb string
	Args url.Values
}

// NewCommand takes arguments as pairs of name and value.
func NewCommand(verb string, pairs ...string) Command {
	c := Command{Verb: verb, Args: url.Values{}}
	for i := 0; i < len(pairs); i += 2 {
		c.Args.Set(pairs[i], pairs[i+1])
	}
	return c
}

// Line returns the command with its newline.
func (c Command) Line() string { return c.Verb + " " + c.Args.Encode() + "\n" }

func parseCommand(line string) (Command, error) {
	verb, query, _ := strings.Cut(line, " ")
	args, err := url.ParseQuery(query)
	if err != nil {
		return Command{}, fmt.Errorf("arguments of %.20q are not URL-encoded", verb) // The cause could quote a password.
	}
	return Command{verb, args}, nil
}

// arguments reads numbers from a command, and keeps the first error.
type arguments struct {
	Command
	err error
}

func (a *arguments) text(name string) string { return a.Args.Get(name) }
func (a *arguments) flag(name string) bool   { return a.text(name) == "true" }
func (a *arguments) int(name string) int     { return int(a.number(name)) }

func (a *arguments) millis(name string) time.Duration {
	return time.Duration(a.number(name) * float64(time.Millisecond))
}

func (a *arguments) number(name string) float64 {
	number, err := strconv.ParseFloat(a.text(name), 64)
	if err != nil && a.err == nil {
		a.err = fmt.Errorf("%s needs a number for %s", a.Verb, name)
	}
	return number
}

func formatMillis(d time.Duration) string {
	return strconv.FormatFloat(float64(d)/float64(time.Millisecond), 'f', -1, 64)
}

// Config is a node's first command. It travels on a pipe because URL holds the password.
type Config struct {
	Node                    int
	URL, Prefix, Cluster    string
	Workers, Batch          int
	Locking                 string
	Lease, MisfireThreshold time.Duration
}

// Command encodes the configuration.
func (c Config) Command() Command {
	return NewCommand(Configure, "node", strconv.Itoa(c.Node), "url", c.URL, "prefix", c.Prefix, "cluster", c.Cluster,
		"workers", strconv.Itoa(c.Workers), "batch", strconv.Itoa(c.Batch), "locking", c.Locking,
		"lease_ms", formatMillis(c.Lease), "misfire_threshold_ms", formatMillis(c.MisfireThreshold))
}

func readConfig(a *arguments) Config {
	return Config{
		Node: a.int("node"), URL: a.text("url"), Prefix: a.text("prefix"), Cluster: a.text("cluster"),
		Workers: a.int("workers"), Batch: a.int("batch"), Locking: a.text("locking"),
		Lease: a.millis("lease_ms"), MisfireThreshold: a.millis("misfire_threshold_ms"),
	}
}

// ClockCommand puts a node's wall clock at the machine's plus offset, from when it gains drift seconds a second.
func ClockCommand(offset time.Duration, drift float64) Command {
	return NewCommand(SetClock, "offset_ms", formatMillis(offset), "drift", strconv.FormatFloat(drift, 'f', -1, 64))
}

// HoldCommand takes or returns every connection of the pool that jobs and API calls use.
func HoldCommand(hold bool) Command { return NewCommand(Hold, "on", strconv.FormatBool(hold)) }
