package result

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// SummaryFile names the Summary in an output folder.
const SummaryFile = "summary.json"

// ReadSummary reads SummaryFile from an output folder. Its runs have no histograms.
func ReadSummary(dir string) (summary Summary, err error) {
	name := filepath.Join(dir, SummaryFile)
	text, err := os.ReadFile(name)
	if err != nil {
		return Summary{}, err
	}
	if err := json.Unmarshal(text, &summary); err != nil {
		return Summary{}, fmt.Errorf("%s: %w", name, err)
	}
	return summary, nil
}
