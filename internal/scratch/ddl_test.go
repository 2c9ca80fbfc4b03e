package scratch

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// alone runs a test on a new server, as a script may reach beyond one database.
func alone(t *testing.T, test func(fixture)) {
	for _, kind := range []string{"postgres", "mysql", "mariadb", "sqlite"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := testdb.Start(t, server.Options{DB: kind})
			f := open(t, s.URL())
			f.throwaway = s.Throwaway()
			test(f)
		})
	}
}

// forget removes what a script made.
func (f fixture) forget(prefix string) {
	f.must(drop(f.Context(), f.db, schema.Layout{Dialect: f.url.Dialect(), Prefix: prefix}))
}

func TestDDL(t *testing.T) {
	alone(t, func(f fixture) {
		dialect := f.url.Dialect()
		f.refuses(DDL("CREATE TABLE other (a INTEGER)"), "makes no table whose name ends in JOB_DETAILS")
		f.refuses(DDL("-- one\r\n\r\nCREATE TABEL x\r\n (a INTEGER);"), `line 3 of the script, "CREATE TABEL x (a INTEGER)": `)
		f.refuses(DDL("-- one\rCREATE TABEL x;"), "line 2 of the script")
		f.refuses(DDL("\x00CREATE TABLE x (a INTEGER);"), "NUL bytes")
		f.refuses(DDL("CREATE TABLE ${prefix}LOCKS (a INTEGER);"), "in place of ${prefix}")

		script := f.quartzScript() + changes[dialect]
		first := f.create(DDL(script))
		want := f.shape("QRTZ_")
		f.same("the tables", f.shape(first.Prefix), want)
		f.same("a second run's tables", f.shape(f.create(DDL(script)).Prefix), want)
		f.refuses(DDL("CREATE TABLE b_JOB_DETAILS (a INTEGER)"), "several prefixes")
		f.forget("b_")
		f.forget("QRTZ_")

		// As a migration saved on Windows, with another prefix and schema, no IF EXISTS, and a grant.
		choice := map[schema.Dialect]string{schema.Postgres: "SET search_path TO quartz;\n", schema.MySQL: "USE quartz;\n"}[dialect]
		script = choice + strings.NewReplacer("QRTZ_", "app_q_", "qrtz_", "app_q_", "TABLE IF EXISTS", "TABLE").Replace(script) + "\nGRANT SELECT ON app_q_LOCKS TO nobody"
		f.same("the migration's tables", f.shape(f.create(DDL("\uFEFF"+strings.ReplaceAll(script, "\n", "\r\n"))).Prefix), want)
		f.forget(map[bool]string{true: "quartz."}[choice != ""] + "app_q_")

		if dialect == schema.MySQL {
			wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ToLower(testdb.QuartzScript(f, "tables_mysql.sql")))
			f.must(err)
			indexes, err := f.create(DDL(wide)).DescribeIndexes(f.Context())
			f.must(err)
			f.same("the plain script's indexes", indexes, []string{"TRIGGERS (sched_name, job_name, job_group)"})
		}
	})
}

func TestDDLNeedsAThrowawayServer(t *testing.T) {
	f := open(t, testdb.Get(t, "sqlite"))
	f.makeUsersTables()
	before := f.dump()
	f.refuses(DDL("DELETE FROM QRTZ_TRIGGERS"), "only on a throwaway server")
	f.same("the dump", f.dump(), before)
}

func TestSplitScript(t *testing.T) {
	for _, c := range []struct {
		dialect      schema.Dialect
		script, want string
	}{
		{schema.Postgres, "\\restrict x\n/* a; */ A ';' \";\" E'\\';' -- b;\n;;\nDO $x$ $$;$$; $x$; B a$b$; C '\\'", `[{2 A ';' ";" E'\';' -- b;} {4 DO $x$ $$;$$; $x$} {4 B a$b$} {4 C '\'}]`},
		{schema.MySQL, "#\n# it's\nA '\\';' `;`;\n/*!1 B */;\ndelimiter $$\nC; END$$\nDELIMITER ;\nD;", "[{3 A '\\';' `;`} {4 /*!1 B */} {6 C; END} {8 D}]"},
		{schema.SQLite, "CREATE TRIGGER t BEGIN SELECT CASE 1 END; A; END; B [;]", "[{1 CREATE TRIGGER t BEGIN SELECT CASE 1 END; A; END} {1 B [;]}]"},
	} {
		if got := fmt.Sprint(splitScript(c.dialect, c.script)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.dialect, got, c.want)
		}
	}
}
