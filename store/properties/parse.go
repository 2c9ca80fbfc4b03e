package properties

import (
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const blanks = " \t\f"

// Entry is a key with its value, or a comment.
type Entry struct {
	// Line is where the entry begins, counting from 1.
	Line       int
	Key, Value string
	// Comment is a comment's whole line, with its indentation and its # or !.
	Comment string
}

// Entries reads ISO-8859-1 text as java.util.Properties does, in order and with
// repeated keys. It ends at the first error.
func Entries(text string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for lines := (scanner{rest: text}); lines.rest != ""; {
			entry := Entry{Line: lines.count + 1}
			var line string
			var err error
			if line, entry.Comment = lines.logicalLine(); line != "" {
				entry.Key, entry.Value, err = parseEntry(line)
			} else if entry.Comment == "" {
				continue
			}
			if err != nil {
				yield(entry, fmt.Errorf("line %d has %w", entry.Line, err))
				return
			}
			if !yield(entry, nil) {
				return
			}
		}
	}
}

type scanner struct {
	rest  string
	count int
}

// logicalLine joins lines that a backslash continues.
func (s *scanner) logicalLine() (line, comment string) {
	var joined strings.Builder
	for {
		whole := s.line()
		line = strings.TrimLeft(whole, blanks)
		if joined.Len() == 0 && line != "" && (line[0] == '#' || line[0] == '!') {
			return "", whole
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 0 {
			return joined.String() + line, ""
		}
		joined.WriteString(line[:len(line)-1])
	}
}

func (s *scanner) line() string {
	s.count++
	text := s.rest
	end := strings.IndexAny(text, "\r\n")
	if end < 0 {
		end = len(text)
	}
	s.rest = strings.TrimPrefix(strings.TrimPrefix(text[end:], "\r"), "\n")
	return text[:end]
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
			return "", errors.New(`a \u without four hexadecimal digits`)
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
