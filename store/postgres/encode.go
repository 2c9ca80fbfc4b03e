package postgres

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qbench/qbench/store/dialect"
)

// encode gives a statement's arguments in the binary format. The driver's own encoder allocates for each
// element of an array, which made it a tenth of a busy node's work.
func encode(statement *dialect.Statement) (params [][]byte, oids []uint32) {
	params, oids = make([][]byte, len(statement.Args)), make([]uint32, len(statement.Args))
	for i, arg := range statement.Args {
		switch {
		case arg.Column != nil:
			params[i], oids[i] = encodeColumn(arg.Column)
		case arg.Int != nil:
			params[i], oids[i] = appendInt(nil, *arg.Int), pgtype.Int8OID
		default:
			params[i], oids[i] = append([]byte{}, arg.Text...), pgtype.TextOID // Nil would be NULL.
		}
	}
	return params, oids
}

func encodeColumn(column *dialect.Column) (array []byte, oid uint32) {
	switch column.Kind {
	case dialect.Text:
		return encodeArray(pgtype.TextOID, column.Texts, appendBytes), pgtype.TextArrayOID
	case dialect.Int:
		return encodeArray(pgtype.Int8OID, column.Ints, appendInt), pgtype.Int8ArrayOID
	case dialect.Bool:
		return encodeArray(pgtype.BoolOID, column.Bools, appendBool), pgtype.BoolArrayOID
	default:
		return encodeArray(pgtype.ByteaOID, column.Blobs, appendBytes), pgtype.ByteaArrayOID
	}
}

func encodeArray[T any](elementOID uint32, elements []T, appendElement func([]byte, T) []byte) []byte {
	const dimensions, hasNulls, firstIndex, usualSize = 1, 0, 1, 16
	header := []uint32{dimensions, hasNulls, elementOID, uint32(len(elements)), firstIndex}
	array := make([]byte, 0, 4*len(header)+usualSize*len(elements))
	for _, field := range header {
		array = binary.BigEndian.AppendUint32(array, field)
	}
	for _, element := range elements {
		length := len(array)
		array = appendElement(append(array, 0, 0, 0, 0), element)
		binary.BigEndian.PutUint32(array[length:], uint32(len(array)-length-4))
	}
	return array
}

func appendBytes[T string | []byte](to []byte, value T) []byte { return append(to, value...) }

func appendInt(to []byte, value int64) []byte {
	return binary.BigEndian.AppendUint64(to, uint64(value))
}

func appendBool(to []byte, value bool) []byte {
	if value {
		return append(to, 1)
	}
	return append(to, 0)
}
