package schema

import "slices"

// Definition is what Quartz needs of one table.
type Definition struct {
	Columns    []ColumnDefinition
	PrimaryKey []string
	// Parent is the table whose primary key this one refers to, through columns of the same names, if there is one.
	Parent Table
}

// ColumnDefinition is a column as Script declares it.
type ColumnDefinition struct {
	Name, Type string
	Nullable   bool
}

// Define describes one of the eleven tables. The result is empty for any other.
func (l Layout) Define(t Table) Definition {
	d, _ := t.definition()
	described := Definition{PrimaryKey: slices.Clone(d.primaryKey), Parent: d.parent}
	for _, c := range d.columns {
		described.Columns = append(described.Columns, ColumnDefinition{c.name, c.sqlType[l.Dialect], c.nullable})
	}
	return described
}

// Has reports whether Quartz gives the table a column of this upper-case name.
func (t Table) Has(column string) bool {
	d, _ := t.definition() // An unknown table has none.
	return slices.ContainsFunc(d.columns, func(c columnDefinition) bool { return c.name == column })
}
