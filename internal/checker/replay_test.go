package checker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/qbench/qbench/loadgen"
)

func TestOneStartAndOneEnd(t *testing.T) {
	cron := loadgen.Workload{Type: loadgen.Cron, Triggers: 1, Cron: "0/2 * * * * ?"}
	tell(t, nil, []story{
		{"it fires", once, "1000 a fire", "pass fired=1"},
		{"a failed job has ended", once, "1000 a begin; 1020 a fail", "pass fired=1"},
		{"a cancelled job has not", once, "1000 a begin; 1020 a cancel", "violation lost=1"},
		{"it never starts", once, "", "violation lost=1"},
		{"it is only claimed", once, "1000 a claim", "violation lost=1"},
		{"it never ends", once, "1000 a begin", "violation lost=1"},
		{"an end is no start", once, "1000 a claim; 1020 a end", "violation lost=1"},
		{"another node's end does not count", once, "1000 a begin; 1020 b end", "violation lost=1"},
		{"a second end casts doubt", once, "1000 a fire; 1030 b end", "inconclusive fired=1"},
		{"claims that did not commit", once, "1000 b claim; 1002 a claim; 1005 a fire", "pass fired=1"},
		{"two nodes start it", once, "1000 a fire; 1000 b fire", "violation doubled=1"},
		{"one node starts it twice", once, "1000 a fire; 2000 a fire", "violation doubled=1"},
		{"no fault excuses a second ordinary start", once, "1000 a begin; 1010 kill a; 6100 b fire", "violation doubled=1"},
		{"a gap in a series", ticking, "0 a fire 0@0; 1000 a fire; 3000 a fire 0@3000", "violation fired=3 lost=1"},
		{"the tail of a series", ticking, "0 a fire 0@0; 1000 a fire", "violation fired=2 lost=2"},
		{"a cron series", cron, "0 a fire 0@0; 2000 b fire 0@2000", "pass fired=2"},
		{"a cron fire at the end of the load", cron, "0 a fire 0@0; 2000 b fire 0@2000; 4000 a fire 0@4000", "violation fired=2 phantom=1"},
		{"a millisecond off the schedule", once, "1001 a fire 0@1001", "violation lost=1 phantom=1"},
		{"before the schedule", once, "500 a fire 0@500; 1000 a fire", "violation fired=1 phantom=1"},
		{"a trigger that is not in the plan", once, "1000 a fire; 1000 a fire stranger@1000", "violation fired=1 phantom=1"},
		{"a planted trigger", once, "1000 a fire; 1000 a fire planted-x@1000", "violation fired=1 phantom=1"},
	})
}

func TestFinalRows(t *testing.T) {
	const firstTwo = "0 a fire 0@0; 1000 a fire;"
	farOff := fmt.Sprint(newStage(t, idle).plan.Trigger(0).Cursor.Next.Sub(loadStart).Milliseconds())
	tell(t, nil, []story{
		{"the rest is owed", ticking, firstTwo + "row 0 WAITING 2000", "threshold fired=2 pending=2"},
		{"a claim of it did not commit", ticking, firstTwo + "2000 a claim 0@2000; row 0 WAITING 2000", "threshold fired=2 pending=2"},
		{"what lies before the row is not owed", ticking, firstTwo + "row 0 WAITING 3000", "violation fired=2 pending=1 lost=1"},
		{"it started and is still owed", ticking, firstTwo + "row 0 WAITING 1000", "violation fired=1 pending=2 doubled=1"},
		{"the row is off its schedule", ticking, firstTwo + "row 0 WAITING 1500", "violation fired=2 pending=2 stuck=1"},
		{"the row outlives its schedule", once, "1000 a fire; row 0 WAITING 9000", "violation fired=1 stuck=1"},
		{"the row waits for nothing", once, "1000 a fire; row 0 WAITING", "violation fired=1 stuck=1"},
		{"ACQUIRED", once, "row 0 ACQUIRED 1000", "violation pending=1 stuck=1"},
		{"BLOCKED", once, "row 0 BLOCKED 1000", "violation pending=1 stuck=1"},
		{"PAUSED_BLOCKED", once, "0..5 a pause 0 ok; row 0 PAUSED_BLOCKED 1000", "violation pending=1 stuck=1"},
		{"ERROR", once, "row 0 ERROR 1000", "violation pending=1 stuck=1"},
		{"COMPLETE", once, "1000 a fire; row 0 COMPLETE", "violation fired=1 stuck=1"},
		{"an unknown state", once, "row 0 DOZING 1000", "violation pending=1 stuck=1"},
		{"nobody recovers a dead node", once, "1000 a begin; 1010 kill a; fired a", "violation lost=1 stuck=1"},
		{"a fired row outlives its run", once, "1000 a fire; fired a", "violation fired=1 stuck=1"},
		{"a fired row of no occurrence", once, "1000 a fire; fired 0@7 a", "violation fired=1 stuck=1"},
		{"a recovery is owed", once, "1000 a begin; 1010 kill a; recovery WAITING", "threshold pending=1"},
		{"an owed recovery is blocked", once, "1000 a begin; 1010 kill a; recovery BLOCKED", "violation pending=1 stuck=1"},
		{"an owed recovery has no fault", once, "1000 a fire; recovery WAITING", "violation doubled=1"},
		{"a recovery of no occurrence", once, "1000 a fire; recovery 0@7 WAITING", "violation fired=1 stuck=1"},
		{"a spent recovery lingers", once, "1000 a begin; 1010 kill a; 6100 b fire for a; recovery COMPLETE", "violation recovered=1 stuck=1"},
		{"a stranger's rows", once, "1000 a fire; row stranger WAITING 5; ledger stranger@5", "violation fired=1 phantom=1 stuck=1"},
		{"planted rows", once, "1000 a fire; row planted-x ERROR; fired planted-x@5 nobody", "violation fired=1 stuck=2"},
		{"an idle trigger stays", idle, "row 0 WAITING " + farOff, "pass"},
		{"an idle trigger is gone", idle, "", "violation lost=1"},
		{"an idle trigger has moved", idle, "row 0 WAITING 5000", "violation lost=1"},
		{"an idle trigger is held", idle, "row 0 ACQUIRED " + farOff, "violation stuck=1"},
		{"an idle trigger starts", idle, "1000 a fire 0@" + farOff, "violation lost=1 early=1 phantom=1"},
	})
}

