package database

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func TestMissingParts(t *testing.T) {
	for _, kind := range allKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := emptyFixture(t, testdb.Get(t, kind))
			f.exec("CREATE TABLE calendars (id INT)", "CREATE TABLE locks (id INT)") // An application's own.
			f.cures(doctor.Error, "no-tables")

			f.exec("DROP TABLE QRTZ_CRON_TRIGGERS", "ALTER TABLE QRTZ_FIRED_TRIGGERS DROP COLUMN SCHED_TIME", "ALTER TABLE QRTZ_TRIGGERS DROP COLUMN DESCRIPTION",
				"DROP TABLE QRTZ_LOCKS", "CREATE TABLE QRTZ_LOCKS (SCHED_NAME VARCHAR(120) NOT NULL, LOCK_NAME VARCHAR(40) NOT NULL)",
				"CREATE UNIQUE INDEX one_each ON QRTZ_FIRED_TRIGGERS (SCHED_NAME, INSTANCE_NAME)")
			if !slices.ContainsFunc(f.examine().Unchecked, func(u doctor.Unchecked) bool { return u.Rule == "trigger-overdue" && u.CouldBeError }) {
				t.Error("the triggers count as checked while one of their tables is missing")
			}
			f.cures(doctor.Error, "table-missing", "column-missing", "primary-key", "unique-key")

			f.options.Prefix = "OTHER_"
			if fix := f.trips(f.examine(), "no-tables", doctor.Error)[0].Fix; !strings.EqualFold(fix, prefixLine("QRTZ_")) {
				t.Errorf("the fix for a wrong prefix is %q", fix)
			}
		})
	}
}

func TestWrongColumns(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.job("j", 1)
		f.trigger("t", "j", "WAITING", time.Hour)
		f.exec("ALTER TABLE QRTZ_JOB_DETAILS ADD COLUMN IS_VOLATILE VARCHAR(1) NOT NULL DEFAULT '0'", "ALTER TABLE QRTZ_JOB_DETAILS ALTER COLUMN IS_VOLATILE DROP DEFAULT")
		f.exec(pick(f, []string{
			"CREATE TYPE state AS ENUM ('WAITING')", "ALTER TABLE QRTZ_TRIGGERS ALTER TRIGGER_STATE TYPE state USING TRIGGER_STATE::state",
			"ALTER TABLE QRTZ_TRIGGERS ALTER NEXT_FIRE_TIME TYPE timestamptz USING to_timestamp(1800000000.123)",
			"ALTER TABLE QRTZ_SCHEDULER_STATE ALTER INSTANCE_NAME TYPE VARCHAR(20), ALTER LAST_CHECKIN_TIME TYPE INTEGER",
			"ALTER TABLE QRTZ_JOB_DETAILS ALTER IS_NONCONCURRENT TYPE VARCHAR(1) USING '1', ALTER JOB_DATA TYPE TEXT",
			"ALTER TABLE QRTZ_LOCKS SET UNLOGGED",
		}, []string{
			"UPDATE QRTZ_TRIGGERS SET NEXT_FIRE_TIME = NULL",
			"ALTER TABLE QRTZ_TRIGGERS MODIFY TRIGGER_STATE ENUM('WAITING') NOT NULL, MODIFY NEXT_FIRE_TIME DATETIME(3)",
			"UPDATE QRTZ_TRIGGERS SET NEXT_FIRE_TIME = '2027-01-15 08:00:00.123'",
			"ALTER TABLE QRTZ_SCHEDULER_STATE MODIFY INSTANCE_NAME VARCHAR(20) NOT NULL, MODIFY LAST_CHECKIN_TIME INT NOT NULL",
			"ALTER TABLE QRTZ_JOB_DETAILS MODIFY JOB_DATA TEXT",
			"ALTER TABLE QRTZ_LOCKS ENGINE=MyISAM",
		})...)
		f.cures(doctor.Error, "column-extra", "column-enum", "column-time", "column-type", "instance-name-width", "table-storage")
		f.expect("SELECT NEXT_FIRE_TIME FROM QRTZ_TRIGGERS", "1800000000123")
		f.expect("SELECT COUNT(*) FROM QRTZ_JOB_DETAILS WHERE IS_NONCONCURRENT = '1'", "1")
		f.expectState("t", "WAITING")
		f.job("another", 0)
	})
}

// fromScript makes the tables with an edited copy of qbench's own script.
func fromScript(t *testing.T, kind string, replacements ...string) *fixture {
	f := emptyFixture(t, testdb.Get(t, kind))
	script := schema.Layout{Dialect: f.dialect, Prefix: schema.DefaultPrefix}.Script(schema.Tuned.Indexes())
	f.apply(doctor.Finding{Fix: strings.NewReplacer(replacements...).Replace(script)})
	return f
}

