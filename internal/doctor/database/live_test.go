package database

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

// busy fills the tables as a healthy cluster does in the middle of its work.
func (f *fixture) busy() {
	f.node("n1", 0, time.Hour)
	f.job("j", 0)
	f.job("serial", 1)
	f.trigger("waiting", "j", "WAITING", -10*time.Second)
	f.trigger("acquired", "j", "ACQUIRED", 20*time.Second)
	f.fired("acquired", "", "n1", 0)
	f.trigger("running", "serial", "BLOCKED", time.Minute)
	f.trigger("sibling", "serial", "BLOCKED", -20*time.Minute)
	f.trigger("paused-sibling", "serial", "PAUSED_BLOCKED", -20*time.Minute)
	f.fired("running", "serial", "n1", 30*time.Minute)
	f.trigger("paused", "j", "PAUSED", -time.Hour)
	f.cron("noon", "0 0 12 * * ?", "Europe/Berlin")
	f.exec("INSERT INTO QRTZ_LOCKS VALUES ($S, 'TRIGGER_ACCESS')")
}

func figure(report doctor.Report, name, state string) float64 {
	at := slices.IndexFunc(report.Figures, func(f doctor.Figure) bool {
		return f.Name == name && f.Labels["state"] == state && f.Labels["scheduler"] == awkward
	})
	if at < 0 {
		return -1
	}
	return report.Figures[at].Value
}

// defaults are the rules that a server's default settings, or Java's binding, trip.
var defaults = []string{"isolation", "lock-wait-limit", "idle-transaction-limit", "index-numeric"}

func (f *fixture) isHealthy(report doctor.Report, except ...string) {
	f.Helper()
	for _, rule := range Rules() {
		if !slices.Contains(defaults, rule.ID) && !slices.Contains(except, rule.ID) {
			f.passes(report, rule.ID)
		}
	}
}

func TestHealthy(t *testing.T) {
	onEach(t, append(slices.Clone(allKinds), testdb.PgBouncer), func(f *fixture) {
		f.busy()
		report := f.examine()
		f.isHealthy(report)
		if got := report.Database.Tables[0].Schedulers; !slices.Equal(got, []doctor.Scheduler{{Name: awkward, Triggers: 7, Nodes: 1}}) {
			f.Errorf("the schedulers are %+v", got)
		}
		if blocked, fired := figure(report, "quartz_triggers", "BLOCKED"), figure(report, "quartz_fired_rows", ""); blocked != 2 || fired != 2 {
			f.Errorf("the figures count %v blocked triggers and %v fired rows", blocked, fired)
		}
	})
}

func TestBrokenTriggers(t *testing.T) {
	onEach(t, allKinds, func(f *fixture) {
		f.busy()
		f.job("idle", 1)
		for name, state := range map[string]string{"a": "ACQUIRED", "b": "BLOCKED", "p": "PAUSED_BLOCKED", "e": "ERROR"} {
			f.trigger(name, "idle", state, time.Minute)
		}
		f.trigger("taken", "j", "ACQUIRED", time.Minute)
		f.trigger("e-serial", "serial", "ERROR", time.Minute)
		f.bare("no-cron", "j", "WAITING", "CRON", time.Minute)
		f.bare("no-blob", "j", "ERROR", "BLOB", time.Minute)
		f.bare("mended", "j", "WAITING", "SIMPLE", time.Minute)
		report := f.examine()
		if stuck := figure(report, "quartz_triggers_stuck", ""); stuck != 4 {
			f.Errorf("the figures count %v stuck triggers", stuck)
		}

		// The cluster moves on between the finding and its repair.
		f.fired("taken", "", "n1", 0)
		f.exec("INSERT INTO QRTZ_SIMPLE_TRIGGERS VALUES ($S, 'mended', 'g', 0, 0, 0)")
		for _, rule := range []string{"trigger-stuck", "trigger-error", "trigger-incomplete"} {
			f.apply(f.trips(report, rule, doctor.Error)...)
		}
		f.isHealthy(f.examine())
		for name, state := range map[string]string{
			"a": "WAITING", "b": "WAITING", "p": "PAUSED", "e": "WAITING", "e-serial": "BLOCKED", "mended": "WAITING",
			"taken": "ACQUIRED", "acquired": "ACQUIRED", "sibling": "BLOCKED", "paused-sibling": "PAUSED_BLOCKED",
		} {
			f.expectState(name, state)
		}

		f.exec("UPDATE QRTZ_TRIGGERS SET TRIGGER_STATE = 'ERROR' WHERE TRIGGER_NAME = 'e'", "INSERT INTO QRTZ_PAUSED_TRIGGER_GRPS VALUES ($S, 'g')")
		report = f.examine()
		f.trips(report, "group-paused", doctor.Info)
		f.apply(f.trips(report, "trigger-error", doctor.Error)...)
		f.expectState("e", "PAUSED")
	})
}

