package jobdata

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const blanks = " \t\f"

// Decode reads ISO-8859-1 text as java.util.Properties does. The map is nil if
// there are no keys. Java would read almost any bytes as properties; Decode
// refuses the other things that a JOB_DATA column is known to hold.
func Decode(data []byte) (map[string]string, error) {
	text := string(data)
	if err := checkIsText(text); err != nil {
		return nil, fmt.Errorf("job data is not Java Properties text: %w", err)
	}
	var values map[string]string
	for text != "" {
		var line string
		if line, text = cutLogicalLine(text); line == "" {
			continue
		}
		key, value, err := parseEntry(line)
		if err != nil {
			return nil, fmt.Errorf("job data is not Java Properties text: %w", err)
		}
		if values == nil {
			values = map[string]string{}
		}
		values[key] = value
	}
	return values, nil
}

func checkIsText(text string) error {
	if strings.HasPrefix(text, "\xAC\xED") {
		return errors.New("it is Java serialization, which Quartz writes when useProperties is false")
	}
	if opensJSON(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))) {
		return errors.New("it is JSON")
	}
	for i := range len(text) {
		if c := rune(text[i]); unicode.IsControl(c) && !strings.ContainsRune(controls, c) {
			return fmt.Errorf("it has the control byte 0x%02X at offset %d", c, i)
		}
	}
	return nil
}

// cutLogicalLine joins lines that a backslash continues. A comment is empty.
func cutLogicalLine(text string) (line, rest string) {
	var joined strings.Builder
	for {
		line, text = cutLine(text)
		if joined.Len() == 0 && (line == "" || line[0] == '#' || line[0] == '!') {
			return "", text
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 0 {
			return joined.String() + line, text
		}
		joined.WriteString(line[:len(line)-1])
	}
}

// cutLine returns the first line, without its leading blanks.
func cutLine(text string) (line, rest string) {
	text = strings.TrimLeft(text, blanks)
	for i := range len(text) {
		switch text[i] {
		case '\n':
			return text[:i], text[i+1:]
		case '\r':
			return text[:i], strings.TrimPrefix(text[i+1:], "\n")
		}
	}
	return text, ""
}

func parseEntry(line string) (key, value string, err error) {
	end := 0
	for end < len(line) && strings.IndexByte("=:"+blanks, line[end]) < 0 {
		if line[end] == '\\' {
			end++
		}
		end++
	}
	value = strings.TrimLeft(line[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
	}
	if key, err = unescape(line[:end]); err != nil {
		return "", "", err
	}
	value, err = unescape(value)
	return key, value, err
}

// unescape relies on each backslash being followed by a byte, as in any logical line.
func unescape(s string) (string, error) {
	if !strings.ContainsFunc(s, func(r rune) bool { return r == '\\' || r >= utf8.RuneSelf }) {
		return s, nil
	}
	var text strings.Builder
	text.Grow(len(s))
	for s != "" {
		switch unit, ok := leadingUnit(s); {
		case ok:
			s = writeUnit(&text, unit, s[unitLength:])
		case strings.HasPrefix(s, `\u`):
			return "", errors.New(`it has a \u without four hexadecimal digits`)
		case s[0] == '\\':
			text.WriteRune(escapedBy(s[1]))
			s = s[2:]
		default:
			text.WriteRune(rune(s[0]))
			s = s[1:]
		}
	}
	return text.String(), nil
}

func escapedBy(letter byte) rune {
	if i := strings.IndexByte(controlLetters, letter); i >= 0 {
		return rune(controls[i])
	}
	return rune(letter)
}

const unitLength = len(`\uXXXX`)

// leadingUnit reads a UTF-16 code unit that is escaped at the start of s.
func leadingUnit(s string) (rune, bool) {
	if len(s) < unitLength || !strings.HasPrefix(s, `\u`) {
		return 0, false
	}
	unit, err := strconv.ParseUint(s[2:unitLength], 16, 16)
	return rune(unit), err == nil
}

// writeUnit writes a code unit, with its other half if rest starts with one,
// and returns what is left of rest.
func writeUnit(text *strings.Builder, unit rune, rest string) string {
	if utf16.IsSurrogate(unit) {
		low, _ := leadingUnit(rest)
		if r := utf16.DecodeRune(unit, low); r != utf8.RuneError {
			text.WriteRune(r)
			return rest[unitLength:]
		}
	}
	if b := unit - rawByte; b >= utf8.RuneSelf && b <= 0xFF {
		text.WriteByte(byte(b))
	} else {
		text.WriteRune(unit)
	}
	return rest
}
