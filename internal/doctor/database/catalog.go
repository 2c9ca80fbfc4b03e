package database

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// catalog is the tables of a set that exist, each before those that refer to it. Unlike schema.Live it has the
// keys and the unusable indexes, and bears with missing tables.
type catalog []*table

type table struct {
	name schema.Table
	// wanted is what Quartz needs.
	wanted schema.Definition
	// storage is MySQL's engine, "unlogged", "view", or empty.
	storage     string
	columns     []column
	indexes     []index
	foreignKeys []foreignKey
}

type column struct {
	// name is in upper case, and exact as it is stored.
	name, exact string
	// kind is the type without a size, and declared the type in full.
	kind, declared     string
	width              int64
	charset, collation string
	// nullable and filled say whether an INSERT may leave it out.
	nullable, filled bool
	// wanted is zero for a column that is not Quartz's.
	wanted schema.ColumnDefinition
}

type index struct {
	name string
	// parts are as in schema.Live.
	parts []string
	// constraint is set if it is dropped as one.
	primary, unique, constraint, usable, building bool
	// searchable is a B-tree over all rows in the columns' own order, and ordinary one that also has no payload.
	searchable, ordinary bool
}

type foreignKey struct {
	name, parent, actions string
	columns, references   []string
}

func (c catalog) table(name schema.Table) *table {
	if at := slices.IndexFunc(c, func(t *table) bool { return t.name == name }); at >= 0 {
		return c[at]
	}
	return nil
}

func (t *table) column(name string) (column, bool) {
	if at := slices.IndexFunc(t.columns, func(c column) bool { return c.name == name }); at >= 0 {
		return t.columns[at], true
	}
	return column{}, false
}

// indexable reports whether the table exists with these columns, and can have indexes.
func (t *table) indexable(columns ...string) bool {
	return t != nil && t.storage != "view" && !slices.ContainsFunc(columns, func(name string) bool {
		_, exists := t.column(name)
		return !exists
	})
}

// catalogQueries each yield a table's name first. They take a schema and a list of names.
type catalogQueries struct{ tables, columns, indexes, foreignKeys string }

const (
	postgresScope = ` JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = %[1]s AND c.relname IN %[2]s`
	mysqlScope    = ` WHERE TABLE_SCHEMA = %[1]s AND TABLE_NAME IN %[2]s`
	sqliteScope   = ` WHERE m.type = 'table' AND m.name IN %[2]s`
)

