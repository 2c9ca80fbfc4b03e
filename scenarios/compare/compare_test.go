package compare_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/compare"
	"github.com/qbench/qbench/scenarios/result"
)

const definition = "name: a\nseed: 1\ncluster: {nodes: 3}\nload: [{type: simple, triggers: 10}]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runsMade gives each run a start of its own.
var runsMade atomic.Int64

// repeats makes passing runs whose durations and statements scatter by a few percent around a slowness.
func repeats(scenario string, n int, slowness float64) (runs []result.Run) {
	for i := range n {
		f := slowness * (1 + 0.01*float64(i))
		times := result.Percentiles{P50: 2 * f, P95: 4 * f, P99: 8 * f, Count: 100}
		runs = append(runs, result.Run{
			Scenario: scenario, Engine: "go", Verdict: result.Pass, Folder: fmt.Sprint(scenario, "-", i), Environment: result.Environment{Started: fmt.Sprint(runsMade.Add(1))},
			FiresPerSecond: 100, StatementsPerFire: 9 * f, AcquireMS: times, LatenessMS: times, ClockUncertaintyMS: 0.05,
		})
	}
	return runs
}

func each(runs []result.Run, change func(i int, r *result.Run)) []result.Run {
	for i := range runs {
		change(i, &runs[i])
	}
	return runs
}

func save(t *testing.T, dir, scenario string, runs []result.Run) string {
	t.Helper()
	for _, run := range runs {
		folder := filepath.Join(dir, run.Folder)
		must(t, errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, scenarios.SavedFile), []byte(scenario), 0o644)))
	}
	text, err := json.Marshal(result.Summarize(runs))
	must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, result.SummaryFile), text, 0o644)))
	return dir
}

func judge(t *testing.T, oldDir, newDir string, gates ...string) (c compare.Comparison, asJSON string) {
	t.Helper()
	before, err := compare.Load(oldDir)
	must(t, err)
	after, err := compare.Load(newDir)
	must(t, err)
	if gates == nil {
		gates = compare.DefaultGates()
	}
	c, err = compare.Sides(before, after, compare.Options{Tolerance: 0.15, Gates: gates})
	must(t, err)
	text, err := json.Marshal(c)
	must(t, err)
	return c, string(text)
}