func TestWhatNoSQLMends(t *testing.T) {
	onEach(t, allKinds, func(f *fixture) {
		f.busy()
		f.job("released", 1)
		f.trigger("after-long-run", "released", "WAITING", -time.Hour)
		f.exec("UPDATE QRTZ_TRIGGERS SET PREV_FIRE_TIME = $NOW WHERE TRIGGER_NAME = 'waiting'")
		f.trips(f.examine(), "trigger-overdue", doctor.Info)

		f.trigger("late", "j", "WAITING", -time.Hour)
		f.cron("garbled", "every day", "UTC")
		f.bare("no-interval", "j", "WAITING", "SIMPLE", time.Minute)
		f.exec("INSERT INTO QRTZ_SIMPLE_TRIGGERS VALUES ($S, 'no-interval', 'g', 5, 0, 0)")
		f.cron("nightly", "0 30 2 * * ?", "Europe/Berlin")
		f.cron("minutely", "0 * * * * ?", "Europe/Berlin")
		f.fired("waiting", "j", "n1", 3*time.Hour)
		f.node("fast", -time.Minute, time.Hour)
		f.crowd("$NOW + 3600000")
		f.exec("INSERT INTO QRTZ_PAUSED_TRIGGER_GRPS VALUES ($S, '" + allGroupsPaused + "')")
		report := f.examine()
		f.trips(report, "trigger-overdue", doctor.Error)
		for _, rule := range []string{"trigger-unreadable", "fire-long", "burst", "group-paused"} {
			f.trips(report, rule, doctor.Warning)
		}
		if peak := figure(report, "quartz_forecast_peak_fires", ""); peak < 2000 || peak > 2010 {
			f.Errorf("the forecast's peak is %v", peak)
		}
		if f.dialect != schema.SQLite {
			f.trips(report, "dst-skip", doctor.Warning)
			f.trips(report, "node-skew", doctor.Error)
		}
	})
}

func TestLeftovers(t *testing.T) {
	onEach(t, allKinds, func(f *fixture) {
		f.job("j", 1)
		f.fired("t", "j", nonClustered, 10*time.Minute)
		f.passes(f.examine(), "fired-orphan")

		f.node("n1", 0, time.Hour)
		f.leftovers()
		f.cures(doctor.Warning, "fired-bloat")
		f.cures(doctor.Error, "fired-orphan")
		f.expect("SELECT COUNT(*) FROM QRTZ_FIRED_TRIGGERS", "1")

		for _, id := range []string{"stopped", "returns", "holds"} {
			f.node(id, 48*time.Hour, time.Second)
		}
		f.fired("t", "j", "holds", time.Minute)
		dead := f.trips(f.examine(), "node-dead", doctor.Error)
		f.exec("UPDATE QRTZ_SCHEDULER_STATE SET LAST_CHECKIN_TIME = $NOW, CHECKIN_INTERVAL = 3600000 WHERE INSTANCE_NAME = 'returns'")
		f.apply(slices.DeleteFunc(dead, func(finding doctor.Finding) bool { return !finding.FixIsSQL })...)
		f.expect("SELECT COUNT(*) FROM QRTZ_SCHEDULER_STATE WHERE INSTANCE_NAME IN ('returns', 'holds')", "2")
		if left := of(f.examine(), "node-dead"); len(left) != 1 || left[0].Subject != "holds" {
			f.Errorf("only the node with a fire should be left, not %+v", left)
		}
	})
}

