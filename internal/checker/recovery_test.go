package checker_test

import "testing"

func TestRecoveryNeedsAFault(t *testing.T) {
	const again = "; 6100 b fire for a"
	tell(t, nil, []story{
		{"killed", once, "1000 a begin; 1010 kill a" + again, "pass recovered=1"},
		{"frozen", once, "1000 a begin; 1010..8000 freeze a; 8001 a cancel" + again, "pass recovered=1"},
		{"cut off", once, "1000 a begin; 1010..8000 cut a; 5000 a cancel" + again, "pass recovered=1"},
		{"all cut off, it requeues its own", once, "1000 a begin; 1010..6000 cut all; 5000 a cancel; 6100 a fire for a", "pass recovered=1"},
		{"a healthy cluster", once, "1000 a fire" + again, "violation doubled=1"},
		{"a fault on another node", once, "1000 a fire; 1010 kill c; 900..7000 cut b" + again, "violation doubled=1"},
		{"slowed", once, "1000 a fire; 900..7000 slow a" + again, "violation doubled=1"},
		{"skewed", once, "1000 a fire; 900..7000 skew a" + again, "violation doubled=1"},
		{"stopped gracefully", once, "1000 a fire; 1030 stop a" + again, "violation doubled=1"},
		{"the kill hit the node's earlier life", once, "500..1500 kill a; 1000 a2 fire; 6100 b fire for a2", "violation doubled=1"},
		{"the cut was over before this life", once, "100..200 cut a; 500 kill a; 1000 a2 fire; 6100 b fire for a2", "violation doubled=1"},
		{"the fault began just before the recovery", once, "1000 a begin; 6100..7000 cut a" + again, "pass recovered=1"},
		{"the fault began just after", once, "1000 a begin; 6102..7000 cut a" + again, "violation doubled=1"},
		{"claimed a lease after the fault", once, "100..200 cut a; 5200 a begin" + again, "pass recovered=1"},
		{"claimed later than that", once, "100..200 cut a; 5201 a begin" + again, "violation doubled=1"},
		{"the recovery does not end", once, "1000 a begin; 1010 kill a; 6100 b begin for a", "violation lost=1"},
		{"the job opted out", optOut(once), "1000 a begin; 1010 kill a" + again, "violation doubled=1"},
		{"the job opted out, and one is owed", optOut(once), "1000 a begin; 1010 kill a; recovery WAITING", "violation doubled=1"},
	})
}

func TestRecoveryOfARunThatHadEnded(t *testing.T) {
	const ended, again = "1000 a fire;", "; 9000 b fire for a" // It ends at 1021.
	tell(t, nil, []story{
		{"killed within the completion grace", once, ended + "2021 kill a" + again, "pass recovered=1 rerun=1"},
		{"killed after it", once, ended + "2022 kill a" + again, "violation doubled=1"},
		{"slowed until the kill", once, ended + "1010..3000 slow a; 3000 kill a" + again, "pass recovered=1 rerun=1"},
		{"a chain with short calms", once, ended + "1010..1500 slow all; 2500..2600 slow a; 3600 kill a" + again, "pass recovered=1 rerun=1"},
		{"a calm long enough to commit in", once, ended + "1010..1500 slow a; 2501 kill a" + again, "violation doubled=1"},
		{"another node was slowed", once, ended + "1010..3000 slow c; 3000 kill a" + again, "violation doubled=1"},
		{"a skew delays nothing", once, ended + "1010..3000 skew a; 3000 kill a" + again, "violation doubled=1"},
	})
}

