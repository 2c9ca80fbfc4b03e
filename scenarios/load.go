package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/userfile"
)

// Load reads a built-in scenario, or else a file. It applies overrides, each KEY=VALUE with a dotted path
// as its key, and draws the random faults. A seed of 0 leaves the scenario's own.
func Load(nameOrFile string, overrides []string, seed uint64) (*Scenario, error) {
	loaded, err := LoadFor([]Engine{{Cluster: DefaultCluster()}}, nameOrFile, overrides, seed)
	if err != nil {
		return nil, err
	}
	return loaded[0], nil
}

// LoadFor is Load for each of the engines. It adapts a built-in before it applies the overrides, and never a file.
func LoadFor(engines []Engine, nameOrFile string, overrides []string, seed uint64) ([]*Scenario, error) {
	from, text, err := find(nameOrFile)
	if err != nil {
		return nil, err
	}
	from.overrides = overrides
	var slowest pace
	for _, e := range engines {
		if from.builtin && e.Slowness > 0 {
			s, _, err := from.decode(text, e.Cluster)
			if err != nil {
				return nil, err
			}
			slowest = pace{max(slowest.slowness, e.Slowness), max(slowest.lease, s.Cluster.Lease, DefaultCluster().Lease)}
		}
	}
	loaded := make([]*Scenario, len(engines))
	for i, e := range engines {
		own, adaptation := text, ""
		if slowest != (pace{}) {
			if own, adaptation, err = adapted(text, slowest, e); err != nil {
				return nil, err
			}
		}
		if loaded[i], err = parse(from, own, e.Cluster, seed); err != nil {
			return nil, err
		}
		loaded[i].Engine, loaded[i].Adaptation = e.Name, adaptation
	}
	return loaded, nil
}

// adapted returns a built-in's text for an engine, and a sentence on the changes.
func adapted(builtin []byte, p pace, e Engine) (text []byte, sentence string, err error) {
	s, _, err := source{}.decode(builtin, e.Cluster)
	if err != nil {
		return nil, "", err
	}
	sentence = "The built-in scenario is adapted: " + strings.Join(s.adapt(p, e), "; ") + "."
	text, err = s.YAML()
	return text, sentence, err
}

func find(nameOrFile string) (source, []byte, error) {
	if text, err := Show(nameOrFile); err == nil {
		return source{file: "built-in " + nameOrFile, name: nameOrFile, builtin: true}, text, nil
	}
	text, err := userfile.Read(nameOrFile, maxFileSize, "a scenario")
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrFile, "./") {
		err = fmt.Errorf("%q is neither a file nor a built-in scenario; %s", nameOrFile, field.Suggest(nameOrFile, BuiltinNames()))
	}
	name := strings.TrimSuffix(filepath.Base(nameOrFile), filepath.Ext(nameOrFile))
	return source{file: nameOrFile, name: strings.ToValidUTF8(name, "?")}, text, err
}

// decode reads a scenario with its overrides, and checks only its form.
func (s source) decode(text []byte, defaults Cluster) (*Scenario, *decoder, error) {
	root, err := s.document(text)
	if err != nil {
		return nil, nil, err
	}
	for i, override := range s.overrides {
		if err := set(root, override, overrideLine(i)); err != nil {
			return nil, nil, s.at(overrideLine(i), err)
		}
	}
	scenario, d := withDefaults(s.name, defaults), &decoder{lines: map[string]int{"": root.Line}}
	if err := d.decode(root, reflect.ValueOf(scenario).Elem(), ""); err != nil {
		return nil, nil, s.at(d.lineOf(err), err)
	}
	return scenario, d, nil
}

func parse(from source, text []byte, defaults Cluster, seed uint64) (*Scenario, error) {
	s, d, err := from.decode(text, defaults)
	if err != nil {
		return nil, err
	}
	s.Seed = cmp.Or(seed, s.Seed, 1)
	s.Cluster.Locking = strings.ToLower(s.Cluster.Locking)
	for i := range s.Load {
		s.Load[i].Misfire = strings.ToLower(s.Load[i].Misfire)
	}

	err = cmp.Or(d.refuseMisleadingZeros(s), s.Validate())
	if err == nil && s.RandomFaults != nil {
		err = s.drawFaults()
	}
	if err != nil {
		return nil, from.explain(d, err)
	}
	return s, nil
}

// refuseMisleadingZeros catches a fault with no time, and "for: 0s", which would mean until the end.
func (d *decoder) refuseMisleadingZeros(s *Scenario) error {
	for i, fault := range s.Faults {
		if path := field.Join(field.Item("faults", i), "at"); !d.has(path) {
			return field.Errorf(path, "is missing; give the time from the start of the load, such as 4s")
		}
		if path := field.Join(field.Item("faults", i), "for"); fault.For == 0 && d.has(path) {
			return field.Errorf(path, "must be above 0s; leave it out for a fault that lasts until the load ends")
		}
	}
	return nil
}

// source is where a scenario comes from. The nodes that an override makes have a negative line.
type source struct {
	file string
	// name is the scenario's, unless it gives one.
	name      string
	builtin   bool
	overrides []string
}

func overrideLine(position int) int { return -1 - position }

func (s source) at(line int, err error) error {
	if line < 0 {
		return fmt.Errorf("--set %s: %w", s.overrides[-1-line], err)
	}
	return fmt.Errorf("%s:%d: %w", s.file, line, err)
}

// explain places a value that is well formed but not allowed.
func (s source) explain(d *decoder, err error) error {
	wrong, ok := errors.AsType[*field.Error](err)
	line := d.lineOf(err)
	switch {
	case !ok:
	case !d.has(wrong.Path) && !strings.HasPrefix(wrong.Problem, "is missing"):
		problem, _, _ := strings.Cut(wrong.Problem, ", not ")
		err = field.Errorf(wrong.Path, "is missing (%s)", problem)
	case line > 0 && len(s.overrides) > 0:
		err = fmt.Errorf("%w (this is with --set %s; --set %s=VALUE changes this value too)",
			err, strings.Join(s.overrides, " --set "), wrong.Path)
	}
	return s.at(line, err)
}
