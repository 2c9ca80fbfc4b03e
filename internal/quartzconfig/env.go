package quartzconfig

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// envLine takes a value in either kind of quotes, or a bare one, each before an optional comment.
var envLine = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_][\w.-]*)\s*=(?:\s*"((?:[^"\\]|\\.)*)"|\s*'([^']*)'|(.*?))(?:\s+#.*)?$`)

// ReadEnv reads NAME=VALUE lines, as Docker Compose and systemd take them. A later file overrides an earlier one.
func ReadEnv(files []string) (map[string]string, error) {
	env := map[string]string{}
	for _, file := range files {
		text, _, err := readText(file)
		if err != nil {
			return nil, err
		}
		for i, line := range lineEnd.Split(string(text), -1) {
			if line = trim(line); line == "" || line[0] == '#' {
				continue
			}
			match := envLine.FindStringSubmatch(line)
			if match == nil {
				return nil, fmt.Errorf("%s:%d: expected NAME=VALUE on one line", file, i+1)
			}
			env[match[1]] = match[2] + match[3] + trim(match[4])
		}
	}
	return env, nil
}

var (
	lineEnd = regexp.MustCompile(`\r\n?|\n`)
	// springGroups has each before any that begins it.
	springGroups = []string{hikariPrefix, springPoolPrefix, bootRoot, bootPrefix + "jdbc.", bootPrefix}
)

// overrides returns the variables that Spring Boot ranks above its files.
func overrides(entries []entry, env map[string]string) (found []entry) {
	written := map[string]string{}
	for _, e := range entries {
		if e.inSpringFile {
			written[strings.ReplaceAll(relaxed(e.Key), ".", "")] = e.Key
		}
	}
	if len(written) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		for _, group := range springGroups {
			rest, ok := strings.CutPrefix(strings.ToLower(name), strings.ReplaceAll(group, ".", "_"))
			if !ok {
				continue
			}
			key, inFile := written[relaxed(name)]
			if !inFile {
				key = group + strings.ReplaceAll(rest, "_", "-")
			}
			// A variable has no case to give, so it cannot add one of Quartz's keys.
			if inFile || group != bootRoot {
				found = append(found, entry{File: "the variable " + name, Key: key, text: env[name], inSpringFile: true})
			}
			break
		}
	}
	return found
}