func TestSlowClockIsNoDeath(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.node("slow", time.Minute, 7*time.Second)
		ctx, stop := context.WithCancel(f.Context())
		var checkingIn sync.WaitGroup
		checkingIn.Go(func() {
			for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
				if _, err := f.db.Exec("UPDATE QRTZ_SCHEDULER_STATE SET LAST_CHECKIN_TIME = LAST_CHECKIN_TIME + 100"); err != nil {
					f.Error(err)
				}
			}
		})
		defer checkingIn.Wait()
		defer stop()
		report := f.examine()
		f.trips(report, "node-skew", doctor.Error)
		f.passes(report, "node-dead")
	})
}

// Late in its interval, the check-in of a clock that is ahead looks fresh.
func TestFastClockShowsAtItsNextCheckIn(t *testing.T) {
	onEach(t, []string{"postgres"}, func(f *fixture) {
		f.node("fast", 0, 5*time.Second)
		var checkingIn sync.WaitGroup
		defer checkingIn.Wait()
		checkingIn.Go(func() {
			time.Sleep(2 * time.Second)
			if _, err := f.db.Exec("UPDATE QRTZ_SCHEDULER_STATE SET LAST_CHECKIN_TIME = LAST_CHECKIN_TIME + 9000"); err != nil {
				f.Error(err)
			}
		})
		f.trips(f.examine(), "node-skew", doctor.Warning)
	})
}

func TestDeadClusterExcusesNoTrigger(t *testing.T) {
	onEach(t, []string{"sqlite"}, func(f *fixture) {
		f.node("gone", 48*time.Hour, time.Second)
		f.job("serial", 1)
		f.trigger("t", "serial", "WAITING", -time.Hour)
		f.trips(f.examine(), "trigger-overdue", doctor.Error)
	})
}

func TestOtherSessions(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		const lock = "SELECT * FROM QRTZ_LOCKS FOR UPDATE"
		f.busy()
		holder, waiter := emptyFixture(f.T, f.url), emptyFixture(f.T, f.url)
		holder.exec("BEGIN", lock)
		granted := make(chan error, 1)
		go func() {
			_, err := waiter.db.Exec(lock)
			granted <- err
		}()
		// MariaDB shows the lock once the waiter has arrived.
		stale := f.awaits("lock-holder")
		f.apply(stale...)
		f.must(<-granted)
		f.passes(f.examine(), "lock-holder")

		// The repair spares a session that has gone on to another transaction.
		f.limits.oldSnapshot = 0
		holder = emptyFixture(f.T, f.url)
		snapshot := []string{"COMMIT", pick(f, "BEGIN ISOLATION LEVEL REPEATABLE READ", "BEGIN"), "UPDATE QRTZ_TRIGGERS SET PRIORITY = PRIORITY + 1"}
		holder.exec(snapshot...)
		session := "session " + holder.text(pick(f, "SELECT pg_backend_pid()", "SELECT CONNECTION_ID()")) + " "
		own := func() (findings []doctor.Finding) {
			time.Sleep(150 * time.Millisecond) // InnoDB renews its list of transactions only after 100 ms without a reader.
			return slices.DeleteFunc(of(f.examine(), "old-snapshot"), func(finding doctor.Finding) bool { return !strings.HasPrefix(finding.Subject, session) })
		}
		stale = own()
		holder.exec(snapshot...)
		fresh := own()
		if len(stale) != 1 || len(fresh) != 1 {
			f.Fatalf("the old transactions are %+v, then %+v", stale, fresh)
		}
		f.apply(stale...)
		holder.expect("SELECT 1", "1")
		f.apply(fresh...)
		if left := own(); len(left) > 0 {
			f.Errorf("the transaction is still open: %+v", left)
		}
	})
}

