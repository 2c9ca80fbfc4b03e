package database

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/qbench/qbench/schema"
)

// mysqlOnline makes MySQL refuse a change rather than block writes for it.
const mysqlOnline = ", ALGORITHM=INPLACE, LOCK=NONE"

func (s *tableSet) alter(t schema.Table, change string) string {
	return "ALTER TABLE " + s.SQL(t) + " " + change
}

func (s *tableSet) inSchema(name string) string { return s.quote(s.Schema) + "." + s.quote(name) }

// newName names an index or a key after the tables' prefix and its purpose, unlike any index that the tables have.
func (s *tableSet) newName(c catalog, purpose string) string {
	const longestStem = 24
	stem := s.Stem
	if len(stem) > longestStem {
		stem = fmt.Sprintf("%08X_", crc32.ChecksumIEEE([]byte(stem)))
	}
	name := "IDX_" + stem + purpose
	taken := func(t *table) bool {
		return slices.ContainsFunc(t.indexes, func(ix index) bool { return strings.EqualFold(ix.name, name) })
	}
	for n := 2; slices.ContainsFunc(c, taken); n++ {
		name = fmt.Sprintf("IDX_%s%s_%d", stem, purpose, n)
	}
	if s.Dialect == schema.Postgres {
		return strings.ToLower(name)
	}
	return name
}

// addIndex builds an index while the cluster runs. The kind is INDEX or UNIQUE INDEX.
func (s *tableSet) addIndex(t schema.Table, kind, name string, parts []string) string {
	switch s.Dialect {
	case schema.Postgres:
		return fmt.Sprintf("CREATE %s CONCURRENTLY %s ON %s %s", kind, s.quote(name), s.SQL(t), list(parts))
	case schema.MySQL:
		return s.alter(t, fmt.Sprintf("ADD %s %s %s%s", kind, s.quote(name), list(parts), mysqlOnline))
	default:
		return fmt.Sprintf("CREATE %s %s ON %s %s", kind, s.quote(name), s.quote(s.Names[t]), list(parts))
	}
}

func (s *tableSet) dropIndex(t schema.Table, ix index) string {
	switch {
	case s.Dialect == schema.MySQL:
		return s.alter(t, "DROP INDEX "+s.quote(ix.name)+mysqlOnline)
	case s.Dialect == schema.SQLite:
		return "DROP INDEX IF EXISTS " + s.quote(ix.name)
	case ix.constraint:
		return s.alter(t, "DROP CONSTRAINT IF EXISTS "+s.quote(ix.name))
	}
	return "DROP INDEX CONCURRENTLY IF EXISTS " + s.inSchema(ix.name)
}

// declare is a column's type and nullability. On MySQL, a text keeps the collation that it has.
func (s *tableSet) declare(c column, sqlType string) string {
	if c.collation != "" && strings.HasPrefix(strings.ToUpper(sqlType), "VARCHAR") {
		sqlType += " COLLATE " + s.quote(c.collation)
	}
	if !c.nullable {
		sqlType += " NOT NULL"
	}
	return sqlType
}

// retype changes a column's type. PostgreSQL converts the values by using, in which %s is the column.
func (s *tableSet) retype(t schema.Table, c column, sqlType, using string) string {
	name := s.quote(c.exact)
	if s.Dialect == schema.MySQL {
		return s.alter(t, "MODIFY "+name+" "+s.declare(c, sqlType))
	}
	if using == "" {
		return s.alter(t, "ALTER COLUMN "+name+" TYPE "+sqlType)
	}
	// A default of the old type would stop the change, and Quartz gives every value itself.
	return s.alter(t, fmt.Sprintf("ALTER COLUMN %[1]s DROP DEFAULT, ALTER COLUMN %[1]s TYPE %s USING %s", name, sqlType, fmt.Sprintf(using, name)))
}

func (s *tableSet) allowNull(t schema.Table, c column) string {
	if s.Dialect == schema.MySQL {
		c.nullable = true
		return s.retype(t, c, c.declared, "")
	}
	return s.alter(t, "ALTER COLUMN "+s.quote(c.exact)+" DROP NOT NULL")
}

// withoutForeignKeys drops the chosen keys between Quartz's tables around statements that they would stop.
func (s *tableSet) withoutForeignKeys(c catalog, chosen func(foreignKey) bool, statements []string) []string {
	var before, after []string
	for _, t := range c {
		for _, key := range t.foreignKeys {
			if !chosen(key) || !strings.EqualFold(key.parent, s.Names[t.wanted.Parent]) {
				continue
			}
			drop := "DROP CONSTRAINT "
			if s.Dialect == schema.MySQL {
				drop = "DROP FOREIGN KEY "
			}
			before = append(before, s.alter(t.name, drop+s.quote(key.name)))
			after = append(after, s.alter(t.name, fmt.Sprintf("ADD CONSTRAINT %s FOREIGN KEY %s REFERENCES %s %s%s", s.quote(key.name),
				list(each(key.columns, s.quote)), s.SQL(t.wanted.Parent), list(each(key.references, s.quote)), key.actions)))
		}
	}
	return slices.Concat(before, statements, after)
}

// parentKey is the clause that ties a table to its parent.
func (s *tableSet) parentKey(parent schema.Table) string {
	name := s.SQL(parent)
	if s.Dialect == schema.SQLite {
		name = s.quote(s.Names[parent])
	}
	return fmt.Sprintf("FOREIGN KEY %[1]s REFERENCES %s %[1]s", list(s.Define(parent).PrimaryKey), name)
}
