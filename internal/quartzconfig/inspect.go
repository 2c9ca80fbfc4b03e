package quartzconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RequireKeys fails if nothing in the files is about Quartz.
func (c *Config) RequireKeys() error {
	if len(c.quartz) > 0 || c.boot {
		return nil
	}
	return c.withNotes(fmt.Sprintf("%s: no org.quartz.* or spring.quartz.* key applies; YAML must be named *.yml or *.yaml, and a document may need its profile",
		strings.Join(c.files, ", ")))
}

// QuartzNames returns the rest of each of Quartz's keys that begins with prefix, in order.
func (c *Config) QuartzNames(prefix string) []string { return under(c.quartz, prefix) }

// Setter is Quartz for a key that names a setter, whose first letter may be in either case.
func (c *Config) Setter(prefix, name string) Setting {
	if s := c.quartz[prefix+name]; s.State != Unset {
		return s
	}
	return c.quartz[prefix+strings.ToUpper(name[:1])+name[1:]]
}

// SpringExcept returns the keys under prefix that are none of the given ones, however they are spelled.
func (c *Config) SpringExcept(prefix string, keys []string) (others []Setting) {
	for _, name := range under(c.spring, relaxed(prefix)) {
		name = relaxed(prefix) + name
		if !slices.ContainsFunc(keys, func(key string) bool { return relaxed(key) == listIndex.ReplaceAllString(name, "") }) {
			others = append(others, c.spring[name])
		}
	}
	return others
}

// Boot tells that Spring Boot, rather than the application's own code, builds the scheduler.
func (c *Config) Boot() bool { return c.boot }

// Notes says what was read, left out or assumed. It holds no secret.
func (c *Config) Notes() []string { return slices.Clone(c.notes) }

// Misplaced returns the keys that were meant for Quartz and do not reach it.
func (c *Config) Misplaced() []Origin { return slices.Clone(c.misplaced) }

// QuartzKey returns the key from org.quartz on, or "" if it has no such part.
func (o Origin) QuartzKey() string {
	_, key, _ := cutRoot(o.Key)
	return key
}

// LacksFiles tells that the application reads files that were not given: an import, or the base of a profile's file.
func (c *Config) LacksFiles() bool {
	if len(c.files) > 1 {
		return false
	}
	if folder, name := filepath.Split(c.files[0]); strings.HasPrefix(name, "application-") {
		for _, extension := range springExtensions {
			if _, err := os.Stat(folder + "application" + extension); err == nil {
				return true
			}
		}
	}
	return c.imports
}

// Line returns the line that sets a key, in the syntax of the file that has it, or else of the last file.
func (c *Config) Line(key, value string) string {
	file, root := c.files[len(c.files)-1], ""
	if c.boot {
		root = bootRoot
	}
	if s := c.quartz[key]; s.Line > 0 {
		file, root = s.File, strings.TrimSuffix(dotted(s.Key), key)
	} else if s := c.Spring(key); s.Line > 0 {
		file = s.File
	}
	if strings.HasPrefix(key, quartzPrefix) {
		key = root + key
	}
	if isYAML(file) {
		return key + ": " + value
	}
	return key + "=" + value
}

// Delegates lists Quartz's own driver delegates, without their package.
func Delegates() []string { return slices.Clone(delegates) }