func TestMisfires(t *testing.T) {
	skip, now := misfiring("skip", ticking), misfiring("fire-now", once)
	const first, last = "0 a fire 0@0;", "; 3000 a fire 0@3000"
	tell(t, nil, []story{
		{"two are skipped", skip, first + "2500 a misfire" + last, "pass fired=2 skipped=2"},
		{"all the rest are skipped", skip, first + "9000 a misfire", "pass fired=1 skipped=3"},
		{"skipped with no entry", skip, first + last, "violation fired=2 lost=2"},
		{"more are skipped than the entry explains", skip, first + "1600 a misfire" + last, "violation fired=2 skipped=1 lost=1"},
		{"just beyond the threshold", skip, first + "1501 a misfire; 2000 a fire 0@2000" + last, "pass fired=3 skipped=1"},
		{"at the threshold", skip, first + "1500 a misfire; 2000 a fire 0@2000" + last, "violation fired=3 lost=1"},
		{"the rule is to ignore", ticking, first + "2500 a misfire" + last, "violation fired=2 lost=2"},
		{"the node went by a fast clock", skip, first + "2499 a misfire now 2500" + last, "violation fired=2 lost=2"},
		{"the database's clock had been that far", skip, first + "1200 step 9000; 1400 step -9000; 1600 a misfire now 10300", "pass fired=1 skipped=3"},
		{"a skipped one starts", skip, first + "2500 a misfire; 2600 a fire 0@2000" + last, "violation fired=2 skipped=2 phantom=1"},
		{"the entry did not commit and it fired", now, "1600 a misfire; 1700 b fire", "pass fired=1"},
		{"the entry did not commit and it is owed", now, "1600 a misfire; row 0 WAITING 1000", "threshold pending=1"},
		{"a claim did not commit and it misfired", skip, first + "1000 b claim; 2500 a misfire" + last, "pass fired=2 skipped=2"},
		{"it fires now", now, "1600 a misfire; 1600 a fire 0@1600", "pass fired=1 skipped=1"},
		{"its fire now is owed", now, "1600 a misfire; row 0 WAITING 1600", "threshold skipped=1 pending=1"},
		{"its fire now never comes", now, "1600 a misfire", "violation skipped=1 lost=1"},
		{"it misfires twice", now, "1600 a misfire; 2400 a misfire 0@1600; 2400 a fire 0@2400", "pass fired=1 skipped=2"},
		{"the greatest reading committed", now, "1600 a misfire; 1600 a claim 0@1600; 1900 b misfire; 1900 b fire 0@1900", "pass fired=1 skipped=1"},
		{"a thawed node writes an old reading", now, "1900 b misfire; 1900 b fire 0@1900; 8000 a misfire now 1600", "pass fired=1 skipped=1"},
		{"the clock went back between two entries", now, "1200 step 9000; 1300 a misfire now 10300; 1400 step -9000; 1900 b misfire; 1900 b fire 0@1900", "pass fired=1 skipped=1"},
		{"both entries are acted on", now, "1600 a misfire; 1600 a fire 0@1600; 1900 b misfire; 1900 b fire 0@1900", "violation fired=1 skipped=1 phantom=1"},
		{"the series starts again from now", misfiring("fire-now", ticking), first + "2500 a misfire; 2500 a fire 0@2500; 3500 a fire 0@3500", "pass fired=3 skipped=2"},
		{"the series keeps its old times", misfiring("fire-now", ticking), first + "2500 a misfire; 2500 a fire 0@2500" + last, "violation fired=2 skipped=2 lost=1 phantom=1"},
	})
}

