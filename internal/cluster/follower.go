package cluster

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/journal"
)

// follower keeps a running tally of a journal that is being written. It guides the run and never
// the verdict, so it passes over a line that it cannot read; the checker reports that.
type follower struct {
	mu     sync.Mutex
	file   *os.File
	reader *journal.Reader
	tally  tally
}

type tally struct {
	chaos.Status
	returns int64
	// flaw is why the first line that was passed over could not be read.
	flaw error
}

func follow(path string) (*follower, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &follower{file: file, reader: journal.NewReader(file)}, nil
}

// current reads what has been written since the last call.
func (f *follower) current() tally {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.reader != nil {
		entry, err := f.reader.Skim()
		if err != nil {
			if f.tally.flaw == nil && !errors.Is(err, io.EOF) {
				f.tally.flaw = err
			}
			break
		}
		f.tally.add(&entry)
	}
	return f.tally
}

func (f *follower) close() {
	f.current()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.reader = nil
	f.file.Close()
}

func (t *tally) add(entry *journal.Entry) {
	count := func(ok, failed *int64) {
		if entry.Outcome == journal.OK {
			*ok++
		} else {
			*failed++
		}
	}
	switch entry.Kind {
	case journal.Ready:
		t.Instance = entry.Instance
	case journal.Checkin:
		count(&t.Checkins, &t.FailedCheckins)
	case journal.Acquire:
		count(&t.Claims, &t.FailedClaims)
		t.ClaimTime += entry.Took
	case journal.Start:
		t.Starts++
		t.InFlight++
	case journal.End:
		t.InFlight--
	case journal.Lapse:
		t.Lapses++
	case journal.Return:
		t.returns++
	case journal.Clock:
		t.ClockOffset = time.UnixMilli(entry.NowMS).Sub(time.Now().Add(entry.At - journal.Now()))
	case journal.Claim, journal.Misfire, journal.Body, journal.Completed, journal.Requeue, journal.Call, journal.Statements, journal.Stopped:
	}
}
