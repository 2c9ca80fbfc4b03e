package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
)

// Side is the runs of one folder.
type Side struct {
	Dir  string
	Runs []Run
}

// Run is a saved run.
type Run struct {
	result.Run
	// Dir is its own folder.
	Dir string
	// definition has each key of its scenario under its dotted path, unless that is unreadable.
	definition map[string]string
	unreadable error
}

// Load reads the output folder of a suite, or a folder of such folders, whose runs it pools.
// It needs only summary.json and each run's scenario.
func Load(dir string) (Side, error) {
	suites, err := suitesIn(dir)
	if err != nil {
		return Side{}, err
	}
	side := Side{Dir: dir}
	for _, suite := range suites {
		summary, err := result.ReadSummary(suite)
		if errors.Is(err, fs.ErrNotExist) {
			return Side{}, fmt.Errorf("%s has no %s: expected the --out folder of a finished qbench run", suite, result.SummaryFile)
		} else if err != nil {
			return Side{}, err
		}
		if summary.Format != result.Format || len(summary.Runs) == 0 {
			return Side{}, fmt.Errorf("%s holds no runs in format %d, which this qbench reads", filepath.Join(suite, result.SummaryFile), result.Format)
		}
		for _, saved := range summary.Runs {
			if !filepath.IsLocal(saved.Folder) {
				return Side{}, fmt.Errorf("%s gives %q as a run's folder", filepath.Join(suite, result.SummaryFile), saved.Folder)
			}
			run := Run{Run: saved, Dir: filepath.Join(suite, saved.Folder)}
			run.definition, run.unreadable = readDefinition(filepath.Join(run.Dir, scenarios.SavedFile))
			for _, key := range configuredKeys[run.Engine] {
				delete(run.definition, key)
			}
			side.Runs = append(side.Runs, run)
		}
	}
	return side, nil
}

func suitesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var inner []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			inner = append(inner, path)
		}
	}
	switch i := slices.IndexFunc(inner, HoldsResults); {
	case i < 0:
		return []string{dir}, nil
	case HoldsResults(dir):
		return nil, fmt.Errorf("%s holds results, and so does %s within it: remove those that are not to be compared", dir, inner[i])
	}
	// All must be suites, so that one that was killed cannot drop out of the verdict.
	return inner, nil
}

// HoldsResults reports whether dir is the output folder of a suite.
func HoldsResults(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, result.SummaryFile))
	return err == nil
}

// incidentalKeys leave the experiment the same. Faults that a seed draws are saved written out.
var incidentalKeys = []string{"description", "seed", "thresholds"}

// configuredKeys are, by engine, the keys that its own configuration files fill in. A change to those files is what is
// being judged, so it makes no other scenario. The environment lists it.
var configuredKeys = map[string][]string{
	"quartz": {"cluster.workers", "cluster.batch", "cluster.locking", "cluster.lease", "cluster.misfire_threshold"},
}

// readDefinition knows nothing of the keys, so it also reads the scenarios of other versions.
func readDefinition(path string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(text, &keys); err != nil || len(keys) == 0 {
		return nil, fmt.Errorf("%s is not a scenario", path)
	}
	values := map[string]string{}
	for key, node := range keys {
		if !slices.Contains(incidentalKeys, key) {
			flatten(key, &node, values)
		}
	}
	return values, nil
}

func flatten(path string, node *yaml.Node, into map[string]string) {
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			flatten(path+"."+pair[0].Value, pair[1], into)
		}
	case yaml.SequenceNode:
		for i, item := range node.Content {
			flatten(path+"."+strconv.Itoa(i), item, into)
		}
	default:
		into[path] = node.Value
	}
}