func TestLiveTriggers(t *testing.T) {
	// A second live trigger, 1, is due at 3000. It keeps the calls that succeeded above their floor.
	pair := live
	pair.Rate = 0.5
	const stored = "0..5 a schedule 0 ok;"
	tell(t, func(s *stage) { s.play("2000..2005 a schedule 1 ok; 3000 a fire 1@3000") }, []story{
		{"stored and fired", pair, stored + "1000 b fire", "pass fired=2"},
		{"stored and forgotten", pair, stored, "violation fired=1 lost=1"},
		{"no call, no fire", pair, "", "pass fired=1"},
		{"no call, but a fire", pair, "1000 b fire", "violation fired=1 phantom=1"},
		{"a failed call, no fire", pair, "0..5 a schedule 0 failed", "pass fired=1"},
		{"a failed call, but a fire", pair, "0..5 a schedule 0 failed; 1000 b fire", "violation fired=1 phantom=1"},
		{"a failed call, but a row", pair, "0..5 a schedule 0 failed; row 0 WAITING 1000", "violation fired=1 stuck=1"},
		{"an unknown call, no fire", pair, "0..5 a schedule 0 unknown", "pass fired=1"},
		{"a call that never returned, and a fire", pair, "0 c schedule 0; 2 kill c; 1000 b fire", "pass fired=2"},
		{"an unknown call, a claim, and no more", pair, "0..5 a schedule 0 unknown; 1000 b claim", "violation fired=1 lost=1"},
		{"a fire before the call", pair, "1000 b fire; 1500..1505 a schedule 0 ok", "violation fired=2 phantom=1"},
		{"unscheduled", pair, stored + "500..505 a unschedule 0 ok", "pass fired=1 cancelled=1"},
		{"perhaps unscheduled, no fire", pair, stored + "500..505 a unschedule 0 unknown", "pass fired=1 cancelled=1"},
		{"perhaps unscheduled, and a fire", pair, stored + "500..505 a unschedule 0 unknown; 1000 b fire", "pass fired=2"},
		{"absent excuses nothing", pair, stored + "500..505 a unschedule 0 absent", "violation fired=1 lost=1"},
		{"nor does a failure", pair, stored + "500..505 a unschedule 0 failed", "violation fired=1 lost=1"},
		{"claimed before the return", pair, stored + "999..1003 a unschedule 0 ok; 1002 b claim; 1005 b start; 1020 b end", "pass fired=2"},
		{"claimed after the return", pair, stored + "999..1003 a unschedule 0 ok; 1004 b fire", "violation fired=2 phantom=1"},
		{"no claim, due before the return", pair, stored + "999..1003 a unschedule 0 ok; 1005 b start; 1020 b end", "pass fired=2"},
		{"no claim, due after the return", pair, stored + "990..999 a unschedule 0 ok; 1005 b start; 1020 b end", "violation fired=2 phantom=1"},
		{"unscheduling forgoes recovery", pair, stored + "1000 b begin; 1003..1006 a unschedule 0 ok; 1010 kill b", "pass fired=1 cancelled=1"},
		{"unscheduled, but still there", pair, stored + "500..505 a unschedule 0 ok; row 0 WAITING 1000", "violation fired=1 pending=1 stuck=1"},
	})
	tell(t, nil, []story{{"a loaded trigger is not the workload's to unschedule", once, "500..505 a unschedule 0 ok", "violation lost=1"}})
}

