package dialect

import "database/sql"

// ReadRows calls reader for each row of the current result.
func ReadRows(rows *sql.Rows, reader func(*Row)) error {
	if err := rows.Err(); err != nil {
		return err
	}
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets := make([][]byte, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = (*sql.RawBytes)(&values[i])
	}
	var row Row
	for rows.Next() {
		// Scan would otherwise format a number into the buffer of the row before, which is the driver's.
		clear(values)
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row.Values = values
		reader(&row)
	}
	return rows.Err()
}
