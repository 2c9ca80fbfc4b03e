package journal

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Writer appends entries to a journal. It is safe for concurrent use.
type Writer struct {
	mu    sync.Mutex
	out   io.Writer
	lines []byte
	// gathering is the entries that wait to share a write.
	gathering *group
	spare     []Entry
}

// group is entries for one write, and once that is done, its result.
type group struct {
	entries []Entry
	err     error
}

// NewWriter returns a Writer on out, which must not buffer: a kill may not take an entry back.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Write stamps the entries with the time and hands them to the system in one write.
// If any of them is malformed, it writes none.
func (w *Writer) Write(entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(entries)
}

// WriteShared is Write for an entry that many goroutines make at once. It lets those that are ready to run
// add theirs first, so that one system call serves them all.
func (w *Writer) WriteShared(entry Entry) error {
	w.mu.Lock()
	if w.gathering == nil {
		w.gathering = &group{entries: w.spare}
		w.spare = nil
	}
	own := w.gathering
	own.entries = append(own.entries, entry)
	w.mu.Unlock()

	runtime.Gosched()

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gathering == own {
		own.err = w.write(own.entries)
		w.gathering, w.spare = nil, own.entries[:0]
	}
	return own.err
}

func (w *Writer) write(entries []Entry) error {
	now := Now() // Read under the lock, which keeps the lines in time order.
	w.lines = w.lines[:0]
	for i := range entries {
		entries[i].At = now
		var err error
		if w.lines, err = entries[i].AppendText(w.lines); err != nil {
			return err
		}
		w.lines = append(w.lines, '\n')
	}
	_, err := w.out.Write(w.lines)
	return err
}

// AppendText appends the entry's line, without the newline.
func (e *Entry) AppendText(line []byte) ([]byte, error) {
	if e.Kind.String() == "" {
		return nil, fmt.Errorf("journal entry of unknown kind %d", e.Kind)
	}
	layout := &layouts[e.Kind]
	line = appendNumber(append(line, layout.word...), e.At.Microseconds())
	for _, f := range layout.fields {
		ok := true
		switch f {
		case subjectField:
			line, ok = appendWord(line, e.Subject)
		case scheduledField:
			line = appendNumber(line, e.Scheduled)
		case nowField:
			line = appendNumber(line, e.NowMS)
		case instanceField, failedField:
			if f == instanceField || e.Instance != "" {
				line, ok = appendWord(line, e.Instance)
			}
		case outcomeField:
			line, _ = appendWord(line, e.Outcome.String())
			ok = slices.Contains(layout.outcomes, e.Outcome)
		case untilField:
			line, ok = appendNumber(line, e.Until.Microseconds()), e.Until >= 0
		case tookField:
			line, ok = appendNumber(line, e.Took.Microseconds()), e.Took >= 0
		case firesField:
			line, ok = appendNumber(line, int64(e.Fires)), e.Fires >= 0
		case countField:
			line, ok = appendNumber(line, e.Count), e.Count >= 0
		case idField:
			line = appendNumber(line, e.ID)
		case opField:
			line, ok = appendWord(line, e.Op)
		}
		if !ok {
			return nil, fmt.Errorf("journal entry %q has a missing or malformed %s", layout.word, fieldNames[f])
		}
	}
	return line, nil
}

func appendNumber(line []byte, n int64) []byte { return strconv.AppendInt(append(line, ' '), n, 10) }

func appendWord(line []byte, word string) ([]byte, bool) {
	return append(append(line, ' '), word...), isWord(word)
}

// isWord reports whether text can be one field: not empty, and free of spaces and control characters.
func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r == 0x7f })
}
