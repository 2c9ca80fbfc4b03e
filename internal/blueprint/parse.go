package blueprint

import (
	"regexp"
	"strings"

	"github.com/qbench/qbench/schema"
)

// These match a definition as a server prints it, in lower case and without quoted names.
var (
	primaryKeyText = regexp.MustCompile(`^primary key \((.*)\)(?: using btree)?$`)
	foreignKeyText = regexp.MustCompile(`^(?:constraint \S+ )?foreign key \((.*?)\) references (\S+?) ?\((.*?)\)((?: on (?:delete|update) (?:cascade|restrict|no action))*)(?: not valid)?$`)
	indexText      = regexp.MustCompile(`^(?:create )?(unique )?(?:key|index) .*?(?:using (\w+) )?\((.*?)\)(?: using btree)?(?: include \((.*?)\))?(?: where (.*))?$`)
	numericCast    = regexp.MustCompile(`\(\((\w+)\)::numeric\)`)
	// noise is what PostgreSQL adds to a condition.
	noise         = regexp.MustCompile(`::(?:text|character varying|integer|bigint|smallint)(?:\[\])?|[()\[\]']`)
	conditionText = regexp.MustCompile(`^(\w+) ?(?:is (null|not null)|(= any array|in |<>|<=|>=|[=<>]) ?(.+))$`)
	unquote       = strings.NewReplacer("`", "", `"`, "")
)

// addKey records a key or an index from the text that the server prints for it, and reports whether a blueprint can
// hold it. tableOf returns which of Quartz's tables a name in lower case stands for, if any.
func (b *Blueprint) addKey(t *Table, definition string, tableOf func(name string) schema.Table) bool {
	text, with := strings.ToLower(strings.Join(strings.Fields(unquote.Replace(definition)), " ")), *t
	if found := primaryKeyText.FindStringSubmatch(text); found != nil {
		with.PrimaryKey = split(found[1])
	} else if found := foreignKeyText.FindStringSubmatch(text); found != nil {
		with.ForeignKeys = append(with.ForeignKeys, ForeignKey{
			Columns: split(found[1]), Table: strings.ToLower(string(tableOf(found[2]))), References: split(found[3]),
			Cascade: strings.Contains(found[4], "delete cascade"),
		})
	} else if found := indexText.FindStringSubmatch(numericCast.ReplaceAllString(text, "$1::numeric")); found != nil {
		with.Indexes = append(with.Indexes, Index{
			Columns: split(found[3]), Unique: found[1] != "", Using: strings.TrimPrefix(found[2], "btree"),
			Include: split(found[4]), Where: conditions(found[5]),
		})
	} else {
		return false
	}
	if b.validateTable(with) != nil {
		return false
	}
	*t = with
	return true
}

func split(list string) (items []string) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		items = append(items, strings.TrimSuffix(strings.TrimSpace(item), " asc"))
	}
	return items
}

// conditions leaves one that it cannot read empty, and so not valid.
func conditions(where string) (all []Condition) {
	if where == "" {
		return nil
	}
	for text := range strings.SplitSeq(noise.ReplaceAllString(where, ""), " and ") {
		var c Condition
		if found := conditionText.FindStringSubmatch(text); found != nil {
			is := strings.NewReplacer("= any array", "in", "in ", "in").Replace(found[2] + found[3])
			c = Condition{Column: found[1], Is: is, Values: split(strings.ToUpper(found[4]))}
		}
		all = append(all, c)
	}
	return all
}
