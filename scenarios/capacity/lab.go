package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
)

const (
	evidenceFolder = "evidence"
	// mostKept is how many probes with a violation, and how many inconclusive ones, keep their evidence.
	mostKept = 3
)

// savedPercents are the shares of the answer at which the scenario is saved.
var savedPercents = []float64{80, 100, 150}

// lab runs the probes of all studies on one server.
type lab struct {
	session  *runner.Session
	progress *progress.Display
	studies  []*study
	began    time.Time
	// finished counts the studies that are done, and probes the probes.
	finished, probes int
	kept             map[result.Verdict]int
}

func (l *lab) measureAll(ctx context.Context) error {
	lastAnswer := map[string]float64{}
	for i, s := range l.studies {
		l.progress.Say(fmt.Sprintf("[%d/%d] %s; %s", i+1, len(l.studies), s.Name, l.timeLeft()))
		s.probe = l.probe
		// Configurations of one engine tend to be near each other.
		err := s.measure(ctx, cmp.Or(lastAnswer[s.Engine], s.mix.rate))
		if s.confirmed > 0 {
			err = errors.Join(err, l.saveScenarios(s, scenarioFiles(i, len(l.studies))))
		}
		if err != nil {
			return err
		}
		lastAnswer[s.Engine], l.finished = s.confirmed, i+1
	}
	return nil
}

func (l *lab) probe(ctx context.Context, s *scenarios.Scenario, t trial) (result.Probe, result.Run, error) {
	if err := s.Validate(); err != nil {
		run := result.Run{Verdict: result.Inconclusive, Reasons: []string{fmt.Sprintf("The scaled scenario cannot run: %v.", err)}}
		return t.judge(run, result.Usage{}), run, nil
	}
	l.probes++
	folder := path.Join(evidenceFolder, fmt.Sprint("probe-", l.probes))
	run, usage, err := l.session.RunWithUsage(ctx, s, folder)
	p := t.judge(run, usage)
	if run.Verdict == result.Skipped {
		err = fmt.Errorf("%s cannot run here: %s", s.Name, strings.Join(run.Reasons, " "))
	}
	if (p.Verdict == result.Violated || p.Verdict == result.Inconclusive) && l.kept[p.Verdict] < mostKept {
		l.kept[p.Verdict]++
		p.Folder = folder
	} else {
		err = errors.Join(err, l.session.Out().ClearFolder(folder))
	}
	if ctx.Err() != nil {
		return p, run, errors.New("it was interrupted")
	}
	l.progress.Say("  " + reports.ProbeLine(p) + "; " + l.timeLeft())
	return p, run, err
}

// timeLeft goes by the budgets, and by how much of theirs the finished studies used.
func (l *lab) timeLeft() string {
	if l.finished == len(l.studies) {
		return "nearly done"
	}
	var before, after, used time.Duration
	for _, s := range l.studies[:l.finished] {
		before += s.budget
	}
	for _, s := range l.studies[l.finished:] {
		after += s.budget
	}
	if began := l.studies[l.finished].began; !began.IsZero() {
		used = time.Since(began)
	}
	word := "up to"
	if before > 0 {
		word, after = "about", time.Duration(float64(after)*float64(time.Since(l.began)-used)/float64(before))
	}
	const step = 5 * time.Second
	return fmt.Sprintf("%s %v left", word, max(after-used, step).Round(step))
}

func scenarioFiles(position, configurations int) (names []string) {
	for _, percent := range savedPercents {
		names = append(names, path.Join(reports.ConfigurationFolder(position, configurations), fmt.Sprintf("at-%.0f.yaml", percent)))
	}
	return names
}

// saveScenarios writes files with which qbench run can check the answer.
func (l *lab) saveScenarios(s *study, names []string) error {
	for i, percent := range savedPercents {
		text, err := s.saved(percent).YAML()
		if err != nil {
			return err
		}
		heading := fmt.Appendf(nil, "# %.0f%% of the capacity that was found. Run it with --engine %s, and the same configuration and database.\n", percent, s.Engine)
		if err := l.session.Out().WriteFile(names[i], append(heading, text...)); err != nil {
			return err
		}
		s.Scenarios = append(s.Scenarios, names[i])
	}
	return nil
}
