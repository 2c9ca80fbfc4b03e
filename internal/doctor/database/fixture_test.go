package database

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/schema"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// awkward is the scheduler's name in every test, so that each repair shows that names stay text.
const awkward = "it's \\'; DROP TABLE x; --\n%s é"

var testLimits = func() limits {
	l := defaultLimits
	l.settle, l.lockHeld, l.checkIn, l.largeTable = time.Millisecond, time.Millisecond, 5*time.Second, 1000
	return l
}()

type fixture struct {
	*testing.T
	url dburl.URL
	db  *sql.DB
	// conn keeps the statements of a repair in one session.
	conn    *sql.Conn
	dialect schema.Dialect
	options Options
	limits  limits
	now     int64
}

func emptyFixture(t *testing.T, url dburl.URL) *fixture {
	db, err := url.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &fixture{T: t, url: url, db: db, conn: conn, dialect: url.Dialect(), limits: testLimits, now: time.Now().UnixMilli()}
}

func newFixture(t *testing.T, url dburl.URL) *fixture {
	f := emptyFixture(t, url)
	f.must(schema.Layout{Dialect: f.dialect, Prefix: schema.DefaultPrefix}.Apply(t.Context(), f.db, schema.Tuned.Indexes()))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) expand(statement string) string {
	return strings.NewReplacer("$S", survey.Literal(f.dialect, awkward), "$NOW", fmt.Sprint(f.now)).Replace(statement)
}

// exec runs statements, in which $S is the scheduler and $NOW the time.
func (f *fixture) exec(statements ...string) {
	f.Helper()
	for _, statement := range statements {
		if _, err := f.conn.ExecContext(f.Context(), f.expand(statement)); err != nil {
			f.Fatalf("%s: %v", statement, err)
		}
	}
}

func (f *fixture) text(query string) (text string) {
	f.Helper()
	f.must(f.conn.QueryRowContext(f.Context(), f.expand(query)).Scan(&text))
	return text
}

func (f *fixture) expect(query, want string) {
	f.Helper()
	if got := f.text(query); got != want {
		f.Errorf("%s = %q, want %q", query, got, want)
	}
}

func (f *fixture) expectState(trigger, want string) {
	f.Helper()
	f.expect("SELECT TRIGGER_STATE FROM QRTZ_TRIGGERS WHERE TRIGGER_NAME = '"+trigger+"'", want)
}

// job adds a job of group g.
func (f *fixture) job(name string, nonconcurrent int) {
	f.Helper()
	f.exec(fmt.Sprintf("INSERT INTO QRTZ_JOB_DETAILS (SCHED_NAME, JOB_NAME, JOB_GROUP, JOB_CLASS_NAME, IS_DURABLE, IS_NONCONCURRENT, IS_UPDATE_DATA, REQUESTS_RECOVERY) "+
		"VALUES ($S, '%s', 'g', 'Job', '1', '%d', '0', '0')", name, nonconcurrent))
}

const triggerColumns = "INSERT INTO QRTZ_TRIGGERS (SCHED_NAME, TRIGGER_NAME, TRIGGER_GROUP, JOB_NAME, JOB_GROUP, NEXT_FIRE_TIME, PREV_FIRE_TIME, PRIORITY, TRIGGER_STATE, TRIGGER_TYPE, START_TIME, END_TIME, MISFIRE_INSTR) "

// bare adds a trigger without its subtype row.
func (f *fixture) bare(name, job, state, kind string, due time.Duration) {
	f.Helper()
	f.exec(fmt.Sprintf(triggerColumns+"VALUES ($S, '%s', 'g', '%s', 'g', %[3]d, -1, 5, '%s', '%s', %[3]d, 0, 0)", name, job, f.now+due.Milliseconds(), state, kind))
}

func (f *fixture) trigger(name, job, state string, due time.Duration) {
	f.Helper()
	f.bare(name, job, state, "SIMPLE", due)
	f.exec("INSERT INTO QRTZ_SIMPLE_TRIGGERS VALUES ($S, '" + name + "', 'g', -1, 3600000, 0)")
}

func (f *fixture) cron(name, expression, zone string) {
	f.Helper()
	f.bare(name, "j", "WAITING", "CRON", time.Minute)
	f.exec(fmt.Sprintf("INSERT INTO QRTZ_CRON_TRIGGERS VALUES ($S, '%s', 'g', '%s', '%s')", name, expression, zone))
}

const firedColumns = "INSERT INTO QRTZ_FIRED_TRIGGERS (SCHED_NAME, ENTRY_ID, TRIGGER_NAME, TRIGGER_GROUP, INSTANCE_NAME, FIRED_TIME, SCHED_TIME, PRIORITY, STATE, JOB_NAME, JOB_GROUP, IS_NONCONCURRENT, REQUESTS_RECOVERY) "

// fired adds a fired row: a run of a non-concurrent job, or without a job only an acquisition.
func (f *fixture) fired(trigger, job, instance string, age time.Duration) {
	f.Helper()
	rest := "'EXECUTING', '" + job + "', 'g', '1', '0'"
	if job == "" {
		rest = "'ACQUIRED', NULL, NULL, '0', '0'"
	}
	f.exec(fmt.Sprintf(firedColumns+"VALUES ($S, '%[1]s%[2]s', '%[1]s', 'g', '%[2]s', %[3]d, %[3]d, 5, %s)", trigger, instance, f.now-age.Milliseconds(), rest))
}

