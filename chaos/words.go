package chaos

import (
	"fmt"
	"strings"
	"time"
)

// count writes a number with its noun: "1 job", "2 jobs".
func count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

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
