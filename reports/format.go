package reports

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/number"

	"github.com/qbench/qbench/internal/english"
)

// absent stands for a figure that was not measured.
const absent = "-"

func count(n int64) string { return english.Sprintf("%d", n) }

// decimal writes v with at most the given number of decimals.
func decimal(v float64, decimals int) string {
	return english.Sprintf("%v", number.Decimal(v, number.MaxFractionDigits(decimals)))
}

// rounded keeps every whole digit, and two significant digits of a small number.
func rounded(v float64) string {
	switch size := math.Abs(v); {
	case size == 0:
		return "0"
	case size < 0.0995:
		return english.Sprintf("%.3f", v)
	case size < 0.995:
		return english.Sprintf("%.2f", v)
	case size < 9.95:
		return english.Sprintf("%.1f", v)
	}
	return english.Sprintf("%.0f", v)
}

// duration writes milliseconds in the unit that suits them.
func duration(ms float64) string {
	if math.Abs(ms) < 999.5 {
		return rounded(ms) + " ms"
	}
	return seconds(ms)
}

func seconds(ms float64) string { return decimal(ms/1000, 1) + " s" }

// series writes "a, b and c".
func series(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func nodeList(nodes []int) string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = strconv.Itoa(node)
	}
	if len(nodes) == 1 {
		return "node " + names[0]
	}
	return "nodes " + series(names)
}

// oneLine makes a user's text a single line that cannot steer a terminal, reorder its neighbours or break XML.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Noncharacter_Code_Point):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// shorten cuts the middle out of text until it fits, since names tend to differ at their ends.
func shorten(text string, fits func(string) bool) string {
	if fits(text) {
		return text
	}
	const longestUseful = 120
	runes := []rune(text)
	for keep := min(len(runes)-1, longestUseful); keep > 0; keep-- {
		if short := string(runes[:keep-keep/2]) + "…" + string(runes[len(runes)-keep/2:]); fits(short) {
			return short
		}
	}
	return "…"
}
