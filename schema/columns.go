package schema

import "slices"

// Has reports whether Quartz gives the table a column of this upper-case name.
func (t Table) Has(column string) bool {
	d, _ := t.definition() // An unknown table has none.
	return slices.ContainsFunc(d.columns, func(c columnDefinition) bool { return c.name == column })
}