var queries = map[schema.Dialect]catalogQueries{
	schema.Postgres: {
		tables: `SELECT c.relname, CASE WHEN c.relkind IN ('v', 'f') THEN 'view' WHEN c.relpersistence = 'u' THEN 'unlogged' END FROM pg_class c` + postgresScope,
		columns: `SELECT c.relname, a.attname, CASE WHEN y.typtype = 'e' THEN 'enum' ELSE format_type(COALESCE(NULLIF(y.typbasetype, 0), y.oid), NULL) END,
				format_type(y.oid, a.atttypmod), CASE WHEN y.typname IN ('varchar', 'bpchar') THEN GREATEST(a.atttypmod - 4, 0) END, '', '',
				NOT a.attnotnull, a.atthasdef OR a.attidentity <> ''
			FROM pg_attribute a JOIN pg_type y ON y.oid = a.atttypid JOIN pg_class c ON c.oid = a.attrelid` + postgresScope + `
				AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`,
		indexes: `SELECT c.relname, x.relname, i.indisprimary, i.indisunique, EXISTS (SELECT FROM pg_constraint o WHERE o.conindid = x.oid AND o.contype <> 'f'),
				i.indisvalid, EXISTS (SELECT FROM pg_locks l WHERE l.relation = c.oid AND l.mode = 'ShareUpdateExclusiveLock' AND l.pid IN
					(SELECT pid FROM pg_stat_progress_create_index WHERE datname = current_database())),
				i.indpred IS NULL AND m.amname = 'btree' AND i.indcollation[k] = COALESCE(a.attcollation, i.indcollation[k])
					AND (SELECT opcdefault FROM pg_opclass WHERE oid = i.indclass[k]), i.indnatts > i.indnkeyatts,
				COALESCE(upper(a.attname::text COLLATE "C"), pg_get_indexdef(x.oid, k + 1, true)), i.indoption[k] & 1 = 1
			FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam CROSS JOIN generate_series(0, i.indnkeyatts - 1) k
			LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k]
			JOIN pg_class c ON c.oid = i.indrelid` + postgresScope + ` ORDER BY 1, 2, k`,
		foreignKeys: `SELECT c.relname, o.conname, p.relname, pg_get_constraintdef(o.oid)
			FROM pg_constraint o JOIN pg_class p ON p.oid = o.confrelid JOIN pg_class c ON c.oid = o.conrelid` + postgresScope + ` AND o.contype = 'f' ORDER BY 2`,
	},
	schema.MySQL: {
		tables: `SELECT TABLE_NAME, COALESCE(ENGINE, 'view') FROM information_schema.TABLES` + mysqlScope,
		columns: `SELECT TABLE_NAME, COLUMN_NAME, DATA_TYPE, COLUMN_TYPE, CHARACTER_MAXIMUM_LENGTH, CHARACTER_SET_NAME, COLLATION_NAME,
				IS_NULLABLE = 'YES', COLUMN_DEFAULT IS NOT NULL OR EXTRA <> '' OR DATA_TYPE = 'enum'
			FROM information_schema.COLUMNS` + mysqlScope + ` ORDER BY ORDINAL_POSITION`,
		// Each server runs only the comments that are meant for it, and only from the version that has the column.
		indexes: `SELECT TABLE_NAME, INDEX_NAME, INDEX_NAME = 'PRIMARY', NON_UNIQUE = 0, 0,
				1 /*!80000 AND IS_VISIBLE = 'YES' */ /*M!100600 AND IGNORED = 'NO' */, 0, INDEX_TYPE = 'BTREE', 0,
				CONCAT(COALESCE(UPPER(COLUMN_NAME), '(expression)'), COALESCE(CONCAT('(', SUB_PART, ')'), '')), COLLATION = 'D'
			FROM information_schema.STATISTICS` + mysqlScope + ` ORDER BY 1, 2, SEQ_IN_INDEX`,
	},
	schema.SQLite: {
		columns: `SELECT m.name, c.name, c.type, c.type, 0, '', '', NOT c."notnull", c.dflt_value IS NOT NULL FROM sqlite_schema m, pragma_table_info(m.name) c` + sqliteScope,
		indexes: `SELECT m.name, i.name, i.origin = 'pk', i."unique", i.origin <> 'c', 1, 0, NOT i.partial, 0, COALESCE(upper(k.name), '(expression)'), k."desc"
			FROM sqlite_schema m, pragma_index_list(m.name) i, pragma_index_xinfo(i.name) k` + sqliteScope + ` AND k.key ORDER BY 1, 2, k.seqno`,
	},
}