func TestKeysBetweenTables(t *testing.T) {
	for _, kind := range servers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := fromScript(t, kind, "TRIGGER_GROUP VARCHAR(190)", "TRIGGER_GROUP ENUM('g')", "CHARSET=utf8mb4 COLLATE=utf8mb4_bin", "CHARSET=utf8 COLLATE=utf8_general_ci",
				",\n  FOREIGN KEY (SCHED_NAME, JOB_NAME, JOB_GROUP) REFERENCES QRTZ_JOB_DETAILS (SCHED_NAME, JOB_NAME, JOB_GROUP)", "")
			f.job("j", 0)
			f.trigger("t", "j", "WAITING", time.Hour)
			if f.dialect == schema.MySQL {
				f.cures(doctor.Error, "column-enum")
				ignoresCase := func() bool { return f.examine().Database.Tables[0].SchedulersIgnoreCase }
				before := ignoresCase()
				if f.cures(doctor.Warning, "collation", "charset"); !before || ignoresCase() {
					t.Error("the report does not follow the collation of the schedulers' names")
				}
				f.job("J", 0)
			}
			if findings := of(f.examine(), "foreign-key"); len(findings) != 1 {
				t.Errorf("one key is missing, but the findings are %+v", findings)
			}
			f.cures(doctor.Warning, "foreign-key")
		})
	}
}

// A fix must still be right after those that precede it in the script.
func TestFixesRunInOrder(t *testing.T) {
	oldCharset := []string{"CHARSET=utf8mb4 COLLATE=utf8mb4_bin", "CHARSET=utf8 COLLATE=utf8_general_ci"}
	for _, c := range []struct{ name, kind, damage string }{
		{"key", "mysql", "ALTER TABLE QRTZ_TRIGGERS DROP FOREIGN KEY QRTZ_TRIGGERS_ibfk_1"},
		{"table", "mysql", "DROP TABLE QRTZ_CRON_TRIGGERS"},
		{"case", "mariadb", "RENAME TABLE QRTZ_LOCKS TO qrtz_locks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			f := fromScript(t, c.kind, oldCharset...)
			f.exec(c.damage)
			f.runsScript()
			f.runsScript()
			f.isHealthy(f.examine())
		})
	}
}

func TestColumnsThatRefuseQuartz(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.exec(pick(f,
			"ALTER TABLE QRTZ_FIRED_TRIGGERS ALTER JOB_NAME SET NOT NULL, ALTER FIRED_TIME TYPE NUMERIC(10), ALTER SCHED_TIME TYPE NUMERIC(13)",
			"ALTER TABLE QRTZ_FIRED_TRIGGERS MODIFY JOB_NAME VARCHAR(190) NOT NULL, MODIFY FIRED_TIME DECIMAL NOT NULL, MODIFY SCHED_TIME DECIMAL(13) NOT NULL"))
		if times := of(f.examine(), "column-time"); len(times) != 1 {
			f.Errorf("one time is too narrow, but the findings are %+v", times)
		}
		f.cures(doctor.Error, "column-not-null", "column-time")
		f.fired("t", "", "n1", 0)
	})
}

func TestNewTablesGetTheConfiguredPrefix(t *testing.T) {
	f := emptyFixture(t, testdb.Get(t, "sqlite"))
	f.options.Configured = "SHOP_"
	f.cures(doctor.Error, "no-tables")
	f.expect("SELECT COUNT(*) FROM SHOP_TRIGGERS", "0")
}

func TestIndexForLikeIsNotRedundant(t *testing.T) {
	onEach(t, []string{"postgres"}, func(f *fixture) {
		// The tuned indexes have these columns too.
		f.exec("CREATE INDEX b ON QRTZ_TRIGGERS (SCHED_NAME, CALENDAR_NAME varchar_pattern_ops)",
			`CREATE INDEX c ON QRTZ_TRIGGERS (SCHED_NAME, CALENDAR_NAME COLLATE "POSIX")`)
		f.passes(f.examine(), "index-redundant")
	})
}

func TestCase(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		if f.dialect == schema.MySQL && f.text("SELECT @@lower_case_table_names") != "0" {
			f.Skip("the server ignores case")
		}
		f.exec(pick(f,
			[]string{`ALTER TABLE QRTZ_LOCKS RENAME TO "QRTZ_LOCKS"`, `ALTER TABLE QRTZ_CALENDARS RENAME CALENDAR TO "CALENDAR"`},
			[]string{"RENAME TABLE QRTZ_LOCKS TO qrtz_locks, QRTZ_CALENDARS TO QRTZ_calendars"})...)
		f.passes(f.examine(), "table-missing")
		f.cures(doctor.Error, "table-case")
		f.options.Prefix = "qrtz_"
		if f.dialect == schema.Postgres {
			f.passes(f.examine(), "table-case", "no-tables")
		} else if fix := f.trips(f.examine(), "table-case", doctor.Error)[0].Fix; fix != prefixLine("QRTZ_") {
			f.Errorf("the fix for a prefix in the wrong case is %q", fix)
		}
	})
}

func TestDataSize(t *testing.T) {
	onEach(t, mysqls, func(f *fixture) {
		f.job("j", 0)
		f.trigger("t", "j", "WAITING", time.Hour)
		f.exec("UPDATE QRTZ_JOB_DETAILS SET JOB_DATA = REPEAT('x', 60000)", "UPDATE QRTZ_TRIGGERS SET JOB_DATA = REPEAT('x', 65535)")
		f.trips(f.examine(), "job-data-size", doctor.Warning)
		f.cures(doctor.Error, "job-data-size")
	})
}

