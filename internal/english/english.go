// Package english writes numbers for people to read.
package english

import (
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var printer = message.NewPrinter(language.English)

// Sprintf is fmt.Sprintf with commas between thousands.
func Sprintf(format string, args ...any) string { return printer.Sprintf(format, args...) }

// Count writes a number with a noun whose plural ends in s: "1 trigger", "2,000 triggers".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Sprintf("%d %s", n, noun)
}
