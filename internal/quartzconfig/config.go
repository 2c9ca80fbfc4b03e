// Package quartzconfig reads a user's quartz.properties and Spring Boot files. It only reads: nothing here connects
// to an address that it finds.
package quartzconfig

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Options is what an application is told when it starts.
type Options struct {
	// Profiles replaces spring.profiles.active.
	Profiles []string
	// Env fills placeholders and overrides Spring's keys. The process's own environment is not consulted.
	Env map[string]string
}

// Origin is the place where a key is written.
type Origin struct {
	File string
	Line int
	// Key is spelled as in the file, with YAML's levels joined by dots.
	Key string
}

func (o Origin) String() string { return o.Place() + ": " + printable(o.Key) }

// Place returns the file and line, or says that a variable has the key.
func (o Origin) Place() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// State says how much the files tell about a key.
type State int

const (
	// Unset means that no active document has the key.
	Unset State = iota
	// Known means that the value is complete. It may be empty.
	Known
	// Unknown means that the key is set, but a placeholder in it has no value.
	Unknown
)

// Setting is the value that wins for one key. It may be a password.
type Setting struct {
	Origin
	State State
	// Value is trimmed. If it is Unknown, it still holds the placeholders that have no value.
	Value string
	// Missing names the first of those.
	Missing string
	// Substituted tells that the value came through a placeholder.
	Substituted bool
	// External tells that a variable or a placeholder's default gave the value, so it may differ between nodes.
	External bool
}

// Config is the merged content of the files.
type Config struct {
	files []string
	// quartz is keyed by Quartz's own names, whichever root they were written under.
	quartz map[string]Setting
	// spring holds spring.quartz.* and spring.datasource.*, keyed by their relaxed names.
	spring map[string]Setting
	// boot tells that Spring Boot, rather than the application's own code, builds the scheduler.
	boot  bool
	notes []string
	// misplaced are keys that were meant for Quartz and do not reach it.
	misplaced  []Origin
	imports    bool
	nearMisses []NearMiss
}

// Load reads the files, of which later ones override earlier ones, and the profile files beside them.
func Load(files []string, options Options) (*Config, error) {
	if len(files) == 0 {
		return nil, errors.New("no Quartz configuration file is given")
	}
	var sources []source
	for _, file := range files {
		source, err := readSource(file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	c := &Config{files: slices.Clone(files), quartz: map[string]Setting{}, spring: map[string]Setting{}}
	entries, err := c.activeEntries(sources, options)
	if err != nil {
		return nil, err
	}
	entries = append(entries, overrides(entries, options.Env)...)
	if err := c.bind(entries, newResolver(entries, options.Env)); err != nil {
		return nil, err
	}
	return c, nil
}

// Quartz returns a key that reaches Quartz, such as org.quartz.jobStore.isClustered. No default is applied.
func (c *Config) Quartz(key string) Setting { return c.quartz[key] }

// Spring returns a spring.quartz.* or spring.datasource.* key, however it is spelled. No default is applied.
func (c *Config) Spring(key string) Setting { return c.spring[relaxed(key)] }

// known refuses a setting whose value is needed but cannot be worked out.
func (s Setting) known() error {
	if s.State != Unknown {
		return nil
	}
	return fmt.Errorf("%s needs %s, which has no value; supply one, or set the key in a later file", s.Origin, printable(s.Missing))
}

func (c *Config) notef(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// under returns the rest of each key that begins with prefix, in order.
func under(settings map[string]Setting, prefix string) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			names = append(names, name)
		}
	}
	return names
}

// printable makes control characters and look-alikes in a name visible.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return strconv.QuoteToASCII(name)
	}
	return name
}