func TestVerdicts(t *testing.T) {
	base := func() []result.Run { return repeats("a", 5, 1) }
	with := func(change func(int, *result.Run)) []result.Run { return each(repeats("a", 5, 1.001), change) }
	oneIs := func(verdict result.Verdict) []result.Run {
		runs := base()
		runs[3].Verdict, runs[3].Reasons = verdict, []string{"Its own reason."}
		return runs
	}
	skipped := []result.Run{{Scenario: "b", Engine: "go", Verdict: result.Skipped, Folder: "b"}}
	uncounted := with(func(_ int, r *result.Run) { r.StatementsPerFire = 0 })
	slowTail := with(func(_ int, r *result.Run) { r.LatenessMS.P99 *= 3 })
	fasterIn := func(claims int64) []result.Run {
		return with(func(_ int, r *result.Run) { r.AcquireMS.P50, r.AcquireMS.Count, r.StatementsPerFire = 1, claims, 12 })
	}
	lateBy := func(ms float64) []result.Run { return with(func(_ int, r *result.Run) { r.LatenessMS.P50 = ms }) }
	same := base()
	for name, c := range map[string]struct {
		before, after []result.Run
		gates         []string
		want          result.Verdict
		says          string
	}{
		"unchanged":               {base(), repeats("a", 5, 1.001), nil, result.Pass, `"outcome":"within"`},
		"itself":                  {same, same, nil, result.Inconclusive, "very same runs"},
		"one run on both sides":   {same, append(base(), same[0]), nil, result.Inconclusive, "very same runs"},
		"the same figures":        {base(), base(), nil, result.Pass, ""},
		"slower within tolerance": {base(), repeats("a", 5, 1.08), nil, result.Pass, ""},
		"slower":                  {base(), repeats("a", 5, 1.3), nil, compare.Regression, `"outcome":"worse"`},
		"faster":                  {base(), repeats("a", 5, 0.7), nil, result.Pass, `"outcome":"better"`},
		"at the tolerance":        {base(), repeats("a", 5, 1.14), nil, result.Inconclusive, `"outcome":"unclear"`},
		"fewer fires":             {base(), with(func(_ int, r *result.Run) { r.FiresPerSecond = 80 }), nil, compare.Regression, ""},
		"more fires":              {base(), with(func(_ int, r *result.Run) { r.FiresPerSecond = 120 }), nil, result.Pass, ""},
		"more statements alone":   {base(), with(func(_ int, r *result.Run) { r.StatementsPerFire = 12 }), nil, compare.Regression, ""},
		"same median, but noisy": {base(), with(func(i int, r *result.Run) { r.AcquireMS.P50 = []float64{1, 1.5, 2, 3, 4}[i] }),
			nil, result.Inconclusive, `"outcome":"unclear"`},
		"faster, smaller claims": {base(), fasterIn(133), nil, result.Pass, "statements_per_fire does not gate"},
		"faster, wordier claims": {base(), fasterIn(100), nil, compare.Regression, ""},
		"claims cut to a fifth": {base(), with(func(_ int, r *result.Run) { r.AcquireMS.P50, r.AcquireMS.Count, r.StatementsPerFire = 1, 500, 40 }),
			nil, compare.Regression, ""},
		"a slow tail":                 {base(), slowTail, nil, result.Pass, `"gates":false,"outcome":"worse"`},
		"a slow tail that gates":      {base(), slowTail, []string{"lateness_p99"}, compare.Regression, ""},
		"later within the clock":      {lateBy(0), lateBy(0.08), nil, result.Pass, ""},
		"later than never late":       {lateBy(0), lateBy(0.2), nil, compare.Regression, ""},
		"four repeats":                {repeats("a", 4, 1), repeats("a", 9, 2), nil, result.Inconclusive, "--repeat 5 or more"},
		"too few for two scenarios":   {append(base(), repeats("b", 5, 1)...), append(base(), repeats("b", 5, 2)...), nil, result.Inconclusive, "--repeat 6 or more"},
		"a violation":                 {repeats("b", 1, 1), oneIs(result.Violated), nil, result.Violated, "Its own reason."},
		"a violation in the baseline": {oneIs(result.Violated), base(), nil, result.Inconclusive, "In OLD, 1 of 5"},
		"an inconclusive run":         {base(), oneIs(result.Inconclusive), nil, result.Inconclusive, "In NEW, 1 of 5"},
		"a missed threshold":          {base(), oneIs(result.ThresholdMissed), nil, result.Pass, "Its own reason."},
		"a scenario dropped":          {append(base(), repeats("b", 5, 1)...), base(), nil, result.Inconclusive, "NEW did not run it"},
		"dropped beside a regression": {append(base(), repeats("b", 5, 1)...), repeats("a", 5, 2), nil, compare.Regression, ""},
		"another engine":              {base(), with(func(_ int, r *result.Run) { r.Engine = "quartz" }), nil, result.Inconclusive, "OLD did not run it"},
		"skipped on both sides":       {append(base(), skipped...), append(base(), skipped...), nil, result.Pass, "It was skipped"},
		"nothing ran":                 {skipped, skipped, nil, result.Inconclusive, ""},
		"a figure gone":               {base(), uncounted, nil, result.Inconclusive, `"outcome":"unmeasured"`},
		"a gate that nothing has":     {base(), base(), []string{"acquire_p50", "failover"}, result.Inconclusive, "No run measured failover"},
	} {
		got, text := judge(t, save(t, t.TempDir(), definition, c.before), save(t, t.TempDir(), definition, c.after), c.gates...)
		if got.Verdict != c.want || !strings.Contains(text, c.says) {
			t.Errorf("%s: want %s and %s, got %s", name, c.want, c.says, text)
		}
	}
}

func TestScenariosMustBeTheSame(t *testing.T) {
	before, runs := save(t, t.TempDir(), definition, repeats("a", 5, 1)), repeats("a", 5, 1)
	reworded := strings.Replace(definition, "seed: 1", "seed: 2\ndescription: new\nthresholds: {fired: 1}", 1)
	if c, text := judge(t, before, save(t, t.TempDir(), reworded, runs)); c.Verdict != result.Pass {
		t.Errorf("reworded: %s", text)
	}
	c, text := judge(t, before, save(t, t.TempDir(), strings.Replace(definition, "10}", "20, work: 1s}", 1), runs))
	want := []compare.Difference{{Name: "load.0.triggers", Old: "10", New: "20"}, {Name: "load.0.work", New: "1s"}}
	if c.Verdict != result.Inconclusive || !slices.Equal(c.Scenarios[0].Definition, want) {
		t.Errorf("another load: %s", text)
	}
	after := save(t, t.TempDir(), definition, runs)
	must(t, os.Remove(filepath.Join(after, runs[2].Folder, scenarios.SavedFile)))
	if c, text := judge(t, before, after); c.Verdict != result.Inconclusive || !strings.Contains(text, "no telling") {
		t.Errorf("a scenario file gone: %s", text)
	}
}

func TestAChangeToQuartzsSettingsIsJudged(t *testing.T) {
	for _, c := range []struct {
		engine, cluster string
		want            result.Verdict
	}{
		{"quartz", "nodes: 3, workers: 2, locking: row-lock", compare.Regression},
		{"quartz", "nodes: 2", result.Inconclusive},
		{"go", "nodes: 3, workers: 2", result.Inconclusive},
	} {
		side := func(scenario string, slowness float64) string {
			return save(t, t.TempDir(), scenario, each(repeats("a", 5, slowness), func(_ int, r *result.Run) { r.Engine = c.engine }))
		}
		if got, text := judge(t, side(definition, 1), side(strings.Replace(definition, "nodes: 3", c.cluster, 1), 2)); got.Verdict != c.want {
			t.Errorf("%s with %s: want %s, got %s", c.engine, c.cluster, c.want, text)
		}
	}
}

