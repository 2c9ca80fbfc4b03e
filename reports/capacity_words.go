package reports

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/scenarios/result"
)

// limitWords complete "the limit is".
var limitWords = map[result.Resource]string{
	result.Workers: "workers", result.ClaimPath: "the claim path", result.LockWaits: "lock waits", result.Network: "the network",
	result.CPU: "this machine's CPU", result.CPUQuota: "this machine's CPU quota", result.Harness: "not reached", result.Unknown: "unclear",
}

func capacityHeadline(answer result.Capacity) headline {
	best, goal := answer.Best(), goalText(answer.Goal)
	var h headline
	if best == nil || best.MaxFiresPerSecond == 0 {
		h.Sentence = fmt.Sprintf("no rate of %s was shown to hold %s.", oneLine(answer.Scenario), goal)
	} else {
		swept := ""
		if len(best.Swept) > 0 {
			swept = fmt.Sprintf(" (%s, the best of %d)", settingsText(best.Swept), len(answer.Configurations))
		}
		h.Sentence = fmt.Sprintf("%s fires a second hold %s on the %s engine, with %s of %s%s and a round trip of %s; the limit is %s.",
			capacityFigure(*best), goal, best.Engine, english.Count(best.Nodes, "node"), english.Count(best.Workers, "worker"), swept,
			duration(best.RoundTripMS), limitWords[best.Limit])
	}
	if answer.Verdict == result.Pass {
		h.Sentence = strings.ToUpper(h.Sentence[:1]) + h.Sentence[1:]
	} else {
		h.Sentence = verdictWord(answer.Verdict) + ": " + h.Sentence
	}
	if answer.Need != nil {
		h.Caveats = append(h.Caveats, needSentence(*answer.Need))
	}
	for _, reason := range answer.Reasons {
		h.Caveats = append(h.Caveats, oneLine(reason))
	}
	if accepted := violationCounts(heldProbes(answer)); accepted != "" {
		h.Caveats = append(h.Caveats, "The probes that held had "+accepted+", which the scenario accepts.")
	}
	if slices.ContainsFunc(answer.Configurations, func(c result.Configuration) bool { return c.LowerBound }) {
		h.Caveats = append(h.Caveats, `"At least" marks a lower bound: qbench or the machine that it shares with the nodes ended the search.`)
	}
	if slices.ContainsFunc(answer.Configurations, func(c result.Configuration) bool { return notDurable(result.Run{Environment: c.Environment}) }) {
		h.Caveats = append(h.Caveats, "Commits are not durable on this database, which flatters the rate.")
	}
	return h
}

// heldProbes returns the counts of each probe that held, as a run.
func heldProbes(answer result.Capacity) (runs []result.Run) {
	for _, c := range answer.Configurations {
		for _, p := range c.Probes {
			if p.Verdict == result.Pass {
				runs = append(runs, result.Run{Counts: p.Counts})
			}
		}
	}
	return runs
}

func needSentence(need result.Need) string {
	wanted := fmt.Sprintf("%s a second with %s%% headroom", rounded(need.FiresPerSecond), decimal(100*need.Headroom, 1))
	if need.Smallest == "" {
		return fmt.Sprintf("No configuration was shown to carry %s.", wanted)
	}
	sentence := fmt.Sprintf("The smallest configuration that carries %s is %s", wanted, oneLine(need.Smallest))
	switch need.SmallestWithNodeLost {
	case "":
		return sentence + ", but only with all its nodes."
	case need.Smallest:
		return sentence + ", also with one node lost."
	}
	return fmt.Sprintf("%s; with one node lost it is %s.", sentence, oneLine(need.SmallestWithNodeLost))
}

func goalText(goal []result.Limit) string {
	var limits []string
	for _, limit := range goal {
		t := limit.Check(&result.Run{})
		limits = append(limits, oneLine(t.Title())+" "+thresholdLimit(t))
	}
	return series(limits)
}

func settingsText(settings []result.Setting) string {
	var pairs []string
	for _, s := range settings {
		pairs = append(pairs, oneLine(s.Name+"="+s.Value))
	}
	return strings.Join(pairs, " ")
}

func capacityFigure(c result.Configuration) string {
	if c.LowerBound {
		return "at least " + rounded(c.MaxFiresPerSecond)
	}
	return rounded(c.MaxFiresPerSecond)
}

