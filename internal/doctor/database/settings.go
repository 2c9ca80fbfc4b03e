package database

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// settings holds a server's parameters, with values in lower case. Each server has only some of those that the rules ask for.
type settings map[string]string

var settingQueries = map[schema.Dialect]string{
	// reset_val is the value before this session set its own limits. An account for reading is often read-only by
	// a setting of its own, which says nothing of the application's.
	schema.Postgres: `SELECT name, reset_val FROM pg_settings
			WHERE name <> 'default_transaction_read_only' OR source NOT IN ('user', 'database user', 'client')
		UNION ALL SELECT 'in_recovery', pg_is_in_recovery()::text
		UNION ALL SELECT 'database_connections', datconnlimit::text FROM pg_database WHERE datname = current_database()`,
	schema.MySQL:  "SHOW GLOBAL VARIABLES",
	schema.SQLite: "SELECT 'version', sqlite_version()",
}

func (e *exam) readSettings() (settings, error) {
	all := settings{}
	err := e.query(settingQueries[e.Dialect], func(r *survey.Row) {
		name := r.Text()
		all[name] = strings.ToLower(r.Text())
	})
	return all, err
}

func (s settings) number(name string) int64 {
	number, _ := strconv.ParseInt(s[name], 10, 64) // A parameter that the server lacks is 0.
	return number
}

func withSettings(check func(settings) []doctor.Finding) func(*exam) ([]doctor.Finding, error) {
	return func(e *exam) ([]doctor.Finding, error) {
		all, err := e.settings()
		if err != nil {
			return nil, err
		}
		return check(all), nil
	}
}

// setParameter is a line for the server's configuration, as managed servers refuse ALTER SYSTEM and SET GLOBAL.
func (d draft) setParameter(value string) doctor.Finding { return d.advise(d.Subject + " = " + value) }

func checkDurability(s settings) (findings []doctor.Finding) {
	const refire = "A crash can undo the latest commits, and their triggers then fire again."
	for _, p := range []struct {
		name, safe  string
		unsafe      bool
		severity    doctor.Severity
		consequence string
	}{
		{"fsync", "on", s["fsync"] == "off", doctor.Error, "A power cut can corrupt the whole database."},
		{"full_page_writes", "on", s["full_page_writes"] == "off", doctor.Warning, "A power cut can corrupt tables, unless the storage writes whole pages at once."},
		{"synchronous_commit", "on", s["synchronous_commit"] == "off", doctor.Warning, refire},
		{"innodb_flush_log_at_trx_commit", "1", slices.Contains([]string{"0", "2"}, s["innodb_flush_log_at_trx_commit"]), doctor.Warning, refire},
		{"sync_binlog", "1", s["log_bin"] == "on" && s["sync_binlog"] != "1", doctor.Warning, "After a power cut, replicas can lack commits, and a failover fires their triggers again."},
	} {
		if p.unsafe {
			findings = append(findings, say(p.severity, p.name, "It is %s. %s", s[p.name], p.consequence).setParameter(p.safe))
		}
	}
	return findings
}

func checkIsolation(s settings) []doctor.Finding {
	if name := "default_transaction_isolation"; s[name] != "" {
		// PostgreSQL treats read uncommitted as read committed.
		if strings.HasPrefix(s[name], "read ") {
			return nil
		}
		return one(warn(name, "It is %s, and Quartz keeps the default. A node that has waited for a lock then works on an old snapshot, and its transaction fails.",
			s[name]).setParameter("'read committed'"))
	}
	// The variable is tx_isolation on older servers, but the option has always had this name.
	const name, safe = "transaction_isolation", "READ-COMMITTED"
	switch cmp.Or(s[name], s["tx_isolation"]) {
	case "read-uncommitted":
		return one(fault(name, "It is READ-UNCOMMITTED, so a node can fire a trigger whose transaction is later rolled back.").setParameter(safe))
	case "serializable":
		return one(warn(name, "It is SERIALIZABLE, so every read locks rows, and nodes deadlock.").setParameter(safe))
	case "repeatable-read":
		return one(say(doctor.Info, name, "It is REPEATABLE-READ. Java counts misfires before it takes its lock, so it can handle one again that a peer has just handled. "+
			"The pool's isolation setting also cures that.").setParameter(safe))
	}
	return nil
}

