// Package english writes numbers for people to read.
package english

import (
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var printer = message.NewPrinter(language.English)

// Sprintf is fmt.Sprintf with commas between thousands.
func Sprintf(format string, args ...any) string { return printer.Sprintf(format, args...) }

// Count writes a number with a noun whose plural is regular: "1 trigger", "2,000 triggers", "3 indexes".
func Count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return Sprintf("%d %s", n, noun)
}
