package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qbench/qbench/internal/checker"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

const scenarioFile = "scenario.yaml"

// ownFiles are what the runner itself writes into a run's folder, besides each node's files.
var ownFiles = []string{scenarioFile, journal.RecordFile, journal.TablesFile}

var unsafeInFolder = regexp.MustCompile(`[^a-z0-9]+`)

// folderNames gives each run a safe name of its own, also where the file system ignores case.
func folderNames(suite []*scenarios.Scenario, withEngine bool) (folders []string) {
	for _, scenario := range suite {
		base := cmp.Or(strings.Trim(fmt.Sprintf("%.60s", unsafeInFolder.ReplaceAllString(strings.ToLower(scenario.Name), "-")), "-"), "run")
		if withEngine {
			base += "-" + scenario.Engine
		}
		name := base
		for n := 2; slices.Contains(folders, name); n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		folders = append(folders, name)
	}
	return folders
}

// SavedRuns lists the run folders of an output folder in their suite's order, or "." for a run's own folder.
// It includes those that are damaged or gone, which must not drop out of the verdict.
func SavedRuns(dir string) ([]string, error) {
	isRun := func(folder string) bool {
		return slices.ContainsFunc(ownFiles[1:], func(name string) bool {
			_, err := os.Stat(filepath.Join(dir, folder, name))
			return err == nil
		})
	}
	if isRun(".") {
		return []string{"."}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	folders, err := summarizedRuns(dir)
	if err != nil {
		return nil, err
	}
	var unlisted []string
	positions := map[string]int{}
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && isRun(name) && !slices.Contains(folders, name) {
			unlisted = append(unlisted, name)
			if record, err := journal.ReadRecord(filepath.Join(dir, name)); err == nil {
				positions[name] = record.Position
			}
		}
	}
	slices.SortStableFunc(unlisted, func(a, b string) int { return cmp.Compare(positions[a], positions[b]) })
	if folders = append(folders, unlisted...); len(folders) == 0 {
		return nil, fmt.Errorf("%s holds no saved run: expected the --out folder of qbench run", dir)
	}
	return folders, nil
}

func summarizedRuns(dir string) (folders []string, err error) {
	name := filepath.Join(dir, "summary.json")
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var summary result.Summary
	if err := cmp.Or(err, json.Unmarshal(text, &summary)); err != nil {
		return nil, fmt.Errorf("%s: %w; remove it to check the runs that are there", name, err)
	}
	for _, run := range summary.Runs {
		if filepath.IsLocal(run.Folder) {
			folders = append(folders, run.Folder)
		}
	}
	return folders, nil
}

// Check checks saved runs again.
func Check(ctx context.Context, dir string, folders []string) (result.Summary, error) {
	runs := make([]result.Run, len(folders))
	for i, folder := range folders {
		runs[i] = checkFolder(ctx, dir, folder)
	}
	return result.Summarize(runs), ctx.Err()
}

// checkFolder takes evidence that cannot be read for an inconclusive run.
func checkFolder(ctx context.Context, dir, folder string) result.Run {
	run, err := checker.Check(ctx, filepath.Join(dir, folder))
	if err != nil {
		run = result.Run{Scenario: folder, Engine: GoEngine, Verdict: result.Inconclusive, Reasons: []string{
			sentence(fmt.Errorf("the run cannot be checked: %w", err)),
		}}
	}
	run.Folder = folder
	return run
}

// sentence turns an error into a reason.
func sentence(err error) string {
	text := strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ").Replace(err.Error())
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}
