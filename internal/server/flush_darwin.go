package server

import "golang.org/x/sys/unix"

// flushDisk flushes every file system, as macOS has no syncfs.
func flushDisk(string) error { return unix.Sync() }