func TestEachRecoveryNeedsItsOwnClaim(t *testing.T) {
	const first = "1000 a begin; 1010 kill a;"
	tell(t, nil, []story{
		{"killed between claim and start", once, "1000 a claim; 1001 kill a; 6100 b fire for a", "pass recovered=1"},
		{"the victim never had it", once, "1010 kill a; 6100 b fire for a", "violation doubled=1"},
		{"it names no known instance", once, first + "6100 b fire for d", "violation doubled=1"},
		{"the victim's claim lost to another", once, "1000 a claim; 1001 kill a; 1005 c fire; 6100 b fire for a", "violation doubled=1"},
		{"recovered twice", once, first + "6100 b fire for a; 6100 c fire for a", "violation doubled=1"},
		{"retried claims are still one", once, "900..7000 cut a; 1000 a claim; 1100 a claim; 6100 b fire for a; 6200 c fire for a", "violation doubled=1"},
		{"two victims' claims are still one", once, "900..7000 cut all; 1000 a claim; 1100 c claim; 7100 b fire for a; 7200 b fire for c", "violation doubled=1"},
		{"the recoverer is killed too", once, first + "6100 b begin for a; 6110 kill b; 11200 c fire for b", "pass recovered=1"},
		{"before it can start", once, first + "6100 b claim for a; 6101 kill b; 11200 c fire for b", "pass recovered=1"},
		{"but the first victim is named again", once, first + "6100 b begin for a; 6110 kill b; 11200 c fire for a", "violation doubled=1"},
		{"the recoverer's claim did not commit", once, first + "6100 b claim for a; 6101 kill b; 6105 c fire for a", "pass recovered=1"},
		{"and is recovered all the same", once, first + "6100 b claim for a; 6101 kill b; 6105 c fire for a; 11200 c fire for b", "violation doubled=1"},
		{"a groundless recovery is killed unstarted", once, "1000 a fire; 6100 b claim for a; 6101 kill b; 11200 c fire for b", "violation doubled=1"},
		{"one node lapses twice", once, "1000 a begin; 1010..6000 cut a; 5000 a cancel; 6100 a claim for a; 6200 a begin for a;" +
			"6210..12000 cut a; 11000 a cancel for a; 12100 a fire for a", "pass recovered=1"},
		{"a thawed node starts after its recovery", once, "1000 a claim; 1001..8000 freeze a; 6100 b fire for a; 8000 a start; 8001 a cancel", "pass recovered=1 overtaken=1"},
		{"a healthy node starts after its recovery", once, "1000 a claim; 6100 b fire for a; 8000 a start; 8020 a end", "violation doubled=1"},
	})
}

func TestEngineWithNoClaimEntriesThatReusesIDs(t *testing.T) {
	tell(t, func(s *stage) { s.noClaims, s.reusedIDs = true, true }, []story{
		{"it recovers its earlier life", once, "1000 a begin; 1010 kill a; 3000 a2 fire for a", "pass recovered=1"},
		{"the later life was healthy", once, "500 kill a; 1000 a2 fire; 6100 b fire for a", "violation doubled=1"},
		{"killed before it could write a start", once, "1001 kill a; 6100 b fire for a", "pass recovered=1"},
		{"killed before it was due", once, "900 kill a; 6100 b fire for a", "violation doubled=1"},
		{"another node had started it", once, "1000 c fire; 1001 kill a; 6100 b fire for a", "violation doubled=1"},
		{"recovered twice", once, "1001 kill a; 6100 b fire for a; 6200 c fire for a", "violation doubled=1"},
		{"the recoverer is killed before its start", once, "1000 a begin; 1010 kill a; 6100 kill b; 11200 c fire for b", "pass recovered=1"},
		{"thawed after its recovery", once, "1001..8000 freeze a; 6100 b fire for a; 8000 a fire", "pass recovered=1 overtaken=1"},
		{"dropped before it could write a start", optOut(once), "1999 kill a", "pass dropped=1"},
		{"gone long before the kill", optOut(once), "2001 kill a", "violation lost=1"},
		{"due after the kill", optOut(once), "990 kill a", "violation lost=1"},
	})
}

func TestDropped(t *testing.T) {
	job := optOut(once)
	tell(t, nil, []story{
		{"killed while running", job, "1000 a begin; 1010 kill a", "pass dropped=1"},
		{"killed before its start", job, "1000 a claim; 1001 kill a", "pass dropped=1"},
		{"cancelled while cut off", job, "1000 a begin; 1010..7000 cut a; 5000 a cancel", "pass dropped=1"},
		{"the job had not opted out", once, "1000 a begin; 1010 kill a", "violation lost=1"},
		{"another node was killed", job, "1000 a begin; 1010 kill b", "violation lost=1"},
		{"the victim never had it", job, "1010 kill a", "violation lost=1"},
		{"the victim's claim lost to another", job, "1000 a claim; 1001 kill a; 1005 b begin", "violation lost=1"},
		{"cancelled before the fault", job, "1000 a begin; 1020 a cancel; 1030 kill a", "violation lost=1"},
		{"claimed a lease before the fault", job, "1000 a claim; 6000 kill a", "pass dropped=1"},
		{"forgotten longer than that", job, "1000 a claim; 6001 kill a", "violation lost=1"},
		{"its fired row is still there", job, "1000 a begin; 1010 kill a; fired a", "violation lost=1 stuck=1"},
	})
}