// burstFigure gives an estimate only two digits.
func burstFigure(b *result.Burst) string {
	switch {
	case b == nil:
		return absent
	case !b.Estimated:
		return count(b.Triggers)
	}
	unit := int64(math.Pow10(max(len(strconv.FormatInt(b.Triggers, 10))-2, 0)))
	return "about " + count(b.Triggers/unit*unit)
}

func configurationFindings(c result.Configuration) (lines []string) {
	if c.MaxFiresPerSecond > 0 || c.Limit != result.Harness {
		lines = append(lines, fmt.Sprintf("The limit is %s. %s A round trip to the database takes %s.", limitWords[c.Limit], c.Evidence, duration(c.RoundTripMS)))
	}
	if b := c.BurstWithinGoal; b != nil {
		lines = append(lines, fmt.Sprintf("A burst of %s triggers starts within the goal.", burstFigure(b)))
	}
	if b := c.BurstWithinMisfireThreshold; b != nil {
		lines = append(lines, fmt.Sprintf("At the measured pace, a burst of %s triggers starts within the misfire threshold of %s.", burstFigure(b), duration(c.MisfireThresholdMS)))
	}
	for i, p := range c.Probes {
		if p.Folder != "" {
			lines = append(lines, oneLine(fmt.Sprintf("Probe %d (%s) has its evidence in %s, for qbench check. %s",
				i+1, p.Verdict, p.Folder, strings.Join(p.Reasons[:min(1, len(p.Reasons))], ""))))
		}
	}
	if len(c.Scenarios) > 0 {
		lines = append(lines, fmt.Sprintf("The output folder has %s, for qbench run at those percentages of the rate.", series(c.Scenarios)))
	}
	notes := slices.Clone(c.Notes)
	for _, p := range c.Probes {
		notes = append(notes, p.Notes...)
	}
	for _, note := range notes {
		if note = oneLine(note); !slices.Contains(lines, note) {
			lines = append(lines, note)
		}
	}
	return lines
}

// configurationRows begins with the headings.
func configurationRows(answer result.Capacity) [][]string {
	rows := [][]string{{"configuration", "fires/s", "limit", "round trip", "burst in goal", "burst before misfire"}}
	for _, c := range answer.Configurations {
		rows = append(rows, []string{
			oneLine(c.Name), capacityFigure(c), limitWords[c.Limit], duration(c.RoundTripMS),
			burstFigure(c.BurstWithinGoal), burstFigure(c.BurstWithinMisfireThreshold),
		})
	}
	return rows
}

// probeRows begins with the headings.
func probeRows(probes []result.Probe) [][]string {
	rows := [][]string{{"probe", "offered", "length", "outcome", "started/s", "lateness p99", "claim p50", "workers", "claiming", "lock waits", "CPU"}}
	for i, p := range probes {
		row := []string{fmt.Sprint(i+1, " ", p.Stage), probeLoad(p), seconds(p.DurationMS), probeOutcome(p), rounded(p.FiresPerSecond),
			duration(p.LatenessMS.P99), duration(p.AcquireMS.P50), absent, absent, absent, absent}
		// A burst is over before its usage is sampled.
		if u, usage := p.Usage, row[len(row)-4:]; p.Stage != result.Bursting {
			busy := func(v float64) string { return decimal(100*v, 0) + "%" }
			usage[0], usage[1], usage[3] = busy(u.Workers), busy(u.Claiming), busy(u.CPU)
			if u.Locks != nil {
				usage[2] = busy(u.Locks.Share)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func probeLoad(p result.Probe) string {
	if p.Stage == result.Bursting {
		return rounded(p.Offered) + " at once"
	}
	return rounded(p.Offered) + "/s"
}

func probeOutcome(p result.Probe) string {
	switch {
	case p.Verdict == result.Pass && p.Stage == result.Bursting:
		return "all started"
	case p.Verdict == result.Pass:
		return "holds"
	case p.Verdict != result.ThresholdMissed:
		return string(p.Verdict)
	case p.Overloaded:
		return "backlog grows"
	}
	return "misses"
}

// ProbeLine describes a probe in a line of progress.
func ProbeLine(p result.Probe) string {
	return fmt.Sprintf("%s %s: %s, lateness p99 %s", p.Stage, probeLoad(p), probeOutcome(p), duration(p.LatenessMS.P99))
}
