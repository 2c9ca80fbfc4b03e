package sqlconn

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strconv"

	"github.com/qbench/qbench/store/dialect"
)

// JSON encodes the varying columns of rows as an array of arrays, for a server that binds no arrays. Flags are 1 or 0, and blobs hexadecimal.
func JSON(rows dialect.Rows) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	separator := "[["
	for row := range rows.Len() {
		for _, column := range rows.Varying() {
			out.WriteString(separator)
			separator = ","
			switch column.Kind {
			case dialect.Text:
				_ = encoder.Encode(&column.Texts[row]) // A string always encodes.
				out.Truncate(out.Len() - len("\n"))
			case dialect.Int:
				out.Write(strconv.AppendInt(out.AvailableBuffer(), column.Ints[row], 10))
			case dialect.Bool:
				out.WriteByte(digit(column.Bools[row]))
			case dialect.Blob:
				out.Write(append(hex.AppendEncode(append(out.AvailableBuffer(), '"'), column.Blobs[row]), '"'))
			}
		}
		separator = "],["
	}
	out.WriteString("]]")
	return out.String()
}

func digit(flag bool) byte {
	if flag {
		return '1'
	}
	return '0'
}
