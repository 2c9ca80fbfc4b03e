package result_test

import (
	"strings"
	"testing"

	"github.com/qbench/qbench/scenarios/result"
)

func TestEachLimitIsMetAtItsFigureAndMissedJustBeyond(t *testing.T) {
	run := &result.Run{
		LatenessMS: result.Percentiles{P50: 1, P95: 2, P99: 3, P999: 4, Max: 5, Count: 1},
		AcquireMS:  result.Percentiles{P50: 11, P95: 12, P99: 13, P999: 14, Max: 15, Count: 1},
		FailoverMS: 5400, CheckinGapMS: 1010, CheckinFailures: 2, FiresPerSecond: 99.5,
		Failovers:        []result.Failover{{DetectionMS: 5000, TakeoverMS: 1, CatchUpMS: 300}, {DetectionMS: 10, TakeoverMS: 40}},
		Counts:           result.Counts{Expected: 100, Skipped: 3, Dropped: 4, Pending: 5, Recovered: 6, Fired: 70, Cancelled: 8, Doubled: 9},
		Tolerated:        result.Tolerated{RerunAfterEnd: 21, OverlapInGrace: 22, StartAfterRecovery: 23},
		OfferedPerSecond: 100, StatementsPerFire: 2.5, ClockUncertaintyMS: 0.2, Nodes: []result.NodeShare{{Share: 0.3}, {Share: 0.7}},
		Environment: result.Environment{Database: result.Database{RoundTripMS: 0.5}},
	}
	for _, c := range []struct{ name, met, missed string }{
		{"lateness_p50", "1ms", "999us"}, {"lateness_p95", "2ms", "1999us"}, {"lateness_p99", "3ms", "2999us"},
		{"lateness_p999", "4ms", "3999us"}, {"lateness_max", "5ms", "4999us"},
		{"acquire_p50", "11ms", "10999us"}, {"acquire_max", "15ms", "14999us"},
		{"failover", "5.4s", "5399ms"}, {"checkin_gap", "1010ms", "1009ms"}, {"checkin_failures", "2", "1"},
		{"skipped", "3", "2"}, {"dropped", "4", "3"}, {"pending", "5", "4"},
		{"recovered", "6", "7"}, {"fires_per_second", "99.5", "99.6"},
		{"expected", "100", "101"}, {"fired", "70", "71"}, {"cancelled", "8", "9"}, {"doubled", "9", "8"},
		{"rerun_after_end", "21", "20"}, {"overlap_in_grace", "22", "21"}, {"start_after_recovery", "23", "22"},
		{"failover_detection", "5s", "4999ms"}, {"failover_takeover", "40ms", "39ms"}, {"failover_catch_up", "300ms", "299ms"},
		{"offered_per_second", "100", "100.1"}, {"statements_per_fire", "2.5", "2.4"}, {"clock_uncertainty", "200us", "199us"},
		{"round_trip", "500us", "499us"}, {"node_share_max", "0.7", "0.69"}, {"node_share_min", "0.3", "0.31"},
	} {
		for text, want := range map[string]bool{c.met: true, c.missed: false} {
			limit, err := result.ParseLimit(c.name, text)
			if err != nil {
				t.Fatal(err)
			}
			if got := limit.Check(run); got.Met != want || (got.Reason() == "") != want {
				t.Errorf("%s: %s gave %+v, %q", c.name, text, got, got.Reason())
			}
			if got := limit.Check(&result.Run{}); got.Met {
				t.Errorf("%s: %s is met by a run with no samples", c.name, text)
			}
		}
	}
}

func TestReasonTellsAMissFromNoSamples(t *testing.T) {
	run := &result.Run{LatenessMS: result.Percentiles{P99: 61.5, Count: 1}, FiresPerSecond: 2.0 / 3}
	for limit, want := range map[result.Limit]string{
		{Name: "lateness_p99", Value: 50}:     "The run's lateness_p99 was 61.5 ms, above its limit of 50 ms.",
		{Name: "fires_per_second", Value: 10}: "The run's fires_per_second was 0.667 /s, below its floor of 10 /s.",
		{Name: "failover", Value: 7000}:       "The run gave no measurement of failover to hold against its limit of 7000 ms.",
		{Name: "unheard_of", Value: 1}:        "The run gave no measurement of unheard_of to hold against its limit of 1.",
	} {
		if got := limit.Check(run).Reason(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBadLimitNamesItsCause(t *testing.T) {
	for _, c := range []struct{ name, text, cause string }{
		{"lateness_p90", "1s", "lateness_p95"},
		{"node_share_max", "60", "from 0 to 1"},
		{"later.lateness_p99", "1s", "unknown phase"},
		{"during.skipped", "1", "only for the whole run"},
		{"failover", "7", "a duration"},
		{"failover", "-1s", "a duration"},
		{"skipped", "1.5", "a whole number"},
		{"skipped", "-1", "a whole number"},
		{"fires_per_second", "NaN", "a number"},
		{"fires_per_second", "Inf", "a number"},
	} {
		if _, err := result.ParseLimit(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: %s gave %v, want %q", c.name, c.text, err, c.cause)
		}
	}
}
