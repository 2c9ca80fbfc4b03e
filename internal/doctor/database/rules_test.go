package database

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/doctor"
)

func parseSettings(text string) settings {
	s := settings{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		s[name] = value
	}
	return s
}

func TestSettings(t *testing.T) {
	packets := func(s settings) []doctor.Finding { return judgePacketSize(s, 3<<20) }
	connections := func(given Options, seen int) func(settings) []doctor.Finding {
		return func(s settings) []doctor.Finding { return judgeConnections(s, given, seen) }
	}
	for _, c := range []struct {
		check     func(settings) []doctor.Finding
		bad, good string
		severity  doctor.Severity
		fix       string
	}{
		{checkDurability, "fsync=off", "fsync=on", doctor.Error, "fsync = on"},
		{checkDurability, "synchronous_commit=off", "synchronous_commit=local", doctor.Warning, "synchronous_commit = on"},
		{checkDurability, "full_page_writes=off", "full_page_writes=on", doctor.Warning, "full_page_writes = on"},
		{checkDurability, "innodb_flush_log_at_trx_commit=2", "innodb_flush_log_at_trx_commit=1", doctor.Warning, "innodb_flush_log_at_trx_commit = 1"},
		{checkDurability, "log_bin=on;sync_binlog=0", "log_bin=off;sync_binlog=0", doctor.Warning, "sync_binlog = 1"},
		{checkIsolation, "default_transaction_isolation=serializable", "default_transaction_isolation=read committed", doctor.Warning, "default_transaction_isolation = 'read committed'"},
		{checkIsolation, "tx_isolation=read-uncommitted", "tx_isolation=read-committed", doctor.Error, "transaction_isolation = READ-COMMITTED"},
		{checkIsolation, "transaction_isolation=repeatable-read", "transaction_isolation=read-committed", doctor.Info, "transaction_isolation = READ-COMMITTED"},
		{checkLockWait, "lock_timeout=100;statement_timeout=0", "lock_timeout=30000;statement_timeout=0", doctor.Warning, "lock_timeout = '30s'"},
		{checkLockWait, "lock_timeout=0;statement_timeout=0", "lock_timeout=0;statement_timeout=60000", doctor.Info, "lock_timeout = '30s'"},
		{checkLockWait, "innodb_lock_wait_timeout=1", "innodb_lock_wait_timeout=50", doctor.Warning, "innodb_lock_wait_timeout = 50"},
		{checkIdleTransactions, "idle_in_transaction_session_timeout=0", "idle_in_transaction_session_timeout=0;tcp_keepalives_idle=60", doctor.Warning, "idle_in_transaction_session_timeout = '60s'"},
		{checkIdleTransactions, "wait_timeout=28800", "wait_timeout=600", doctor.Warning, "wait_timeout = 600"},
		{checkIdleTransactions, "wait_timeout=28800;idle_transaction_timeout=0", "wait_timeout=28800;idle_transaction_timeout=60", doctor.Warning, "idle_transaction_timeout = 60"},
		{checkSQLMode, "sql_mode=no_zero_date", "sql_mode=strict_all_tables", doctor.Warning, "sql_mode = NO_ZERO_DATE,STRICT_TRANS_TABLES"},
		{checkReadOnly, "read_only=on", "read_only=off", doctor.Error, "read_only = off"},
		{checkReadOnly, "in_recovery=true", "in_recovery=false;transaction_read_only=on", doctor.Error, "Point Quartz, and qbench doctor, at the primary."},
		{checkWriters, "wsrep_on=on", "wsrep_on=off", doctor.Warning, "Send all of Quartz's connections to one server at a time."},
		{checkWriters, "group_replication_group_name=g;group_replication_single_primary_mode=off", "group_replication_group_name=g;group_replication_single_primary_mode=on", doctor.Warning, "group_replication_single_primary_mode = on"},
		{packets, "max_allowed_packet=4194304", "max_allowed_packet=16777216", doctor.Warning, "max_allowed_packet = 16M"},
		{connections(Options{Nodes: 10, Pool: 10}, 0), "max_connections=100;superuser_reserved_connections=3", "max_connections=130", doctor.Error, "max_connections = 130"},
		{connections(Options{}, 3), "max_connections=100;max_user_connections=20", "max_connections=100;max_user_connections=0", doctor.Warning, "max_user_connections = 60"},
	} {
		if got := c.check(parseSettings(c.bad)); len(got) != 1 || got[0].Severity != c.severity || got[0].Fix != c.fix {
			t.Errorf("%s gives %+v", c.bad, got)
		}
		if got := c.check(parseSettings(c.good)); len(got) > 0 {
			t.Errorf("%s gives %+v", c.good, got)
		}
	}
}