func checkLockWait(s settings) (findings []doctor.Finding) {
	const shortest = 2 * time.Second
	for _, p := range []struct {
		name, safe string
		unit       time.Duration
	}{
		{"lock_timeout", "'30s'", time.Millisecond}, {"statement_timeout", "'60s'", time.Millisecond}, {"innodb_lock_wait_timeout", "50", time.Second},
	} {
		limit := time.Duration(s.number(p.name)) * p.unit
		if never := limit == 0 && p.unit == time.Millisecond; s[p.name] != "" && !never && limit < shortest {
			findings = append(findings, warn(p.name, "It is %s. Nodes queue for one lock, and after three waits that end so soon Quartz gives the fire up.", span(limit)).setParameter(p.safe))
		}
	}
	if s["lock_timeout"] == "0" && s["statement_timeout"] == "0" {
		findings = append(findings, say(doctor.Info, "lock_timeout", "It is off for this account. A node waits for TRIGGER_ACCESS without end, and logs nothing meanwhile.").setParameter("'30s'"))
	}
	return findings
}

func checkIdleTransactions(s settings) []doctor.Finding {
	const longest = 10 * time.Minute
	for name, unit := range map[string]time.Duration{
		"idle_in_transaction_session_timeout": time.Millisecond, "transaction_timeout": time.Millisecond, "tcp_keepalives_idle": time.Second,
		"idle_transaction_timeout": time.Second, "tcp_keepalive_time": time.Second, "wait_timeout": time.Second,
	} {
		if limit := time.Duration(s.number(name)) * unit; limit > 0 && limit <= longest {
			return nil
		}
	}
	var name, value string
	caution := "The fix also ends the idle transactions of other programs, and of a job that keeps one open."
	switch {
	case s["idle_in_transaction_session_timeout"] != "":
		name, value = "idle_in_transaction_session_timeout", "'60s'"
	case s["idle_transaction_timeout"] != "":
		name, value = "idle_transaction_timeout", "60"
	default:
		name, value = "wait_timeout", "600"
		caution = "The fix also closes idle connections, so first make every pool on this server retire or test its own sooner."
	}
	return one(warn(name, "Neither this limit nor TCP keepalive ends an idle transaction within %s. If a node vanishes while it holds TRIGGER_ACCESS, "+
		"the whole cluster stops until the server notices: by default after 2 hours. %s", span(longest), caution).setParameter(value))
}

func checkSQLMode(s settings) []doctor.Finding {
	if strings.Contains(s["sql_mode"], "strict_") {
		return nil
	}
	return one(warn("sql_mode", "It is not strict, so the server cuts a name or job data that is too long instead of refusing it, and Quartz cannot load the row again.").
		setParameter(strings.Trim(strings.ToUpper(s["sql_mode"])+",STRICT_TRANS_TABLES", ",")))
}

func checkReadOnly(s settings) []doctor.Finding {
	const consequence = "Quartz cannot fire here, and the rows may lag behind the writer's."
	if s["in_recovery"] == "true" {
		return one(fault("server", "The server is a replica. %s", consequence).advise("Point Quartz, and qbench doctor, at the primary."))
	}
	for _, name := range []string{"default_transaction_read_only", "innodb_read_only", "super_read_only", "read_only", "transaction_read_only", "tx_read_only"} {
		// PostgreSQL's transaction_read_only is this session's own.
		if own := name == "transaction_read_only" && s["in_recovery"] != ""; !own && s[name] != "" && s[name] != "off" {
			return one(fault(name, "It is %s. %s If this is a replica, use the writer instead.", s[name], consequence).setParameter("off"))
		}
	}
	return nil
}

