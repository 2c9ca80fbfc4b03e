package checker_test

import (
	"fmt"
	"testing"
	"time"
)

func writesLapses(s *stage) { s.record.WritesLapses = true }

func TestUnscheduleExcusesOnlyWhatItCanHaveCaused(t *testing.T) {
	pair := live
	pair.Rate = 0.5
	const cancelled, lost = "pass fired=1 cancelled=1", "violation fired=1 lost=1"
	tell(t, func(s *stage) { s.play("0..5 a schedule 0 ok; 2000..2005 a schedule 1 ok; 3000 a fire 1@3000") }, []story{
		{"a healthy node cancels the run", pair, "500..505 a unschedule 0 unknown; 1000 b begin; 1010 b cancel", lost},
		{"also during the call", pair, "1003..1006 a unschedule 0 ok; 1000 b begin; 1010 b cancel", lost},
		{"another node is killed", pair, "1003..1006 a unschedule 0 unknown; 1000 b begin; 1005 kill c", lost},
		{"killed, and the call returned after the claim", pair, "990..1001 a unschedule 0 unknown; 1000 b begin; 1010 kill b", cancelled},
		{"killed, but it returned before", pair, "990..999 a unschedule 0 unknown; 1000 b begin; 1010 kill b", lost},
		{"killed, and it never returned", pair, "500 c unschedule 0; 1000 b begin; 1010 kill b", cancelled},
		{"a healthy node cancels the recovery", pair, "1000 b begin; 1010 kill b; 6100 c begin for b; 6105..6106 a unschedule 0 unknown; 6110 c cancel for b", lost},
		{"the recoverer is killed", pair, "1000 b begin; 1010 kill b; 6100 c begin for b; 6105..6106 a unschedule 0 unknown; 6110 kill c", cancelled},
		{"a claim shows that the call did nothing", pair, "500..505 a unschedule 0 unknown; 1000 b claim", lost},
		{"a claim did not commit before the call", pair, "1000 b claim; 1001..1005 a unschedule 0 ok", cancelled},
		{"a thawed node writes a dead claim", pair, "1000..8000 freeze b; 6500..6505 a unschedule 0 ok; 8000 b claim", cancelled},
	})
}

func TestTransactionalRunLastsUntilItsLastBody(t *testing.T) {
	job := transactional(siblings)
	const first, second = "ledger; ledger 1@1000; 1000 a begin;", "; 3000 a end; 2000 b begin 1@1000; 2021 b body 1@1000; 2022 b end 1@1000"
	tell(t, nil, []story{
		{"it had left its body", job, first + "2001 a body" + second, "pass fired=2"},
		{"it had not", job, first + "2002 a body" + second, "violation fired=2 overlapped=1"},
		{"its body ran again", job, first + "1021 a body; 2500 a body" + second, "violation fired=2 overlapped=1"},
		{"it was taken over while frozen", job, first + "1010..8000 freeze a; 6100 b fire for a; 6200 b fire 1@1000; 8000 a body; 8001 a cancel", "pass fired=1 recovered=1 graced=1"},
		{"a body is no start", transactional(once), "1021 a body; ledger", "violation lost=1"},
	})
}

func TestLaterClaimRulesOutAnEarlierOne(t *testing.T) {
	const killed, again = "1000 a claim; 1001 kill a;", "; 9000 b fire for a"
	tell(t, nil, []story{
		{"a healthy node forgets it", optOut(once), killed + "1005 c claim", "violation lost=1"},
		{"and the first is recovered", once, killed + "1005 c claim" + again, "violation doubled=1"},
		{"the later claimer is killed too", optOut(once), killed + "1005 c claim; 1006 kill c", "pass dropped=1"},
		{"and is recovered", once, killed + "1005 c claim; 1006 kill c; 9000 b fire for c", "pass recovered=1"},
		{"the healthy node's claim came first", once, "999 c claim;" + killed + again, "pass recovered=1"},
		{"the later line is a thawed node's", once, killed + "999..8000 freeze c; 8000 c claim" + again, "pass recovered=1"},
		{"or that of one whose transaction was ended", once, killed + "990..995 cut c; 1005 c claim" + again, "pass recovered=1"},
		{"it was frozen only after the first claim", once, killed + "1002..8000 freeze c; 8000 c claim" + again, "violation doubled=1"},
		{"it had long been thawed", once, killed + "100..200 freeze c; 1201 c claim" + again, "violation doubled=1"},
		{"it was only slow", once, killed + "900..2000 slow c; 1005 c claim" + again, "violation doubled=1"},
		{"a node's retry is the one that counts", once, "900..7000 cut a; 1000 a claim; 1100 a claim" + again, "pass recovered=1"},
	})
}

