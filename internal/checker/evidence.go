package checker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/qbench/qbench/internal/journal"
)

// evidence says how much of the run is known, and so what may be concluded from an absence.
type evidence struct {
	journalsWhole, tablesWhole bool
	// unplannedExit is set if a process crashed or was abandoned: the fault log then does not tell all that befell the nodes.
	unplannedExit bool
	// claims is set if the engine writes claim entries.
	claims bool
	// strayEnds counts the end entries that follow no start.
	strayEnds int64
	// gaps say, in sentences, what is missing.
	gaps []string
}

func (e *evidence) complete() bool { return e.journalsWhole && e.tablesWhole && !e.unplannedExit }

// A damage is a flaw in the evidence. Unlike other errors, it leaves the check able to go on.
type damage struct{ error }

// cancelCheckEvery is the number of lines or rows read between two looks at the context.
const cancelCheckEvery = 1 << 14

func (c *checker) readEvidence(ctx context.Context) (err error) {
	c.evidence.journalsWhole = true
	for i := range c.processes {
		p := &c.processes[i]
		p.whole, err = c.readSealed(fmt.Sprintf("The journal %q of node %d", p.Journal.Name, p.Node), p.Journal,
			func(in io.Reader) error { return c.readJournal(ctx, uint16(i), in) })
		if err != nil {
			return err
		}
		c.evidence.journalsWhole = c.evidence.journalsWhole && p.whole
		p.tellsLapses = c.record.WritesLapses && p.whole
		c.noteExit(p)
	}
	if !c.record.Audited() {
		c.evidence.gaps = append(c.evidence.gaps, "The run ended before its tables were audited.")
		return nil
	}
	c.evidence.tablesWhole, err = c.readSealed("The tables file", c.record.Tables,
		func(in io.Reader) error { return c.readTables(ctx, in) })
	return err
}

func (c *checker) noteExit(p *process) {
	if p.Exit == journal.Graceful || p.Exit == journal.Killed {
		return
	}
	c.evidence.unplannedExit = true
	if p.Exit != journal.Abandoned || c.record.Audited() { // A run that is cut short abandons every node, and says why itself.
		c.evidence.gaps = append(c.evidence.gaps, fmt.Sprintf("Node %d %s at %s.", p.Node, exitPhrase(p.Exit), c.when(p.Exited)))
	}
}

func exitPhrase(exit journal.Exit) string {
	switch exit {
	case journal.Graceful:
		return "stopped"
	case journal.Killed:
		return "was killed"
	case journal.Abandoned:
		return "was ended by the harness without a graceful stop"
	case journal.Crashed:
		return "crashed"
	default:
		return "ended in an unknown way"
	}
}

// readSealed reads a file and reports whether all of it was sound. It leaves a file that no longer
// matches its seal unread: one changed digit could prove a violation that never happened.
func (c *checker) readSealed(title string, sealed journal.File, read func(io.Reader) error) (whole bool, err error) {
	gap := func(format string, args ...any) (bool, error) {
		c.evidence.gaps = append(c.evidence.gaps, title+" "+fmt.Sprintf(format, args...)+".")
		return false, nil
	}
	found, err := journal.Seal(c.dir, sealed.Name)
	switch {
	case sealed.Name == "" || errors.Is(err, fs.ErrNotExist):
		return gap("is missing")
	case err != nil:
		return gap("cannot be read: %v", err)
	case found.Size != sealed.Size:
		return gap("is damaged: it has %d bytes, and had %d when the run ended", found.Size, sealed.Size)
	case found != sealed:
		return gap("is damaged: its checksum has changed since the run ended")
	}
	file, err := os.OpenInRoot(c.dir, sealed.Name)
	if err != nil {
		return false, err
	}
	defer file.Close()
	err = read(file)
	if flaw, ok := errors.AsType[damage](err); ok {
		return gap("is damaged: %v", flaw)
	}
	return err == nil, err
}

// find looks a trigger up in the plan.
func (c *checker) find(name string) (id int32, planned bool) {
	found, planned := c.plan.Find([]byte(name))
	return int32(found), planned
}
