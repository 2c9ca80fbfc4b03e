package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/doctor/prove"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
)

// shopFile lacks only a connection pool that is large enough.
const shopFile = `spring:
  datasource:
    url: jdbc:postgresql://app:hunter2@db.invalid/shop
  quartz:
    job-store-type: jdbc
    properties.org.quartz:
      scheduler.instanceId: ${NODE_ID}
      jobStore:
        driverDelegateClass: org.quartz.impl.jdbcjobstore.PostgreSQLDelegate
        isClustered: true
        acquireTriggersWithinLock: true
---
spring.config.activate.on-profile: fresh
spring.quartz.jdbc.initialize-schema: always
`

func TestDoctorExitCodes(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("shop.yml", shopFile)
	s.write("shop.env", "NODE_ID=AUTO\n")
	s.write("empty.properties", "")
	s.write("lock.yml", "spring.quartz.properties.org.quartz.jobStore.acquireTriggersWithinLock: ${LOCK}\n")
	s.env = []string{"QBENCH_DB=postgres"}
	const whole = "--config shop.yml --env-file shop.env"
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{whole, exitPass, "0 errors, 1 warning."},
		{whole + " --fail-on warning", exitViolation, "[config-pool-size]"},
		{whole + " --fail-on warning --ignore config-pool-size --json", exitPass, `"findings": [],`},
		{whole + " --config lock.yml", exitPass, "No database was examined"},
		{whole + " --config lock.yml --fail-on warning --ignore config-pool-size", exitInconclusive, "2 unchecked"},
		{whole + " --profile fresh --format prometheus", exitViolation, `qbench_doctor_findings{severity="error"} 1`},
		{"--config shop.yml", exitInconclusive, "1 could be an error"},
		{"--config shop.yml --profile fresh", exitViolation, "At shop.yml:14"},
		{whole + " --ignore config-pool-sise", exitBadInput, `did you mean "config-pool-size"?`},
		{whole + " --prove", exitBadInput, "need --db"},
		{whole + " --db sqlite:none --fix-sql shop.yml", exitBadInput, "also read"},
		{"--config empty.properties", exitBadInput, "no org.quartz.*"},
	} {
		said := s.run(c.code, append([]string{"doctor"}, strings.Fields(c.args)...)...).said()
		if s.wantIn(said, c.says); strings.Contains(said, "hunter2") {
			t.Errorf("%s shows the password", c.args)
		}
	}
}

func TestDoctorTakesTheDatabaseFromTheVariable(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("shop.yml", shopFile)
	s.write("prefix.yml", "spring.quartz.properties.org.quartz.jobStore.tablePrefix: SHOP_\n")
	s.write("empty.db", "")
	s.env = []string{"QBENCH_DB=sqlite:" + s.path("empty.db")}
	s.wantIn(s.run(exitViolation, "doctor", "--config", "shop.yml", "--config", "prefix.yml").said(), "SHOP_* [no-tables]")
	s.wantIn(s.run(exitBadInput, "doctor", "--config", "shop.yml", "--db", "").said(), "needs --db URL")
}

func TestDoctorProvesOnCopies(t *testing.T) {
	t.Parallel()
	testdb.NeedQuartz(t)
	url := testdb.Get(t, server.Postgres)
	testdb.ApplyQuartzScript(t, url)
	db, err := url.Open()
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "DROP INDEX idx_qrtz_t_nft_st, idx_qrtz_t_next_fire_time")
	must(t, err)
	relations := func() (names string) {
		must(t, db.QueryRowContext(t.Context(), `SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class
			WHERE relnamespace = current_schema()::regnamespace`).Scan(&names))
		return names
	}
	before := relations()

	s := newSandbox(t)
	s.env = []string{"QBENCH_DB=" + url.Reveal()}
	var report struct {
		doctor.Report
		Proof prove.Proof
	}
	q := s.run(exitPass, "doctor", "--prove", "--triggers", "100", "--duration", "2s", "--json", "--fix-sql", "fixes.sql")
	must(t, json.Unmarshal([]byte(q.stdout()), &report))
	if !report.Proof.Conclusive() {
		t.Errorf("the proof is %+v", report.Proof)
	}
	s.wantIn(s.read("fixes.sql"), "CREATE INDEX CONCURRENTLY")
	s.wantIn(s.read(report.Proof.Report), "side by side")
	for i, run := range s.summary(s.read("qbench-out/summary.json")).Runs {
		if fixed := slices.ContainsFunc(run.Environment.Indexes, func(ix string) bool { return strings.Contains(ix, "numeric") }); fixed != (i == 1) {
			t.Errorf("run %d had the indexes %q", i+1, run.Environment.Indexes)
		}
	}
	if after := relations(); after != before {
		t.Errorf("the database had %s, and has %s", before, after)
	}
}
