package server

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushDisk leaves other file systems alone, as one may be slow or hung.
func flushDisk(folder string) error {
	dir, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	return unix.Syncfs(int(dir.Fd()))
}
