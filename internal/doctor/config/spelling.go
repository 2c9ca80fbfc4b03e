package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/quartzconfig"
)

var wordBreaks = strings.NewReplacer("-", "", "_", "")

// respell says what to write in place of a key, given the names that may follow its prefix.
func (a *application) respell(s setting, prefix string, names []string) string {
	short := strings.TrimPrefix(s.name, prefix)
	if name := cmp.Or(field.Closest(wordBreaks.Replace(short), names), field.Closest(short, names)); name != "" {
		return "Rename it to " + prefix + name + "."
	}
	for _, g := range a.keyGroups() {
		if _, known := g.keys[short]; known {
			return "Rename it to " + g.prefix + short + "."
		}
	}
	return remove(s)
}

func (m member) names() []string { return slices.Sorted(maps.Keys(m.keys)) }

func unknownKeys(c *check) {
	for _, m := range c.members() {
		if m.setters && !m.known {
			c.found(doctor.Error, m.setting, c.respell(m.setting, m.prefix, m.names()),
				"Quartz does not start, because %s has no such key. Keys reach it exactly as they are written.", m.owner)
		}
	}
}

var (
	// openKey matches the keys of classes that the user chooses, and those of groups that have rules of their own.
	openKey = regexp.MustCompile(`^(properties$|(threadPool|jobStore|dataSource\.[^.]+|plugin|jobListener|triggerListener|context\.key|` +
		`threadExecutor|managementRESTService|scheduler\.(jobFactory|instanceIdGenerator|jmx\.proxy))\.)`)
	// overwritten maps a key that has a setter, which Quartz calls again later, to the one that counts.
	overwritten = map[string]string{
		storePrefix + "instanceId": "instanceId", storePrefix + "instanceName": "instanceName", storePrefix + "dbRetryInterval": "dbFailureRetryInterval",
		threadsPrefix + "instanceId": "instanceId", threadsPrefix + "instanceName": "instanceName",
	}
	springKeys = strings.Fields(`auto-startup job-store-type overwrite-existing-jobs scheduler-name startup-delay properties jdbc
		wait-for-jobs-to-complete-on-shutdown jdbc.comment-prefix jdbc.continue-on-error jdbc.initialize-schema jdbc.platform jdbc.schema`)
)

func ignoredKeys(c *check) {
	var everyName []string
	for _, g := range c.keyGroups() {
		for _, name := range slices.Sorted(maps.Keys(g.keys)) {
			everyName = append(everyName, strings.TrimPrefix(g.prefix, quartzPrefix)+name)
		}
	}
	for _, name := range c.files.QuartzNames(quartzPrefix) {
		s := c.quartz(quartzPrefix + name)
		short, ofScheduler := strings.CutPrefix(s.name, schedulerPrefix)
		_, known := schedulerKeys[short]
		const message = "Quartz silently ignores this key, so the setting has no effect. Keys reach it exactly as they are written."
		switch {
		case overwritten[s.name] != "":
			c.found(doctor.Warning, s, "Rename it to "+schedulerPrefix+overwritten[s.name]+".", "Quartz overwrites this setting with the scheduler's own.")
		case known, openKey.MatchString(name):
		case short == "skipUpdateCheck":
			c.found(doctor.Info, s, remove(s), "Quartz has had no update check since 2.3, and ignores this key.")
		case ofScheduler:
			c.found(doctor.Warning, s, c.respell(s, schedulerPrefix, slices.Sorted(maps.Keys(schedulerKeys))), message)
		default:
			c.found(doctor.Warning, s, c.respell(s, quartzPrefix, everyName), message)
		}
	}
	ignoredBySpring(c)
	for _, name := range c.sourceNames() {
		if s := c.quartz(sourcesPrefix + name + ".provider"); !s.unknown() && !slices.Contains([]string{"", quartzconfig.HikariCP, quartzconfig.C3P0}, s.Value) {
			c.found(doctor.Warning, s, c.set(s, quartzconfig.HikariCP), "Quartz ignores any provider that is not exactly hikaricp, and uses c3p0.")
		}
	}
}

