package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/schema"
)

// The rules of this file need the database too.

func (a *application) bothSides() bool { return a.Database != nil && a.usesJDBC() }

func otherDatabase(c *check) {
	if !c.bothSides() {
		return
	}
	if product := c.product(); product != "" && product != products[string(c.Database.Dialect)] {
		url, driver := c.address()
		c.found(doctor.Warning, firstSet(url, driver), "Give the --profile or the --db that belongs with the other.",
			"The files are for %s, but the database is %s. The rules go by the database.", product, c.Database.Server)
	}
}

// prefix returns Quartz's tablePrefix, without the quotes that a schema's name may have.
func (a *application) prefix() string {
	if s := a.storeKey("tablePrefix"); !s.absent() {
		return strings.NewReplacer(`"`, "", "`", "").Replace(s.Value)
	}
	return schema.DefaultPrefix
}

func barePrefix(set doctor.TableSet) string { return set.Prefix[strings.LastIndex(set.Prefix, ".")+1:] }

var schemaOption = regexp.MustCompile(`[?&]currentSchema=([\w,]+)`)

// findTables returns the first set that the prefix names, when names are compared in the given way.
func (a *application) findTables(equal func(a, b string) bool) (doctor.TableSet, bool) {
	url, _ := a.address()
	names := []string{a.prefix()}
	if match := schemaOption.FindStringSubmatch(url.Value); match != nil && !strings.Contains(a.prefix(), ".") {
		names = nil
		for owner := range strings.SplitSeq(match[1], ",") {
			names = append(names, owner+"."+a.prefix())
		}
	}
	for _, name := range names {
		for _, set := range a.Database.Tables {
			if equal(name, set.Prefix) || equal(name, set.Schema+"."+barePrefix(set)) {
				return set, true
			}
		}
	}
	return doctor.TableSet{}, false
}

// tables returns the set that Quartz would use.
func (a *application) tables() (doctor.TableSet, bool) {
	if a.Database == nil {
		return doctor.TableSet{}, false
	}
	if a.Database.Dialect == schema.MySQL && a.Database.CaseSensitiveNames {
		return a.findTables(func(x, y string) bool { return x == y })
	}
	return a.findTables(strings.EqualFold)
}

func tablePrefix(c *check) {
	s := c.storeKey("tablePrefix")
	if !c.bothSides() || len(c.Database.Tables) == 0 || !c.decided(s) {
		return
	}
	if _, found := c.tables(); found {
		return
	}
	if set, found := c.findTables(strings.EqualFold); found {
		c.found(doctor.Error, s, c.set(s, set.Prefix), "The tables begin with %q, and case matters on this server, so Quartz finds none of them.", set.Prefix)
		return
	}
	var prefixes []string
	for _, set := range c.Database.Tables {
		if strings.EqualFold(barePrefix(set), c.prefix()) {
			c.skip(doctor.Error, s, fmt.Sprintf("The tables are in the schema %q, and the files do not show that the application looks there; give --db the application's account and options.", set.Schema))
			return
		}
		prefixes = append(prefixes, set.Prefix)
	}
	if c.OnePrefix {
		c.skip(doctor.Error, s, "It names other tables than --prefix does, and those were not examined.")
		return
	}
	c.found(doctor.Error, s, c.set(s, prefixes[0]), "The database has no Quartz tables with this prefix, so every statement fails. Its prefixes are %q.", prefixes)
}

// name returns the key that names the scheduler, and the name.
func (a *application) name() (setting, string) {
	s, byDefault := a.quartz(schedulerPrefix+"instanceName"), "QuartzScheduler"
	if own := a.spring("spring.quartz.scheduler-name"); own.Value != "" {
		s = own
	} else if a.files.Boot() {
		byDefault = "quartzScheduler"
	}
	return s, cmp.Or(s.Value, byDefault)
}

// scheduler returns the rows that the database has under the scheduler's name.
func (a *application) scheduler() (doctor.Scheduler, bool) {
	set, _ := a.tables()
	_, name := a.name()
	for _, scheduler := range set.Schedulers {
		if scheduler.Name == name || set.SchedulersIgnoreCase && strings.EqualFold(scheduler.Name, name) {
			return scheduler, true
		}
	}
	return doctor.Scheduler{}, false
}

func (a *application) checkingIn() int {
	scheduler, _ := a.scheduler()
	return scheduler.Nodes
}

func schedulerName(c *check) {
	set, _ := c.tables()
	if _, found := c.scheduler(); !c.bothSides() || found || len(set.Schedulers) == 0 {
		return
	}
	largest := slices.MaxFunc(set.Schedulers, func(a, b doctor.Scheduler) int { return cmp.Compare(a.Triggers, b.Triggers) })
	if s, _ := c.name(); c.decided(s) {
		c.found(doctor.Warning, s, c.set(s, largest.Name),
			"The tables have no row under this name, but %d triggers under %q. A node with another name joins no cluster and fires none of them. "+
				"Keep the name if those are another application's.", largest.Triggers, largest.Name)
	}
}
