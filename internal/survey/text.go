package survey

import (
	"fmt"
	"strings"
	"time"

	"github.com/qbench/qbench/schema"
)

// Quote returns a name as an SQL identifier.
func Quote(dialect schema.Dialect, name string) string {
	return schema.Layout{Dialect: dialect}.Quote(name)
}

// Literal returns a text as an SQL string. It is printable ASCII on one line, and means the same whatever the
// session's rules for backslashes and the client's encoding.
func Literal(dialect schema.Dialect, text string) string {
	awkward := func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }
	switch {
	case !strings.ContainsFunc(text, awkward):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case dialect == schema.MySQL:
		return fmt.Sprintf("_utf8mb4 X'%X'", text)
	case dialect == schema.SQLite:
		return fmt.Sprintf("CAST(X'%X' AS TEXT)", text)
	}
	var escaped strings.Builder
	for _, r := range text {
		if awkward(r) || r == '\'' {
			fmt.Fprintf(&escaped, `\U%08X`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return "E'" + escaped.String() + "'"
}

// Quartz.NET counts ticks of 100 ns from the year 1.
const (
	ticksAtEpoch        = 621355968000000000
	ticksPerMillisecond = 10000
)

// Time reads a time column, in epoch milliseconds or Quartz.NET's ticks. It is zero for Quartz's "none".
func Time(stored int64) time.Time {
	if isTicks(stored) {
		stored = (stored - ticksAtEpoch) / ticksPerMillisecond
	}
	if stored <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(stored).UTC()
}

// isTicks leaves out what is beyond .NET's last year, such as the Long.MAX_VALUE that Java code uses for "never".
func isTicks(stored int64) bool {
	const lastTick = 3155378975999999999
	return stored >= ticksAtEpoch && stored <= lastTick
}

// Ticks turns SQL for epoch milliseconds into SQL for Quartz.NET's ticks.
func Ticks(milliseconds string) string {
	return fmt.Sprintf("(%s * %d + %d)", milliseconds, ticksPerMillisecond, int64(ticksAtEpoch))
}