func TestOverlap(t *testing.T) {
	concurrent := siblings
	concurrent.Nonconcurrent = false
	const (
		frozen = "1000 a begin; 1010..8000 freeze a; 6100 b begin for a; 9500 b end for a; 9600 b fire 1@1000;"
		cut    = "1000 a begin; 1010..9000 cut a; 6100 b begin for a;"
	)
	tell(t, nil, []story{
		{"one after the other", siblings, "1000 a fire; 1020 b fire 1@1000", "pass fired=2"},
		{"a microsecond too soon", siblings, "1000 a fire; 1019.999 b fire 1@1000", "violation fired=2 overlapped=1"},
		{"on one node", siblings, "1000 a fire; 1010 a fire 1@1000", "violation fired=2 overlapped=1"},
		{"a concurrent job", concurrent, "1000 a fire; 1000 b fire 1@1000", "pass fired=2"},
		{"after the owner died", siblings, "1000 a begin; 1500 kill a; 1501 b fire 1@1000; 6600 b fire for a", "pass fired=1 recovered=1"},
		{"before the owner died", siblings, "1000 a begin; 1500 kill a; 1490 b fire 1@1000; 6600 b fire for a", "violation fired=1 recovered=1 overlapped=1"},
		{"cancelled within a second of the thaw", siblings, frozen + "9000 a cancel", "pass fired=1 recovered=1 graced=1"},
		{"cancelled later", siblings, frozen + "9001 a cancel", "violation fired=1 recovered=1 overlapped=1"},
		{"frozen again before it could cancel", siblings, frozen + "8500..12000 freeze a; 12001 a cancel", "pass fired=1 recovered=1 graced=1"},
		{"frozen again too late", siblings, frozen + "9001..12000 freeze a; 12001 a cancel", "violation fired=1 recovered=1 overlapped=1 graced=1"},
		{"frozen, but never taken over", siblings, "1000 a begin; 1010..1500 freeze a; 1200 b fire 1@1000; 1510 a end", "violation fired=2 overlapped=1"},
		{"frozen, and opted out of recovery", optOut(siblings), "1000 a begin; 1010..8000 freeze a; 6100 b fire 1@1000; 8001 a cancel", "pass fired=1 dropped=1 graced=1"},
		{"another node is frozen", optOut(siblings), "1000 a begin; 1010..8000 freeze c; 6100 b fire 1@1000; 8001 a end", "violation fired=2 overlapped=1"},
		{"cut off, cancelled within a second", siblings, cut + "7101 a cancel; 8000 b end for a; 8100 b fire 1@1000", "pass fired=1 recovered=1 graced=1"},
		{"cut off, cancelled later", siblings, cut + "7102 a cancel; 8000 b end for a; 8100 b fire 1@1000", "violation fired=1 recovered=1 overlapped=1"},
		{"short successors do not renew the grace", siblings, cut + "6120 b end for a; 7200 b fire 1@1000; 8000 a cancel", "violation fired=1 recovered=1 overlapped=1 graced=1"},
		{"thawed, it starts beside its recovery", siblings, "1000 a claim; 1001..8000 freeze a; 6100 b begin for a; 8000 a start; 8001 a cancel; 9500 b end for a; 9600 b fire 1@1000", "pass fired=1 recovered=1 graced=1 overtaken=1"},
		{"a transaction commits before its end is written", transactional(siblings), "1000 a begin; 1020 b fire 1@1000; 1030 a end; ledger; ledger 1@1000", "pass fired=2"},
		{"but not before its work is done", transactional(siblings), "1000 a begin; 1019 b fire 1@1000; 1030 a end; ledger; ledger 1@1000", "violation fired=2 overlapped=1"},
	})
}
