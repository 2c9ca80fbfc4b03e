package schema

// catalog holds one dialect's queries about a table. Each takes a schema name, which may be empty, and the
// table's name, and finds the table by the rules that the server applies to an unquoted name.
type catalog struct {
	// columns yields name, type, width, character set and collation.
	columns string
	// indexes yields index name, key part and whether it descends, ordered by index and position.
	indexes string
}

const (
	postgresTable = `to_regclass(concat_ws('.', NULLIF($1::text, ''), $2::text))`
	mysqlTable    = `TABLE_SCHEMA = COALESCE(NULLIF(?, ''), DATABASE()) AND TABLE_NAME = ?`
	sqliteSchema  = `COALESCE(NULLIF(?1, ''), 'main')`
)

var catalogs = map[Dialect]catalog{
	Postgres: {
		columns: `SELECT attname::text, format_type(atttypid, NULL),
				CASE WHEN atttypid IN ('varchar'::regtype, 'bpchar'::regtype) THEN GREATEST(atttypmod - 4, 0) ELSE 0 END, '', ''
			FROM pg_attribute
			WHERE attrelid = ` + postgresTable + ` AND attnum > 0 AND NOT attisdropped`,
		indexes: `SELECT c.relname::text,
				COALESCE(upper(a.attname::text COLLATE "C"), pg_get_indexdef(i.indexrelid, k + 1, true)),
				i.indoption[k] & 1 = 1
			FROM pg_index i
			JOIN pg_class c ON c.oid = i.indexrelid
			CROSS JOIN generate_series(0, i.indnkeyatts - 1) k
			LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[k]
			WHERE i.indrelid = ` + postgresTable + ` AND NOT i.indisprimary AND i.indisvalid AND i.indpred IS NULL
			ORDER BY c.relname, k`,
	},
	MySQL: {
		columns: `SELECT COLUMN_NAME, DATA_TYPE, COALESCE(CHARACTER_MAXIMUM_LENGTH, 0),
				COALESCE(CHARACTER_SET_NAME, ''), COALESCE(COLLATION_NAME, '')
			FROM information_schema.COLUMNS
			WHERE ` + mysqlTable,
		indexes: `SELECT INDEX_NAME,
				CONCAT(COALESCE(UPPER(COLUMN_NAME), '(expression)'), COALESCE(CONCAT('(', SUB_PART, ')'), '')),
				COALESCE(COLLATION, 'A') = 'D'
			FROM information_schema.STATISTICS
			WHERE ` + mysqlTable + ` AND INDEX_NAME <> 'PRIMARY'
			ORDER BY INDEX_NAME, SEQ_IN_INDEX`,
	},
	SQLite: {
		columns: `SELECT name, type,
				CASE WHEN type LIKE '%CHAR%(%' THEN CAST(substr(type, instr(type, '(') + 1) AS INTEGER) ELSE 0 END, '', ''
			FROM pragma_table_info(?2, ` + sqliteSchema + `)`,
		indexes: `SELECT i.name, COALESCE(upper(k.name), '(expression)'), k."desc"
			FROM pragma_index_list(?2, ` + sqliteSchema + `) i, pragma_index_xinfo(i.name, ` + sqliteSchema + `) k
			WHERE i.origin <> 'pk' AND NOT i.partial AND k.key
			ORDER BY i.name, k.seqno`,
	},
}
