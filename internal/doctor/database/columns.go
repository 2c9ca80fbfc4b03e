package database

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

func checkMissingColumns(s *tableSet, c catalog) (findings []doctor.Finding) {
	for _, t := range c {
		for _, wanted := range t.wanted.Columns {
			if _, exists := t.column(wanted.Name); exists {
				continue
			}
			missing := fault(s.name(t.name)+"."+wanted.Name, "The column does not exist, so Quartz's statements on this table fail.")
			add := "ADD COLUMN " + wanted.Name + " " + wanted.Type
			switch {
			case wanted.Nullable:
				findings = append(findings, missing.repair(s.alter(t.name, add)))
			case t.name == schema.FiredTriggers && !strings.HasPrefix(wanted.Type, "VARCHAR"), strings.HasPrefix(wanted.Name, "IS_"):
				findings = append(findings, missing.repair(s.alter(t.name, add+" NOT NULL DEFAULT '0'")))
			default:
				// No value is right for the rows that exist.
				findings = append(findings, missing.advise("Add it as "+wanted.Type+" NOT NULL with a value for each row, or make the tables anew and schedule the jobs again."))
			}
		}
	}
	return findings
}

// eachColumn collects what judge says of each column.
func (s *tableSet) eachColumn(c catalog, judge func(t *table, col column, subject string) []doctor.Finding) (findings []doctor.Finding) {
	for _, t := range c {
		for _, col := range t.columns {
			findings = append(findings, judge(t, col, s.name(t.name)+"."+col.exact)...)
		}
	}
	return findings
}

func checkExtraColumns(s *tableSet, c catalog) []doctor.Finding {
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		if s.DotNet || col.wanted.Name != "" || col.nullable || col.filled {
			return nil
		}
		return one(fault(subject, "The column is NOT NULL without a default, and Quartz does not know it, so its inserts fail.").repair(s.allowNull(t.name, col)))
	})
}

// leftNull matches the columns into which Java writes NULL in ordinary use. Quartz.NET's script requires some of the others.
var leftNull = regexp.MustCompile(`^(DESCRIPTION|CALENDAR_NAME|JOB_NAME|JOB_GROUP|(STR|DEC)_PROP_\d)$`)

func checkNulls(s *tableSet, c catalog) []doctor.Finding {
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		if col.nullable || !col.wanted.Nullable || !leftNull.MatchString(col.name) {
			return nil
		}
		return one(fault(subject, "The column is NOT NULL. Quartz writes NULL where it has no value, so those inserts fail, whatever the default.").repair(s.allowNull(t.name, col)))
	})
}

// checkEnums takes the columns of one name together, since foreign keys tie them.
func checkEnums(s *tableSet, c catalog) (findings []doctor.Finding) {
	var names []string
	subjects, changes := map[string]*sample{}, map[string][]string{}
	for _, t := range c {
		for _, col := range t.columns {
			if col.kind != "enum" && col.kind != "set" || !strings.HasPrefix(col.wanted.Type, "VARCHAR") {
				continue
			}
			if subjects[col.name] == nil {
				names, subjects[col.name] = append(names, col.name), &sample{}
			}
			subjects[col.name].add(s.name(t.name) + "." + col.exact)
			changes[col.name] = append(changes[col.name], s.retype(t.name, col, col.wanted.Type, "%s::text"))
		}
	}
	for _, name := range names {
		tied := func(key foreignKey) bool { return slices.Contains(each(key.columns, strings.ToUpper), name) }
		findings = append(findings, fault(subjects[name].subject(s.Prefix+"*."+name),
			"An ENUM (%s) refuses what it does not list, such as the state PAUSED_BLOCKED or the group RECOVERING_JOBS that recovery writes, "+
				"and on PostgreSQL every text that Java binds. %s", subjects[name], blocksWrites).repair(s.withoutForeignKeys(c, tied, changes[name])...))
	}
	return findings
}

func (c column) isTime() bool { return strings.HasSuffix(c.wanted.Name, "_TIME") }

func (c column) holdsDates() bool {
	return c.isTime() && (strings.HasPrefix(c.kind, "date") || strings.HasPrefix(c.kind, "timestamp"))
}

// holdsMilliseconds reports whether the type has room for 13 digits and a sign.
func (c column) holdsMilliseconds() bool {
	if strings.Contains(c.declared, "unsigned") {
		return false
	}
	if c.kind != "numeric" && c.kind != "decimal" {
		return c.kind == "bigint"
	}
	var digits, fraction int
	sized, _ := fmt.Sscanf(c.declared, c.kind+"(%d,%d)", &digits, &fraction) // PostgreSQL's may have no limit.
	return sized == 0 || digits-fraction >= 13
}

