package journal_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

var everyLine = []struct {
	text  string
	entry journal.Entry
}{
	{"ready 0 node-1", journal.Entry{Kind: journal.Ready, Instance: "node-1"}},
	{"checkin 7 failed", journal.Entry{Kind: journal.Checkin, At: 7 * time.Microsecond, Outcome: journal.Failed}},
	{"statements 0 17", journal.Entry{Kind: journal.Statements, Count: 17}},
	{"completed 0 1500", journal.Entry{Kind: journal.Completed, Until: 1500 * time.Microsecond}},
	{"acquire 0 1500 20 ok", journal.Entry{Kind: journal.Acquire, Took: 1500 * time.Microsecond, Fires: 20, Outcome: journal.OK}},
	{"claim 0 t 100", journal.Entry{Kind: journal.Claim, Subject: "t", Scheduled: 100}},
	{"claim 0 t 100 dead", journal.Entry{Kind: journal.Claim, Subject: "t", Scheduled: 100, Instance: "dead"}},
	{"misfire 0 t 100 900", journal.Entry{Kind: journal.Misfire, Subject: "t", Scheduled: 100, NowMS: 900}},
	{"start 0 tâche 100", journal.Entry{Kind: journal.Start, Subject: "tâche", Scheduled: 100}},
	{"body 0 t 100 dead", journal.Entry{Kind: journal.Body, Subject: "t", Scheduled: 100, Instance: "dead"}},
	{"end 0 t 100 ok", journal.Entry{Kind: journal.End, Subject: "t", Scheduled: 100, Outcome: journal.OK}},
	{"end 0 t 100 cancelled dead", journal.Entry{Kind: journal.End, Subject: "t", Scheduled: 100, Outcome: journal.Cancelled, Instance: "dead"}},
	{"requeue 0 dead 3", journal.Entry{Kind: journal.Requeue, Instance: "dead", Fires: 3}},
	{"lapse 0", journal.Entry{Kind: journal.Lapse}},
	{"call 0 4 pause g", journal.Entry{Kind: journal.Call, ID: 4, Op: "pause", Subject: "g"}},
	{"return 0 4 absent", journal.Entry{Kind: journal.Return, ID: 4, Outcome: journal.Absent}},
	{"clock 0 900", journal.Entry{Kind: journal.Clock, NowMS: 900}},
	{"stopped 0", journal.Entry{Kind: journal.Stopped}},
}

func TestSkimmingKeepsKindsAndAllButFires(t *testing.T) {
	for _, line := range everyLine {
		want := line.entry
		if slices.Contains([]journal.Kind{journal.Claim, journal.Start, journal.End}, want.Kind) {
			want = journal.Entry{Kind: want.Kind}
		}
		if got, err := journal.NewReader(strings.NewReader(line.text + "\n")).Skim(); err != nil || got != want {
			t.Errorf("%q is skimmed as %+v (%v)", line.text, got, err)
		}
	}
	if entry, err := journal.NewReader(strings.NewReader("started 0 t 100\n")).Skim(); err == nil {
		t.Errorf("an unknown word is skimmed as %+v", entry)
	}
}

func TestEveryLineIsWrittenAndReadAsDocumented(t *testing.T) {
	for _, line := range everyLine {
		if text, err := line.entry.AppendText(nil); string(text) != line.text || err != nil {
			t.Errorf("wrote %q, %v; want %q", text, err, line.text)
		}
		if entry, err := journal.NewReader(strings.NewReader(line.text + "\n")).Next(); entry != line.entry || err != nil {
			t.Errorf("read %q as %+v, %v", line.text, entry, err)
		}
	}
}

func TestMalformedLineIsNamedWithItsCause(t *testing.T) {
	for line, cause := range map[string]string{
		"":                          "unknown kind",
		"begin 1 t 1":               "unknown kind",
		"lapse":                     "malformed time",
		"lapse -1":                  "malformed time",
		"lapse 9223372036854775807": "malformed time",
		"lapse 1 ":                  "too many fields",
		"start 1 t":                 "malformed scheduled time",
		"start 1  1":                "malformed trigger",
		"start 1 t\x1b 1":           "malformed trigger",
		"start 1 t 1 ":              "malformed failed instance",
		"start 1 t 1 dead more":     "too many fields",
		"end 1 t 1 absent":          "malformed outcome",
		"acquire 1 5 -1 ok":         "malformed number of fires",
		strings.Repeat("x", 70_000): "longer than",
	} {
		reader := journal.NewReader(strings.NewReader("lapse 0\n" + line + "\n"))
		if _, err := reader.Next(); err != nil {
			t.Fatal(err)
		}
		if _, err := reader.Next(); err == nil || !strings.Contains(err.Error(), "line 2") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.30q: got %v, want line 2 and %q", line, err, cause)
		}
	}
}