func (s *tableSet) readCatalog() (c catalog, err error) {
	byName := map[string]*table{}
	var names []string
	for _, name := range schema.Tables() {
		if exact := s.Names[name]; exact != "" {
			byName[exact] = &table{name: name, wanted: s.Define(name)}
			c, names = append(c, byName[exact]), append(names, s.literal(exact))
		}
	}
	read := func(query string, into func(*table, *survey.Row)) {
		if query != "" && err == nil {
			err = s.query(fmt.Sprintf(query, s.literal(s.Schema), list(names)), func(r *survey.Row) {
				// MySQL may compare the names without regard to case.
				if t := byName[r.Text()]; t != nil {
					into(t, r)
				}
			})
		}
	}
	q := queries[s.Dialect]
	read(q.tables, func(t *table, r *survey.Row) { t.storage = r.Text() })
	read(q.columns, (*table).readColumn)
	read(q.indexes, (*table).readIndexPart)
	read(q.foreignKeys, func(t *table, r *survey.Row) { t.addForeignKey(r.Text(), r.Text(), r.Text()) })
	for _, t := range c {
		if s.Dialect == schema.MySQL && t.storage != "view" && err == nil {
			// information_schema keeps constraints from an account that has only SELECT.
			err = s.query("SHOW CREATE TABLE "+s.SQL(t.name), func(r *survey.Row) { t.readMySQLKeys(string(r.Values[1])) })
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the catalog: %w", err)
	}
	return c, nil
}

func (t *table) readColumn(r *survey.Row) {
	c := column{
		exact: r.Text(), kind: strings.ToLower(r.Text()), declared: r.Text(), width: r.Int(),
		charset: r.Text(), collation: r.Text(), nullable: r.Bool(), filled: r.Bool(),
	}
	c.name = strings.ToUpper(c.exact)
	if at := slices.IndexFunc(t.wanted.Columns, func(w schema.ColumnDefinition) bool { return w.Name == c.name }); at >= 0 {
		c.wanted = t.wanted.Columns[at]
	}
	t.columns = append(t.columns, c)
}

func (t *table) readIndexPart(r *survey.Row) {
	ix := index{name: r.Text(), primary: r.Bool(), unique: r.Bool(), constraint: r.Bool(), usable: r.Bool(), building: r.Bool(), searchable: r.Bool()}
	ix.ordinary = !r.Bool() && ix.searchable
	part := r.Text()
	if r.Bool() {
		part += " DESC"
	}
	if len(t.indexes) == 0 || t.indexes[len(t.indexes)-1].name != ix.name {
		t.indexes = append(t.indexes, ix)
	}
	last := &t.indexes[len(t.indexes)-1]
	last.parts, last.searchable, last.ordinary = append(last.parts, part), last.searchable && ix.searchable, last.ordinary && ix.ordinary
}

// A name in a server's own SQL is bare, or in either kind of quotes.
const identifier = "(?:`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\"|[^\\s`\"(.]+)"

var (
	mysqlForeignKey = regexp.MustCompile(`(?m)^  CONSTRAINT (` + identifier + `) (FOREIGN KEY \([^)]*\) REFERENCES (?:` + identifier + `\.)?(` + identifier + `) \([^)]*\)[A-Z ]*)`)
	keyDefinition   = regexp.MustCompile(`^FOREIGN KEY \(([^)]*)\) REFERENCES (?s:.*)\(([^)]*)\)([A-Z ]*)$`)
)

func (t *table) readMySQLKeys(definition string) {
	for _, key := range mysqlForeignKey.FindAllStringSubmatch(definition, -1) {
		t.addForeignKey(unquote(key[1]), unquote(key[3]), key[2])
	}
}

func (t *table) addForeignKey(name, parent, definition string) {
	if parts := keyDefinition.FindStringSubmatch(definition); parts != nil {
		columns := func(text string) []string { return each(strings.Split(text, ", "), unquote) }
		t.foreignKeys = append(t.foreignKeys, foreignKey{name, parent, parts[3], columns(parts[1]), columns(parts[2])})
	}
}

func unquote(name string) string {
	if len(name) < 2 || name[0] != '`' && name[0] != '"' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], name[:1]+name[:1], name[:1])
}

// names returns the parts without their direction.
func (ix index) names() []string {
	return each(ix.parts, func(part string) string { return strings.TrimSuffix(part, " DESC") })
}

// wholeColumns returns the parts without their direction or MySQL's prefix length.
func (ix index) wholeColumns() []string {
	return each(ix.names(), func(part string) string {
		name, _, _ := strings.Cut(part, "(")
		return cmp.Or(name, part)
	})
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}
