package quartzconfig

import (
	"maps"
	"slices"
	"strings"
)

const (
	quartzPrefix = "org.quartz."
	bootPrefix   = "spring.quartz."
	bootRoot     = bootPrefix + "properties."
)

// bind decides which keys reach Quartz, and fills their placeholders.
func (c *Config) bind(entries []entry, r *resolver) error {
	c.boot = slices.ContainsFunc(entries, func(e entry) bool { return strings.HasPrefix(relaxed(e.Key), bootPrefix) })
	noted := map[string]bool{}
	noteOnce := func(group string, e entry, sentence string) {
		if !noted[group+sentence] {
			noted[group+sentence] = true
			c.notef("%s%s", e.Origin, sentence)
		}
	}
	for _, e := range entries {
		name := relaxed(e.Key)
		root, key, isQuartz := cutRoot(e.Key)
		into := c.quartz
		switch {
		case strings.HasPrefix(name, "logging."):
			continue
		case strings.HasPrefix(name, "spring.config.import"):
			c.imports = true
			noteOnce(e.File, e, " is not followed; give an imported file as well if it configures Quartz.")
			continue
		case isQuartz && root == bootRoot:
		case isQuartz && root == "" && !e.inSpringFile:
			if c.boot {
				noteOnce(e.File, e, " and the keys beside it are assumed to be loaded by the application's code, as Spring Boot does not load this file.")
			}
		case isQuartz && e.inSpringFile && !c.boot && !strings.HasPrefix(root, "spring."):
			noteOnce(root, e, " and the keys beside it are assumed to be passed to Quartz by the application's code, as Spring Boot reads only spring.quartz.properties.")
		case strings.Contains(name, quartzPrefix), strings.HasPrefix(name, bootRoot):
			c.misplaced = append(c.misplaced, e.Origin)
			noteOnce(root, e, " and any keys placed like it are left out, as they never reach Quartz: its keys begin with org.quartz, and in Spring Boot with spring.quartz.properties.org.quartz.")
			continue
		case strings.HasPrefix(name, bootPrefix), strings.HasPrefix(name, springPoolPrefix):
			into, key = c.spring, name
		default:
			continue
		}
		setting, err := r.resolve(e)
		if err != nil {
			return err
		}
		if setting.Substituted && !e.inSpringFile {
			noteOnce(e.File, e, " has a placeholder, which Quartz does not fill; the build or the application is assumed to fill those of this file.")
		}
		into[key] = setting
	}
	c.followReferences()
	return nil
}

// cutRoot splits a key before org.quartz. Only the root is relaxed: Quartz gets the rest as it is written.
func cutRoot(written string) (root, key string, ok bool) {
	path := dotted(written)
	at := strings.Index("."+path, "."+quartzPrefix)
	if at < 0 {
		return "", "", false
	}
	return relaxed(path[:at]), path[at:], true
}

// followReferences fills $@other.key, which Quartz does once, and not for the scheduler's own keys.
func (c *Config) followReferences() {
	followed := map[string]Setting{}
	for key, s := range c.quartz {
		name, ok := strings.CutPrefix(s.Value, "$@")
		if !ok || strings.HasPrefix(key, schedulerPrefix) {
			continue
		}
		if other := c.quartz[name]; other.State == Unset {
			s.State, s.Missing = Unknown, s.Value
		} else {
			s.State, s.Missing, s.Value = other.State, other.Missing, other.Value
		}
		followed[key] = s
	}
	maps.Copy(c.quartz, followed)
}
