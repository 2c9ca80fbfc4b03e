package scenarios

import (
	"fmt"
	"strings"
)

const maxRepeats = 100

// All stands for every built-in scenario in a suite.
const All = "all"

// LoadSuite is LoadFor for each name in turn. With no names it loads the defaults, and those that the engines add.
func LoadSuite(engines []Engine, names, overrides []string, seed uint64) (suite []*Scenario, err error) {
	if len(names) == 0 {
		names = Defaults()
		for _, e := range engines {
			names = append(names, e.MoreDefaults...)
		}
	}
	for _, name := range names {
		expanded := []string{name}
		if strings.EqualFold(name, All) {
			expanded = BuiltinNames()
		}
		for _, name := range expanded {
			loaded, err := LoadFor(engines, name, overrides, seed)
			if err != nil {
				return nil, err
			}
			suite = append(suite, loaded...)
		}
	}
	return suite, nil
}

// Repeat returns the suite so many times over. It goes round by round, so that a slow minute of the machine
// spoils one repeat of several scenarios and not every repeat of one.
func Repeat(suite []*Scenario, times int) (repeated []*Scenario, err error) {
	if times < 1 || times > maxRepeats {
		return nil, fmt.Errorf("--repeat must be from 1 to %d, not %d", maxRepeats, times)
	}
	if times == 1 {
		return suite, nil
	}
	for round := 1; round <= times; round++ {
		for _, s := range suite {
			again := *s
			again.Repeat = round
			repeated = append(repeated, &again)
		}
	}
	return repeated, nil
}
