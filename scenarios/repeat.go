package scenarios

import "fmt"

const maxRepeats = 100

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
