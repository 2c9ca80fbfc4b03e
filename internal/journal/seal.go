package journal

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// File names a finished file in a run's folder, with what it takes to notice a later change.
type File struct {
	Name  string `json:"name"`
	Size  int64  `json:"size"`
	CRC32 uint32 `json:"crc32"`
}

// Seal measures a file that nothing writes to any more.
func Seal(dir, name string) (File, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	if err != nil {
		return File{}, fmt.Errorf("seal %s: %w", name, err)
	}
	return File{Name: name, Size: size, CRC32: sum.Sum32()}, nil
}
