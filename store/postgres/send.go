package postgres

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qbench/qbench/store/dialect"
)

// send pipelines statements in one round trip.
func send(ctx context.Context, conn *pgx.Conn, statements []*dialect.Statement) error {
	batch := &pgconn.Batch{}
	formats := []int16{pgtype.BinaryFormatCode}
	prepared := preparedOn(conn.PgConn())
	for _, statement := range statements {
		params, oids := encode(statement)
		text := statement.Text()
		name, err := prepared.name(ctx, statement, text, oids)
		switch {
		case err != nil:
			return err
		case name == "":
			batch.ExecParams(text, params, oids, formats, nil)
		default:
			batch.ExecPrepared(name, params, formats, nil)
		}
	}

	results := conn.PgConn().ExecBatch(ctx, batch)
	var failure error
	for _, statement := range statements {
		if failure != nil || !results.NextResult() {
			break
		}
		failure = read(results.ResultReader(), statement)
	}
	if err := results.Close(); err != nil {
		return err
	}
	return failure
}

func read(result *pgconn.ResultReader, statement *dialect.Statement) error {
	var row dialect.Row
	var failure error
	for failure == nil && result.NextRow() {
		row.Values = result.Values()
		if failure = decodeBlobs(result.FieldDescriptions(), row.Values); failure == nil {
			statement.Row(&row)
		}
	}
	tag, err := result.Close()
	if err == nil && statement.SQL == "COMMIT" && tag.String() != "COMMIT" {
		err = fmt.Errorf("COMMIT ended in %s", tag)
	}
	return errors.Join(failure, err)
}

// decodeBlobs works in place. Tune has asked for the hexadecimal form.
func decodeBlobs(fields []pgconn.FieldDescription, values [][]byte) error {
	for i := range fields {
		if fields[i].DataTypeOID == pgtype.ByteaOID && values[i] != nil {
			n, err := hex.Decode(values[i], values[i][len(`\x`):])
			if err != nil {
				return err
			}
			values[i] = values[i][:n]
		}
	}
	return nil
}
