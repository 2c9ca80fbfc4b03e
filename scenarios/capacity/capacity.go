// Package capacity finds the highest rate at which a cluster holds a goal, and what runs out above it.
package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

// DefaultScenario is scaled when none is named.
const DefaultScenario = "steady"

// Question is what to find out.
type Question struct {
	// Scenario, Overrides and Seed are as in scenarios.Load.
	Scenario  string
	Overrides []string
	Seed      uint64

	Goal   Goal
	Sweeps []Sweep
	// Need is nil if no rate is required.
	Need *result.Need
	// Probe is the length of a short probe, and Budget the time for one configuration. Zero picks the default.
	Probe, Budget time.Duration
}

// Find searches each configuration in turn and writes the reports. If ctx ends, the answer is inconclusive.
// An error means that the input, the set-up or the reports failed; the answer then has whatever was found.
func Find(ctx context.Context, q Question, options runner.Options) (answer result.Capacity, err error) {
	studies, err := q.studies(options)
	if err != nil {
		return answer, err
	}
	names := reports.CapacityFiles(len(studies), len(q.Sweeps))
	for i := range studies {
		names = append(names, scenarioFiles(i, len(studies))...)
	}
	session, err := runner.Open(ctx, options, names)
	if err != nil {
		return answer, err
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	l := &lab{session: session, progress: options.Progress, studies: studies, began: time.Now(), kept: map[result.Verdict]int{}}
	answer = result.Capacity{Format: result.Format, Scenario: studies[0].mix.Name, Seed: studies[0].mix.Seed, Goal: q.Goal}
	failure := l.measureAll(ctx)
	if q.Need != nil && failure == nil {
		answer.Need, failure = meet(ctx, *q.Need, studies)
	}
	for _, s := range studies {
		if len(s.Probes) > 0 {
			answer.Configurations = append(answer.Configurations, s.Configuration)
		}
	}
	conclude(&answer, failure)
	answer.TookMS = result.Millis(time.Since(l.began))
	if ctx.Err() != nil {
		failure = nil // The verdict says so.
	}
	return answer, errors.Join(failure, reports.WriteCapacity(session.Out(), answer))
}

// studies loads every configuration before anything runs.
func (q Question) studies(options runner.Options) (studies []*study, err error) {
	if options.Tables != nil && slices.ContainsFunc(q.Sweeps, func(s Sweep) bool { return strings.HasPrefix(s.Key+".", "indexes.") }) {
		return nil, errors.New("indexes cannot be swept with --like or --ddl, whose tables bring their own")
	}
	for _, engine := range options.Engines {
		profile := engine.Profile()
		for _, swept := range combinations(q.Sweeps) {
			s := &study{goal: q.Goal, defaults: profile.Cluster,
				Name: strings.Join(append([]string{profile.Name}, spell(swept)...), " "), Engine: profile.Name, Swept: swept}
			scenario, err := q.load(profile, swept)
			if err == nil {
				s.mix, err = newMix(scenario)
			}
			switch {
			case err != nil && len(swept) > 0:
				return nil, fmt.Errorf("with --sweep %s: %w", strings.Join(spell(swept), " "), err)
			case err != nil:
				return nil, err
			case s.mix.timed && q.Probe != 0:
				return nil, errors.New("--probe does not apply: this scenario changes over time, so every probe lasts its duration")
			}
			s.Nodes, s.Workers, s.MisfireThresholdMS = scenario.Cluster.Nodes, scenario.Cluster.Workers, result.Millis(scenario.Cluster.MisfireThreshold)
			s.length, s.Notes = s.mix.probeLength(q.Probe), s.mix.notes
			s.budget = cmp.Or(q.Budget, budgetFor(s.length))
			studies = append(studies, s)
		}
	}
	return studies, nil
}

// meet goes through the configurations from the fewest nodes, and then workers, and tries those that carry the need with a node less.
func meet(ctx context.Context, need result.Need, studies []*study) (*result.Need, error) {
	for _, s := range slices.SortedStableFunc(slices.Values(studies), func(a, b *study) int {
		return cmp.Or(cmp.Compare(a.Nodes, b.Nodes), cmp.Compare(a.Workers, b.Workers))
	}) {
		if s.MaxFiresPerSecond < need.Target() {
			continue
		}
		need.Smallest = cmp.Or(need.Smallest, s.Name)
		survives, err := s.survives(ctx, need.Target())
		if err != nil {
			return nil, err
		}
		if survives {
			need.SmallestWithNodeLost = s.Name
			break
		}
	}
	return &need, nil
}

// conclude gives the answer its figure and its verdict.
func conclude(answer *result.Capacity, failure error) {
	if best := answer.Best(); best != nil {
		answer.MaxFiresPerSecond, answer.LowerBound = best.MaxFiresPerSecond, best.LowerBound
	}
	verdicts := []result.Run{{Verdict: result.Pass}}
	add := func(verdict result.Verdict, format string, args ...any) {
		verdicts, answer.Reasons = append(verdicts, result.Run{Verdict: verdict}), append(answer.Reasons, fmt.Sprintf(format, args...))
	}
	unmet := answer.Need != nil && answer.Need.SmallestWithNodeLost == ""
	for _, c := range answer.Configurations {
		for i, p := range c.Probes {
			if p.Verdict == result.Violated {
				add(result.Violated, "Probe %d of %s broke a promise. %s", i+1, c.Name, p.Reasons[0])
			} else if unmet && p.Stage == result.NodeLost && p.Verdict == result.Inconclusive {
				add(result.Inconclusive, "Probe %d of %s, with one node lost, showed nothing. %s", i+1, c.Name, p.Reasons[0])
			}
		}
		if last := c.Probes[len(c.Probes)-1]; c.MaxFiresPerSecond == 0 && failure == nil {
			verdict := result.Inconclusive
			if last.Verdict == result.ThresholdMissed {
				verdict = result.ThresholdMissed
			}
			add(verdict, "No rate held on %s, down to %.3g a second. %s", c.Name, last.Offered, strings.Join(last.Reasons, " "))
		}
	}
	if failure != nil {
		add(result.Inconclusive, "The search did not finish: %v.", strings.TrimSuffix(failure.Error(), "."))
	}
	if unmet {
		add(result.ThresholdMissed, "No configuration was shown to carry the need with one node lost.")
	}
	answer.Verdict = result.Summarize(verdicts).Verdict
}
