package dialect

import (
	"iter"
	"strconv"
	"strings"

	"github.com/qbench/qbench/schema"
)

// Statement is SQL with its arguments, which it refers to as $1, $2...
type Statement struct {
	// Name identifies the statement in a slow-query log.
	Name string
	SQL  string
	Args []Arg
	// Row is called for each row of a query. It must be set for every statement that returns rows.
	Row func(*Row)
	// Reusable is set if the text recurs and its plan does not depend on statistics, so a server may keep both.
	Reusable bool
}

// Arg is a whole column, a number, or else a text.
type Arg struct {
	Text   string
	Int    *int64
	Column *Column
}

// Text returns the SQL as it is sent.
func (s *Statement) Text() string { return "/* qbench:" + s.Name + " */ " + s.SQL }

// Bind adds a text argument and returns its placeholder.
func (s *Statement) Bind(text string) string { return s.bind(Arg{Text: text}) }

// BindInt adds a number and returns its placeholder.
func (s *Statement) BindInt(number int64) string { return s.bind(Arg{Int: &number}) }

// BindColumn adds an array argument and returns its placeholder.
func (s *Statement) BindColumn(column *Column) string { return s.bind(Arg{Column: column}) }

// BindList adds texts and returns them as a parenthesised list. There must be at least one.
func (s *Statement) BindList(texts []string) string {
	placeholders := make([]string, len(texts))
	for i, text := range texts {
		placeholders[i] = s.Bind(text)
	}
	return "(" + strings.Join(placeholders, ", ") + ")"
}

func (s *Statement) bind(arg Arg) string {
	s.Args = append(s.Args, arg)
	return "$" + strconv.Itoa(len(s.Args))
}

// Discard is the Row of a query whose result does not matter.
func Discard(*Row) {}

// Row reads the columns of a result from left to right. NULL reads as the zero value.
type Row struct {
	// Values are the columns that are left, as text, or as bytes for a blob. They are valid only during the call.
	Values [][]byte
}

func (r *Row) next() []byte {
	value := r.Values[0]
	r.Values = r.Values[1:]
	return value
}

// Text reads a text column.
func (r *Row) Text() string { return string(r.next()) }

// Bytes reads a blob.
func (r *Row) Bytes() []byte { return append([]byte(nil), r.next()...) }

// Int reads an integer column.
func (r *Row) Int() int64 {
	value := r.next()
	if len(value) == 0 {
		return 0
	}
	number, _ := strconv.ParseInt(string(value), 10, 64) // The column's type leaves no room for an error.
	return number
}

// Bool reads a flag, which is a boolean on some servers and one character on others.
func (r *Row) Bool() bool {
	value := r.next()
	return len(value) > 0 && strings.IndexByte("1tTyY", value[0]) >= 0
}

// Kind is the type of a [Column].
type Kind int

// The kinds of column.
const (
	Text Kind = iota
	Int
	Bool
	Blob
)

// Column is the values of one table column for many rows. Kind says which slice holds them.
type Column struct {
	Name  string
	Kind  Kind
	Texts []string
	Ints  []int64
	Bools []bool
	Blobs [][]byte
	// EmptyIsNull stores an empty text as NULL.
	EmptyIsNull bool
	// Constant is set for texts or numbers that are all the same. They are bound once, and are no part of the source.
	Constant bool
}

// Len counts the values.
func (c Column) Len() int { return len(c.Texts) + len(c.Ints) + len(c.Bools) + len(c.Blobs) }

// Rows is many rows of one table and one scheduler, by column.
type Rows struct {
	Table     schema.Table
	TableName string
	Scheduler string
	// Columns starts with the Keys columns that find a row, not counting SCHED_NAME.
	Columns []Column
	Keys    int
	// Primary is set if those columns are the primary key.
	Primary bool
	// Addressed is set if the one key column holds instead what [SQL.Address] gave for rows that are locked.
	Addressed bool
}

// Len counts the rows.
func (r Rows) Len() int { return r.Columns[0].Len() }

// Equalities is the condition that pairs a row of t with a row of u, from key column first on.
func (r Rows) Equalities(s *Statement, first int) string {
	condition := "t.SCHED_NAME = " + s.Bind(r.Scheduler)
	for i := first; i < r.Keys; i++ {
		condition += " AND t." + r.Columns[i].Name + " = " + r.Value(s, i)
	}
	return condition
}

// FindByList is an [SQL.FindInSmall] that asks for a list of names, which at worst is one scan.
func (r Rows) FindByList(s *Statement, columns string) string {
	return "SELECT 0, " + columns + " FROM " + r.TableName + " t WHERE t.SCHED_NAME = " + s.Bind(r.Scheduler) +
		" AND t." + r.Columns[0].Name + " IN " + s.BindList(r.Columns[0].Texts)
}

// Value is column i for the current row of u.
func (r Rows) Value(s *Statement, i int) string {
	switch column := &r.Columns[i]; {
	case !column.Constant:
		return "u.c" + strconv.Itoa(i)
	case column.Kind == Int:
		return s.BindInt(column.Ints[0])
	default:
		return s.Bind(column.Texts[0])
	}
}

// Varying yields the columns that a source needs, each with its position. The first is always among them.
func (r Rows) Varying() iter.Seq2[int, *Column] {
	return func(yield func(int, *Column) bool) {
		for i := range r.Columns {
			if !r.Columns[i].Constant && !yield(i, &r.Columns[i]) {
				return
			}
		}
	}
}

// Assign joins pairs of column and value into a SET list, with qualifier before each column.
func Assign(qualifier string, assignments [][2]string) string {
	parts := make([]string, len(assignments))
	for i, assignment := range assignments {
		parts[i] = qualifier + assignment[0] + " = " + assignment[1]
	}
	return strings.Join(parts, ", ")
}