func TestWriterRefusesWhatCouldNotBeReadBack(t *testing.T) {
	for _, entry := range []journal.Entry{
		{},
		{Kind: 99},
		{Kind: journal.Ready},
		{Kind: journal.Checkin},
		{Kind: journal.Start, Subject: "two words"},
		{Kind: journal.Start, Subject: "t", Instance: "x\nstopped"},
		{Kind: journal.Acquire, Took: -time.Second, Outcome: journal.OK},
	} {
		var out bytes.Buffer
		if err := journal.NewWriter(&out).Write(journal.Entry{Kind: journal.Lapse}, entry); err == nil || out.Len() > 0 {
			t.Errorf("%+v: wrote %q, %v", entry, out.String(), err)
		}
	}
}

func TestWriterReportsAFailedWrite(t *testing.T) {
	in, out := io.Pipe()
	in.CloseWithError(os.ErrClosed)
	if err := journal.NewWriter(out).Write(journal.Entry{Kind: journal.Lapse}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestReaderFollowsAGrowingFile(t *testing.T) {
	var file bytes.Buffer
	reader := journal.NewReader(iotest.OneByteReader(&file))
	for _, line := range everyLine {
		for _, b := range []byte(line.text) {
			file.WriteByte(b)
			if entry, err := reader.Next(); !errors.Is(err, io.EOF) {
				t.Fatalf("part of %q gave %+v, %v", line.text, entry, err)
			}
		}
		file.WriteByte('\n')
		if entry, err := reader.Next(); entry != line.entry || err != nil {
			t.Fatalf("read %q as %+v, %v", line.text, entry, err)
		}
	}
}

func TestConcurrentWritesStayWholeAndInTimeOrder(t *testing.T) {
	const writers, each = 8, 500
	var out bytes.Buffer
	writer := journal.NewWriter(&out)
	times := []time.Duration{journal.Now().Truncate(time.Microsecond)}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				if err := writer.Write(journal.Entry{Kind: journal.Start, Subject: "t", Scheduled: 1}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	reader := journal.NewReader(&out)
	for range writers * each {
		entry, err := reader.Next()
		if err != nil {
			t.Fatal(err)
		}
		times = append(times, entry.At)
	}
	if !slices.IsSorted(append(times, journal.Now())) {
		t.Error("the lines are not in time order, between the first and last readings of Now")
	}
}

// killable keeps what a kill at any moment would leave.
type killable struct{ lines sync.Map }

func (k *killable) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		k.lines.Store(strings.Fields(line)[2], true)
	}
	return len(text), nil
}

func TestSharedWriteReturnsOnlyOnceItsLineIsOut(t *testing.T) {
	var out killable
	writer := journal.NewWriter(&out)
	var group sync.WaitGroup
	for i := range 2000 {
		group.Go(func() {
			subject := strconv.Itoa(i)
			err := writer.WriteShared(journal.Entry{Kind: journal.Start, Subject: subject, Scheduled: 1})
			if _, written := out.lines.Load(subject); err != nil || !written {
				t.Errorf("entry %s: written %t, error %v", subject, written, err)
			}
		})
	}
	group.Wait()
}

func TestWriteDoesNotAllocate(t *testing.T) {
	writer := journal.NewWriter(io.Discard)
	write := func() {
		if err := writer.Write(journal.Entry{Kind: journal.End, Subject: "t", Scheduled: 1, Outcome: journal.OK}); err != nil {
			t.Fatal(err)
		}
	}
	if allocations := testing.AllocsPerRun(100, write); allocations > 0 {
		t.Errorf("%v allocations a write", allocations)
	}
}

func FuzzWhatIsReadCanBeWrittenBack(f *testing.F) {
	for _, line := range everyLine {
		f.Add(line.text)
	}
	f.Fuzz(func(t *testing.T, line string) {
		entry, err := journal.NewReader(strings.NewReader(line + "\n")).Next()
		if err != nil {
			return
		}
		text, err := entry.AppendText(nil)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := journal.NewReader(bytes.NewReader(append(text, '\n'))).Next(); again != entry || err != nil {
			t.Errorf("%q became %q: %v", line, text, err)
		}
	})
}
