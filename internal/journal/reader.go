package journal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const longestLine = 64 << 10

// Reader reads a journal, which may still be growing.
type Reader struct {
	in      *bufio.Reader
	partial []byte
	line    int
}

// NewReader returns a Reader on in.
func NewReader(in io.Reader) *Reader { return &Reader{in: bufio.NewReaderSize(in, longestLine)} }

// Next returns the next entry, or io.EOF if no whole line is left. It keeps a partial last line,
// so calling it again follows a growing file. The error for a malformed line gives its number.
func (r *Reader) Next() (Entry, error) {
	line, err := r.nextLine()
	if err != nil {
		return Entry{}, err
	}
	return r.decode(line)
}

// Skim is Next for a reader that only counts fires: a claim, a start or an end has nothing but its Kind, and is not checked.
func (r *Reader) Skim() (Entry, error) {
	line, err := r.nextLine()
	if err != nil {
		return Entry{}, err
	}
	for _, kind := range [...]Kind{Claim, Start, End} {
		if word := layouts[kind].word; len(line) > len(word) && line[len(word)] == ' ' && string(line[:len(word)]) == word {
			return Entry{Kind: kind}, nil
		}
	}
	return r.decode(line)
}

// nextLine returns a line without its newline, valid until the next call.
func (r *Reader) nextLine() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if err != nil || len(r.partial) > 0 {
		r.partial = append(r.partial, line...)
		line = r.partial
	}
	if errors.Is(err, bufio.ErrBufferFull) || len(line) > longestLine {
		r.partial = nil
		return nil, fmt.Errorf("line %d is longer than %d bytes", r.line+1, longestLine)
	}
	if err != nil {
		return nil, err
	}
	r.partial = r.partial[:0]
	r.line++
	return line[:len(line)-1], nil
}

func (r *Reader) decode(line []byte) (Entry, error) {
	var entry Entry
	text := string(line)
	if err := entry.parse(text); err != nil {
		return Entry{}, fmt.Errorf("line %d, %.80q: %w", r.line, text, err)
	}
	return entry, nil
}

func (e *Entry) parse(line string) error {
	word, rest, _ := strings.Cut(line, " ")
	for kind := Ready; kind <= Stopped && e.Kind == 0; kind++ {
		if layouts[kind].word == word {
			e.Kind = kind
		}
	}
	if e.Kind == 0 {
		return errors.New("unknown kind of entry")
	}
	word, rest, more := strings.Cut(rest, " ")
	var ok bool
	if e.At, ok = parseMicros(word); !ok {
		return errors.New("missing or malformed time")
	}
	for _, f := range layouts[e.Kind].fields {
		if f == failedField && !more {
			break
		}
		word, rest, more = strings.Cut(rest, " ")
		if !e.set(f, word) {
			return fmt.Errorf("missing or malformed %s", fieldNames[f])
		}
	}
	if more {
		return errors.New("too many fields")
	}
	return nil
}

func (e *Entry) set(f field, word string) (ok bool) {
	switch f {
	case subjectField:
		e.Subject, ok = word, isWord(word)
	case scheduledField:
		e.Scheduled, ok = parseNumber(word)
	case nowField:
		e.NowMS, ok = parseNumber(word)
	case instanceField, failedField:
		e.Instance, ok = word, isWord(word)
	case outcomeField:
		allowed := layouts[e.Kind].outcomes
		if i := slices.IndexFunc(allowed, func(o Outcome) bool { return o.String() == word }); i >= 0 {
			e.Outcome, ok = allowed[i], true
		}
	case untilField:
		e.Until, ok = parseMicros(word)
	case tookField:
		e.Took, ok = parseMicros(word)
	case firesField:
		fires, err := strconv.Atoi(word)
		e.Fires, ok = fires, err == nil && fires >= 0
	case countField:
		e.Count, ok = parseNumber(word)
		ok = ok && e.Count >= 0
	case idField:
		e.ID, ok = parseNumber(word)
	case opField:
		e.Op, ok = word, isWord(word)
	}
	return ok
}

func parseNumber(word string) (int64, bool) {
	n, err := strconv.ParseInt(word, 10, 64)
	return n, err == nil
}

func parseMicros(word string) (time.Duration, bool) {
	n, ok := parseNumber(word)
	return time.Duration(n) * time.Microsecond, ok && n >= 0 && n <= math.MaxInt64/int64(time.Microsecond)
}
