// Package progress shows what a run is doing: a bar on a terminal, and plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	// plainEvery spaces the lines that stand in for the bar.
	plainEvery = 5 * time.Second
	barColumns = 10
	// besideText is the room for the bar, its frame and its percentage.
	besideText = barColumns + 11
)

// Display is safe for concurrent use.
type Display struct {
	out io.Writer
	// terminal is nil if out is none.
	terminal *os.File

	mu       sync.Mutex
	bar      *progressbar.ProgressBar
	lastLine time.Duration
}

// New returns a display on out.
func New(out io.Writer) *Display {
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return &Display{out: out, terminal: file}
	}
	return &Display{out: out}
}

// Say prints a line. Control characters in it, which may come from a scenario's name, are replaced.
func (d *Display) Say(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear() // Progress is not worth failing a run for.
	}
	fmt.Fprintln(d.out, Printable(text))
}

// Advance shows how far the load has come.
func (d *Display) Advance(elapsed, total time.Duration, detail string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	text := fmt.Sprintf("  %3.0fs of %.0fs, %s", elapsed.Seconds(), total.Seconds(), detail)
	if d.terminal == nil {
		if elapsed-d.lastLine >= plainEvery {
			d.lastLine = elapsed.Truncate(plainEvery)
			fmt.Fprintln(d.out, text)
		}
		return
	}
	if d.bar == nil {
		// One more than the total, since a bar that is full draws no more.
		d.bar = progressbar.NewOptions64(total.Milliseconds()+1, progressbar.OptionSetWriter(d.out), progressbar.OptionSetWidth(barColumns),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	// A line that wraps cannot be drawn over.
	if columns, _, err := term.GetSize(int(d.terminal.Fd())); err == nil && columns > besideText {
		text = fmt.Sprintf("%.*s", columns-besideText, text)
	}
	d.bar.Describe(text)
	_ = d.bar.Set64(min(elapsed, total).Milliseconds())
}

// Done removes the bar.
func (d *Display) Done() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
	}
	d.bar, d.lastLine = nil, 0
}

// Printable keeps text from steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
