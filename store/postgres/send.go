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
	"github.com/qbench/qbench/store/internal/sqlconn"
)

var arrayOIDs = [...]uint32{
	dialect.Text: pgtype.TextArrayOID, dialect.Int: pgtype.Int8ArrayOID, dialect.Bool: pgtype.BoolArrayOID, dialect.Blob: pgtype.ByteaArrayOID,
}

// send pipelines unnamed statements in one round trip. They are planned afresh each time,
// so no plan outlives the table size that it was made for, and a pooler has nothing to lose.
func send(ctx context.Context, conn *pgx.Conn, statements []*dialect.Statement) error {
	batch := &pgconn.Batch{}
	for _, statement := range statements {
		params, oids := make([][]byte, len(statement.Args)), make([]uint32, len(statement.Args))
		for i, value := range sqlconn.Values(statement) {
			oids[i] = pgtype.TextOID
			if column := statement.Args[i].Column; column != nil {
				oids[i] = arrayOIDs[column.Kind]
			}
			var err error
			if params[i], err = conn.TypeMap().Encode(oids[i], pgtype.BinaryFormatCode, value, []byte{}); err != nil {
				return err
			}
		}
		batch.ExecParams(statement.Text(), params, oids, []int16{pgtype.BinaryFormatCode}, nil)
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
