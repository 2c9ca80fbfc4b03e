package config

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
)

// limit is the numbers that Quartz takes for a key.
type limit struct {
	least, most int64
	usual       string
}

const idleKey = schedulerPrefix + "idleWaitTime"

var limits = map[string]limit{
	idleKey: {1000, math.MaxInt64, "30000"},
	schedulerPrefix + "dbFailureRetryInterval": {0, math.MaxInt64, "15000"},
	threadsPrefix + "threadCount":              {1, math.MaxInt64, "10"},
	threadsPrefix + "threadPriority":           {1, 9, "5"},
	storePrefix + "misfireThreshold":           {1, math.MaxInt64, "60000"},
}

func values(c *check) {
	for _, m := range c.members() {
		if (m.kind == int32Value || m.kind == int64Value) && c.resolved(m.setting) {
			checkNumber(c, m)
		}
	}
	count := c.threadCount()
	ownPool := !slices.Contains([]string{"", simplePoolClass}, c.quartz(threadsPrefix+"class").Value)
	if count.absent() && !ownPool && !c.files.Boot() && c.store != springStore && c.decided(count) {
		c.found(doctor.Error, count, c.set(count, "10"), "It has no default, and Quartz does not start without it.")
	}
	if s := c.storeKey("tablePrefix"); c.usesJDBC() && !s.unknown() && notAName.MatchString(s.Value) {
		c.found(doctor.Error, s, "Write the prefix alone, without quotes, blanks or a comment.", "It cannot begin a table's name, so every statement fails%s.", syntaxHint(s.Value))
	}
	springValues(c)
}

// notAName matches a prefix with a blank or a comment, or one that is wholly in quotes.
var notAName = regexp.MustCompile(`^[^"\x60\[]*[\s;']|^"[^"]*"$`)

func checkNumber(c *check, m member) {
	bounds, bounded := limits[m.prefix+m.short]
	if m.Value == "" && (!m.setters || slices.Contains(readByName, m.short)) {
		return // Only what is read by name has a default for no text.
	}
	bits := map[valueType]int{int32Value: 32, int64Value: 64}[m.kind]
	switch n, err := strconv.ParseInt(m.Value, 10, bits); {
	case err != nil:
		c.found(doctor.Error, m.setting, c.numberFix(m), "Quartz does not start, because the value is not a plain whole number of up to %d bits%s.", bits, syntaxHint(m.Value))
	case !bounded, m.name == idleKey && n < 0: // That stands for the default.
	case n < bounds.least:
		c.found(doctor.Error, m.setting, c.set(m.setting, bounds.usual), "It is %d, and Quartz does not start with less than %d.", n, bounds.least)
	case n > bounds.most:
		c.found(doctor.Error, m.setting, c.set(m.setting, bounds.usual), "It is %d, and Quartz does not start with more than %d.", n, bounds.most)
	}
}

// bare returns a value without the quotes and the comment that other formats would allow.
func bare(value string) string {
	if at := strings.IndexAny(value, "#!;"); at >= 0 {
		value = value[:at]
	}
	return strings.Trim(value, " \t\"'")
}

func (c *check) numberFix(m member) string {
	if _, err := strconv.ParseUint(bare(m.Value), 10, 31); err == nil {
		return c.set(m.setting, bare(m.Value))
	}
	if m.kind != int64Value {
		return "Write a whole number, in digits only."
	}
	if length, err := time.ParseDuration(m.Value); err == nil {
		return c.set(m.setting, strconv.FormatInt(length.Milliseconds(), 10))
	}
	return "Write milliseconds, in digits only."
}

// syntaxHint names a habit from other formats that has become part of a value.
func syntaxHint(value string) string {
	switch {
	case strings.HasPrefix(value, `"`), strings.HasPrefix(value, "'"):
		return " (its quotes are part of the value)"
	case strings.Contains(value, "#"):
		return " (a comment needs a line of its own)"
	}
	return ""
}

func springValues(c *check) {
	switches := []string{"true", "false", "on", "off", "yes", "no", "1", "0"}
	for _, choice := range []struct {
		key     string
		allowed []string
	}{
		{storeTypeKey, []string{"jdbc", "memory"}},
		{initializeKey, []string{"never", "embedded", "always"}},
		{"spring.quartz.auto-startup", switches},
		{"spring.quartz.overwrite-existing-jobs", switches},
		{"spring.quartz.wait-for-jobs-to-complete-on-shutdown", switches},
	} {
		if s := c.spring(choice.key); s.Value != "" && !s.unknown() && !slices.Contains(choice.allowed, strings.ToLower(s.Value)) {
			fix := "Write one of those words."
			if meant := strings.ToLower(bare(s.Value)); slices.Contains(choice.allowed, meant) {
				fix = c.set(s, meant)
			}
			c.found(doctor.Error, s, fix, "Spring Boot does not start, because the value is none of %s%s.",
				strings.Join(choice.allowed, ", "), syntaxHint(s.Value))
		}
	}
	if s := c.spring(springPoolKey); s.Value != "" && !s.unknown() {
		if size, ok := s.number(0); !ok || size < 1 {
			c.found(doctor.Error, s, "Write a whole number above 0.", "Spring Boot does not start, because HikariCP refuses this size%s.", syntaxHint(s.Value))
		}
	}
}

func booleans(c *check) {
	for _, m := range c.members() {
		if m.kind == boolean && m.Value != "" && c.resolved(m.setting) && !m.isTrue() && !strings.EqualFold(m.Value, "false") {
			c.found(doctor.Warning, m.setting, "Write true or false.", "Quartz silently takes this value for false, as it is not the word true%s.", syntaxHint(m.Value))
		}
	}
}