func checkWriters(s settings) []doctor.Finding {
	const consequence = "A row lock holds on one server only, so nodes that write to different ones fire the same trigger, or fail at COMMIT."
	switch {
	case s["wsrep_on"] == "on" && s["wsrep_provider"] != "none":
		return one(warn("wsrep_on", "The server is part of a Galera cluster. %s", consequence).advise("Send all of Quartz's connections to one server at a time."))
	case s["group_replication_group_name"] != "" && s["group_replication_single_primary_mode"] == "off":
		return one(warn("group_replication_single_primary_mode", "It is off. %s", consequence).setParameter("on"))
	}
	return nil
}

func checkPacketSize(e *exam) ([]doctor.Finding, error) {
	all, err := e.settings()
	if err != nil {
		return nil, err
	}
	var largest int64
	for _, set := range e.sets {
		sizes, failure := set.dataSizes()
		largest, err = max(largest, sizes[schema.JobDetails], sizes[schema.Triggers]), cmp.Or(err, failure)
	}
	return judgePacketSize(all, largest), err
}

func judgePacketSize(s settings, largest int64) []doctor.Finding {
	const name, mebibyte = "max_allowed_packet", 1 << 20
	// Escaping can double a blob.
	need := max(2*largest+mebibyte/2, mebibyte)
	if s.number(name) >= need {
		return nil
	}
	return one(warn(name, "It is %d bytes, and the longest job data has %d, which a driver can double. A statement that is too long ends the connection.", s.number(name), largest).
		setParameter(strconv.FormatInt(max(2*need/mebibyte, 16), 10) + "M"))
}

// connectionLimit returns how many connections an application can have, and the parameter that says so.
func (s settings) connectionLimit() (limit int64, name string) {
	limit, name = s.number("max_connections")-s.number("superuser_reserved_connections")-s.number("reserved_connections"), "max_connections"
	for _, other := range []string{"max_user_connections", "database_connections"} {
		if lower := s.number(other); lower > 0 && lower < limit {
			limit, name = lower, other
		}
	}
	return limit, name
}

func checkConnections(e *exam) ([]doctor.Finding, error) {
	all, err := e.settings()
	if err != nil {
		return nil, err
	}
	var seen int
	for _, set := range e.sets {
		nodes, _ := set.nodes() // The rules for nodes report the error.
		seen += len(slices.DeleteFunc(slices.Clone(nodes), (*node).dead))
	}
	return judgeConnections(all, e.Options, seen), nil
}

func judgeConnections(s settings, given Options, seen int) []doctor.Finding {
	const defaultPool = 10
	nodes, pool := int64(cmp.Or(given.Nodes, seen)), int64(cmp.Or(given.Pool, defaultPool))
	limit, name := s.connectionLimit()
	// A rolling deployment runs one node more for a while.
	if nodes == 0 || (nodes+1)*pool <= limit {
		return nil
	}
	consequence := "No room is left for another node during a deployment."
	if nodes*pool > limit {
		consequence = "A node that gets no connection cannot check in, and its peers run its jobs again."
	}
	if given.Pool == 0 {
		consequence += " The pool size is Quartz's default, as none was given."
	}
	crowded := say(errorIf(nodes*pool > limit && given.Pool > 0), name, "%s with %d connections each can open %d, and the server allows %d. %s",
		english.Count(nodes, "node"), pool, nodes*pool, limit, consequence)
	enough := strconv.FormatInt((nodes+2)*pool+10, 10)
	if name == "database_connections" {
		crowded.Subject = "CONNECTION LIMIT"
		return one(crowded.advise("Raise the database's CONNECTION LIMIT to " + enough + "."))
	}
	return one(crowded.setParameter(enough))
}
