package server

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	settingName = regexp.MustCompile(`^[a-z][a-z0-9_.]*$`)
	// runsProgram matches the settings whose value the server hands to a shell. Galera's wsrep_ ones start scripts.
	runsProgram = regexp.MustCompile(`[_.]command$|^wsrep`)
	holdsPath   = regexp.MustCompile(`[/~]|\.\.`)
	// onlyReads matches the settings of certificates and time zones.
	onlyReads = regexp.MustCompile(`^ssl_|zone$`)
)

// flags puts the user's settings last, where they win over a default of another name: log_bin over skip_log_bin.
func (p product) flags(overrides map[string]string) ([]string, error) {
	var flags []string
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		flags = append(flags, strings.TrimSuffix("--"+name+"="+p.settings[name], "="))
	}
	for _, given := range slices.Sorted(maps.Keys(overrides)) {
		name := strings.ToLower(strings.ReplaceAll(given, "-", "_"))
		if !settingName.MatchString(name) {
			return nil, fmt.Errorf("%q is not the name of a server setting", given)
		}
		if err := p.permit(strings.TrimPrefix(name, "loose_"), overrides[given]); err != nil {
			return nil, err
		}
		flags = append(flags, "--"+name+"="+overrides[given])
	}
	return flags, nil
}

// permit keeps a scenario file, which may come from anyone, from reaching beyond the throwaway server.
func (p product) permit(name, value string) error {
	switch {
	// MariaDB takes the start of a name for the whole.
	case slices.ContainsFunc(p.reserved, func(reserved string) bool { return strings.HasPrefix(reserved, name) }):
		return fmt.Errorf("the server setting %s cannot be changed on a throwaway server", name)
	case runsProgram.MatchString(name):
		return fmt.Errorf("the server setting %s can run a program, which a scenario may not", name)
	case holdsPath.MatchString(value) && !onlyReads.MatchString(name):
		return fmt.Errorf("the server setting %s holds a path, but a throwaway server keeps to its own folder", name)
	}
	return nil
}