// The table above takes the parameters' names on trust. These are the ones that a database can have to itself.
func TestRealSettings(t *testing.T) {
	onEach(t, []string{"postgres"}, func(f *fixture) {
		alter := "ALTER DATABASE " + f.url.Database() + " SET "
		f.exec(alter+"synchronous_commit = off", alter+"lock_timeout = 100", alter+"default_transaction_isolation = serializable",
			alter+"idle_in_transaction_session_timeout = '1min'", alter+"default_transaction_read_only = on")
		f.options = Options{Nodes: 1000, Pool: 10}
		report := f.examine()
		for _, rule := range []string{"durability", "lock-wait-limit", "isolation"} {
			f.trips(report, rule, doctor.Warning)
		}
		f.trips(report, "read-only", doctor.Error)
		f.trips(report, "connection-limit", doctor.Error)
		f.passes(report, "idle-transaction-limit")
	})
	onEach(t, mysqls, func(f *fixture) {
		f.limits.deadRows = 0
		report := f.examine()
		f.trips(report, "isolation", doctor.Info)
		f.trips(report, "idle-transaction-limit", doctor.Warning)
		f.trips(report, "dead-rows", doctor.Warning)
	})
}

func TestSkippedFire(t *testing.T) {
	winter, summer := time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(2027, 7, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		now                    time.Time
		expression, zone, want string
	}{
		{winter, "0 30 2 * * ?", "Europe/Berlin", "2027-03-28T01:30:00Z"},
		{winter, "0 30 2 * * ?", "America/New_York", "2027-03-14T07:30:00Z"},
		{winter, "0 30 2 ? * MON", "Europe/Berlin", ""},
		{winter, "0 30 3 * * ?", "Europe/Berlin", ""},
		{winter, "0 * * * * ?", "Europe/Berlin", ""},
		{winter, "0 30 2 * * ?", "UTC", ""},
		{winter, "0 30 2 * * ?", "Asia/Tokyo", ""},
		{winter, "0 * * * * ?", "Australia/Sydney", "2027-04-03T15:00:00Z"},
		{summer, "0 30 2 * * ?", "Europe/Berlin", ""},
		{summer, "0 * * * * ?", "Europe/Berlin", "2027-10-31T00:00:00Z"},
	} {
		var got string
		if at := skippedFire(schedule.MustParseCron(c.expression, c.zone), c.now); !at.IsZero() {
			got = at.UTC().Format(time.RFC3339)
		}
		if got != c.want {
			t.Errorf("%s in %s from %s: skipped %q, want %q", c.expression, c.zone, c.now.Month(), got, c.want)
		}
	}
}

func TestSampleKeepsTheFirstNames(t *testing.T) {
	var s sample
	for name := range strings.SplitSeq("gcabfedh", "") {
		s.add(name)
	}
	if got := s.String(); got != "a, b, c, d, e and 3 more" {
		t.Error(got)
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/doctor-database.md")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(page), "\n")
	for _, rule := range Rules() {
		start := "| `" + rule.ID + "` | " + string(rule.Worst) + " |"
		if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) }) {
			t.Errorf("no row begins with %s", start)
		}
	}
}
