package store

import (
	"iter"
	"slices"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// rows is a set of keys in a table, with any further columns to write.
type rows dialect.Rows

// A chunk stays well under any server's packet limit.
const (
	chunkRows  = 5000
	chunkBytes = 1 << 20
)

// byTrigger finds rows of TRIGGERS or of a subtype table.
func byTrigger(table schema.Table, keys []engine.Key) rows {
	return rows{Table: table, Columns: keyColumns("TRIGGER", keys), Keys: 2, Primary: true}
}

// byJob finds jobs, or the triggers of jobs.
func byJob(table schema.Table, keys []engine.Key) rows {
	return rows{Table: table, Columns: keyColumns("JOB", keys), Keys: 2, Primary: table == schema.JobDetails}
}

// byName finds rows whose key is one column.
func byName(table schema.Table, column string, names ...string) rows {
	return rows{Table: table, Columns: []dialect.Column{texts(column, names)}, Keys: 1, Primary: true}
}

func (r rows) with(columns ...dialect.Column) rows {
	r.Columns = slices.Concat(r.Columns, columns)
	return r
}

// chunks yields the rows in parts, each with the position of its first row.
func (r rows) chunks() iter.Seq2[int, dialect.Rows] {
	return func(yield func(int, dialect.Rows) bool) {
		total := dialect.Rows(r).Len()
		for first := 0; first < total; {
			end, size := first, 0
			for ; end < total && end-first < chunkRows && size < chunkBytes; end++ {
				size += r.size(end)
			}
			chunk := dialect.Rows(r)
			chunk.Columns = each(r.Columns, func(c dialect.Column) dialect.Column {
				c.Texts, c.Ints = part(c.Texts, first, end), part(c.Ints, first, end)
				c.Bools, c.Blobs = part(c.Bools, first, end), part(c.Blobs, first, end)
				return c
			})
			markConstants(chunk)
			if !yield(first, chunk) {
				return
			}
			first = end
		}
	}
}

// markConstants leaves a small chunk alone, lest chance give its statement many texts to prepare.
// It also leaves the keys of a secondary index, since a constant might draw the planner to another.
func markConstants(chunk dialect.Rows) {
	for i := 1; i < len(chunk.Columns) && chunk.Len() >= 32; i++ {
		column := &chunk.Columns[i]
		column.Constant = (chunk.Primary || i >= chunk.Keys) && (allSame(column.Texts) || allSame(column.Ints))
	}
}

func allSame[T comparable](values []T) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(value T) bool { return value != values[0] })
}

func (r rows) size(row int) (bytes int) {
	for i := range r.Columns {
		switch column := &r.Columns[i]; column.Kind {
		case dialect.Text:
			bytes += len(column.Texts[row])
		case dialect.Blob:
			bytes += len(column.Blobs[row])
		case dialect.Int, dialect.Bool:
			bytes += 8
		}
	}
	return bytes
}

func keyColumns(kind string, keys []engine.Key) []dialect.Column {
	return []dialect.Column{
		texts(kind+"_NAME", each(keys, func(k engine.Key) string { return k.Name })),
		texts(kind+"_GROUP", each(keys, func(k engine.Key) string { return k.Group })),
	}
}

func readKey(r *dialect.Row) engine.Key { return engine.Key{Name: r.Text(), Group: r.Text()} }

func texts(name string, values []string) dialect.Column {
	return dialect.Column{Name: name, Kind: dialect.Text, Texts: values}
}

func optionalTexts(name string, values []string) dialect.Column {
	return dialect.Column{Name: name, Kind: dialect.Text, Texts: values, EmptyIsNull: true}
}

func ints(name string, values []int64) dialect.Column {
	return dialect.Column{Name: name, Kind: dialect.Int, Ints: values}
}

func bools(name string, values []bool) dialect.Column {
	return dialect.Column{Name: name, Kind: dialect.Bool, Bools: values}
}

func blobs(name string, values [][]byte) dialect.Column {
	return dialect.Column{Name: name, Kind: dialect.Blob, Blobs: values}
}
