package journal

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// TablesFile names the final state of the tables in a run's folder. It is gzipped CSV.
const TablesFile = "tables.gz"

// RowKind says which table a row is from.
type RowKind string

// The audited tables.
const (
	TriggerRow RowKind = "trigger"
	FiredRow   RowKind = "fired"
	LedgerRow  RowKind = "ledger"
)

// Row is a row that the audit found.
type Row struct {
	Table   RowKind
	Trigger string
	// Scheduled is in epoch milliseconds. For a trigger it is the next fire time, or <= 0 for none.
	Scheduled       int64
	State, Instance string
	// Recovery marks a recovery trigger or its fired row.
	// Trigger and Scheduled then name the occurrence that it stands for.
	Recovery bool
}

const rowFields = 6

// TablesWriter streams rows into a tables file.
type TablesWriter struct {
	zip  *gzip.Writer
	rows *csv.Writer
}

// NewTablesWriter returns a TablesWriter on out.
func NewTablesWriter(out io.Writer) *TablesWriter {
	zip, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // Only an unknown level fails.
	return &TablesWriter{zip: zip, rows: csv.NewWriter(zip)}
}

// Write adds a row. Rows may come in any order.
func (w *TablesWriter) Write(row Row) error {
	return w.rows.Write([]string{
		string(row.Table), row.Trigger, strconv.FormatInt(row.Scheduled, 10),
		row.State, row.Instance, strconv.FormatBool(row.Recovery),
	})
}

// Close completes the file's content. It does not close the underlying writer.
func (w *TablesWriter) Close() error {
	w.rows.Flush()
	return errors.Join(w.rows.Error(), w.zip.Close())
}

// TablesReader reads a tables file.
type TablesReader struct{ rows *csv.Reader }

// NewTablesReader returns a TablesReader on in.
func NewTablesReader(in io.Reader) (*TablesReader, error) {
	zip, err := gzip.NewReader(in)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // Even a file with no rows has a header.
	}
	if err != nil {
		return nil, err
	}
	rows := csv.NewReader(zip)
	rows.FieldsPerRecord = rowFields
	rows.ReuseRecord = true
	return &TablesReader{rows: rows}, nil
}

// Next returns the next row, or io.EOF after the last row of a complete file.
func (r *TablesReader) Next() (Row, error) {
	fields, err := r.rows.Read()
	if err != nil {
		return Row{}, err
	}
	row := Row{Table: RowKind(fields[0]), Trigger: fields[1], State: fields[3], Instance: fields[4], Recovery: fields[5] == "true"}
	var timed bool
	row.Scheduled, timed = parseNumber(fields[2])
	known := row.Table == TriggerRow || row.Table == FiredRow || row.Table == LedgerRow
	if !known || !timed || fields[5] != strconv.FormatBool(row.Recovery) {
		line, _ := r.rows.FieldPos(0)
		return Row{}, fmt.Errorf("line %d is not a row: %.80q", line, fields)
	}
	return row, nil
}
