package database

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/survey"
	"github.com/qbench/qbench/schema"
)

// transaction is one that another session has open.
type transaction struct {
	// session is its process or thread, and mark tells it from the session's later ones.
	session    int64
	mark, user string
	// age is 0 where the account may not see it.
	age time.Duration
}

const (
	postgresTransaction = `a.pid, COALESCE(a.backend_xid::text, extract(epoch FROM a.xact_start)::text), concat_ws('@', a.usename, host(a.client_addr)),
		extract(epoch FROM clock_timestamp() - a.xact_start)::bigint`
	// InnoDB gives the start in the server's own zone, whatever the session's.
	mysqlTransaction = `x.trx_mysql_thread_id, CONCAT(x.trx_id, ' ', x.trx_started), CONCAT(p.USER, '@', p.HOST),
		TIMESTAMPDIFF(SECOND, x.trx_started, CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', 'SYSTEM'))`
	mysqlTransactions = ` FROM information_schema.INNODB_TRX x JOIN information_schema.PROCESSLIST p ON p.ID = x.trx_mysql_thread_id`
	processPrivilege  = "the PROCESS privilege"
)

func readTransaction(r *survey.Row) transaction {
	return transaction{r.Int(), r.Text(), r.Text(), time.Duration(r.Int()) * time.Second}
}

func (t transaction) String() string { return fmt.Sprintf("session %d of %s", t.session, t.user) }

// end returns statements that end a session only if it is still in that transaction.
func (e *exam) end(t transaction) []string {
	if e.Dialect == schema.Postgres {
		return []string{fmt.Sprintf("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %d AND %s IN (backend_xid::text, extract(epoch FROM xact_start)::text)",
			t.session, e.literal(t.mark))}
	}
	return []string{
		fmt.Sprintf("SET @qbench_end = (SELECT IF(COUNT(*), 'KILL %[1]d', 'DO 0') FROM information_schema.INNODB_TRX WHERE trx_mysql_thread_id = %[1]d AND CONCAT(trx_id, ' ', trx_started) = %s)",
			t.session, e.literal(t.mark)),
		"PREPARE qbench_end FROM @qbench_end", "EXECUTE qbench_end",
	}
}

func checkOldSnapshots(e *exam) (findings []doctor.Finding, err error) {
	// At READ COMMITTED, InnoDB keeps no snapshot between statements.
	query := "SELECT " + mysqlTransaction + mysqlTransactions + " WHERE x.trx_isolation_level LIKE 'REP%' OR x.trx_isolation_level LIKE 'SER%' OR x.trx_rows_modified > 0"
	if e.Dialect == schema.Postgres {
		query = "SELECT " + postgresTransaction + ` FROM pg_stat_activity a WHERE a.datname = current_database() AND a.backend_type = 'client backend'
			AND (a.backend_xmin IS NOT NULL OR a.backend_xid IS NOT NULL)`
	}
	err = e.query(query, func(r *survey.Row) {
		if t := readTransaction(r); t.age >= e.limits.oldSnapshot {
			// It may be a backup, so this is no statement for a script to run unread.
			findings = append(findings, warn(t.String(), "Its transaction has been open for %s. The server keeps every row version since, so each fire makes the search for due triggers slower. "+
				"End it if nobody needs it.", span(t.age)).advise(script(e.end(t))))
		}
	})
	if err != nil || e.Dialect == schema.MySQL {
		return findings, needs(processPrivilege, err)
	}
	hidden, err := e.count("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usesysid IS NOT NULL AND backend_type IS NULL AND COALESCE(backend_xmin, backend_xid) IS NOT NULL")
	if hidden > 0 {
		err = needsGrant{errors.New("the age of other accounts' transactions is hidden"), "the role pg_read_all_stats"}
	}
	return findings, err
}