func TestLateFaultExcusesNoStuckFire(t *testing.T) {
	const again = "; 19100 b fire for a"
	tell(t, nil, []story{
		{"claimed a lease before the kill", once, "1000 a claim; 6000 kill a" + again, "pass recovered=1"},
		{"forgotten longer than that", once, "1000 a claim; 6001 kill a" + again, "violation doubled=1"},
		{"slowed until the kill", once, "1000 a claim; 1000..14000 slow a; 14000 kill a" + again, "pass recovered=1"},
		{"cancelled before the kill", once, "1000 a begin; 1010 a cancel; 14000 kill a" + again, "violation doubled=1"},
		{"cancelled in a cut, and killed", once, "1000 a begin; 1010..14000 cut a; 5000 a cancel; 14000 kill a" + again, "pass recovered=1"},
	})
}

func TestTakeoverNeedsALapse(t *testing.T) {
	const recovered, doubled = "pass recovered=1", "violation doubled=1"
	const cut, frozen = "1000 a begin; 1010..7000 cut a; 6100 b fire for a;", "1000 a begin; 1010..9000 freeze a; 6100 b fire for a;"
	long := optOut(siblings)
	long.Work = 500 * time.Millisecond
	const overlap = "1000 a begin; 1010..1020 cut all; 1100 b begin 1@1000; 1500 a end; 1600 b end 1@1000"
	tell(t, writesLapses, []story{
		{"a blip", once, "100..110 cut all; 5000 a fire; 5100 b fire for a", doubled},
		{"a lapse", once, cut + "5000 a says lapse", recovered},
		{"none", once, cut, doubled},
		{"another node's", once, cut + "5000 c says lapse", doubled},
		{"written just in time", once, cut + "7101 a says lapse", recovered},
		{"written later", once, cut + "7102 a says lapse", doubled},
		{"from before the fault", once, cut + "1005 a says lapse", doubled},
		{"written just before the claim", once, "100..5000 cut a; 4100 a says lapse; 5100 a claim; 6100 b fire for a", recovered},
		{"from an earlier lease", once, "100..5000 cut a; 4100 a says lapse; 5101 a claim; 6100 b fire for a", doubled},
		{"written after the thaw", once, frozen + "9001 a says lapse", recovered},
		{"frozen again before it could", once, frozen + "9500..12000 freeze a; 12001 a says lapse", recovered},
		{"thawed with its lease", once, frozen, doubled},
		{"killed", once, "1000 a begin; 1010 kill a; 6100 b fire for a", recovered},
		{"killed while frozen", once, frozen + "8900 kill a", recovered},
		{"killed in the cut", once, "1000 a fire; 1010..7000 cut a; 3000 kill a; 6100 b fire for a", recovered + " rerun=1"},
		{"killed long after the takeover", once, cut + "9000 kill a", doubled},
		{"killed long after the blip", once, "1000 a fire; 1010..1020 cut a; 14000 kill a; 19100 b fire for a", doubled},
		{"a recovery is owed after a lapse", once, "1000 a begin; 1010..7000 cut a; 5000 a says lapse; recovery WAITING", "threshold pending=1"},
		{"or after none", once, "1000 a begin; 1010..7000 cut a; recovery WAITING", doubled},
		{"dropped at a lapse", optOut(once), "1000 a begin; 1010..7000 cut a; 5000 a cancel; 5001 a says lapse", "pass dropped=1"},
		{"dropped with none", optOut(once), "1000 a begin; 1010..7000 cut a; 5000 a cancel", "violation lost=1"},
		{"an overlap after a lapse", long, overlap + "; 1090 a says lapse", "pass fired=2 graced=1"},
		{"an overlap with none", long, overlap, "violation fired=2 overlapped=1"},
	})
}

func TestOnlyAnUncompletedRunMayBeRepeated(t *testing.T) {
	const late, doubled = "pass recovered=1 rerun=1", "violation doubled=1"
	const ended, again = "1000 a fire;", "; 19000 b fire for a" // It ends at 1021.
	completed := func(at, until int64) string {
		return fmt.Sprintf("%d a says completed %d;", at, (began + time.Duration(until)*time.Millisecond).Microseconds())
	}
	tell(t, func(s *stage) { s.record.WritesLapses, s.record.WritesCompletions = true, true }, []story{
		{"completed just before the kill", once, ended + completed(1030, 1022) + "1031 kill a" + again, doubled},
		{"only earlier runs were", once, ended + completed(1030, 1021) + "1031 kill a" + again, late},
		{"a peer's locks held it up", once, ended + "1010..7000 freeze c; 4000 kill a" + again, late},
		{"the peer excuses nothing by itself", once, ended + "1010..7000 freeze c; 5000 a says lapse" + again, doubled},
		{"nor once it was completed", once, ended + "1010..7000 freeze c;" + completed(3000, 3000) + "4000 kill a" + again, doubled},
		{"held up for two leases", once, ended + "11021 kill a" + again, late},
		{"forgotten for longer", once, ended + "11022 kill a" + again, doubled},
		{"completed in vain after a thaw", once, ended + "1025..9000 freeze a; 9001 a says lapse;" + completed(9010, 9010) + again, late},
	})
}