func TestPauses(t *testing.T) {
	const paused = "500..505 a pause 0 ok;"
	tell(t, nil, []story{
		{"claimed after the resume call", once, paused + "2000..2005 a resume 0 ok; 2001 b fire", "pass fired=1"},
		{"claimed just before it", once, paused + "2000..2005 a resume 0 ok; 1999 b claim; 2002 b start; 2020 b end", "violation fired=1 phantom=1"},
		{"claimed before the pause returned", once, "990..1003 a pause 0 ok; 1002 b claim; 1005 b start; 1020 b end", "pass fired=1"},
		{"no claim, started in the pause", once, paused + "1005 b start; 1020 b end", "violation fired=1 phantom=1"},
		{"no claim, due before the pause", once, "1001..1003 a pause 0 ok; 1005 b start; 1020 b end", "pass fired=1"},
		{"the pause is unknown", once, "500..505 a pause 0 unknown; 1000 b fire", "pass fired=1"},
		{"a resume was in flight", once, "400..502 c resume 0 ok;" + paused + "1000 b fire", "pass fired=1"},
		{"an old resume is unknown", once, "100..105 c resume 0 unknown;" + paused + "1000 b fire", "pass fired=1"},
		{"an old resume had returned", once, "100..105 c resume 0 ok;" + paused + "1000 b fire", "violation fired=1 phantom=1"},
		{"the resume failed", once, paused + "800..805 a resume 0 failed; 1000 b fire", "violation fired=1 phantom=1"},
		{"another group is paused", once, "500..505 a pause 1 ok; 1000 b fire", "pass fired=1"},
		{"a recovery may run in a pause", once, "1000 b begin; 1010 kill b; 2000..2005 a pause 0 ok; 6100 a fire for b", "pass recovered=1"},
		{"left paused", once, paused + "row 0 PAUSED 1000", "threshold pending=1"},
		{"perhaps resumed", once, paused + "800..805 a resume 0 unknown; row 0 PAUSED 1000", "threshold pending=1"},
		{"paused by nobody", once, "row 0 PAUSED 1000", "violation pending=1 stuck=1"},
		{"paused after a resume", once, paused + "800..805 a resume 0 ok; row 0 PAUSED 1000", "violation pending=1 stuck=1"},
	})
}

func TestLedger(t *testing.T) {
	exact := transactional(once)
	tell(t, nil, []story{
		{"one row", exact, "1000 a fire; ledger", "pass fired=1"},
		{"no row", exact, "1000 a fire", "violation lost=1"},
		{"a failed job needs its row too", exact, "1000 a begin; 1020 a fail", "violation lost=1"},
		{"two rows", exact, "1000 a fire; ledger; ledger", "violation doubled=1"},
		{"recovered, one row", exact, "1000 a begin; 1010 kill a; 6100 b fire for a; ledger", "pass recovered=1"},
		{"recovered, two rows", exact, "1000 a begin; 1010 kill a; 6100 b fire for a; ledger; ledger", "violation doubled=1"},
		{"killed between its commit and its end", exact, "1000 a begin; 1022 kill a; ledger", "pass fired=1"},
		{"a row with no start", exact, "ledger", "violation lost=1"},
		{"a row for no occurrence", exact, "1000 a fire; ledger; ledger 0@7", "violation fired=1 phantom=1"},
		{"a row for an ordinary job", once, "1000 a fire; ledger", "violation fired=1 phantom=1"},
	})
}

func TestEarly(t *testing.T) {
	// The round trip is 0.2 ms, so the clock is known to within 0.1 ms.
	tell(t, nil, []story{
		{"within the uncertainty", once, "999.95 a start; 1020 a end", "pass fired=1"},
		{"beyond it", once, "999.85 a start; 1020 a end", "violation fired=1 early=1"},
		{"the clock was stepped ahead", once, "300 step 480000; 301 a fire", "pass fired=1"},
		{"it was about to be", once, "300 step 480000; 240 a fire", "violation fired=1 early=1"},
		{"it was ahead and came back", once, "300 step 480000; 500 step -480000; 800 a fire", "pass fired=1"},
		{"it showed the time just before it went back", once, "1001 step -480000; 1002 a fire", "pass fired=1"},
		{"it went back before it showed the time", once, "800 step -480000; 1002 a fire", "violation fired=1 early=1"},
		{"it went back and returned", once, "800 step -480000; 3000 step 480000; 3001 a fire", "pass fired=1"},
	})
	tell(t, func(s *stage) { s.record.EarlyAllowance = 2 * time.Millisecond }, []story{
		{"within the allowance", once, "998 a start; 1020 a end", "pass fired=1"},
		{"beyond the allowance", once, "997.8 a start; 1020 a end", "violation fired=1 early=1"},
	})
	slowSample := func(s *stage) {
		s.record.Clock = s.samples()
		s.record.Clock[18].Before -= 90 * time.Millisecond // The one at 850 ms.
	}
	tell(t, slowSample, []story{{"a slow sample hides nothing", once, "930 a fire", "violation fired=1 early=1"}})
	wholeMillis := func(s *stage) {
		s.record.Clock = s.samples()
		for i := range s.record.Clock {
			// Each is read late in its millisecond.
			sample := &s.record.Clock[i]
			sample.Before, sample.After, sample.Database = sample.Before+900*time.Microsecond, sample.After+900*time.Microsecond, sample.Database-1
		}
	}
	tell(t, wholeMillis, []story{
		{"a clock of whole milliseconds, on time", once, "1000 a start; 1020 a end", "pass fired=1"},
		{"a clock of whole milliseconds, early", once, "999.5 a start; 1020 a end", "violation fired=1 early=1"},
	})
}
