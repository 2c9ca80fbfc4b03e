package schema

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

const descending = " DESC"

// Index is a secondary index.
type Index struct {
	// Name is the exact name in the database. If it is empty, the layout forms one from its prefix:
	// Quartz's own name for an index of the Stock profile.
	Name  string
	Table Table
	// Columns are in upper case, followed by " DESC" if descending.
	Columns []string
}

// String returns the table and columns, as in "TRIGGERS (SCHED_NAME, JOB_GROUP)".
func (ix Index) String() string { return string(ix.Table) + " " + columnList(ix.Columns) }

func columnList(columns []string) string { return "(" + strings.Join(columns, ", ") + ")" }

// Validate reports an index that names anything but a known table and its columns.
func (ix Index) Validate() error {
	d, err := ix.Table.definition()
	if err != nil {
		return err
	}
	if len(ix.Name) > maxIdentifier {
		return fmt.Errorf("index name %q is longer than %d bytes", ix.Name, maxIdentifier)
	}
	if len(ix.Columns) == 0 {
		return fmt.Errorf("an index on %s needs at least one column", ix.Table)
	}
	var indexable []string
	for _, c := range d.columns {
		if c.sqlType[MySQL] != blobType[MySQL] {
			indexable = append(indexable, c.name)
		}
	}
	names := ix.columnNames()
	for i, name := range names {
		if !slices.Contains(indexable, name) {
			return fmt.Errorf("%s has no indexable column %q: use one of %s", ix.Table, name, strings.Join(indexable, ", "))
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("index %s lists %s twice", ix, name)
		}
	}
	return nil
}

func (ix Index) columnNames() []string {
	names := make([]string, len(ix.Columns))
	for i, column := range ix.Columns {
		names[i] = strings.TrimSuffix(column, descending)
	}
	return names
}

// SameColumns reports whether two indexes are on the same table and columns, whatever their names.
func (ix Index) SameColumns(other Index) bool {
	return ix.Table == other.Table && slices.Equal(ix.Columns, other.Columns)
}

// indexName returns the name that ix has in the database once this layout has created it.
func (l Layout) indexName(ix Index) string {
	if ix.Name != "" {
		return ix.Name
	}
	suffix := fmt.Sprintf("X_%08X", crc32.ChecksumIEEE([]byte(ix.String())))
	for _, known := range profileIndexes {
		if ix.SameColumns(known.index()) {
			suffix = known.suffix
		}
	}
	_, prefix := l.split()
	name := "IDX_" + prefix + suffix
	if l.Dialect == Postgres {
		return strings.ToLower(name)
	}
	return name
}

// lacking returns, once each, the wanted indexes on a table that are not among the existing ones.
func (l Layout) lacking(table Table, wanted, existing []Index) []Index {
	var lacking []Index
	for _, want := range wanted {
		serves := func(have Index) bool {
			// MariaDB before 10.8 accepts DESC and builds an ascending index.
			return want.SameColumns(have) ||
				l.Dialect == MySQL && have.Name == l.indexName(want) && slices.Equal(have.Columns, want.columnNames())
		}
		if want.Table == table && !slices.ContainsFunc(existing, serves) && !slices.ContainsFunc(lacking, want.SameColumns) {
			lacking = append(lacking, want)
		}
	}
	return lacking
}