func TestEnvironmentsThatDifferAreListedOnce(t *testing.T) {
	side := func(version, fsync string, roundTrip float64, indexes ...string) string {
		return save(t, t.TempDir(), definition, each(append(repeats("a", 6, 1), repeats("b", 6, 1)...), func(i int, r *result.Run) {
			r.Environment = result.Environment{Machine: "same", Started: fmt.Sprint(version, i), Indexes: indexes, Database: result.Database{
				Kind: "postgres", Version: version, RoundTripMS: roundTrip, Durability: []result.Setting{{Name: "fsync", Value: fsync}},
			}}
		}))
	}
	c, text := judge(t, side("15", "on", 0.1, "kept", "gone"), side("16", "off", 2, "kept"))
	want := []compare.Difference{
		{Name: "database", Old: "postgres 15", New: "postgres 16"}, {Name: "index gone", Old: "present"},
		{Name: "setting fsync", Old: "on", New: "off"}, {Name: "database round trip", Old: "0.100 ms", New: "2.000 ms"},
	}
	if c.Verdict != result.Pass || !slices.Equal(c.Environment, want) {
		t.Error(text)
	}
	if c, text := judge(t, side("15", "on", 0.1), side("15", "on", 0.11)); len(c.Environment) > 0 {
		t.Error(text)
	}
}

func TestLoadPoolsSuitesAndRefusesWhatIsNone(t *testing.T) {
	dir := t.TempDir()
	refused := func(want string) {
		t.Helper()
		if _, err := compare.Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("has no summary.json")
	for _, round := range []string{"1", "2", "3"} {
		save(t, filepath.Join(dir, round), definition, repeats("a", 2, 1))
	}
	if side, err := compare.Load(dir); err != nil || len(side.Runs) != 6 {
		t.Errorf("%d runs, %v", len(side.Runs), err)
	}
	summary := filepath.Join(dir, "2", result.SummaryFile)
	for text, want := range map[string]string{
		`{"format": 1, "runs": [`:                      summary,
		`{"format": 2, "runs": [{"folder": "a"}]}`:     "format 1",
		`{"format": 1, "runs": []}`:                    "no runs",
		`{"format": 1, "runs": [{"folder": "../up"}]}`: "../up",
	} {
		must(t, os.WriteFile(summary, []byte(text), 0o644))
		refused(want)
	}
	must(t, os.Remove(summary))
	refused(filepath.Join(dir, "2") + " has no")
	save(t, dir, definition, repeats("a", 2, 1))
	refused("and so does " + filepath.Join(dir, "1"))
}

// TestErrorRates draws suites of three scenarios in which one figure of one scenario has changed, or none.
func TestErrorRates(t *testing.T) {
	const trials = 60
	random := rand.New(rand.NewPCG(6, 6))
	draw := func(noise, slowness float64) (side compare.Side) {
		for _, run := range slices.Concat(repeats("a", 7, 1), repeats("b", 7, 1), repeats("c", 7, 1)) {
			for _, figure := range []*float64{&run.AcquireMS.P50, &run.LatenessMS.P50, &run.StatementsPerFire, &run.FiresPerSecond} {
				*figure = math.Exp(noise * random.NormFloat64())
			}
			if run.Scenario == "b" {
				run.AcquireMS.P50 *= slowness
			}
			run.AcquireMS.P95, run.LatenessMS.P95, run.ClockUncertaintyMS = 0, 0, 0
			side.Runs = append(side.Runs, compare.Run{Run: run})
		}
		return side
	}
	for _, c := range []struct {
		name            string
		noise, slowness float64
		verdict         result.Verdict
		least, most     int
	}{
		{"quiet and unchanged", 0.03, 1, result.Pass, trials, trials},
		{"quiet and 30% slower", 0.03, 1.3, compare.Regression, trials, trials},
		{"noisy and unchanged", 0.5, 1, compare.Regression, 0, trials / 20},
		{"noisy and 30% slower", 0.2, 1.3, result.Pass, 0, 0},
	} {
		seen := 0
		for range trials {
			got, err := compare.Sides(draw(c.noise, 1), draw(c.noise, c.slowness), compare.Options{Tolerance: 0.15, Gates: compare.DefaultGates()})
			if must(t, err); got.Verdict == c.verdict {
				seen++
			}
		}
		if seen < c.least || seen > c.most {
			t.Errorf("%s: %s in %d of %d", c.name, c.verdict, seen, trials)
		}
	}
}