func TestIndexes(t *testing.T) {
	for _, kind := range allKinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := emptyFixture(t, testdb.Get(t, kind))
			f.must(schema.Layout{Dialect: f.dialect, Prefix: schema.DefaultPrefix}.Apply(t.Context(), f.db, nil))
			// Its name is the acquire index's, and its columns are not.
			f.exec("CREATE INDEX IDX_QRTZ_T_NFT_ST ON QRTZ_TRIGGERS (SCHED_NAME, PRIORITY, NEXT_FIRE_TIME)")
			offered := f.trips(f.examine(), "index-acquire", doctor.Warning)[0].Index
			if offered.Table != schema.Triggers || !strings.EqualFold(offered.Prefix, "QRTZ_") || !slices.Equal(offered.Columns, acquireColumns) {
				t.Errorf("the index as data is %+v", offered)
			}
			f.cures(doctor.Warning, "index-acquire", "index-missing")

			f.exec("CREATE INDEX "+pick(f, `"a ""twin"`, "`a ``twin`")+" ON QRTZ_TRIGGERS (SCHED_NAME, TRIGGER_STATE, NEXT_FIRE_TIME)",
				"CREATE INDEX shorter ON QRTZ_TRIGGERS (SCHED_NAME, TRIGGER_STATE)")
			f.cures(doctor.Warning, "index-redundant")
			f.passes(f.examine(), "index-acquire", "index-missing")
		})
	}
}

func TestUnusableIndex(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		const name = "IDX_QRTZ_T_ST_NFT_PRIORITY"
		switch {
		case f.dialect == schema.Postgres:
			f.exec("UPDATE pg_index SET indisvalid = false WHERE indexrelid = '" + name + "'::regclass")
		case strings.Contains(f.text("SELECT VERSION()"), "MariaDB"):
			f.exec("ALTER TABLE QRTZ_TRIGGERS ALTER INDEX " + name + " IGNORED")
		default:
			f.exec("ALTER TABLE QRTZ_TRIGGERS ALTER INDEX " + name + " INVISIBLE")
		}
		f.trips(f.examine(), "index-acquire", doctor.Warning)
		f.cures(doctor.Warning, "index-invalid")
		f.passes(f.examine(), "index-acquire")
	})
}

func TestPlans(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.job("j", 0)
		f.crowd("$NOW + 3600000 + n * 1000")
		f.leftovers()
		f.exec(pick(f, "ANALYZE", "ANALYZE TABLE QRTZ_TRIGGERS, QRTZ_FIRED_TRIGGERS"))
		if f.dialect == schema.Postgres {
			if offered := f.trips(f.examine(), "index-numeric", doctor.Warning)[0].Index; !slices.Equal(offered.Numeric, []string{"NEXT_FIRE_TIME"}) {
				f.Errorf("the index as data is %+v", offered)
			}
			f.node("go:1", 0, time.Hour)
			f.passes(f.examine(), "index-numeric")
			f.exec("DELETE FROM QRTZ_SCHEDULER_STATE")
			f.cures(doctor.Warning, "index-numeric")
		}
		if findings := of(f.examine(), "query-plan"); len(findings) != 1 || !strings.Contains(findings[0].Message, "recovery") {
			f.Errorf("only the recovery query lacks an index, but the findings are %+v", findings)
		}
		f.cures(doctor.Warning, "query-plan")
	})
}

func TestStaleStatistics(t *testing.T) {
	onEach(t, []string{"postgres"}, func(f *fixture) {
		f.job("j", 0)
		f.exec("ALTER TABLE QRTZ_TRIGGERS SET (autovacuum_enabled = off)", "CREATE INDEX ON QRTZ_TRIGGERS (SCHED_NAME, TRIGGER_STATE, "+numericTime+")")
		f.crowd("$NOW - 3600000")
		f.exec("ANALYZE", "UPDATE QRTZ_TRIGGERS SET NEXT_FIRE_TIME = $NOW + 3600000")
		f.cures(doctor.Warning, "query-plan")
		f.cures(doctor.Warning, "dead-rows")
	})
}

func TestQuartzScripts(t *testing.T) {
	for _, kind := range servers {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			f := emptyFixture(t, testdb.Get(t, kind))
			testdb.ApplyQuartzScript(t, f.url)
			report := f.examine()
			f.passes(report, "index-acquire", "index-missing", "foreign-key")
			if at := slices.IndexFunc(report.Findings, func(finding doctor.Finding) bool { return finding.Severity == doctor.Error }); at >= 0 {
				t.Errorf("Quartz's own script has the error %+v", report.Findings[at])
			}
			if f.dialect == schema.MySQL {
				_, plain, _ := strings.Cut(testdb.QuartzScript(t, "tables_mysql.sql"), "DROP TABLE")
				f.apply(doctor.Finding{Fix: "DROP TABLE" + strings.ReplaceAll(plain, "\r", "")})
				f.cures(doctor.Warning, "index-acquire", "collation")
			}
		})
	}
}
