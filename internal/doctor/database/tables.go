package database

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/schema"
)

func checkMissingTables(s *tableSet) (findings []doctor.Finding, err error) {
	c, err := s.catalog()
	if err == nil {
		err = s.hiddenTables()
	}
	if err != nil {
		return nil, err
	}
	for _, name := range s.Missing() {
		missing := fault(s.name(name), "The table does not exist. Quartz uses all eleven, and fails at the first statement that names this one.")
		if s.DotNet {
			findings = append(findings, missing.advise("Create it with the script of your version of Quartz.NET."))
		} else {
			findings = append(findings, missing.repair(s.createTable(c, name)))
		}
	}
	return findings, nil
}

func (s *tableSet) createTable(c catalog, name schema.Table) string {
	wanted := s.Define(name)
	lines := each(wanted.Columns, func(w schema.ColumnDefinition) string {
		return w.Name + " " + s.declare(column{nullable: w.Nullable}, w.Type)
	})
	lines = append(lines, "PRIMARY KEY "+list(wanted.PrimaryKey))
	if c.table(wanted.Parent).hasKey() {
		lines = append(lines, s.parentKey(wanted.Parent))
	}
	statement := "CREATE TABLE IF NOT EXISTS " + s.SQL(name) + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
	if s.Dialect == schema.MySQL {
		statement += " ENGINE=InnoDB"
		// Joins and foreign keys need the collation that the other tables have.
		if sibling, _ := c[0].column("SCHED_NAME"); sibling.collation != "" {
			statement += " COLLATE=" + s.quote(sibling.collation)
		}
	}
	return statement
}

func checkCase(s *tableSet, c catalog) []doctor.Finding {
	if s.IgnoresCase {
		return nil
	}
	wanted := s.Tables
	if s.Dialect == schema.MySQL {
		given := s.exam.Prefix[strings.IndexByte(s.exam.Prefix, '.')+1:]
		consistent := !slices.ContainsFunc(c, func(t *table) bool { return s.Names[t.name] != s.Wanted(t.name) })
		switch {
		case consistent && given != "" && given != s.Stem:
			return one(fault(s.Prefix+"*", "Quartz asks for %s, but the table is %s and case matters on this server, so Quartz does not start.",
				given+string(c[0].name), s.Names[c[0].name]).advise(prefixLine(s.Prefix)))
		case given != "":
			wanted.Stem = given
		case !consistent && strings.EqualFold(s.Stem, schema.DefaultPrefix):
			wanted.Stem = schema.DefaultPrefix
		}
	}
	var wrong sample
	var renames []string
	for _, t := range c {
		for _, col := range t.columns {
			if lower := strings.ToLower(col.exact); s.Dialect == schema.Postgres && col.wanted.Name != "" && col.exact != lower {
				wrong.add(s.name(t.name) + "." + col.exact)
				renames = append(renames, s.alter(t.name, "RENAME COLUMN "+s.quote(col.exact)+" TO "+s.quote(lower)))
			}
		}
		if name := wanted.Wanted(t.name); s.Names[t.name] != name {
			wrong.add(s.name(t.name))
			target := s.quote(name)
			if s.Dialect == schema.MySQL {
				target = s.inSchema(name)
			}
			renames = append(renames, s.alter(t.name, "RENAME TO "+target))
		}
	}
	if wrong.count == 0 {
		return nil
	}
	return one(fault(wrong.subject(s.Prefix+"*"), "Quartz asks for names such as %s, and case matters here, so it does not find %s.",
		wanted.Wanted(schema.Locks), wrong).repair(renames...))
}

func checkStorage(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		switch {
		case t.storage == "unlogged":
			findings = append(findings, fault(s.name(t.name), "The table is UNLOGGED, so a crash empties it and no replica has its rows.").
				repair(s.alter(t.name, "SET LOGGED")))
		case s.Dialect == schema.MySQL && t.storage != "InnoDB" && t.storage != "view":
			findings = append(findings, fault(s.name(t.name),
				"The table's engine is %s. Quartz relies on InnoDB's row locks and transactions; without them nodes fire the same trigger.", t.storage).
				repair(s.alter(t.name, "ENGINE=InnoDB ROW_FORMAT=DYNAMIC")))
		}
	}
	return findings
}

// keyIndex reports whether an index is the table's key.
func (t *table) keyIndex(ix index) bool {
	return ix.unique && ix.usable && within(ix.wholeColumns(), t.wanted.PrimaryKey) && within(t.wanted.PrimaryKey, ix.wholeColumns())
}

func (t *table) hasKey() bool { return t != nil && slices.ContainsFunc(t.indexes, t.keyIndex) }

