package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// program says how to find an installed server.
type program struct {
	title string
	names []string
	// variable is the environment variable that names the only folder to look in.
	variable string
	// folders are patterns for where packages put the program when it is not on PATH.
	folders []string
	// accepts judges the output of --version. It is nil if any version will do.
	accepts func(version string) bool
	install string
}

// homebrew returns the folders of a formula, with or without a version in its name.
func homebrew(formula string) []string {
	var folders []string
	for _, prefix := range []string{"/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew"} {
		folders = append(folders, prefix+"/opt/"+formula+"/bin", prefix+"/opt/"+formula+"@*/bin")
	}
	return folders
}

// find returns the program's real path, beside which its companions are.
func (p program) find(ctx context.Context) (string, error) {
	folders, where := p.searchPath(), ""
	if only := os.Getenv(p.variable); only != "" {
		folders, where = []string{only}, fmt.Sprintf(" in %s=%s", p.variable, only)
	}
	for _, folder := range folders {
		for _, name := range p.names {
			path, err := filepath.Abs(filepath.Join(folder, name))
			if err == nil {
				path, err = filepath.EvalSymlinks(path)
			}
			if err != nil {
				continue
			}
			if version, err := versionOf(ctx, path); err == nil && (p.accepts == nil || p.accepts(version)) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed%s (%s)", p.title, where, p.install)
}

func (p program) searchPath() []string {
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	for _, pattern := range p.folders {
		matches, _ := filepath.Glob(pattern) // The patterns are constants.
		collate.New(language.Und, collate.Numeric).SortStrings(matches)
		slices.Reverse(matches) // newest version first
		folders = append(folders, matches...)
	}
	return folders
}

func versionOf(ctx context.Context, executable string) (string, error) {
	output, err := exec.CommandContext(ctx, executable, "--version").Output()
	return strings.TrimSpace(string(output)), err
}