func checkTimes(s *tableSet, c catalog) []doctor.Finding {
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		if !col.isTime() || col.holdsMilliseconds() {
			return nil
		}
		wrong := fault(subject, "The column is %s. Quartz writes times as 13-digit counts of milliseconds, and -1 for none, so it needs BIGINT. %s", col.declared, blocksWrites)
		switch {
		case !col.holdsDates():
			return one(wrong.repair(s.retype(t.name, col, "BIGINT", "%s::bigint")))
		case s.Dialect == schema.Postgres:
			return one(wrong.repair(s.retype(t.name, col, "BIGINT", s.stored("(extract(epoch FROM %s) * 1000)::bigint"))))
		}
		// Straight to BIGINT, MySQL would keep the date's digits.
		name := s.quote(col.exact)
		milliseconds := s.stored("(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', " + name + ") DIV 1000)")
		return one(wrong.repair(s.retype(t.name, col, "VARCHAR(32)", ""),
			fmt.Sprintf("UPDATE %s SET %[2]s = %[3]s WHERE %[2]s LIKE '____-%%'", s.SQL(t.name), name, milliseconds),
			s.retype(t.name, col, "BIGINT", "")))
	})
}

func checkFlagsAndBlobs(s *tableSet, c catalog) []doctor.Finding {
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		isText := strings.Contains(col.kind, "char") || strings.HasSuffix(col.kind, "text") || strings.HasPrefix(col.kind, "json")
		switch {
		case col.wanted.Type == "BOOLEAN" && col.kind != "boolean":
			return one(fault(subject, "The column is %s. Java binds a boolean, which PostgreSQL does not take for it. %s", col.declared, blocksWrites).
				repair(s.retype(t.name, col, "BOOLEAN", "%s::text::boolean")))
		case col.wanted.Type == "BYTEA" && col.kind == "oid":
			return one(fault(subject, "The column holds large objects. Quartz's PostgreSQLDelegate reads and writes BYTEA. %s", blocksWrites).
				repair(s.retype(t.name, col, "BYTEA", "lo_get(%s)")))
		case isText && (col.wanted.Type == "BYTEA" || col.wanted.Type == "BLOB"):
			binary := "LONGBLOB"
			if s.Dialect == schema.Postgres {
				binary = "BYTEA"
			}
			return one(fault(subject, "The column is %s. Quartz writes bytes, which a text column refuses or damages. %s", col.declared, blocksWrites).
				repair(s.retype(t.name, col, binary, "convert_to(%s::text, 'UTF8')")))
		}
		return nil
	})
}

func checkInstanceName(s *tableSet, c catalog) []doctor.Finding {
	// AUTO is a host name and 13 digits. A Kubernetes pod's name alone can have 63 characters.
	const longestAuto, commonAuto = 63 + 13, 64
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		if col.name != "INSTANCE_NAME" || col.wanted.Name == "" || col.kind == "enum" || col.width == 0 || col.width >= longestAuto {
			return nil
		}
		return one(say(errorIf(col.width < commonAuto), subject,
			"The column holds %d characters. An AUTO instance id is the host name and 13 digits; a node with a longer one cannot check in, or shares its cut id with another.",
			col.width).repair(s.retype(t.name, col, col.wanted.Type, "")))
	})
}

// readDataSizes returns the length of the longest JOB_DATA in each table that has it.
func (s *tableSet) readDataSizes() (map[schema.Table]int64, error) {
	jobs, err := s.count("SELECT MAX(" + survey.Length(s.Dialect, "JOB_DATA") + ") FROM " + s.SQL(schema.JobDetails))
	if err != nil {
		return nil, err
	}
	sizes := map[schema.Table]int64{schema.JobDetails: jobs}
	schedulers, err := s.schedulers()
	for _, scheduler := range schedulers {
		sizes[schema.Triggers] = max(sizes[schema.Triggers], scheduler.largestData)
	}
	return sizes, err
}

func checkDataSize(s *tableSet) ([]doctor.Finding, error) {
	c, err := s.catalog()
	if err != nil {
		return nil, err
	}
	sizes, err := s.dataSizes()
	return s.eachColumn(c, func(t *table, col column, subject string) []doctor.Finding {
		size := sizes[t.name]
		if col.name != "JOB_DATA" || col.width == 0 || size < col.width/4*3 {
			return nil
		}
		consequence := "Storing a longer one fails, and so does completing a job that saves one."
		if size >= col.width {
			consequence = "It has probably been cut, and Quartz cannot load it: store that job again after the fix."
		}
		return one(say(errorIf(size >= col.width), subject, "The longest value has %d of the %d bytes that the column holds. %s %s", size, col.width, consequence, blocksWrites).
			repair(s.retype(t.name, col, "LONGBLOB", "")))
	}), err
}
