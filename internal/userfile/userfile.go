// Package userfile reads the files that users bring, up to a limit.
package userfile

import (
	"fmt"
	"io"
	"os"
)

// Read refuses a file of over limit bytes without reading the rest, which a pipe or device may not have.
// kind completes the refusal, as in "a scenario".
func Read(path string, limit int, kind string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for %s", path, limit>>20, kind)
	}
	return content, err
}