func ignoredBySpring(c *check) {
	const prefix = "spring.quartz."
	var full []string
	for _, name := range springKeys {
		full = append(full, prefix+name)
	}
	for _, other := range c.files.SpringExcept(prefix, full) {
		s := setting{other, other.Key}
		c.found(doctor.Warning, s, c.respell(s, prefix, springKeys), "Spring Boot has no such key, and silently ignores it.")
	}
	if s := c.storeKey("dataSource"); c.store == springStore && slices.Contains(c.sourceNames(), s.Value) {
		c.found(doctor.Warning, s, c.set(c.quartz(storePrefix+"class"), txStoreClass),
			"Spring's job store uses Spring's own data source, so the tables are not reached through the one that this key names.")
	}
}

func misplacedKeys(c *check) {
	for _, origin := range c.files.Misplaced() {
		s := setting{quartzconfig.Setting{Origin: origin}, cmp.Or(origin.QuartzKey(), origin.Key)}
		fix := "Move it to spring.quartz.properties." + s.name + "."
		if origin.QuartzKey() == "" {
			fix = "Spell Quartz's keys in full, from org.quartz on."
		}
		c.found(doctor.Warning, s, fix, "It is written as %s, where nothing passes it to Quartz, so it is silently ignored.", origin.Key)
	}
}

func profiles(c *check) {
	for _, miss := range c.files.NearMisses() {
		s := setting{name: "spring.profiles.active"}
		c.found(doctor.Warning, s, "Spell the profile the same in both places.",
			"Nothing is specific to the active profile %s, while the settings for %s are left out.", miss.Active, miss.Inactive)
		c.skip(doctor.Error, s, "The settings for the profile "+miss.Inactive+" were not checked, as it is not active.")
	}
}

// classes judges only names in Quartz's own packages, and text that is no class name at all.
func classes(c *check) {
	for _, choice := range []struct {
		setting
		pkg   string
		names []string
	}{
		{c.quartz(storePrefix + "class"), "", []string{txStoreClass, cmtStoreClass, memoryStoreClass, springStoreClass}},
		{c.storeKey("driverDelegateClass"), jdbcPackage, quartzconfig.Delegates()},
		{c.quartz(lockPrefix + "class"), jdbcPackage, []string{"StdRowLockSemaphore", "UpdateLockRowSemaphore", "SimpleSemaphore", "JTANonClusteredSemaphore"}},
		{c.quartz(threadsPrefix + "class"), "org.quartz.simpl.", []string{"SimpleThreadPool", "ZeroSizeThreadPool"}},
	} {
		var full []string
		for _, name := range choice.names {
			full = append(full, choice.pkg+name)
		}
		// The delegate is given to a setter, which has no default for no text.
		byDefault := choice.absent() || choice.Value == "" && strings.HasSuffix(choice.name, ".class")
		if byDefault || !c.resolved(choice.setting) || slices.Contains(full, choice.Value) || isForeign(choice.Value) {
			continue
		}
		meant := cmp.Or(field.Closest(bare(choice.Value), full), field.Closest(choice.pkg+bare(choice.Value), full), full[0])
		c.found(doctor.Error, choice.setting, c.set(choice.setting, meant), "Quartz has no such class, so it cannot start%s.", syntaxHint(choice.Value))
	}
	for _, prefix := range []string{quartzPrefix + "plugin.", quartzPrefix + "jobListener.", quartzPrefix + "triggerListener."} {
		for _, name := range c.groups(prefix) {
			if class := c.quartz(prefix + name + ".class"); class.absent() && c.decided(class) {
				c.found(doctor.Error, class, "Set it, or remove "+prefix+name+".*.", "Quartz does not start with a plug-in or listener that has keys but no class.")
			}
		}
	}
}

var className = regexp.MustCompile(`^[\pL_][\pL\pN_]*(\.[\pL_][\pL\pN_$]*)+$`)

// isForeign tells a class of the application or of another library.
func isForeign(class string) bool {
	return className.MatchString(class) && !strings.HasPrefix(class, "org.quartz.impl.") && !strings.HasPrefix(class, "org.quartz.simpl.")
}
