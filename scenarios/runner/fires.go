package runner

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/checker"
)

// WriteFires writes each start of the saved runs as CSV. It tells leftOut of evidence that is missing or damaged.
func WriteFires(ctx context.Context, out io.Writer, dir string, folders []string, leftOut func(error)) error {
	table := csv.NewWriter(out)
	if err := table.Write([]string{"trigger", "scheduled_ms", "started_ms", "node", "recovery", "run"}); err != nil {
		return err
	}
	for _, folder := range folders {
		path := filepath.Join(dir, folder)
		name := cellText(filepath.Base(path))
		err := checker.EachStart(ctx, path, func(s checker.Start) error {
			return table.Write([]string{
				cellText(s.Trigger), strconv.FormatInt(s.ScheduledMS, 10), strconv.FormatInt(s.Started.UnixMilli(), 10),
				strconv.Itoa(s.Node), strconv.FormatBool(s.Recovery), name,
			})
		}, leftOut)
		if err != nil {
			return fmt.Errorf("list the starts of %s: %w", path, err)
		}
	}
	table.Flush()
	return table.Error()
}

// cellText keeps a spreadsheet from taking a name for a formula.
func cellText(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