func checkPrimaryKeys(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		key := t.wanted.PrimaryKey
		if t.hasKey() || !t.indexable(key...) {
			continue
		}
		name := s.newName(c, string(t.name)+"_KEY")
		fix := []string{s.addIndex(t.name, "UNIQUE INDEX", name, key)}
		switch {
		case slices.ContainsFunc(t.indexes, func(ix index) bool { return ix.primary }):
		case s.Dialect == schema.Postgres:
			fix = append(fix, s.alter(t.name, "ADD PRIMARY KEY USING INDEX "+s.quote(name)))
		case s.Dialect == schema.MySQL:
			fix = []string{s.alter(t.name, "ADD PRIMARY KEY "+list(key))}
		}
		findings = append(findings, fault(s.name(t.name),
			"The table has no key on %s, so two nodes can insert the same row. The fix fails if they already have.", list(key)).repair(fix...))
	}
	return findings
}

func checkUniqueKeys(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		own := each(t.wanted.Columns, func(w schema.ColumnDefinition) string { return w.Name })
		for _, ix := range t.indexes {
			columns := ix.wholeColumns()
			if !ix.unique || !within(columns, own) || within(t.wanted.PrimaryKey, columns) {
				continue
			}
			// Without SCHED_NAME, a key holds for as long as one scheduler has the tables to itself.
			breaks := !within(t.wanted.PrimaryKey[1:], columns) && t.name != schema.JobDetails
			consequence := "It refuses rows as soon as two schedulers, or two groups, use the same name."
			if breaks {
				consequence = "Quartz writes several rows with the same values there, such as one for each job that a node runs, and all but the first fail."
			}
			unique := say(errorIf(breaks), s.name(t.name), "Index %s makes %s unique. %s", ix.name, list(ix.parts), consequence)
			if ix.primary || s.Dialect == schema.SQLite && ix.constraint {
				findings = append(findings, unique.advise("Replace it with a primary key on "+list(t.wanted.PrimaryKey)+"."))
			} else {
				findings = append(findings, unique.repair(s.dropIndex(t.name, ix)))
			}
		}
	}
	return findings
}

func checkForeignKeys(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		parent := c.table(t.wanted.Parent)
		if !parent.hasKey() || !t.indexable(parent.wanted.PrimaryKey...) ||
			s.Dialect == schema.MySQL && (t.storage != "InnoDB" || parent.storage != "InnoDB") ||
			slices.ContainsFunc(t.foreignKeys, func(key foreignKey) bool {
				return strings.EqualFold(key.parent, s.Names[parent.name]) && within(parent.wanted.PrimaryKey, each(key.columns, strings.ToUpper))
			}) {
			continue
		}
		// Neither form reads the rows that exist, so neither holds the cluster up.
		fix := []string{s.alter(t.name, "ADD "+s.parentKey(parent.name)+" NOT VALID")}
		if s.Dialect == schema.MySQL {
			fix = []string{"SET foreign_key_checks = 0", s.alter(t.name, "ADD "+s.parentKey(parent.name)+mysqlOnline), "SET foreign_key_checks = 1"}
		}
		findings = append(findings, warn(s.name(t.name),
			"The table has no foreign key to %s. A clean-up by hand can leave rows that Quartz cannot load or store again.", s.name(parent.name)).repair(fix...))
	}
	return findings
}

func (c column) ignoresCase() bool { return strings.HasSuffix(c.collation, "_ci") }

func checkCollation(s *tableSet, c catalog) []doctor.Finding {
	return s.convertKeys(c, "The collation %s ignores case in %s. Java does not, so storing a job or trigger whose name differs only in case replaces the other, or fails.",
		func(col column) (string, bool) { return col.collation, col.ignoresCase() })
}

func checkCharset(s *tableSet, c catalog) []doctor.Finding {
	return s.convertKeys(c, "The character set %s in %s lacks some characters, such as emoji. A name with one is refused, or stored damaged.",
		func(col column) (string, bool) {
			return col.charset, !slices.Contains([]string{"", "utf8mb4", "utf16", "utf16le", "utf32", "gb18030"}, col.charset)
		})
}

// convertKeys reports the tables with a key column that judge faults. All tables change together, as they are joined.
func (s *tableSet) convertKeys(c catalog, format string, judge func(column) (value string, wrong bool)) []doctor.Finding {
	var affected sample
	var example string
	var convert []string
	for _, t := range c {
		for _, col := range t.columns {
			if value, wrong := judge(col); wrong && slices.Contains(t.wanted.PrimaryKey, col.name) {
				example = value
				affected.add(s.name(t.name))
				break
			}
		}
		if t.storage != "view" {
			convert = append(convert, s.alter(t.name, "CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin"))
		}
	}
	if affected.count == 0 {
		return nil
	}
	wrong := warn(affected.subject(s.Prefix+"*"), "%s %s", fmt.Sprintf(format, example, affected), blocksWrites)
	if len(s.Missing()) > 0 {
		// Their foreign keys would stop the conversion half way.
		return one(wrong.advise("Create the missing tables, and then run qbench doctor again for this fix."))
	}
	return one(wrong.repair(s.withoutForeignKeys(c, func(foreignKey) bool { return true }, convert)...))
}

const blocksWrites = "The fix rewrites rows and blocks writes meanwhile."
