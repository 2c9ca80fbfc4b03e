// Package properties reads and writes java.util.Properties text, the form of
// Quartz's configuration and, when useProperties is true, of its job data.
//
// It does not use magiconair/properties, which loses characters beyond U+FFFF,
// refuses an empty key and misreads a continued line that ends in CR LF.
package properties

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Each of controls is written as a backslash and the letter at the same index.
const (
	controls       = "\t\n\r\f"
	controlLetters = "tnrf"
)

// A byte that is not UTF-8 is written as the lone surrogate rawByte plus that
// byte. Java keeps it as it is, so every Go string comes back unchanged.
const rawByte = 0xDC00

// Encode returns data as ASCII text with one line for each key, in order. An
// empty map gives nil.
func Encode(data map[string]string) []byte {
	var text []byte
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if opensJSON(key) {
			text = append(text, '\\')
		}
		text = append(appendEscaped(text, key, true), '=')
		text = append(appendEscaped(text, data[key], false), '\n')
	}
	return text
}

func opensJSON(s string) bool { return strings.HasPrefix(s, "{") || strings.HasPrefix(s, "[") }

func appendEscaped(text []byte, s string, isKey bool) []byte {
	for i, r := range s {
		switch {
		case r == ' ' && (isKey || i == 0), strings.ContainsRune(`\=:#!`, r):
			text = append(text, '\\', byte(r))
		case r >= ' ' && r <= '~':
			text = append(text, byte(r))
		case strings.ContainsRune(controls, r):
			text = append(text, '\\', controlLetters[strings.IndexRune(controls, r)])
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)):
			text = appendUnit(text, rawByte+rune(s[i]))
		case utf16.RuneLen(r) == 2:
			high, low := utf16.EncodeRune(r)
			text = appendUnit(appendUnit(text, high), low)
		default:
			text = appendUnit(text, r)
		}
	}
	return text
}

func appendUnit(text []byte, unit rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(text, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
}
