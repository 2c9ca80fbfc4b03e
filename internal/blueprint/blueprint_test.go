package blueprint

import (
	"database/sql"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func execute(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(t.Context(), statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func read(t *testing.T, url dburl.URL, prefix string) (*Blueprint, []string) {
	t.Helper()
	session, err := survey.Open(t.Context(), url)
	must(t, err)
	defer session.Close()
	sets, err := session.Find(t.Context(), prefix)
	must(t, err)
	b, leftOut, err := Read(t.Context(), session, sets[0])
	must(t, err)
	return b, leftOut
}

// changes are what years of use might do to the tables. The last two of each cannot be recorded.
var changes = map[schema.Dialect]struct {
	statements []string
	want       Index
}{
	schema.Postgres: {[]string{
		`ALTER TABLE QRTZ_TRIGGERS SET (fillfactor = 70), ADD "order" TEXT COLLATE "C"`,
		`ALTER TABLE QRTZ_FIRED_TRIGGERS ADD FOREIGN KEY (SCHED_NAME, JOB_NAME, JOB_GROUP) REFERENCES QRTZ_JOB_DETAILS NOT VALID`,
		`CREATE INDEX a ON QRTZ_TRIGGERS USING hash (JOB_NAME) WHERE CALENDAR_NAME IS NULL AND MISFIRE_INSTR <> -1`,
		`CREATE UNIQUE INDEX b ON QRTZ_TRIGGERS ((NEXT_FIRE_TIME::numeric), PRIORITY DESC) INCLUDE (JOB_NAME) WHERE TRIGGER_STATE IN ('WAITING', 'ACQUIRED')`,
		`CREATE INDEX c ON QRTZ_TRIGGERS (PRIORITY) WHERE JOB_GROUP = 'secret'`, `ALTER TABLE QRTZ_LOCKS ADD ID BIGSERIAL`,
	}, Index{
		Columns: []string{"next_fire_time::numeric", "priority desc"}, Unique: true, Include: []string{"job_name"},
		Where: []Condition{{"trigger_state", "in", []string{"WAITING", "ACQUIRED"}}},
	}},
	schema.MySQL: {[]string{
		"ALTER TABLE QRTZ_TRIGGERS ADD `ORDER` VARCHAR(80) COLLATE latin1_bin", `CREATE UNIQUE INDEX b ON QRTZ_TRIGGERS (JOB_NAME(20), PRIORITY DESC)`,
		`CREATE FULLTEXT INDEX c ON QRTZ_CALENDARS (CALENDAR_NAME)`, `ALTER TABLE QRTZ_LOCKS ADD KIND ENUM('secret')`,
	}, Index{Columns: []string{"job_name(20)", "priority desc"}, Unique: true}},
	schema.SQLite: {[]string{
		`CREATE INDEX b ON QRTZ_TRIGGERS (NEXT_FIRE_TIME, PRIORITY DESC) WHERE TRIGGER_STATE = 'WAITING'`,
		`CREATE INDEX c ON QRTZ_TRIGGERS (PRIORITY) WHERE PRIORITY = 1 OR PRIORITY = 2`, `ALTER TABLE QRTZ_LOCKS ADD NOTE TEXT DEFAULT 'secret'`,
	}, Index{Columns: []string{"next_fire_time", "priority desc"}, Where: []Condition{{"trigger_state", "=", []string{"WAITING"}}}}},
}

func TestTablesAreBuiltAsTheyWereRead(t *testing.T) {
	testdb.Each(t, func(t *testing.T, url dburl.URL) {
		t.Parallel()
		db, err := url.Open()
		must(t, err)
		defer db.Close()
		if url.Dialect() == schema.SQLite {
			must(t, schema.Layout{Dialect: schema.SQLite, Prefix: "QRTZ_"}.Apply(t.Context(), db, schema.Stock.Indexes()))
		} else {
			testdb.ApplyQuartzScript(t, url)
		}
		change := changes[url.Dialect()]
		execute(t, db, change.statements...)

		original, leftOut := read(t, url, "QRTZ_")
		triggers := original.Tables[1]
		if len(leftOut) != 2 || len(triggers.PrimaryKey) != 3 || len(triggers.ForeignKeys) != 1 || triggers.ForeignKeys[0].Table != "job_details" ||
			!slices.ContainsFunc(triggers.Indexes, func(ix Index) bool { return reflect.DeepEqual(ix, change.want) }) {
			t.Errorf("left out %q, and read %+v", leftOut, triggers)
		}
		for _, ix := range schema.Stock.Indexes() {
			if !slices.ContainsFunc(original.Indexes(), ix.SameColumns) {
				t.Errorf("%s was not read", ix)
			}
		}

		statements, err := original.Statements(schema.Layout{Dialect: url.Dialect(), Prefix: "again_"})
		must(t, err)
		execute(t, db, statements...)
		again, leftOut := read(t, url, "again_")
		if !reflect.DeepEqual(again, original) || len(leftOut) > 0 || strings.Contains(strings.Join(statements, " "), "secret") {
			t.Errorf("left out %q, and built\n%+v\nfrom\n%+v", leftOut, again, original)
		}
	})
}

func TestNoFieldTakesSQL(t *testing.T) {
	sample := func() *Blueprint {
		return &Blueprint{Server: "postgres", Tables: []Table{{
			Name: "triggers", Columns: []Column{{"a", "text", "C", true}}, PrimaryKey: []string{"a"},
			ForeignKeys: []ForeignKey{{[]string{"a"}, "triggers", []string{"a"}, true}},
			Indexes:     []Index{{[]string{"a desc"}, true, "hash", []string{"a"}, []Condition{{"a", "=", []string{"1"}}}}},
		}}}
	}
	to := schema.Layout{Dialect: schema.Postgres, Prefix: "own_"}
	b, tried := sample(), 0
	refused := func(text string) {
		if statements, err := b.Statements(to); err == nil {
			t.Errorf("%q gives %q", text, statements)
		}
	}
	var spoil func(v reflect.Value)
	spoil = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Struct:
			for _, field := range v.Fields() {
				spoil(field)
			}
		case reflect.Slice:
			spoil(v.Index(0))
		case reflect.String:
			was := v.String()
			for _, text := range []string{was + "); SELECT 1; --", was + "\n", "'" + was, was + " DEFAULT now()", `"` + was} {
				v.SetString(text)
				refused(text)
			}
			v.SetString(was)
			tried++
		}
	}
	spoil(reflect.ValueOf(b).Elem())
	if _, err := b.Statements(to); err != nil || tried < 15 {
		t.Fatalf("tried %d fields of a blueprint that gives %v", tried, err)
	}
	for name, value := range map[string]string{"fillfactor": "70); SELECT (1", "fillfactor=1, x": "1", "engine": "FEDERATED"} {
		b.Tables[0].Options = map[string]string{name: value}
		refused(name + value)
	}
	b, to.Dialect = sample(), schema.MySQL
	refused("another kind of server")
}
