package scenarios

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/internal/field"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

// Builtin names a scenario that comes with qbench.
type Builtin struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
}

// Defaults lists the scenarios that run when none is named.
func Defaults() []string {
	return []string{"steady", "clock-skew", "node-kill", "db-latency", "missing-index"}
}

// Builtins lists the built-in scenarios: the defaults, then the others by name.
func Builtins() []Builtin {
	var builtins []Builtin
	for _, name := range BuiltinNames() {
		// The files are compiled in, and a test loads each.
		var builtin Builtin
		text, _ := Show(name)
		_ = yaml.Unmarshal(text, &builtin)
		builtins = append(builtins, builtin)
	}
	return builtins
}

// Show returns the file of a built-in scenario, with its comments.
func Show(name string) ([]byte, error) {
	text, err := builtinFiles.ReadFile("builtin/" + strings.ToLower(name) + ".yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no built-in scenario %q; %s", name, field.Suggest(name, BuiltinNames()))
	}
	return text, nil
}

// BuiltinNames lists their names, in the order of Builtins.
func BuiltinNames() []string {
	names := Defaults()
	files, _ := fs.ReadDir(builtinFiles, "builtin") // It is compiled in.
	for _, file := range files {
		if name := strings.TrimSuffix(file.Name(), ".yaml"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
