package quartzconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/field"
)

const (
	profilePattern = `[\pL\pN][\pL\pN._+@-]*`
	maxProfiles    = 100
)

var (
	profileName = regexp.MustCompile(`^` + profilePattern + `$`)
	listIndex   = regexp.MustCompile(`\.\d+$`)
)

// activeEntries returns the keys of the documents that apply, with the winning ones last.
func (c *Config) activeEntries(sources []source, options Options) ([]entry, error) {
	profiles, err := activeProfiles(sources, options)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(profiles, []string{"default"}) {
		c.notef("The active profiles are: %s.", strings.Join(profiles, ", "))
	}
	var entries []entry
	mentioned := map[string]bool{}
	for _, given := range sources {
		siblings, err := c.siblings(given, profiles, mentioned)
		if err != nil {
			return nil, err
		}
		for _, s := range append([]source{given}, siblings...) {
			if s.misread != "" {
				c.notes = append(c.notes, s.misread)
			}
			for _, d := range s.documents {
				if active, err := c.applies(d, profiles, mentioned); err != nil {
					return nil, err
				} else if !active {
					continue
				}
				for _, e := range d {
					e.inSpringFile = s.spring
					entries = append(entries, e)
				}
			}
		}
	}
	for _, profile := range profiles {
		if profile != "default" && !mentioned[profile] {
			c.notef("No document or file is specific to the profile %s, in exactly that spelling.", profile)
			if meant := field.Closest(profile, inactiveProfiles(sources, mentioned, profiles)); meant != "" {
				c.nearMisses = append(c.nearMisses, NearMiss{profile, meant})
			}
		}
	}
	return entries, nil
}

// NearMiss is an active profile that nothing is specific to, and an inactive one of nearly its name.
type NearMiss struct{ Active, Inactive string }

// NearMisses returns the profiles that look mistyped.
func (c *Config) NearMisses() []NearMiss { return slices.Clone(c.nearMisses) }

// inactiveProfiles lists those that a document names, or a file beside a given one.
func inactiveProfiles(sources []source, mentioned map[string]bool, active []string) []string {
	names := slices.Sorted(maps.Keys(mentioned))
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	for _, s := range sources {
		beside, _ := os.ReadDir(filepath.Dir(s.path)) // The names only serve a hint.
		for _, file := range beside {
			if name, ok := strings.CutPrefix(stem(file.Name()), stem(filepath.Base(s.path))+"-"); ok {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !profileName.MatchString(name) || slices.Contains(active, name) })
}

// list returns the entries of a key that is written as one value or as a list.
func (d document) list(key string) (items document) {
	for _, e := range d {
		switch name := relaxed(e.Key); {
		case name == key, name == key+".0":
			items = document{e}
		case strings.HasPrefix(name, key) && listIndex.ReplaceAllString(name, "") == key:
			items = append(items, e)
		}
	}
	return items
}

const cloudPlatformKey = "spring.config.activate.oncloudplatform"

func (d document) conditions() document {
	return append(d.list("spring.config.activate.onprofile"), d.list("spring.profiles")...)
}

func activeProfiles(sources []source, options Options) ([]string, error) {
	var common document
	for _, s := range sources {
		for _, d := range s.documents {
			if d.conditions() == nil && d.list(cloudPlatformKey) == nil {
				common = append(common, d...)
			}
		}
	}
	r := newResolver(common, options.Env)
	var problem error
	names := func(key string) (names []string) {
		for _, e := range common.list(relaxed("spring.profiles." + key)) {
			s, err := r.resolve(e)
			if err = errors.Join(err, s.known()); err != nil {
				problem = err
				return nil
			}
			names = append(names, splitList(s.Value)...)
		}
		return names
	}
	pending := splitList(strings.Join(options.Profiles, ","))
	if len(pending) == 0 {
		pending = splitList(options.Env["SPRING_PROFILES_ACTIVE"])
	}
	if len(pending) == 0 {
		pending = names("active")
	}
	if pending = append(names("include"), pending...); len(pending) == 0 {
		if pending = names("default"); len(pending) == 0 {
			pending = []string{"default"}
		}
	}
	var profiles []string
	for len(pending) > 0 && problem == nil {
		profile := pending[0]
		switch pending = pending[1:]; {
		case !profileName.MatchString(profile):
			return nil, fmt.Errorf("%q is not a profile name: use letters, digits and . _ + @ -", profile)
		case len(profiles) == maxProfiles:
			return nil, fmt.Errorf("more than the limit of %d profiles are active", maxProfiles)
		case !slices.Contains(profiles, profile):
			profiles = append(profiles, profile)
			pending = append(names("group."+profile), pending...)
		}
	}
	return profiles, problem
}

func splitList(text string) (items []string) {
	for item := range strings.SplitSeq(text, ",") {
		if item = trim(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// siblings reads NAME-PROFILE.* beside a Spring file, unless they are among the given files.
func (c *Config) siblings(given source, profiles []string, mentioned map[string]bool) ([]source, error) {
	if !given.spring {
		return nil, nil
	}
	if name := filepath.Base(given.path); len(c.files) == 1 && strings.HasPrefix(name, "application-") {
		c.notef("%s is read alone; if it overrides an application file, give that file and the profile instead.", given.path)
	}
	var siblings []source
	stem := strings.TrimSuffix(given.path, filepath.Ext(given.path))
	for _, profile := range profiles {
		for _, extension := range springExtensions {
			path := filepath.Clean(stem + "-" + profile + extension)
			s, err := readSource(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return nil, err
			}
			mentioned[profile], s.spring = true, true
			if !slices.ContainsFunc(c.files, func(file string) bool { return filepath.Clean(file) == path }) {
				c.notef("%s is read too, for the profile %s.", path, profile)
				siblings = append(siblings, s)
			}
		}
	}
	return siblings, nil
}

func (c *Config) applies(d document, profiles []string, mentioned map[string]bool) (bool, error) {
	if platform := d.list(cloudPlatformKey); platform != nil {
		c.notef("%s makes its document depend on a cloud platform, so that document is left out.", platform[0].Origin)
		return false, nil
	}
	conditions := d.conditions()
	active := conditions == nil
	for _, condition := range conditions {
		for _, text := range splitList(condition.text) {
			e := expression{tokens: expressionToken.FindAllString(text, -1), profiles: profiles}
			for _, token := range e.tokens {
				mentioned[token] = true
			}
			active = e.chain(0) || active
			if e.malformed || len(e.tokens) > 0 {
				return false, fmt.Errorf("%s is not a profile expression such as prod, !test or (a | b) & c", condition.Origin)
			}
		}
	}
	return active, nil
}
