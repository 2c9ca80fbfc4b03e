package chaos

import (
	"strings"
	"time"
)

// signed writes a step of a clock: "+8m".
func signed(d time.Duration) string {
	text := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
	if d > 0 {
		return "+" + text
	}
	return text
}

// brief rounds a measured time for reading.
func brief(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) }
