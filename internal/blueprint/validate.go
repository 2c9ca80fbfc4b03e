package blueprint

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/schema"
)

// most bounds the columns, the keys and the indexes of a table.
const most = 64

var (
	columnName = regexp.MustCompile(`^[A-Za-z_]\w{0,62}$`)
	columnType = regexp.MustCompile(`^(?i)(?:(?:tiny|small|medium|big)?int|integer|int[248]|numeric|decimal|real|float|double(?: precision)?|` +
		`bool|boolean|bit|(?:var)?char|character(?: varying)?|(?:tiny|medium|long)?(?:text|blob)|(?:var)?binary|bytea|` +
		`jsonb?|uuid|date|datetime|timestamp)(?:\(\d{1,8}(?:, ?\d{1,2})?\))?(?: unsigned| with(?:out)? time zone)?$`)
	collation = regexp.MustCompile(`^[\w.-]{1,63}$`)
	// A value can be nothing else, or the name of a user's trigger or job could be recorded.
	value = regexp.MustCompile(`^(?:-?\d{1,18}|WAITING|ACQUIRED|EXECUTING|COMPLETE|BLOCKED|ERROR|PAUSED|PAUSED_BLOCKED)$`)
	// options match NAME=VALUE. No engine is among them that reaches other tables or servers.
	options = map[schema.Dialect]*regexp.Regexp{
		schema.Postgres: regexp.MustCompile(`^(?i)(?:unlogged=true|(?:fillfactor|autovacuum_[a-z_]+|vacuum_[a-z_]+|parallel_workers|toast_tuple_target)=(?:-?[\d.]+|true|false|on|off|auto))$`),
		schema.MySQL:    regexp.MustCompile(`^(?i)engine=(?:InnoDB|MyISAM|Aria)$`),
	}
	// operands holds the fewest and the most values of each comparison.
	operands = map[string][2]int{
		"=": {1, 1}, "<>": {1, 1}, "<": {1, 1}, "<=": {1, 1}, ">": {1, 1}, ">=": {1, 1}, "in": {1, most}, "null": {0, 0}, "not null": {0, 0},
	}
)

// Validate accepts nil. Its errors are of type *field.Error.
func (b *Blueprint) Validate() error {
	if b == nil {
		return nil
	}
	return cmp.Or(
		field.OneOf("server", b.Server, "postgres", "mysql", "mariadb", "sqlite"),
		each("definitions", b.Tables, 1, func(t Table) error {
			if len(slices.DeleteFunc(slices.Clone(b.Tables), func(other Table) bool { return !strings.EqualFold(other.Name, t.Name) })) > 1 {
				return field.Errorf("table", "%q is defined twice", t.Name)
			}
			return b.validateTable(t)
		}),
	)
}

func each[T any](list string, items []T, fewest int, validate func(T) error) error {
	if len(items) < fewest || len(items) > most {
		return field.Errorf(list, "needs from %d to %d items, not %d", fewest, most, len(items))
	}
	for i, item := range items {
		if err := validate(item); err != nil {
			return field.Under(field.Item(list, i), err)
		}
	}
	return nil
}

func matches(path, text string, pattern *regexp.Regexp, want string) error {
	if pattern == nil || !pattern.MatchString(text) {
		return field.Errorf(path, "%q is not %s", text, want)
	}
	return nil
}

func (b *Blueprint) validateTable(t Table) error {
	err := field.OneOf("table", tableNamed(t.Name), schema.Tables()...)
	for _, name := range slices.Sorted(maps.Keys(t.Options)) {
		err = cmp.Or(err, validateOption(b.Dialect(), name, t.Options[name]))
	}
	return cmp.Or(err,
		each("columns", t.Columns, 1, Column.validate),
		each("primary_key", t.PrimaryKey, 0, func(part string) error { return t.validatePart(b.Dialect(), part) }),
		each("foreign_keys", t.ForeignKeys, 0, func(key ForeignKey) error { return b.validateForeignKey(t, key) }),
		each("indexes", t.Indexes, 0, func(ix Index) error { return t.validateIndex(b.Dialect(), ix) }),
	)
}

func validateOption(dialect schema.Dialect, name, value string) error {
	return matches("options", name+"="+value, options[dialect], "an option that qbench sets on "+string(dialect))
}

func (c Column) validate() error {
	return cmp.Or(
		matches("name", c.Name, columnName, "a name of letters, digits and _"),
		matches("type", c.Type, columnType, "a plain type such as bigint or varchar(200)"),
		matches("collation", cmp.Or(c.Collation, "default"), collation, "the name of a collation"),
	)
}

func (t Table) validateColumn(name string) error {
	if !columnName.MatchString(name) || !t.has(name) {
		return field.Errorf("", "%q is not a column of %q", name, t.Name)
	}
	return nil
}

func (t Table) validatePart(dialect schema.Dialect, part string) error {
	found := keyPart.FindStringSubmatch(part)
	if found == nil || found[2] != "" && dialect != schema.MySQL || found[3] != "" && dialect != schema.Postgres {
		return field.Errorf("", `%q is not a column, with at most MySQL's "(20)" or PostgreSQL's "::numeric", and " desc"`, part)
	}
	return t.validateColumn(found[1])
}

func (b *Blueprint) validateForeignKey(t Table, key ForeignKey) error {
	parent := slices.IndexFunc(b.Tables, func(parent Table) bool { return strings.EqualFold(parent.Name, key.Table) })
	switch {
	case parent < 0:
		return field.Errorf("table", "%q is not among the definitions", key.Table)
	case len(key.Columns) != len(key.References):
		return field.Errorf("references", "needs as many items as columns has")
	}
	return cmp.Or(each("columns", key.Columns, 1, t.validateColumn), each("references", key.References, 1, b.Tables[parent].validateColumn))
}

func (t Table) validateIndex(dialect schema.Dialect, ix Index) error {
	if dialect != schema.Postgres && (ix.Using != "" || len(ix.Include) > 0) || dialect == schema.MySQL && len(ix.Where) > 0 {
		return field.Errorf("", "using and include need PostgreSQL, and where needs PostgreSQL or SQLite")
	}
	return cmp.Or(
		each("columns", ix.Columns, 1, func(part string) error { return t.validatePart(dialect, part) }),
		field.OneOf("using", cmp.Or(ix.Using, "btree"), "btree", "hash", "brin"),
		each("include", ix.Include, 0, t.validateColumn),
		each("where", ix.Where, 0, t.validateCondition),
	)
}

func (t Table) validateCondition(c Condition) error {
	return cmp.Or(
		field.Under("column", t.validateColumn(c.Column)),
		field.OneOf("is", c.Is, slices.Sorted(maps.Keys(operands))...),
		field.Between("values", len(c.Values), operands[c.Is][0], operands[c.Is][1]),
		each("values", c.Values, 0, func(text string) error { return matches("", text, value, "a whole number or a trigger state") }),
	)
}