func (f *fixture) awaits(rule string) []doctor.Finding {
	report := f.examine()
	for tries := 0; len(of(report, rule)) == 0 && tries < 20; tries++ {
		report = f.examine()
	}
	return f.trips(report, rule, doctor.Warning)
}

func TestSelectIsEnough(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.busy()
		account, admin := "reader_"+f.url.Database(), f.url
		f.exec(pick(f,
			[]string{"CREATE ROLE " + account + " LOGIN PASSWORD 'secret'", "ALTER ROLE " + account + " SET default_transaction_read_only = on", "GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + account},
			[]string{"CREATE USER " + account + " IDENTIFIED BY 'secret'", "GRANT SELECT ON " + f.url.Database() + ".* TO " + account})...)
		_, location, _ := strings.Cut(admin.Reveal(), "@")
		reader, err := dburl.Parse(string(f.dialect) + "://" + account + ":secret@" + location)
		f.must(err)

		// Rows that are locked hold nothing up.
		emptyFixture(f.T, admin).exec("BEGIN", "UPDATE QRTZ_TRIGGERS SET PRIORITY = 1", "UPDATE QRTZ_SCHEDULER_STATE SET CHECKIN_INTERVAL = 1")
		f.url = reader
		report := f.examine()
		f.isHealthy(report, "old-snapshot", "dead-rows", "lock-holder")
		if len(report.Unchecked) == 0 || slices.ContainsFunc(report.Unchecked, func(u doctor.Unchecked) bool { return u.CouldBeError || !strings.HasPrefix(u.Reason, "it needs") }) {
			f.Errorf("unchecked: %+v", report.Unchecked)
		}

		f.exec(pick(f, []string{"REVOKE SELECT ON QRTZ_FIRED_TRIGGERS FROM " + account},
			[]string{"REVOKE SELECT ON " + admin.Database() + ".* FROM " + account, "GRANT SELECT ON QRTZ_JOB_DETAILS TO " + account, "GRANT SELECT ON QRTZ_CRON_TRIGGERS TO " + account})...)
		report = f.examine()
		if len(of(report, "table-missing")) > 0 || !slices.ContainsFunc(report.Unchecked, func(u doctor.Unchecked) bool { return u.Rule == "trigger-stuck" && u.CouldBeError }) {
			f.Errorf("without SELECT the findings are %+v, and unchecked %+v", report.Findings, report.Unchecked)
		}
	})
}

func TestDotNetTicks(t *testing.T) {
	onEach(t, servers, func(f *fixture) {
		f.busy()
		f.exec("ALTER TABLE QRTZ_SIMPROP_TRIGGERS ADD COLUMN TIME_ZONE_ID VARCHAR(80)",
			"UPDATE QRTZ_TRIGGERS SET NEXT_FIRE_TIME = NEXT_FIRE_TIME * 10000 + 621355968000000000, START_TIME = START_TIME * 10000 + 621355968000000000",
			"UPDATE QRTZ_FIRED_TRIGGERS SET FIRED_TIME = FIRED_TIME * 10000 + 621355968000000000",
			"UPDATE QRTZ_SCHEDULER_STATE SET LAST_CHECKIN_TIME = LAST_CHECKIN_TIME * 10000 + 621355968000000000")
		report := f.examine()
		f.isHealthy(report)
		if f.passes(report, "index-numeric"); !report.Database.Tables[0].DotNet {
			f.Error("the tables are not taken for Quartz.NET's")
		}
		f.exec("UPDATE QRTZ_FIRED_TRIGGERS SET INSTANCE_NAME = 'gone'", "UPDATE QRTZ_TRIGGERS SET TRIGGER_STATE = 'WAITING' WHERE TRIGGER_NAME = 'paused'")
		f.trips(f.examine(), "trigger-overdue", doctor.Error)
		f.cures(doctor.Error, "fired-orphan")
		f.expect("SELECT COUNT(*) FROM QRTZ_SCHEDULER_STATE WHERE LAST_CHECKIN_TIME < 621355968000000000", "0")
	})
}