func checkDeadRows(s *tableSet) (findings []doctor.Finding, err error) {
	if s.Dialect == schema.MySQL {
		if s != s.sets[0] {
			return nil, nil // The list belongs to the server.
		}
		length, err := s.count("SELECT `COUNT` FROM information_schema.INNODB_METRICS WHERE NAME = 'trx_rseg_history_len'")
		if err != nil || length < s.limits.deadRows {
			return nil, needs(processPrivilege, err)
		}
		return one(warn("server", "InnoDB has yet to purge the old rows of %d transactions, and the search for due triggers steps over them.", length).
			advise("End old transactions. If there are none, raise innodb_purge_threads.")), nil
	}
	for _, table := range []schema.Table{schema.Triggers, schema.FiredTriggers} {
		query := fmt.Sprintf(`SELECT t.n_dead_tup, t.n_live_tup, current_setting('autovacuum')::bool,
				COALESCE((SELECT option_value::bool FROM pg_options_to_table(c.reloptions) WHERE option_name = 'autovacuum_enabled'), true),
				GREATEST(t.last_vacuum, t.last_autovacuum) > now() - interval '10 minutes'
			FROM pg_stat_all_tables t JOIN pg_class c ON c.oid = t.relid WHERE t.schemaname = %s AND t.relname = %s`, s.literal(s.Schema), s.literal(s.Names[table]))
		err := s.query(query, func(r *survey.Row) {
			dead, live, serverVacuums, tableVacuums, vacuumed := r.Int(), r.Int(), r.Bool(), r.Bool(), r.Bool()
			rows := english.Sprintf("The table has %d dead rows beside %d live ones, and each fire leaves more for queries to step over.", dead, live)
			switch {
			case !serverVacuums:
				findings = append(findings, warn(s.name(table), "Autovacuum is off on the server. %s", rows).advise("autovacuum = on"))
			case !tableVacuums:
				findings = append(findings, warn(s.name(table), "Autovacuum is off for the table. %s", rows).repair(s.alter(table, "RESET (autovacuum_enabled)"), "VACUUM (ANALYZE) "+s.SQL(table)))
			case dead >= s.limits.deadRows && dead > live && !vacuumed:
				// A busy cluster always has many between two runs of autovacuum.
				findings = append(findings, warn(s.name(table), "No vacuum has finished for 10 minutes. %s", rows).repair("VACUUM (ANALYZE) "+s.SQL(table)))
			}
		})
		if err != nil {
			return findings, err
		}
	}
	return findings, nil
}

// holder is a transaction that holds TRIGGER_ACCESS, or if not certain, one that holds some row lock.
type holder struct {
	transaction
	certain bool
}

// readHolders asks who has the lock without trying to take it.
func (s *tableSet) readHolders() (holders []holder, err error) {
	// A locked row bears its locker's transaction id.
	query := "SELECT " + postgresTransaction + ", true FROM " + s.SQL(schema.Locks) + ` k
		JOIN pg_locks l ON l.transactionid = k.xmax AND l.granted AND l.mode = 'ExclusiveLock' JOIN pg_stat_activity a ON a.pid = l.pid WHERE k.LOCK_NAME = 'TRIGGER_ACCESS'`
	grant := "SELECT on Quartz's tables"
	switch {
	case s.MariaDB:
		// MariaDB lists a lock only while someone waits for it.
		held := fmt.Sprintf("x.trx_id IN (SELECT lock_trx_id FROM information_schema.INNODB_LOCKS WHERE lock_table = %s AND lock_data LIKE '%%TRIGGER_ACCESS%%')", s.literal(s.SQL(schema.Locks)))
		query = fmt.Sprintf("SELECT %s, %s%s WHERE x.trx_requested_lock_id IS NULL AND x.trx_rows_locked > 0 AND (p.DB = %s OR %[2]s)", mysqlTransaction, held, mysqlTransactions, s.literal(s.Schema))
		grant = processPrivilege
	case s.Dialect == schema.MySQL:
		query = fmt.Sprintf(`SELECT %s, 1%s WHERE x.trx_id IN (SELECT ENGINE_TRANSACTION_ID FROM performance_schema.data_locks
			WHERE OBJECT_SCHEMA = %s AND OBJECT_NAME = %s AND LOCK_STATUS = 'GRANTED' AND LOCK_DATA LIKE '%%TRIGGER_ACCESS%%')`,
			mysqlTransaction, mysqlTransactions, s.literal(s.Schema), s.literal(s.Names[schema.Locks]))
		grant = processPrivilege + " and SELECT on performance_schema.data_locks"
	}
	err = s.query(query, func(r *survey.Row) { holders = append(holders, holder{readTransaction(r), r.Bool()}) })
	return holders, needs(grant, err)
}

// checkLockHolders watches the lock, which in a healthy cluster changes hands within milliseconds.
func checkLockHolders(s *tableSet) (findings []doctor.Finding, err error) {
	if err := s.readable(schema.Locks); err != nil {
		return nil, err
	}
	holders, err := s.readHolders()
	if err != nil || len(holders) == 0 {
		return nil, err
	}
	err = s.watch(s.limits.lockHeld, func() (bool, error) {
		latest, err := s.readHolders()
		holders = slices.DeleteFunc(latest, func(h holder) bool {
			return !slices.ContainsFunc(holders, func(earlier holder) bool { return earlier.session == h.session && earlier.mark == h.mark })
		})
		return len(holders) == 0, err
	})
	if err != nil {
		return nil, err
	}
	for _, h := range holders {
		if !h.certain {
			err = fmt.Errorf("%s keeps a row lock, and MariaDB says which only while another session waits for it", h.transaction)
			continue
		}
		findings = append(findings, warn(s.name(schema.Locks), "TRIGGER_ACCESS stays with %s, in one transaction for at least %s. No Java node of that scheduler can fire until it ends.",
			h.transaction, span(max(h.age, s.limits.lockHeld))).repair(s.end(h.transaction)...))
	}
	return findings, err
}
