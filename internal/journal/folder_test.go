package journal_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

func folderWith(t *testing.T, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestRecordSurvivesSaving(t *testing.T) {
	record := &journal.Record{
		Scenario: "s", Seed: 1<<64 - 1, Start: time.UnixMilli(1_800_000_000_123).UTC(), Began: 1<<60 + 1,
		Processes: []journal.Process{{Node: 1, Journal: journal.File{Name: "j", Size: 2, CRC32: 3}, Exit: journal.Killed}},
		Faults:    []journal.Fault{{Kind: "kill", Nodes: []int{1}, Impact: journal.Kills, TookEffect: true}},
		Clock:     []journal.ClockSample{{Before: 1, After: 2, Database: 3}},
	}
	var text strings.Builder
	if err := journal.WriteRecord(&text, record); err != nil {
		t.Fatal(err)
	}
	record.Format = journal.Format
	if read, err := journal.ReadRecord(folderWith(t, journal.RecordFile, text.String())); err != nil || !reflect.DeepEqual(read, record) {
		t.Errorf("read %+v, %v", read, err)
	}
}

func TestUnreadableRecordSaysWhy(t *testing.T) {
	for content, cause := range map[string]string{
		`{"seed": "changed type", "format": 2}`: "use a newer qbench",
		`{"name": "something else"}`:            "no format",
		`{"format": 1, "scen`:                   "unexpected end",
	} {
		_, err := journal.ReadRecord(folderWith(t, journal.RecordFile, content))
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), journal.RecordFile) {
			t.Errorf("%s: got %v, want %q", content, err, cause)
		}
	}
}

func TestSealMeasuresOnlyFilesInTheFolder(t *testing.T) {
	dir := folderWith(t, "j", "123456789")
	if file, err := journal.Seal(dir, "j"); err != nil || file != (journal.File{Name: "j", Size: 9, CRC32: 0xcbf43926}) {
		t.Errorf("got %+v, %v", file, err)
	}
	if _, err := journal.Seal(t.TempDir(), filepath.Join("..", filepath.Base(dir), "j")); err == nil {
		t.Error("sealed a file outside the folder")
	}
}

func readRows(content []byte) (rows []journal.Row, err error) {
	reader, err := journal.NewTablesReader(bytes.NewReader(content))
	for err == nil {
		var row journal.Row
		if row, err = reader.Next(); err == nil {
			rows = append(rows, row)
		}
	}
	return rows, err
}

func TestRowsSurviveSavingAndACutIsNoticed(t *testing.T) {
	rows := []journal.Row{
		{Table: journal.TriggerRow, Trigger: "odd, \"name\"\nhere", Scheduled: -1, State: "COMPLETE"},
		{Table: journal.FiredRow, Trigger: "t", Scheduled: 5, State: "EXECUTING", Instance: "i", Recovery: true},
		{Table: journal.LedgerRow, Trigger: "t", Scheduled: 5},
	}
	var file bytes.Buffer
	writer := journal.NewTablesWriter(&file)
	for _, row := range rows {
		if err := writer.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	if read, err := readRows(file.Bytes()); !errors.Is(err, io.EOF) || !slices.Equal(read, rows) {
		t.Errorf("read %+v, %v", read, err)
	}
	for size := range file.Len() {
		if _, err := readRows(file.Bytes()[:size]); errors.Is(err, io.EOF) {
			t.Errorf("the first %d bytes read as a complete file", size)
		}
	}
}

func TestMalformedRowIsRefused(t *testing.T) {
	for _, line := range []string{"job,t,1,,,false", "fired,t,soon,,,false", "fired,t,1,,,maybe", "fired,t,1"} {
		var file bytes.Buffer
		zip := gzip.NewWriter(&file)
		if _, err := io.WriteString(zip, line+"\n"); errors.Join(err, zip.Close()) != nil {
			t.Fatal("cannot compress")
		}
		if rows, err := readRows(file.Bytes()); len(rows) > 0 || !strings.Contains(err.Error(), "line 1") {
			t.Errorf("%s: read %+v, %v", line, rows, err)
		}
	}
}