func (f *fixture) node(id string, age, interval time.Duration) {
	f.Helper()
	f.exec(fmt.Sprintf("INSERT INTO QRTZ_SCHEDULER_STATE VALUES ($S, '%s', %d, %d)", id, time.Now().Add(-age).UnixMilli(), interval.Milliseconds()))
}

// thousands is a FROM item whose column n counts from 0 to 1999.
const thousands = "(WITH RECURSIVE d(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 49) SELECT a.n * 50 + b.n AS n FROM d a, d b WHERE a.n < 40) numbers"

// crowd adds 2,000 one-shot triggers of job j. In the SQL for their time, n is their number.
func (f *fixture) crowd(due string) {
	f.Helper()
	f.exec(triggerColumns+"SELECT $S, CONCAT('c', n), 'g', 'j', 'g', "+due+", -1, 5, 'WAITING', 'SIMPLE', $NOW, 0, 0 FROM "+thousands,
		"INSERT INTO QRTZ_SIMPLE_TRIGGERS SELECT $S, CONCAT('c', n), 'g', 0, 0, 0 FROM "+thousands)
}

// leftovers adds 2,000 old fired rows of many instances that are gone.
func (f *fixture) leftovers() {
	f.Helper()
	f.exec(firedColumns + "SELECT $S, CONCAT('e', n), 't', 'g', CONCAT('gone', n % 100), $NOW - 600000, $NOW - 600000, 5, 'EXECUTING', 'old', 'g', '0', '0' FROM " + thousands)
}

func (f *fixture) examine() doctor.Report {
	f.Helper()
	report, err := examine(f.Context(), f.url, f.options, f.limits)
	f.must(err)
	return report
}

func of(report doctor.Report, rule string) []doctor.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(finding doctor.Finding) bool { return finding.Rule != rule })
}

// trips returns a rule's findings, of which there must be some with that severity.
func (f *fixture) trips(report doctor.Report, rule string, severity doctor.Severity) []doctor.Finding {
	f.Helper()
	findings := of(report, rule)
	if !slices.ContainsFunc(findings, func(finding doctor.Finding) bool { return finding.Severity == severity }) {
		f.Fatalf("no %s from %s: %+v, unchecked %+v", severity, rule, findings, report.Unchecked)
	}
	for _, finding := range findings {
		if f.Logf("%s %s: %s\n%s", rule, finding.Subject, finding.Message, finding.Fix); strings.Contains(finding.Message+finding.Fix, "%!") {
			f.Error("the text is garbled")
		}
	}
	return findings
}

// passes fails if a rule reports anything, or was not decided.
func (f *fixture) passes(report doctor.Report, rules ...string) {
	f.Helper()
	for _, rule := range rules {
		if findings := of(report, rule); len(findings) > 0 {
			f.Errorf("%s reports %+v", rule, findings)
		}
		if at := slices.IndexFunc(report.Unchecked, func(u doctor.Unchecked) bool { return u.Rule == rule }); at >= 0 {
			f.Errorf("unchecked: %+v", report.Unchecked[at])
		}
	}
}

var statementEnd = regexp.MustCompile(`;(\n|$)`)

func (f *fixture) apply(findings ...doctor.Finding) {
	f.Helper()
	for _, finding := range findings {
		for _, statement := range statementEnd.Split(finding.Fix, -1) {
			if strings.TrimSpace(statement) == "" {
				continue
			}
			if _, err := f.conn.ExecContext(f.Context(), statement); err != nil {
				f.Fatalf("the fix of %s: %s: %v", finding.Rule, statement, err)
			}
		}
	}
}

// runsScript applies the fixes as --fix-sql orders them.
func (f *fixture) runsScript() {
	f.Helper()
	var script strings.Builder
	f.must(reports.WriteFixes(&script, doctor.Combine(nil, f.examine())))
	f.apply(doctor.Finding{Rule: "the script", Fix: comments.ReplaceAllString(script.String(), "")})
}

var comments = regexp.MustCompile(`(?m)^--.*`)

// cures sees each rule trip, applies its printed SQL, and sees them all pass.
func (f *fixture) cures(severity doctor.Severity, rules ...string) {
	f.Helper()
	report := f.examine()
	for _, rule := range rules {
		findings := f.trips(report, rule, severity)
		if slices.ContainsFunc(findings, func(finding doctor.Finding) bool { return !finding.FixIsSQL }) {
			f.Fatalf("%s has a fix that is no SQL", rule)
		}
		f.apply(findings...)
	}
	f.passes(f.examine(), rules...)
}

// pick returns what is meant for the fixture's server.
func pick[T any](f *fixture, postgres, mysql T) T {
	if f.dialect == schema.Postgres {
		return postgres
	}
	return mysql
}

// onEach runs a test on fresh tables on each kind of server, side by side.
func onEach(t *testing.T, kinds []string, run func(f *fixture)) {
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			run(newFixture(t, testdb.Get(t, kind)))
		})
	}
}

var (
	mysqls   = []string{"mysql", "mariadb"}
	servers  = []string{"postgres", "mysql", "mariadb"}
	allKinds = []string{"postgres", "mysql", "mariadb", "sqlite"}
)
